// What each value depends on, and so whether it is the same across a warp.
//
//   ld.param.u32 %r1, [n];         ON_PARAMETER
//   mov.u32 %r2, %tid.x;           ON_THREAD | DIVERGENT
//   add.u32 %r3, %r1, %r2;         all three
#pragma once
#include "analysis/frame.h"

enum {
    ON_THREAD = 1 << 0, // threadIdx or the lane
    ON_BLOCK = 1 << 1,  // blockIdx, the launch's shape, and other special registers
    ON_PARAMETER = 1 << 2,
    ON_LOAD = 1 << 3,   // data from memory, or a call's result
    ON_POLL = 1 << 4,   // a read of global memory that is meant to see other blocks' writes
    DIVERGENT = 1 << 5, // it may differ between the lanes that compute it together
};

typedef struct {
    unsigned *of_register;
    unsigned *of_loop_exit; // for each loop, what decides when it ends
} Dependence;

// `from_calls` is what the results of calls, and a device function's own parameters, depend on as well.
void dependence_find(Arena *arena, const Cfg *cfg, unsigned from_calls, Dependence *dependence);

// The same, for a caller who knows more: `is_uniform` marks the statements whose result no lanes differ in.
void dependence_find_given(Arena *arena, const Cfg *cfg, unsigned from_calls, const bool *is_uniform,
                           Dependence *dependence);

// Whether the statement is an atomic, volatile, relaxed or acquiring read that may be of global memory.
bool ptx_is_poll(const PtxStatement *statement);
