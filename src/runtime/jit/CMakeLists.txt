# The library that `kernfit jit` preloads into users' programs. Those were not built with sanitizers, so it
# never is. It is the runtime, with its own answers to origin.h.
foreach(property COMPILE_OPTIONS LINK_OPTIONS)
  get_directory_property(options ${property})
  list(FILTER options EXCLUDE REGEX "sanitize")
  set_directory_properties(PROPERTIES ${property} "${options}")
endforeach()

file(GLOB jit_sources CONFIGURE_DEPENDS *.c ../*.c)
list(FILTER jit_sources EXCLUDE REGEX "/origin\\.c$")
add_library(kernfit-jit MODULE ${jit_sources})
target_include_directories(kernfit-jit PRIVATE "${PROJECT_SOURCE_DIR}/src")
# In every build type: our dlsym must end in a jump, since the real one looks at who called it.
target_compile_options(kernfit-jit PRIVATE -O2 -foptimize-sibling-calls)
target_link_libraries(kernfit-jit PRIVATE Threads::Threads ${CMAKE_DL_LIBS} m)
target_link_options(kernfit-jit PRIVATE LINKER:-z,defs LINKER:-z,nodelete LINKER:-Bsymbolic LINKER:--wrap=dlsym
                    "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/versions.map")
set_target_properties(kernfit-jit PROPERTIES C_VISIBILITY_PRESET hidden
                                             LINK_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/versions.map")
add_dependencies(kernfit kernfit-jit)

foreach(target kernfit-jit kernfit_core)
  target_include_directories(${target} SYSTEM PRIVATE ${KERNFIT_XXHASH_INCLUDE_DIRS})
endforeach()

# The command reads and writes the same cache.
target_sources(kernfit_core PRIVATE "${CMAKE_CURRENT_SOURCE_DIR}/store.c")
