#pragma once
#include "base/arena.h"

// A symbol as its source spells it, in C++ or Python; a copy of the symbol if it is not mangled.
const char *demangle(Arena *arena, const char *symbol);
// The same, but Numba's and Warp's symbols are not told from C++.
const char *demangle_as_cpp(Arena *arena, const char *symbol);
