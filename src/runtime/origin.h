// Where a kernel's code is. origin.c asks the CUDA runtime; `kernfit jit` has its own answers in its place.
#pragma once
#include "runtime/cuda_abi.h"
#include "runtime/registry.h"

// Loads the original in this thread's context, as its launch would.
bool origin_function(const RegisteredKernel *kernel, Handle *original);
// The module that holds its variants, in the same context.
bool origin_module(const RegisteredKernel *kernel, Handle original, Handle *module);
