// The PTX behind what the program loaded, and how it was assembled.
#pragma once
#include "base/vec.h"
#include "commands/jit/job.h"
#include "passes/reason.h"

typedef struct {
    Str ptx;
    StringVec flags;   // for ptxas
    const char *maker; // "NVRTC"; NULL if the program loaded the PTX itself
    int release;       // of the compiler that made the loaded code: 130 for CUDA 13.0; or UNKNOWN
    // The driver compiled it. Then the PTX is surely the kernel's, whether or not a ptxas makes the same
    // code.
    bool is_drivers;
    const Record *source;
    bool is_from_lto; // `ptx` is empty: each link with -ptx gives one
    bool needs_link;  // nvJitLink must still link what ptxas makes
} Origin;

// A zeroed Reason if it is found.
Reason origin_find(Arena *arena, const JitJob *job, Origin *origin);
