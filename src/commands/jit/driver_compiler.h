// Finds out what the driver makes of PTX that a program loads.
#pragma once
#include "base/arena.h"
#include "base/error.h"
#include "commands/jit/job.h"

// It holds a context on the job's GPU meanwhile. This process must not have used CUDA before.
bool driver_compile(Arena *arena, const JitJob *job, Str *cubin, Error *error);
