// Where a floating-point value can go unchanged, and which constants it might turn out to be.
//
// ptxas drops an operation that changes nothing, even a rounded one, and folds a change of sign into the
// next. Each release finds more of these, so every instruction passes a value on unless it provably cannot.
//
//   mul.rn.f32 %f2, %f1, %f8;          passes %f1 on if %f8 may be 1 or -1
//   add.rn.f32 %f3, %f2, %f9;          passes %f2 on if %f9 may be 0
//   st.local.f32 [%rd1], %f3;          passes %f3 on to the object's loads, if it may go to registers
#pragma once
#include "analysis/analysis.h"

// The constants that a compiler might find a value to be. With none of them, it is known only at run time.
enum { PLUS_ZERO = 1 << 0, MINUS_ZERO = 1 << 1, UNIT = 1 << 2, OTHER = 1 << 3, ANY_CONSTANT = 15 };

// A value is held in a place: a register, a call's parameter, a frame object, or memory that escaped objects
// may be in. Places are numbered in that order.
typedef struct {
    Arena *arena;
    const Analysis *analysis;
    bool is_through_frame; // as if every local array were in registers
    size_t places;
    IntVec *readers;          // for each place
    IntVec *written;          // for each statement: places
    unsigned char *constants; // for each place
} ValueFlow;

ValueFlow value_flow_build(Arena *arena, const Analysis *analysis, bool is_through_frame);

// NONE gives the place of all escaped objects, which is the last.
int object_place(const Analysis *analysis, int object);
unsigned operand_constants(const ValueFlow *flow, const PtxStatement *statement, int position);
// Whether the statement may write what it read from the place, but for its sign.
bool may_pass_on(const ValueFlow *flow, const PtxStatement *statement, int place);
