// The symbols that Numba and Warp give to kernels, as their users would write them.
#pragma once
#include "base/arena.h"

// "filters.blur(float32[:, ::1], int64)". NULL unless the symbol is Numba's.
const char *numba_name(Arena *arena, const char *symbol);

// "blur" for "blur_78ef3cff_cuda_kernel_forward", and "blur.backward" for its adjoint. NULL for others.
const char *warp_name(Arena *arena, const char *symbol);
