// Finds the ptxas that makes the loaded code again from its PTX. The optimiser's promises hold against what
// that ptxas makes, so they hold against the program's kernel only if the two are the same.
#pragma once
#include "commands/jit/origin.h"
#include "optimize/verify.h"
#include "toolchain/assemble.h"

typedef struct {
    PtxModule module;
    Ptxas ptxas;
    Assembly assembly; // what it made
    Assembly linked;   // the same after the link, if one is needed: to be compared with the program's
    int release;
    // The PTX is from a second link of the program's inputs. That may differ from the program's own link
    // every time, since nvJitLink's choices vary with the process.
    bool is_linked_anew;
} Reproduction;

// For the driver's code, any ptxas that can assemble the PTX will do.
Reason reproduce(Arena *arena, const JitJob *job, const Origin *origin, Reproduction *reproduction);

bool assembly_of_bytes(Arena *arena, Str bytes, Assembly *assembly, Error *error);
// Whether the kernel gives the same bits however it is compiled, as it has no floating-point arithmetic.
bool is_exact(Arena *arena, const PtxModule *module, const char *kernel);
// Whether the PTX may stand for the kernel in `loaded`: it reproduces it, or is another outcome of the same
// link, and exact.
bool stands_for(Arena *arena, const Reproduction *reproduction, const Assembly *loaded, const char *kernel);
// Says that the ptxas of this release makes other code, and how to get the right one.
const char *describe_mismatch(Arena *arena, const Origin *origin, int release);
