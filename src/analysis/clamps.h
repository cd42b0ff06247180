// Finds the instructions that ptxas may make a minimum or a maximum with a constant.
//
//   min.f32 r, x, 1.0;
//   setp.lt.f32 p, x, 1.0;     selp.f32 r, x, 1.0, p;
//   setp.lt.f32 p, x, 1.0;     @p mov.f32 r, x;              where r was 1.0
#pragma once
#include "analysis/value_flow.h"

typedef struct {
    unsigned bounds; // which constants, as in ValueFlow; 0 if the instruction is no clamp
    bool is_float;
    // For a select:
    const PtxStatement *comparison;
    bool has_literal_bounds; // both instructions spell the constant out
    bool has_two_values;     // what is compared and what is selected may only turn out to be the same
} Clamp;

Clamp clamp_at(const ValueFlow *flow, const PtxStatement *statement);

// Whether it could be a floating-point clamp, or the comparison of one, with the right operands.
bool may_clamp_float(const PtxStatement *statement);
