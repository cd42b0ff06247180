// Records what the driver knows about a GPU or a kernel. Both need the right context to be current.
#pragma once
#include "abi.h"
#include "journal.h"

// The GPU of the current context, or else the first.
EventId describe_device(bool *has_watchdog);

// `function` may be a CUkernel too, or NULL for a kernel of which only the name is known, if that.
EventId describe_kernel(Handle function, const char *name, EventId device);

// Says that a handle is a CUkernel.
void remember_library_kernel(Handle kernel);

// Launches take a CUkernel in place of a CUfunction, but queries do not. NULL if it is neither.
Handle as_function(Handle handle);

// A thread's frame in bytes, or 0.
int kernel_frame_bytes(Handle function);

// The mangled name, or NULL.
const char *kernel_symbol(Handle function);
