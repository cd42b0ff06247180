// The driver takes code without its size.
#pragma once
#include "base/str.h"

// Each is empty if the bytes, which CUDA has accepted or made, are of another kind.
Str code_as_cubin(const void *code);
Str code_as_ptx(const void *code);

// Whether any of the cubin's kernels uses local memory.
bool code_has_stack(Str cubin);

// A regular file's contents and a NUL, to be freed; or NULL.
char *code_read_file(const char *path, size_t *size);
// The same, and NULL for a cubin that is cut short.
char *code_read_image(const char *path);
