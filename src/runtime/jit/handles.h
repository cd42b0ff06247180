// What the driver's handles stand for. The driver uses an address again once its owner has gone, and a module
// or function goes with its context without a word. So such a handle counts only in the context that gave it.
#pragma once
#include "runtime/jit/images.h"

typedef struct {
    Image *image;
    struct JitKernel *kernel; // NULL for a module or library
} Meaning;

// The current context's id; false if there is none.
bool current_context(unsigned long long *id);

// Replaces what the handle meant. Libraries and their kernels serve any context; the rest, the current one.
void handles_put(Handle handle, Meaning meaning, bool is_for_any_context);
// Zeroed for an unknown one.
Meaning handles_get(Handle handle);
// The same, in whichever context it was given.
Meaning handles_get_anywhere(Handle handle);
void handles_remove(Handle handle);
void handles_remove_image(const Image *image);
