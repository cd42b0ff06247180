# The toolkit's occupancy calculator is the reference. It is proprietary, so it is included from the toolkit.
find_program(KERNFIT_TEST_NVCC nvcc HINTS ENV CUDA_HOME ENV CUDA_PATH PATHS /usr/local/cuda PATH_SUFFIXES bin)
get_filename_component(nvcc_file "${KERNFIT_TEST_NVCC}" REALPATH)
get_filename_component(nvcc_folder "${nvcc_file}" DIRECTORY)
find_path(KERNFIT_TEST_CUDA_INCLUDE cuda_occupancy.h
          HINTS "${nvcc_folder}/../include" "${nvcc_folder}/../targets/${CMAKE_SYSTEM_PROCESSOR}-linux/include")

add_executable(test_occupancy_sweep EXCLUDE_FROM_ALL test_occupancy_sweep.c)
target_link_libraries(test_occupancy_sweep PRIVATE kernfit_core)
if(KERNFIT_TEST_CUDA_INCLUDE)
  target_include_directories(test_occupancy_sweep SYSTEM PRIVATE "${KERNFIT_TEST_CUDA_INCLUDE}")
endif()
add_dependencies(unit-tests test_occupancy_sweep)
add_test(NAME test_occupancy_sweep COMMAND test_occupancy_sweep)
set_tests_properties(test_occupancy_sweep PROPERTIES SKIP_RETURN_CODE 77)
