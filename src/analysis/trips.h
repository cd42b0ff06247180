// How often a loop runs. These counts guide choices and advice; no rewrite's safety rests on them.
//
//         mov.u32 %r1, 0;
//   LOOP: add.u32 %r1, %r1, 2;         the counter, with a step of 2
//         setp.lt.u32 %p, %r1, 16;     its test
//         @%p bra LOOP;                8 trips, exactly
#pragma once
#include "analysis/cfg.h"
#include "analysis/evaluate.h"

typedef struct {
    int64_t most;      // the most times that the header runs for one entry; 0 if that is unknown
    bool is_exact;     // no other exit can cut it short
    bool is_remainder; // it finishes what an unrolled loop left over, so `most` is rarely reached
    int counter;       // a register that steps by a constant and decides an exit, or NONE
    int64_t step;
    int test; // the comparison of that counter, or NONE
} Trips;

// One entry for each loop.
Trips *trips_count(Arena *arena, const Cfg *cfg, const Value *constants);

// What is added to the register in each iteration of the loop, if that is a constant; else 0.
int64_t trips_stride(const Cfg *cfg, const Value *constants, int loop, int reg, int statement);
