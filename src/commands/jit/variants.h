// Takes one of the program's modules to its result: find the PTX, reproduce the code, optimise, and withdraw
// the variants that would not be sound beside the program's module.
#pragma once
#include "base/error.h"
#include "commands/jit/job.h"
#include "passes/reason.h"

// The result's parts are in `arena`. It fails only if its files cannot be written or read.
bool variants_make(Arena *arena, const JitJob *job, Record *result, Error *error);

// The result that leaves every kernel alone.
Record variants_none(Arena *arena, const JitJob *job, Reason reason);
