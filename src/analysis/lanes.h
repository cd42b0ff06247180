// How a value changes from one lane of a warp to the next, which says whether accesses coalesce.
//
//   mov.u32 %r1, %tid.x;               1
//   mul.wide.u32 %rd1, %r1, 4;         4
//   add.u64 %rd2, %rd0, %rd1;          4, if lanes agree on %rd0
//   ld.global.u32 %r2, [%rd2];         LANES_SCATTERED
#pragma once
#include "analysis/analysis.h"

// The step of a value that follows no rule.
#define LANES_SCATTERED INT64_MAX

// For each register: 0 if lanes agree, the constant step between neighbours, or LANES_SCATTERED.
// It takes a warp to lie within one row of its block.
int64_t *lanes_find_steps(Arena *arena, const Analysis *analysis);
