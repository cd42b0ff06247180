// Gets an image's variants from the cache, or has the optimiser put them there.
#pragma once
#include "runtime/jit/store.h"

// It may take as long as a compile. False if the optimiser left no result.
bool result_obtain(Str image, JitFacts facts, int device, Record *result);
