// A copy of a kernel that passes can change, while its module stays as it is.
#pragma once
#include "base/error.h"
#include "ptx/module.h"

typedef struct {
    Str globals; // what it adds to the module
    Str text;
    PtxFunction function;
} Clone;

// It shares the kernel's parsed form until it is first changed.
Clone clone_kernel(const PtxFunction *kernel);

// Replaces the function, and adds to the globals. Fails, with the clone as it was, if that is not a valid
// form of `kernel`.
bool clone_update(Arena *arena, Clone *clone, const PtxFunction *kernel, Str text, Str more_globals,
                  Error *error);

// The function's text under another name.
Str clone_renamed(Arena *arena, const Clone *clone, const char *name);

// Each gives a function's header with one change.
Str header_with_parameter(Arena *arena, const PtxFunction *function, const char *declaration);
// Without a directive that takes numbers, such as ".maxntid".
Str header_without(Arena *arena, Str header, const char *directive);
