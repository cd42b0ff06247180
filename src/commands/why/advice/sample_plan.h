// A plan with which to ask the optimiser what constant arguments would do for a unit's arrays.
#pragma once
#include "binary/kernel.h"
#include "optimize/plan.h"

// The real values are not known. This one is small enough for most arrays, and no special case.
enum { SAMPLE_VALUE = 3 };

// An entry for each kernel that has an array whose indexes count with loops that only its arguments bound.
Plan sample_plan(Arena *arena, const PtxModule *module, const KernelVec *kernels);
