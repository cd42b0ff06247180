// The objects in a function's local memory: where they are, every access, and whether the address escapes.
//
//   .local .b8 __local_depot0[96];
//   mov.u64 %SPL, __local_depot0;
//   add.u64 %rd1, %SPL, 0;         a root: object 0 is bytes 0 to 63
//   add.u64 %rd2, %SPL, 64;        a root: object 1 is bytes 64 to 95
//   add.u64 %rd3, %rd1, %rd9;
//   ld.local.u32 %r1, [%rd3];      an access to object 0, at a position that is not known
//   st.global.u64 [%rd8], %rd2;    object 1 escapes, as ESCAPE_STORED
#pragma once
#include "analysis/cfg.h"

// A stretch of a .local variable. The compiler packs all arrays into one variable, the depot; a slot runs
// from one array's start to the next, so it includes padding. Arrays whose lives do not overlap share one.
typedef struct {
    int variable;
    int64_t offset, bytes; // in the variable
    int object;
    int64_t position; // in its object
} FrameSlot;

typedef struct {
    int statement;
    int object;
    int slot; // NONE if the pointer may be in any of several
    bool is_store, is_volatile;
    PtxType element;
    int width;        // elements
    bool is_constant; // whether the position is known
    int64_t position; // in the object
} FrameAccess;

// A statement that makes a pointer out of the frame's own address.
typedef struct {
    int statement, object;
    int64_t position;
} FrameRoot;

typedef enum {
    ESCAPE_NONE,
    ESCAPE_CALL,       // passed to a function
    ESCAPE_STORED,     // written to memory
    ESCAPE_MIXED,      // in a register that may also point elsewhere
    ESCAPE_AS_DATA,    // used as a number
    ESCAPE_UNKNOWN,    // used by an instruction, or in a form, that we do not know
    ESCAPE_WHOLE_FRAME // the frame's own address is used in a way that we cannot explain
} Escape;

// A statement that reads a pointer into the frame and lets it escape.
typedef struct {
    int statement, reg;
    Escape kind;
} FrameEscape;

typedef VEC(FrameEscape) FrameEscapes;

// Slots that must stay together, since their pointers meet. Positions pack them, keeping their alignment.
typedef struct {
    IntVec slots, accesses;
    int64_t bytes;      // of its slots
    int64_t first, end; // positions
    Escape escape;      // if it is not ESCAPE_NONE, there may be accesses that are not listed
    int escape_statement;
    int merge_statement; // where two of its slots first meet, or NONE
} FrameObject;

typedef struct {
    VEC(FrameSlot) slots; // by variable, then by offset
    VEC(FrameObject) objects;
    VEC(FrameAccess) accesses;
    VEC(FrameRoot) roots;
    FrameEscapes escapes; // in no order
    IntVec setup;         // the statements that set %SPL and %SP
    int *access_of;       // for each statement, or NONE
    int *object_of;       // for each register: the object that it points into, or NONE
    int *slot_of;         // for each register: its one slot, or NONE
    int64_t bytes;        // all .local variables
} Frame;

// An inlined function keeps a depot, a %SPL and a %SP of its own. This follows their names.
#define INLINED_FRAME_MARK "_inlined"

// Whether it names a %SP.
bool is_generic_frame_base(Str name);

void frame_build(Arena *arena, const PtxModule *module, const PtxFunction *function, Frame *frame);

static inline int access_bytes(const FrameAccess *access) {
    return access->element.bytes * access->width;
}
