// Finds two instructions that ptxas merges into one with other bits, whatever their rounding modes, once
// the first feeds the second. See clamps.h for the other ways to write a minimum or a maximum.
//
//   min.f32 t, x, 1.0;         max.f32 r, t, 0.0;           saturates, so that a NaN gives 0 and not 1
//   setp.gt.ftz p, x, 0.0;     selp.f32 r, x, 0.0, p;       a maximum, which does not flush
//   rcp.approx.f32 t, x;       div.approx.f32 r, y, t;      y * x; as the only use of ex2, a negated exponent
//   div.approx.f32 t, x, y;    mul.rn.f32 r, t, 4.0;        one scaled multiply
//   cvt.rmi.f32.f32 t, x;      cvt.rzi.ftz.s32.f32 r, t;    one conversion, which flushes as the first does
#pragma once
#include "analysis/analysis.h"

// What a rewrite changes. Two instructions come to meet if the way between them leads through any of it.
typedef struct {
    bool is_everything;
    bool promotes;        // objects
    const bool *promoted; // for each object; NULL for all, even those that escape
    const bool *
        carried; // for each register: one of its definitions may become the only one; NULL if no loop changes
    const bool *foldable; // for each register: it may become a constant
} Change;

// The second of two such instructions that may come to meet, or be parted; or NONE.
int merge_find(const Analysis *analysis, Change change);

// Whether it could be one of the two, with the right operands.
bool may_merge(const PtxStatement *statement);
