// Finds the ptxas that makes the loaded code again from its PTX. The optimiser's promises hold against what
// that ptxas makes, so they hold against the program's kernel only if the two are the same.
#pragma once
#include "commands/jit/origin.h"
#include "optimize/verify.h"
#include "toolchain/assemble.h"

typedef struct {
    Ptxas ptxas;
    Assembly assembly; // what it made
    Assembly linked;   // the same after the link, if one is needed: to be compared with the program's
    int release;
} Reproduction;

// `ptx_path` holds the origin's PTX. For the driver's code, any ptxas that can assemble it will do.
Reason reproduce(Arena *arena, const JitJob *job, const Origin *origin, const char *ptx_path,
                 Reproduction *reproduction);

bool assembly_of_bytes(Arena *arena, Str bytes, Assembly *assembly, Error *error);
// Whether `loaded` has this kernel as it was reproduced, with all that it calls.
bool is_reproduced(Arena *arena, const Reproduction *reproduction, const Assembly *loaded,
                   const char *kernel);
// "13.0"
const char *release_name(Arena *arena, int release);
