// Becomes the user's program, with the library preloaded. No process of ours stands between it and its
// parent.
#pragma once
#include "base/error.h"
#include "base/vec.h"

typedef struct {
    StringVec command;
    bool prints_remarks;
    const char *json_path; // or NULL
} JitStart;

// Returns only if it fails.
void jit_start(Arena *arena, const JitStart *start, Error *error);
