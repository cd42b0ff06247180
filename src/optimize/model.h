// Rough times, from which to tell which variants are worth building and which is safe to start with.
// The runtime measures the rest.
#pragma once
#include "gpu/arch.h"
#include "optimize/work.h"

// What the work takes of an SM's time, if there are always warps to run.
double model_busy_cycles(const Work *work);

// Whether L1 holds the busy local arrays of this many warps, with this much shared memory in use.
bool model_locals_fit(const Work *work, const Arch *arch, int warps, int64_t shared_bytes);

// The SM's time for each warp, with this many resident and this much shared memory in use.
double model_cycles(const Work *work, const Arch *arch, int warps, int64_t shared_bytes);
