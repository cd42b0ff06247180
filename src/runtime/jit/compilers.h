// Stands in for NVRTC, nvJitLink, the driver's linker and Warp's compiler, to note how each cubin was made.
// Their options and results stay as they are.
#pragma once
#include <stdbool.h>

// It does not call the C library.
bool is_compiler_hook(const char *name);
// A stand-in that calls `real`; or `real`, in a program with too many copies of that library.
void *compiler_hook_for(const char *name, void *real);
