// The nvcc commands in a compile_commands.json, as CMake, Meson and Bear write it.
#pragma once
#include "toolchain/nvcc_command.h"

typedef VEC(NvccCommand) NvccCommands;

// `path` is the file or the folder that holds it. Each source is an absolute path. Other compilers'
// entries are left out, and it is an error if none remains.
bool compile_commands_read(Arena *arena, const char *path, NvccCommands *commands, Error *error);
