// Counts what a warp does in one run of a kernel: the cost model's input.
#pragma once
#include "analysis/analysis.h"
#include "passes/recipe.h"

// A sector is 32 bytes.
typedef struct {
    double instructions;
    double cache_cycles;                   // in the unit that serves L1 hits and shared memory
    double streamed_sectors;               // global traffic that goes to L2 whatever the size of L1
    double global_sectors;                 // global loads that L1 may or may not hold
    double gathers;                        // scattered global loads that may come back to their lines
    double loaded_sectors, stored_sectors; // local memory; L1 passes every store on to L2
    double local_bytes;                    // a thread's arrays in local memory, as far as they are busy
    double on_chip_waits, local_waits, global_waits; // loads that the next instructions must wait for
} Work;

// Everything but the accesses to the frame.
Work work_outside_frame(Arena *arena, const Analysis *analysis);

// For each block: whether data or the thread decide if it runs. Nothing in the code says how often that is.
bool *work_find_doubtful_blocks(Arena *arena, const Analysis *analysis);

// Adds the accesses to one object, placed as `move` says, but for those in the blocks to leave out, if any.
void work_add_object(Work *work, const Analysis *analysis, int object, const Move *move,
                     const bool *left_out);
