// Lists the copies of a CUDA program or library on this machine: in toolkits, in conda environments, and in
// NVIDIA's wheels for CUDA 12 (nvidia/cuda_nvcc/bin) and 13 (nvidia/cu13/bin).
//
// They come best first: from $PYTHONPATH, the environment that `program` is in, the active one, the toolkit
// in use, kernfit's own environment, that of the Python in PATH, and the usual places. `program` is the
// user's program, or NULL.
#pragma once
#include "base/vec.h"

// Of a name such as "ptxas".
StringVec installed_programs(Arena *arena, const char *program, const char *name);

// Of a name such as "libcupti" or "libnvrtc", in every major version: FOLDER/libcupti.so.13.
StringVec installed_libraries(Arena *arena, const char *program, const char *name);
