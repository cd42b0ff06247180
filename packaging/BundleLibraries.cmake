# Runs at install time. It copies the libraries that a machine may lack, with their versions and licences.
file(GET_RUNTIME_DEPENDENCIES EXECUTABLES "${program}" RESOLVED_DEPENDENCIES_VAR libraries
     PRE_EXCLUDE_REGEXES "^ld-" "^lib(c|m|dl|pthread|rt|gcc_s)\\.so")
set(notices "$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}/${manual_folder}/bundled")
file(MAKE_DIRECTORY "${notices}")
foreach(library IN LISTS libraries)
  file(INSTALL "${library}" DESTINATION "${CMAKE_INSTALL_PREFIX}/${library_folder}" TYPE SHARED_LIBRARY
       FOLLOW_SYMLINK_CHAIN)
  get_filename_component(name "${library}" NAME)
  execute_process(COMMAND dpkg-query --search "*/${name}" OUTPUT_VARIABLE owner ERROR_QUIET)
  string(REGEX MATCH "^[^:]+" package "${owner}")
  if(NOT EXISTS "/usr/share/doc/${package}/copyright")
    message(WARNING "The licence of ${name} was not found. Add it before you pass this tarball on.")
    continue()
  endif()
  execute_process(COMMAND dpkg-query --show [[--showformat=${source:Package} ${source:Version}]] "${package}"
                  OUTPUT_VARIABLE source)
  file(READ "/usr/share/doc/${package}/copyright" licence)
  file(WRITE "${notices}/${name}.txt" "${name} is unchanged from the source package ${source}.\n\n${licence}")
endforeach()
