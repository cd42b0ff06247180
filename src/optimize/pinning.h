// Pins the fusion of the kernels that need it, as the first step in preparing them.
#pragma once
#include "optimize/optimize.h"
#include "ptx/clone.h"

// Has an entry for each kernel: its pinned form, or NULL if that would give it no further variant or was
// declined. The kernel then says why. ptxas runs at most twice.
const Clone **pin_kernels(Arena *arena, const Ptxas *ptxas, const char *stem, Optimized *optimized);
