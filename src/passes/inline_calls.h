#pragma once
#include "passes/pass.h"

// Why the callee's body cannot stand in for this call of it, whatever its arithmetic; or a zeroed Reason.
Reason inline_problem(const PtxModule *module, const PtxFunction *caller, int call,
                      const PtxFunction *callee);

// What a callee's .local variable, %SP or %SPL is called in the kernel. `callee` is its place in the module.
Str inlined_frame_name(Arena *arena, Str name, int callee);

// Gives each statement of the pass's parsed output the line of the statement that it came from.
void inline_restore_lines(PtxFunction *function);

Pass inline_calls;
