# The library that `kernfit run` and `tune` have the CUDA driver load into users' programs. Those were not built
# with sanitizers, so it never is.
foreach(property COMPILE_OPTIONS LINK_OPTIONS)
  get_directory_property(options ${property})
  list(FILTER options EXCLUDE REGEX "sanitize")
  set_directory_properties(PROPERTIES ${property} "${options}")
endforeach()

file(GLOB inject_sources CONFIGURE_DEPENDS *.c)
add_library(kernfit-inject MODULE ${inject_sources})
target_include_directories(kernfit-inject SYSTEM PRIVATE ${KERNFIT_XXHASH_INCLUDE_DIRS})
target_link_libraries(kernfit-inject PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
target_link_options(kernfit-inject PRIVATE LINKER:-z,defs LINKER:-z,nodelete)
set_target_properties(kernfit-inject PROPERTIES C_VISIBILITY_PRESET hidden)
add_dependencies(kernfit kernfit-inject)
