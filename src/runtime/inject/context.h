// What is known of each CUDA context: its GPU, and the launches that may still be running in it.
#pragma once
#include "abi.h"
#include "journal.h"

typedef struct Context Context;

// The context of a call. Where it has none, or too many are open, this is one that stands for them all.
Context *context_of(const ApiCall *call);
void context_forget(Handle handle);

EventId context_device(const Context *context);
bool context_is_timed(const Context *context);
// Asks the driver for cudaLimitStackSize, which it will not tell after a fault.
size_t context_read_stack_limit(Context *context);

// Streams are told apart by this. `per_thread` is what the API takes a null stream for.
uintptr_t stream_identity(Handle stream, bool per_thread);
enum { EVERY_STREAM = 0 };

void context_launched(Context *context, EventId launch, uintptr_t stream);
// A number that grows with each launch.
uint64_t context_clock(Context *context);
// A wait that began at `clock` has ended well.
void context_waited(Context *context, uintptr_t stream, uint64_t clock);

// Records the first fault of a context. `api` is the call that returned it, or NULL if none did.
void context_faulted(Context *context, int result, const char *api);
// Looks, without waiting, for faults that the program has not asked about.
void contexts_look_for_faults(void);
