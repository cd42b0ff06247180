// Follows pointers from the slots that they were made from. Private to the frame analysis.
// A register is judged by all of its definitions at once, and by origin alone, never by numeric range.
//
//   add.u64 %rd3, %rd1, %rd9;          %rd3 points into %rd1's slot, whatever %rd9 is
//   selp.b64 %rd4, %rd3, %rd2, %p;     the slots of %rd3 and %rd2 become one object
//   selp.b64 %rd5, %rd3, %rd8, %p;     %rd8 is no pointer into the frame, so the object escapes
#pragma once
#include "analysis/evaluate.h"
#include "analysis/frame.h"

typedef struct {
    int slot; // any one of those that it may point into; NONE if it is no pointer
    bool has_several_slots;
    PtxSpace space; // PTX_LOCAL or PTX_GENERIC
} Pointer;

typedef struct {
    int leader; // union-find
    Escape escape;
    int escape_statement, merge_statement;
} SlotGroup;

typedef struct {
    Arena *arena;
    const PtxFunction *function;
    const Value *constants;
    uint64_t alignment; // the least of any variable in the frame
    Pointer *pointers;  // for each register; the caller sets those that roots define
    bool *is_root;      // for each statement
    SlotGroup *groups;  // for each slot
    FrameEscapes escapes;
} Provenance;

int provenance_leader(Provenance *provenance, int slot);
void provenance_merge(Provenance *provenance, int slot, int other, int statement);
void provenance_escape(Provenance *provenance, int slot, Escape escape, int statement);
// Notes that `statement` may leave `pointer` in `reg`. Returns whether that is news.
bool provenance_assign(Provenance *provenance, int reg, Pointer pointer, int statement);

// Spreads the pointers through the function, then checks every definition and use of each.
void provenance_solve(Provenance *provenance);

// Whether this is a load or store of a form that we fully understand, and can therefore rewrite.
bool is_plain_access(const PtxFunction *function, const PtxStatement *statement);
