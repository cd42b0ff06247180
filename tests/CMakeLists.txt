pkg_check_modules(CMOCKA IMPORTED_TARGET cmocka)
if(NOT CMOCKA_FOUND)
  message(STATUS "cmocka was not found: the unit tests are skipped")
  return()
endif()

unset(CMAKE_RUNTIME_OUTPUT_DIRECTORY)

# One program for each unit/test_*.c. They are built by the target unit-tests, not by default.
add_custom_target(unit-tests)
file(GLOB unit_sources CONFIGURE_DEPENDS unit/test_*.c)
foreach(source IN LISTS unit_sources)
  get_filename_component(name "${source}" NAME_WE)
  add_executable(${name} EXCLUDE_FROM_ALL "${source}")
  target_link_libraries(${name} PRIVATE kernfit_core PkgConfig::CMOCKA)
  target_compile_definitions(${name} PRIVATE TESTS_DIR="${CMAKE_CURRENT_SOURCE_DIR}")
  add_dependencies(unit-tests ${name})
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77)
endforeach()

# A folder with its own CMakeLists.txt adds further test programs.
file(GLOB test_projects CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(project_file IN LISTS test_projects)
  get_filename_component(folder "${project_file}" DIRECTORY)
  add_subdirectory("${folder}")
endforeach()
