// Keeps floating-point results bit for bit.
//
// ptxas may fuse a multiply and an add that carry no rounding mode. It decides after its own unrolling, by
// the product's other uses and by which blocks the two stand in. It does not fuse through memory, local or
// shared. It also folds an approximate operation on a constant, to other bits than the hardware gives. So a
// rewrite is safe if it changes none of what those decisions look at, and makes no such operand constant.
#pragma once
#include "analysis/analysis.h"
#include "passes/reason.h"

// Whether the kernel has any instruction whose bits depend on how it is compiled.
bool has_fragile_arithmetic(const Analysis *analysis);

// Whether ptxas might find the loop's count, and so remove it.
bool may_unroll_fully(const Analysis *analysis, int loop);

// Whether a product of the kernel's could meet a callee's arithmetic, or the other way round.
bool product_may_cross_call(const Analysis *analysis);

// Whether results could differ according to whether ptxas promotes the frame to registers.
bool rounding_depends_on_promotion(const Analysis *analysis);

// Whether the kernel and its variants give the same bits however a compiler fuses, unrolls, promotes or
// folds.
bool rounding_is_portable(const Analysis *analysis);

// For each register: whether ptxas may find it constant in some copy, though it is not one throughout.
// `is_promoted` says whether the frame may be in registers.
bool *rounding_foldable_as_it_stands(Arena *arena, const Analysis *analysis, bool is_promoted);

// Each of the rest says why a change could alter a result. A zeroed Reason means that it cannot.

// ptxas turns an unrounded a - b < 0 into a < b wherever it sees both. That differs if only the comparison
// flushes tiny values. rounding_hazard_in_memory includes this hazard.
Reason rounding_hazard_in_comparisons(const Analysis *analysis);

// Changing an object's accesses changes the size of the loops around them, and with it how far ptxas
// unrolls them. NONE asks the same of every loop.
Reason rounding_hazard_in_memory(const Analysis *analysis, int object);

// A prefix puts a test at each access with a run-time index, where ptxas may start a new block. This
// hazard comes on top of rounding_hazard_in_memory.
Reason rounding_hazard_in_prefix(const Analysis *analysis, int object);

// For holding these objects in registers, with these loops unrolled. If that is safe, nothing in the
// original fuses, and the variant must round every unrounded instruction.
Reason rounding_hazard_in_registers(const Analysis *analysis, const bool *promoted, const bool *unrolled);

// For a kernel that pin_fusion has changed, which is a change to every loop. Only its approximate operations
// are still open to ptxas.
Reason rounding_hazard_once_pinned(const Analysis *pinned);

// Whether the reason is one of those above that concern fusion alone.
bool rounding_is_lifted_by_pinning(Reason reason);
