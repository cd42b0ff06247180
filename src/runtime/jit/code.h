// The driver takes code without its size.
#pragma once
#include "base/str.h"

// Each is empty if the bytes, which CUDA has accepted or made, are of another kind.
Str code_as_cubin(const void *code);
Str code_as_ptx(const void *code);

// A regular file's contents and a NUL, to be freed; or NULL.
char *code_read_file(const char *path, size_t *size);
