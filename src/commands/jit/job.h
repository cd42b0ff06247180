#pragma once
#include "runtime/jit/store.h"

// One module of the program's, for the optimiser.
typedef struct {
    const char *cache;
    const char *folder; // for temporary files
    const Record *request;
    JitFacts facts;
    int device;
} JitJob;
