// Puts what was measured into a plan.
#pragma once
#include "commands/tune/tuner.h"

// Entries for other kernels, architectures and arguments stay.
void winners_add(const Tuner *tuner, Plan *plan);
