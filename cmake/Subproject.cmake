# Inside another project, as with FetchContent, kernfit is a tool of that build and no part of its product.
if(CMAKE_CROSSCOMPILING)
  message(FATAL_ERROR "kernfit has to run on this machine, so a cross build cannot compile it. "
                      "Install it, and use find_package(kernfit).")
endif()

# What the project set for its own code is not meant for ours.
set_directory_properties(PROPERTIES COMPILE_OPTIONS "-O2" COMPILE_DEFINITIONS "" INCLUDE_DIRECTORIES ""
                                    LINK_OPTIONS "" LINK_LIBRARIES "")
set(flag_variables CMAKE_C_FLAGS CMAKE_EXE_LINKER_FLAGS CMAKE_SHARED_LINKER_FLAGS CMAKE_MODULE_LINKER_FLAGS)
foreach(variable IN LISTS flag_variables)
  set(${variable} "")
endforeach()
set(CMAKE_UNITY_BUILD OFF)
set(CMAKE_COMPILE_WARNING_AS_ERROR OFF)
set(CMAKE_C_CLANG_TIDY "")
foreach(configuration IN LISTS CMAKE_BUILD_TYPE CMAKE_CONFIGURATION_TYPES)
  string(TOUPPER "${configuration}" configuration)
  foreach(variable IN LISTS flag_variables)
    set(${variable}_${configuration} "")
  endforeach()
  set(CMAKE_${configuration}_POSTFIX "")
  unset(CMAKE_RUNTIME_OUTPUT_DIRECTORY_${configuration})
  unset(CMAKE_LIBRARY_OUTPUT_DIRECTORY_${configuration})
endforeach()
