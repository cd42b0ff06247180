#pragma once
#include "base/arena.h"

// The C++ spelling of a symbol, or a copy of the symbol if it is not mangled.
const char *demangle(Arena *arena, const char *symbol);
