// Keeps results bit for bit when arguments become constants.
//
// Once its rounding is written down, exact arithmetic gives the same bits whoever computes it. But ptxas
// folds an approximate operation to other bits than the hardware gives, and merges some pairs
// (analysis/merges.h) by their constant operands. A new constant can get there through a conversion, a
// select, a branch that goes, a loop that unrolls or an array that is promoted. Each such operand is hidden
// from ptxas, as it was in the original. If it may not have been hidden there, nothing says what ptxas did
// with it, and the kernel is declined.
#pragma once
#include "optimize/legality.h"

// Fills `shields`, which has a zeroed entry for each statement, with a bit for each operand to hide.
Reason shields_find(const Legality *legality, const Constants *given, unsigned char *shields);
