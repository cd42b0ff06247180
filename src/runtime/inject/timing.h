// Times a sample of the launches on a GPU with a watchdog, by an event on each side. It never waits.
#pragma once
#include "abi.h"
#include "journal.h"

// Call before a launch. The result is 0 for one that is left out of the sample.
uint64_t timing_start(Handle context, Handle stream, EventId launch, uint64_t blocks);
void timing_stop(uint64_t started, Handle stream, bool was_launched);

// Records the long ones among those that have finished. The context must be current.
void timing_collect(Handle context);
void timing_forget(Handle context);
