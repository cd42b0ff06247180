// Finds the CUDA toolkit's programs, and the GPU in this machine.
#pragma once
#include "base/arena.h"
#include "base/error.h"
#include "base/str.h"

// Finds "nvcc", "ptxas" or another program of the toolkit. It looks in PATH, in the bin folders of
// $CUDA_HOME and $CUDA_PATH, beside $CUDACXX, beside the nvcc in PATH, in /usr/local/cuda/bin, and then
// wherever installed.h does. A failure's message says how to get the toolkit.
bool locate_tool(Arena *arena, const char *name, const char **path, Error *error);

// The same, but passes over a ptxas that is too old for this PTX if there is a newer one.
bool locate_ptxas(Arena *arena, Str ptx, const char **path, Error *error);

typedef struct {
    char name[256];
    int arch; // 90 for sm_90
    int sm_count;
    size_t memory_bytes;
} LocalGpu;

// Asks the driver about the first visible GPU. False if there is no driver or no GPU. This starts the
// driver, which can take a second, so call it only when the user has named no architecture.
bool locate_gpu(LocalGpu *gpu);
