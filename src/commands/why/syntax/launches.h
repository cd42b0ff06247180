// The blocks that the source launches a kernel with.
#pragma once
#include "commands/why/syntax/code.h"

typedef struct {
    int count;
    int largest;     // the threads of the largest block whose size is a constant, or 0
    int shape[3];    // if all have the same one; else zeros
    bool has_other;  // the size of some block is no constant, or the kernel may be launched by its address
    bool has_height; // some block may have a y or a z
    int64_t dynamic_shared; // the most bytes that a launch asks for with a constant
} Launches;

// Reads each "NAME<<<grid, block, bytes>>>".
Launches launches_find(const Code *code, const Token *name);
