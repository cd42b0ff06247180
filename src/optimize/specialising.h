// Gives a kernel the constants of its plan's entry, as the last step in preparing it.
#pragma once
#include "optimize/variant.h"
#include "ptx/clone.h"

// Whether it must be pinned first: constants change how ptxas unrolls and fuses throughout.
bool specialising_needs_pins(const Legality *legality);

// `kernel` has the legality of `clone`. Says why it cannot be done, and then leaves the clone as it was.
Reason specialising_apply(Arena *arena, const KernelVariants *kernel, Clone *clone);
