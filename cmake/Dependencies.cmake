# Finds the libraries. Under pip nothing else installs them, so a failure names all that is missing, and how to get it.
set(modules libzstd liblz4 libelf libdw jansson minizip)
set(debian_packages libzstd-dev liblz4-dev libelf-dev libdw-dev libjansson-dev libminizip-dev)
set(fedora_packages libzstd-devel lz4-devel elfutils-libelf-devel elfutils-devel jansson-devel minizip-ng-compat-devel)

set(missing "")
set(for_apt "")
set(for_dnf "")
macro(kernfit_lacks what debian_package fedora_package)
  list(APPEND missing "${what}")
  string(APPEND for_apt " ${debian_package}")
  string(APPEND for_dnf " ${fedora_package}")
endmacro()

find_package(Threads REQUIRED)
find_package(PkgConfig QUIET)
if(PKG_CONFIG_FOUND)
  pkg_check_modules(KERNFIT_LIBRARIES QUIET IMPORTED_TARGET ${modules})
else()
  kernfit_lacks(pkg-config pkg-config pkgconf-pkg-config)
endif()
foreach(module debian_package fedora_package IN ZIP_LISTS modules debian_packages fedora_packages)
  if(PKG_CONFIG_FOUND AND NOT KERNFIT_LIBRARIES_FOUND)
    pkg_check_modules(KERNFIT_${module} QUIET ${module})
  endif()
  if(NOT KERNFIT_LIBRARIES_FOUND AND NOT KERNFIT_${module}_FOUND)
    kernfit_lacks(${module} ${debian_package} ${fedora_package})
  endif()
endforeach()

# Only its header is used.
if(PKG_CONFIG_FOUND)
  pkg_check_modules(KERNFIT_XXHASH QUIET libxxhash>=0.8)
endif()
if(NOT KERNFIT_XXHASH_FOUND)
  kernfit_lacks("libxxhash 0.8" libxxhash-dev xxhash-devel)
endif()

# The demangler. Only a success is remembered, so that configuring again sees a package that was just installed.
include(CheckLibraryExists)
check_library_exists(supc++ __cxa_demangle "" KERNFIT_HAS_DEMANGLER)
if(NOT KERNFIT_HAS_DEMANGLER)
  unset(KERNFIT_HAS_DEMANGLER CACHE)
  kernfit_lacks("GCC's libsupc++" g++ libstdc++-static)
endif()

if(missing)
  list(JOIN missing ", " missing)
  message(FATAL_ERROR "Building kernfit needs what was not found: ${missing}.\n"
                      "  On Debian or Ubuntu: sudo apt install${for_apt}\n"
                      "  On Fedora: sudo dnf install${for_dnf}\n")
endif()
