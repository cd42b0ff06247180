// Hands each call that CUPTI reports to the part that deals with it.
#pragma once
#include <stdbool.h>

// A failure is recorded as a "blind" event.
bool callbacks_start(void);
// Call as the process ends.
void callbacks_finish(void);
// Call in the child of a fork, which cannot use CUDA and must leave its parent's records alone.
void callbacks_stop(void);
