// Follows floating-point products to the sums that a compiler could fuse them with.
//
//   mul.f32 %f3, %f1, %f2;
//   add.f32 %f4, %f3, %f9;             a direct pair
//   neg.f32 %f5, %f3;
//   add.f32 %f6, %f5, %f9;             a pair too
//   add.rn.f32 %f7, %f3, %f9;          none, since it is rounded
#pragma once
#include "analysis/value_flow.h"

typedef struct {
    int product, sum; // statements
    bool is_direct;   // the sum reads the product's own register
} Pair;

typedef struct {
    VEC(Pair) list;
    bool *may_forward; // for each statement: it may absorb a product, or pass one on
    int overflow;      // the product at which there were too many to list, or NONE
} Pairs;

enum {
    PAIRS_THROUGH_FRAME = 1 << 0, // as if every local array were in registers
    PAIRS_ANY_MULTIPLY = 1 << 1,  // count each unrounded multiply as a sum, not only a slight scaling
};

Pairs pairs_find(Arena *arena, const Analysis *analysis, unsigned options);

// An instruction on two floats at once. ptxas 13.0 fuses those whatever their rounding.
bool is_packed(const PtxStatement *statement);
bool is_approximate(const PtxStatement *statement);
// A mul, add or sub that ptxas may merge with another.
bool is_fusable(const PtxStatement *statement);
// ptxas expands an approximate operation into steps of which the last may be a multiply.
bool may_end_in_product(const PtxStatement *statement);
// A scaling by 2, 4 or 8 or their inverses can be merged into an unrounded multiply before it, whatever its
// own rounding. That rounds tiny results differently.
bool may_scale_slightly(const ValueFlow *flow, const PtxStatement *statement);
