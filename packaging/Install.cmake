# `cmake --install` and CPack. Every path is fixed from the prefix, so that an installation can be moved.
set(here "${CMAKE_CURRENT_LIST_DIR}")
set(manual_folder share/doc/kernfit)

# The tarball and the wheel bring libraries along. Unlike a RUNPATH, an RPATH also serves those that they need in turn.
# It is there from the build, since CMake would keep room for it with entries that mean the current folder.
set_target_properties(kernfit PROPERTIES INSTALL_RPATH "$ORIGIN/../${library_folder}"
                                         BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH_USE_LINK_PATH ON)
target_link_options(kernfit PRIVATE LINKER:--disable-new-dtags)
install(TARGETS kernfit EXPORT kernfit-targets DESTINATION bin)
install(TARGETS kernfit-inject kernfit-jit DESTINATION "${library_folder}")

include(CMakePackageConfigHelpers)
write_basic_package_version_file("${generated_dir}/kernfit-config-version.cmake"
                                 COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)
install(EXPORT kernfit-targets NAMESPACE kernfit:: DESTINATION lib/cmake/kernfit)
install(FILES "${here}/kernfit-config.cmake" "${generated_dir}/kernfit-config-version.cmake"
              cmake/KernfitFunctions.cmake DESTINATION lib/cmake/kernfit)

# The program writes its own man page, so it has to run here.
if(NOT CMAKE_CROSSCOMPILING)
  set(man_page "${generated_dir}/kernfit.1")
  add_custom_command(OUTPUT "${man_page}" COMMAND kernfit help --man > "${man_page}.part"
                     COMMAND "${CMAKE_COMMAND}" -E rename "${man_page}.part" "${man_page}" DEPENDS kernfit VERBATIM)
  add_custom_target(man-page ALL DEPENDS "${man_page}")
  install(FILES "${man_page}" DESTINATION share/man/man1)
endif()
install(FILES "${here}/completion.bash" DESTINATION share/bash-completion/completions RENAME kernfit)

install(FILES README.md CHANGELOG.md LICENSE DESTINATION "${manual_folder}")
# xxHash is compiled into the injected library. Its licence is the comment that opens its header.
find_file(KERNFIT_XXHASH_HEADER xxhash.h HINTS ${KERNFIT_XXHASH_INCLUDE_DIRS} REQUIRED)
file(READ "${KERNFIT_XXHASH_HEADER}" header LIMIT 4096)
string(FIND "${header}" "*/" end)
string(SUBSTRING "${header}" 0 ${end} licence)
file(WRITE "${generated_dir}/LICENSE.xxhash" "${licence}*/\n")
install(FILES "${generated_dir}/LICENSE.xxhash" DESTINATION "${manual_folder}")
install(DIRECTORY docs examples DESTINATION "${manual_folder}" PATTERN build EXCLUDE)
install(DIRECTORY bench/workloads DESTINATION "${manual_folder}/bench")

if(SKBUILD)
  find_program(KERNFIT_PATCHELF patchelf REQUIRED)
endif()
install(CODE "set(program [[$<TARGET_FILE:kernfit>]])
              set(patchelf [[${KERNFIT_PATCHELF}]])
              set(library_folder [[${library_folder}]])
              set(manual_folder [[${manual_folder}]])
              include([[${here}/BundleLibraries.cmake]])"
        COMPONENT libraries EXCLUDE_FROM_ALL)

set(CPACK_GENERATOR TGZ)
find_program(KERNFIT_DPKG_SHLIBDEPS dpkg-shlibdeps)
if(KERNFIT_DPKG_SHLIBDEPS)
  list(APPEND CPACK_GENERATOR DEB)
endif()
set(CPACK_PACKAGE_DIRECTORY "${PROJECT_BINARY_DIR}")
set(CPACK_PACKAGE_FILE_NAME "kernfit-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR}")
set(CPACK_PACKAGE_CONTACT "The kernfit developers")
set(CPACK_PACKAGE_DESCRIPTION "kernfit wraps nvcc and moves arrays out of local memory, with no change to the
source. It also names the variables that are there, lists each kernel's
resources, and explains launches that fail.")
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_PROJECT_CONFIG_FILE "${here}/PackageOptions.cmake")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
include(CPack)
