// Hashes what the program copies back from the device, for `kernfit tune`. It reads on the host, and gives
// the GPU no work, so kernels take the time that they would.
#pragma once
#include "abi.h"

#include <stdbool.h>

// Where a copy went: `depth` layers of `height` rows of `width` bytes.
typedef struct {
    const char *start;
    size_t width, height, depth, pitch, layer_pitch;
    const void *pinned; // the start of the page-locked allocation that holds it, or NULL
    Handle context;
    Handle stream; // NULL if the copy is complete
} Copy;

// `may_await` allows it to hold up a stream until a copy has been read.
void results_start(const char *folder, bool may_await);
// Call before the copy's own call returns to the program.
void results_add(const Copy *copy);

// Call before memory goes away. Copies into it that are still under way are then never read.
void results_abandon_buffer(const void *allocation);
void results_abandon_context(Handle context);

// Writes the digest. Call as the process ends.
void results_finish(void);
