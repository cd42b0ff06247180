// Runs every pass on a clone of a kernel, and validates what each gives.
#pragma once
#include "passes/pass.h"
#include "ptx/clone.h"

// Names a folder, into which the clone is written after each pass that changes it.
#define DUMP_VARIABLE "KERNFIT_DUMP"

// Runs one pass on the clone, whose new form goes into `arena`. `number` orders the dumps. Sets `has_changed`
// if it did.
Reason run_pass(Arena *arena, PassInput input, Pass *pass, const char *name, size_t number, Clone *clone,
                bool *has_changed);

// Runs those of FOR_EACH_PASS, until one refuses. The clone's parsed form is large, so give it an arena that
// does not live long.
Reason run_passes(Arena *arena, const PtxModule *module, const PtxFunction *kernel, const Recipe *recipe,
                  Clone *clone);
