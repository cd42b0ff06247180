// Control dependence: the blocks, values and loop exits that each conditional branch decides.
//
//         mov.u32 %r1, 0;
//         @%p bra JOIN;            the condition is %p
//         mov.u32 %r1, 5;          this block runs on one side only
//   JOIN: add.u32 %r2, %r1, 1;     %r1 depends on %p, though both its values are constants
#pragma once
#include "analysis/cfg.h"

typedef struct {
    int branch;       // the block that it ends
    int condition;    // a register
    IntVec registers; // those whose value, where paths meet again, depends on the way taken
    IntVec blocks;    // those that run on one way only,
    int inner;        // and an earlier entry whose blocks do too, or NONE
    IntVec loops;     // those that it can cause to end
} ControlDependence;

typedef VEC(ControlDependence) ControlDependences;

// One entry for each conditional branch that can be reached, the last branch first.
ControlDependences control_dependences_find(Arena *arena, const Cfg *cfg);

// For each block: whether one of the chosen branches decides if it runs. `is_chosen` has a flag for each
// entry.
bool *control_dependent_blocks(Arena *arena, const Cfg *cfg, const ControlDependences *controls,
                               const bool *is_chosen);
