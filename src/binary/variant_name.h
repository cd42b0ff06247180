// The symbol of a variant, which says which kernel it belongs to and what was done:
//
//   _Z4histPKiiPi__kernfit_sl_sm90_7931c316_5be0a1f2
//   original               form arch code     hash
//
// It starts with the original's symbol, since nvlink removes a kernel whose name the host code does not
// start with. The hash covers the text of both and what the variant needs from a launch.
#pragma once
#include "base/str.h"
#include "base/vec.h"

typedef struct {
    Str original;
    Str form; // lower-case letters and digits; optimize/plan.h writes it
    int arch;
    uint32_t code; // the original's fingerprint, as in a plan
    uint32_t hash;
} VariantName;

const char *variant_name_write(Arena *arena, const VariantName *name);

// False if the symbol is no variant's. The parts point into it.
bool variant_name_read(Str symbol, VariantName *name);

bool is_variant_name(const char *symbol);
bool is_specialised_name(const char *symbol);

// "slc64xk": a letter for each object's placement, then a register cap, then spilling to shared memory, then
// constants.
typedef struct {
    StringVec placements; // "shared", "local" and so on
    int register_cap;     // or 0
    bool spills_to_shared, is_specialised;
    bool is_valid;
} VariantForm;

VariantForm variant_form_read(Arena *arena, const char *symbol);
