// Runs a function's counted loops at compile time, to find the copies of its blocks in which every access to
// some objects has a constant position. unroll.c writes them out.
//
//         mov.u64 %rd1, %rd9;
//   LOOP: ld.local.u32 %r1, [%rd1];        three copies of this block, at positions 0, 4 and 8,
//         add.u64 %rd1, %rd1, 4;           none of which keeps its branch
//         add.u32 %r2, %r2, 1;
//         setp.lt.u32 %p, %r2, 3;          given that %r2 starts as 0
//         @%p bra LOOP;
#pragma once
#include "analysis/analysis.h"
#include "passes/reason.h"

typedef struct {
    int block;
    bool keeps_branch;     // false if the block has none, or if its outcome is known
    bool is_unrolled;      // whether the block's own loop is gone
    int jump, next;        // copies: the kept branch's target, and where control goes otherwise; or NONE
    size_t first_position; // in Unrolling.positions
} BlockCopy;

typedef struct {
    const bool *is_unrolled; // for each loop
    int loops;               // how many are
    VEC(BlockCopy) copies;
    IntVec order;           // in which to write them; the first is the entry
    VEC(int64_t) positions; // for each copy, those of its accesses to the objects, in order
} Unrolling;

// `promoted` has an entry for each object. Says why it cannot be done, if it cannot.
Reason unrolling_find(Arena *arena, const Analysis *analysis, const bool *promoted, Unrolling *result);
