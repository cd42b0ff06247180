// The entries of a plan file: choices that were measured, and that stand in for the cost model.
#pragma once
#include "base/buffer.h"
#include "base/error.h"
#include "binary/placement.h"
#include "passes/constants.h"
#include "ptx/module.h"

typedef struct {
    const char *mangled;
    int arch;
    uint32_t code;         // choice_fingerprint of the kernel that was measured
    int block;             // its threads; 0 for any
    VEC(Placement) arrays; // for each object, or one for all; none leaves them to the cost model
    int carveout;          // a percentage, or -1
    int registers;         // a cap, or 0
    bool spills_to_shared;
    Constants constants; // with any, its variant stands beside the kernel's others
    const char *remark;  // the comment above it, or NULL
    const char *path;    // where it was read
    int line;
} Choice;

// For one architecture, a kernel may have one entry without constants, and this many with different ones.
enum { MOST_SPECIALISED_ENTRIES = 8 };

static inline bool choice_is_specialised(const Choice *choice) {
    return constants_any(&choice->constants);
}

typedef VEC(Choice) Choices;

// Changes with the kernel's instructions or frame, but not with its line numbers or its neighbours.
uint32_t choice_fingerprint(const PtxFunction *function);

bool choice_moves_arrays(const Choice *choice);
Placement choice_placement(const Choice *choice, int object);

// One line, without its remark or newline.
const char *choice_text(Arena *arena, const Choice *choice);
bool choice_parse(Arena *arena, Str line, Choice *choice, Error *error);

// The part of a variant's name that says what was done: a letter for each object's placement, then 'c' and
// the cap, then 'x' for spilling, then 'k' for constants. "arrays=shared,local registers=64" is "slc64".
Str choice_form(Arena *arena, const Choice *choice);
// The entry that asks for this variant, but for its constants: only the manifest has those. False if the
// symbol is no variant's.
bool choice_of_variant(Arena *arena, Str symbol, Choice *choice);

// An error reads "PATH:LINE: what is wrong".
bool choices_read(Arena *arena, const char *path, Choices *choices, Error *error);
// Atomically.
bool choices_write(Arena *arena, const char *path, const Choices *choices, Error *error);

// The entry without constants for this kernel and architecture, or NULL.
Choice *choices_find(const Choices *choices, const char *mangled, int arch);
// An entry that was typed with the demangled `name` or a short form of it, in place of the symbol; or NULL.
const Choice *choices_find_by_plain_name(const Choices *choices, const char *name);
