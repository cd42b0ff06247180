# Sources that are derived from the tree when it is configured.
set(generated_dir "${PROJECT_BINARY_DIR}/generated")

# Each src/cli/cmd_NAME.c defines command_NAME; commands.inc lists them for main.c.
function(kernfit_list_commands)
  set(text "")
  foreach(source IN LISTS ARGN)
    if(source MATCHES "/cmd_([a-z_]+)\\.c$")
      string(APPEND text "COMMAND(${CMAKE_MATCH_1})\n")
    endif()
  endforeach()
  file(CONFIGURE OUTPUT "${generated_dir}/commands.inc" CONTENT "${text}")
endfunction()

# Writes each FILE as embedded/FILE.inc: its bytes and a final NUL, as an array initialiser.
function(kernfit_embed)
  foreach(source IN LISTS ARGN)
    get_filename_component(name "${source}" NAME)
    file(READ "${source}" hex HEX)
    string(REGEX REPLACE "(..)" "0x\\1," bytes "${hex}")
    file(CONFIGURE OUTPUT "${generated_dir}/embedded/${name}.inc" CONTENT "${bytes}0\n")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${source}")
  endforeach()
endfunction()
