// Reads what `ptxas -v` and `nvlink -v` print, as it turns up in build logs and pastes.
#pragma once
#include "base/str.h"
#include "binary/kernel.h"

typedef struct {
    KernelVec kernels;
    size_t message_count;    // 0 means that the text is no such log
    size_t first_mixed_line; // where parallel jobs first made a line's owner uncertain; 0 if they never did
} PtxasLog;

// Never fails: text that is not understood is passed over. Nothing in the result points into `text`.
PtxasLog ptxas_log_read(Arena *arena, Str text);

// Cubins from before CUDA 12.6 record no spills, and later ones only so many. This completes such kernels
// from the log of the run that made them.
void ptxas_log_fill_spills(const PtxasLog *log, KernelVec *kernels);
