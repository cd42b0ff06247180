// What nvcc says that it would do.
#pragma once
#include "base/process.h"

typedef struct {
    StringVec variables; // NAME=VALUE, as its profile sets them, in order
    StringVec steps;     // shell commands
} DryRun;

// Fails if nvcc cannot be run or rejects the arguments.
bool nvcc_dry_run(Arena *arena, const Process *nvcc, DryRun *run, Error *error);

// The last value that the profile gives a variable, or NULL.
const char *dry_run_variable(const DryRun *run, const char *name);

// Whether some step runs a program of this name with `word` in its command; "" matches any.
bool dry_run_has_step(const DryRun *run, const char *program, const char *word);

// Whether both take the same steps, but for the numbers in the names of temporary files.
bool dry_runs_agree(const DryRun *a, const DryRun *b);
