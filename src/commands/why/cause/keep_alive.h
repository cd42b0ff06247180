// Finds the writes that keep a variable alive. Without them it is dead code, and the compiler removes it,
// which is why deleting a line that never names an array can seem to cure it.
#pragma once
#include "analysis/control_dependence.h"
#include "commands/why/cause/uses.h"

// The stores, atomics and calls that the loads among `uses` can affect, by their value or by deciding
// whether they run, in the order of the code.
IntVec keep_alive_find(Arena *arena, const Analysis *analysis, const ControlDependences *controls,
                       const Uses *uses);
