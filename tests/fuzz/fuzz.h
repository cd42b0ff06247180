#pragma once
#include "binary/kernel.h"

#include <stdlib.h>

// Each fuzz_NAME.c defines this. It aborts if the input breaks a promise.
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static inline void require(bool promise) {
    if (!promise) abort();
}

// Does with the kernels what the commands do, so that odd figures and names reach that code too.
void use_kernels(Arena *arena, KernelVec *kernels);
