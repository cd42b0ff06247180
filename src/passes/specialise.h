#pragma once
#include "passes/pass.h"

// What the statement writes to its `element`th register, if these constants decide that by themselves.
// `constants` is Analysis.constants.
Value specialised_value(const PtxFunction *kernel, const Value *constants, const Constants *given,
                        const PtxStatement *statement, int element);

// Whether the pass can hide an operand that is held in this register.
bool can_shield(const PtxRegister *reg);

// The prefix of the registers that the pass adds.
#define SPECIALISE_PREFIX "%kernfit_spec_"

Pass specialise, prune_branches;
