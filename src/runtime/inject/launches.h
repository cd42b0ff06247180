// Records launches. One that works costs a look-up and a count; all else happens once, or on a failure.
#pragma once
#include "context.h"
#include "request.h"

// The "launch" event that counts launches of this kernel with this block and shared memory.
EventId launch_event(const ApiCall *call, Context *context, const Request *request);
// Call when handles may come to mean other kernels.
void launches_forget_handles(void);

typedef enum {
    FAILED_IN_DRIVER,
    FAILED_IN_RUNTIME, // before it reached the driver
    FAILED_AS_GRAPH,   // the request is then only one of the graph's kernels, or empty
} FailurePlace;

void launch_failed(const ApiCall *call, Context *context, const Request *request, FailurePlace place);

// The program tried to raise a kernel's limit of dynamic shared memory, and could not.
void opt_in_failed(const ApiCall *call, Handle function, int bytes);
