// Asks the optimiser behind `kernfit nvcc`, with ptxas to verify, what it would do to a unit.
#pragma once
#include "commands/why/input/unit.h"
#include "optimize/optimize.h"

// Zero it to start.
typedef struct {
    bool was_asked;
    bool is_thorough;    // else variants that others cover are skipped, as they take ptxas long
    const char *failure; // why there is no answer, or NULL
    Plan sample;         // see sample_plan.h
    Assembly before;
    Optimized optimized;
} WrapperAnswer;

// Does the work now if the compile for names is still running, so that the two overlap.
void wrapper_ask_early(WrapperAnswer *answer, Unit *unit);

// The work is done once, for all of the unit's kernels. NULL if there is a `failure`.
const KernelVariants *wrapper_variants(WrapperAnswer *answer, Unit *unit, const Kernel *kernel);
