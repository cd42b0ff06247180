// How many blocks an SM holds at once, and what stops it holding more. Pure functions.
#pragma once
#include "gpu/arch.h"

// What each block of a kernel takes, whatever its size. UNKNOWN counts as none.
typedef struct {
    int registers;        // a thread
    int64_t shared_bytes; // static plus dynamic, without the system's reserve; opting in is assumed
    int barriers;
} Footprint;

// In the order in which a tie is blamed.
typedef enum {
    LIMITER_WARPS,
    LIMITER_REGISTERS,
    LIMITER_SHARED,
    LIMITER_BLOCKS,
    LIMITER_BARRIERS,
    LIMITER_COUNT
} Limiter;

typedef struct {
    int blocks_per_sm; // 0 if the block cannot run
    int warps_per_sm;
    double fraction; // of the warps that an SM can hold
    Limiter limiter;
    int blocks_allowed_by[LIMITER_COUNT]; // INT_MAX for a resource that the kernel does not use
} Occupancy;

// Assumes the default carve-out, which gives shared memory as much as it needs.
Occupancy occupancy_of(const Arch *arch, Footprint footprint, int64_t block_threads);

// "warps", "registers", "shared memory", "blocks" or "barriers".
const char *limiter_name(Limiter limiter);

// The registers that the hardware sets against its limit for one block, after all rounding.
int64_t occupancy_block_registers(const Arch *arch, int registers, int64_t block_threads);

// The most threads that a block can have with this many registers each; 0 if there is no such block.
int occupancy_largest_block(const Arch *arch, int registers);

// The block size up to `most_threads` that keeps the most threads resident; 0 if none runs. Among
// equals it is the one nearest to 256, a size that leaves the scheduler some choice.
int occupancy_best_block(const Arch *arch, Footprint footprint, int most_threads);

// The most registers a thread, or shared bytes a block, with which `blocks` blocks still fit on an SM
// as far as that resource goes. UNKNOWN if no amount does.
int occupancy_most_registers(const Arch *arch, int64_t block_threads, int blocks);
int64_t occupancy_most_shared(const Arch *arch, int blocks);

// Every thread that a GPU can hold has this much stack from the start (cudaLimitStackSize).
enum { DEFAULT_STACK_BYTES = 1024 };

// The device memory that the driver sets aside, beyond the default, to run a kernel with this stack.
// It depends on the GPU alone and not on the grid.
int64_t occupancy_stack_reserve(const Arch *arch, int64_t stack_bytes, int sm_count);
