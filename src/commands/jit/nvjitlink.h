// Repeats a link of the program's, with the same copy of nvJitLink and the same options.
#pragma once
#include "base/arena.h"
#include "base/error.h"
#include "runtime/jit/store.h"

// Whether it was a link with -lto.
bool nvjitlink_optimizes(const Record *source);
// The PTX that such a link assembled.
bool nvjitlink_ptx(Arena *arena, const Record *source, Str *ptx, Error *error);
// Links `cubin` in place of the source's inputs.
bool nvjitlink_cubin(Arena *arena, const Record *source, Str cubin, Str *linked, Error *error);
