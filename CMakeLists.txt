cmake_minimum_required(VERSION 3.18)
project(kernfit VERSION 0.1.0 LANGUAGES C
        DESCRIPTION "Makes CUDA kernels faster by moving per-thread arrays on chip")

option(KERNFIT_WERROR "Treat warnings as errors" OFF)
option(KERNFIT_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)

string(COMPARE EQUAL "${CMAKE_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}" is_top_level)
if(NOT is_top_level)
  include(cmake/Subproject.cmake)
elseif(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 17)
if(CMAKE_VERSION VERSION_LESS 3.21)
  set(CMAKE_C_STANDARD 11) # it cannot name C17, which only corrects C11
endif()
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ${is_top_level})
# The program and its library lie side by side. The empty expression keeps out a folder for each configuration.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}$<0:>")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}$<0:>")
# Where an installation has that library, from the prefix. The program is in bin.
set(library_folder lib/kernfit)
if(SKBUILD AND is_top_level)
  set(library_folder libexec/kernfit) # `pip install --target` drops a wheel's lib
endif()

add_compile_definitions(_GNU_SOURCE)
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla
                    -Wformat=2 -Wno-overlength-strings)
if(KERNFIT_WERROR)
  add_compile_options(-Werror)
endif()
if(KERNFIT_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=address,undefined)
endif()
add_link_options(LINKER:--as-needed)

include(cmake/Dependencies.cmake)
include(cmake/Generate.cmake)

# Everything but the command line, so that tests can link it. src/runtime runs inside users' programs.
file(GLOB core_sources CONFIGURE_DEPENDS src/*/*.c src/commands/*/*.c src/commands/*/*/*.c)
list(FILTER core_sources EXCLUDE REGEX "/src/(cli|runtime)/[^/]*$")
add_library(kernfit_core STATIC ${core_sources})
target_include_directories(kernfit_core PUBLIC src "${generated_dir}")
target_compile_definitions(kernfit_core PUBLIC KERNFIT_VERSION="${PROJECT_VERSION}"
                                               KERNFIT_LIBRARY_FOLDER="../${library_folder}")
target_link_libraries(kernfit_core PUBLIC PkgConfig::KERNFIT_LIBRARIES Threads::Threads supc++ m)

file(GLOB cli_sources CONFIGURE_DEPENDS src/cli/*.c)
add_executable(kernfit ${cli_sources})
target_link_libraries(kernfit PRIVATE kernfit_core)
set_target_properties(kernfit PROPERTIES KERNFIT_PROGRAM "${PROJECT_BINARY_DIR}/kernfit")
add_executable(kernfit::kernfit ALIAS kernfit)

add_subdirectory(src/runtime/inject)
add_subdirectory(src/runtime/jit)

kernfit_list_commands(${cli_sources})
file(GLOB embedded_files LIST_DIRECTORIES false CONFIGURE_DEPENDS src/runtime/glue.cuh src/commands/*/assets/*)
kernfit_embed(${embedded_files})
kernfit_embed_runtime()

include(cmake/KernfitFunctions.cmake)

if(is_top_level)
  include(packaging/Install.cmake)
endif()
if(is_top_level AND NOT SKBUILD)
  enable_testing()
  add_subdirectory(tests)
endif()
