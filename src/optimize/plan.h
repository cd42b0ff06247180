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
    uint32_t code;         // plan_fingerprint of the kernel that was measured
    int block;             // its threads; 0 for any
    VEC(Placement) arrays; // for each object, or one for all; none leaves them to the cost model
    int carveout;          // a percentage, or -1
    int registers;         // a cap, or 0
    bool spills_to_shared;
    Constants constants; // with any, its variant stands beside the kernel's others
    const char *remark;  // the comment above it, or NULL
    const char *path;    // where it was read
    int line;
} PlanEntry;

// For one architecture, a kernel may have one entry without constants, and this many with different ones.
enum { MOST_SPECIALISED_ENTRIES = 8 };

static inline bool plan_entry_is_specialised(const PlanEntry *entry) {
    return constants_any(&entry->constants);
}

typedef VEC(PlanEntry) Plan;

// Changes with the kernel's instructions or frame, but not with its line numbers or its neighbours.
uint32_t plan_fingerprint(const PtxFunction *function);

bool plan_entry_moves_arrays(const PlanEntry *entry);
Placement plan_entry_placement(const PlanEntry *entry, int object);

// One line, without its remark or newline.
const char *plan_entry_text(Arena *arena, const PlanEntry *entry);
bool plan_entry_parse(Arena *arena, Str line, PlanEntry *entry, Error *error);

// The part of a variant's name that says what was done: a letter for each object's placement, then 'c' and
// the cap, then 'x' for spilling, then 'k' for constants. "arrays=shared,local registers=64" is "slc64".
Str plan_entry_form(Arena *arena, const PlanEntry *entry);
// The entry that asks for this variant, but for its constants: only the manifest has those. False if the
// symbol is no variant's.
bool plan_entry_of_variant(Arena *arena, Str symbol, PlanEntry *entry);

// An error reads "PATH:LINE: what is wrong".
bool plan_parse(Arena *arena, const char *path, Str text, Plan *plan, Error *error);
bool plan_read(Arena *arena, const char *path, Plan *plan, Error *error);
// Atomically.
bool plan_write(Arena *arena, const char *path, const Plan *plan, Error *error);

// The entry without constants for this kernel and architecture, or NULL.
PlanEntry *plan_find(const Plan *plan, const char *mangled, int arch);
// An entry that was typed with the demangled `name` or a short form of it, in place of the symbol; or NULL.
const PlanEntry *plan_find_by_plain_name(const Plan *plan, const char *name);
