// A kernel's variants: what each is to do, what is expected of it, and what became of it.
#pragma once
#include "optimize/legality.h"
#include "optimize/plan.h"

// What the user asked for.
typedef struct {
    SlabSource slab_source;
    int block_threads;     // as the user stated it, or 0
    bool slab_needs_block; // no shared memory is used unless the block size is stated or bounded
    bool must_be_portable; // see Legality.is_portable
    bool is_forced;        // skip the cost model: what can go to `forced` does, and the rest stays
    bool skips_covered;    // build no variant whose objects another moves whole: for `why`, which runs none
    Placement forced;
    const Plan *plan; // a plan file, or NULL
} OptimizeOptions;

// What the code suggests. VariantRecord says what the runtime makes of it.
typedef struct {
    int start_warps, gain;
    bool is_likely, needs_cache;
} Outlook;

typedef struct {
    Recipe recipe;
    Reason *reasons; // for each object that it moves: why
    int unrolled_loops;
    Outlook outlook;
    bool is_planned; // by a plan or --place

    // Once it is built:
    const char *symbol;
    Str text;       // with its module variables
    Reason verdict; // why it was dropped; zeroed while it stands
} Variant;

// What assembling has shown, for the next choice of a kernel's variants to allow for.
typedef struct {
    bool anchors_loads;
    bool limits_registers; // with constants: left to itself, ptxas took too many, or spilled
    Reason against_registers, against_spilling;
} Setbacks;

typedef struct {
    Str name;
    Reason reason;
} KeptCallee;

// A kernel has one of these, and after it one more for each entry of the plan that has constants.
typedef struct {
    const PtxFunction *original; // in the module as it was read
    Legality legality;           // of the kernel as it was prepared
    const PlanEntry *entry;      // of the plan, or NULL
    int entry_number;            // among the kernel's entries with constants, from 1
    bool is_inlined;
    VEC(KeptCallee) not_inlined; // those that hold or receive an array
    Setbacks setbacks;
    VEC(Variant) variants; // the likeliest first
    Reason *stays;         // for each object: why, if no variant moves it
    Reason cap_declined, spilling_declined, constants_declined;
    bool has_skipped; // see OptimizeOptions.skips_covered

    bool is_held_by_fusion; // something was declined because ptxas might fuse differently
    bool is_pinned;         // its variants fuse as this ptxas did, which another compiler may not
    Reason against_pinning;
} KernelVariants;

static inline bool kernel_is_specialised(const KernelVariants *kernel) {
    return kernel->entry && plan_entry_is_specialised(kernel->entry);
}

// The largest block that the variant must be able to take.
int variant_needed_block(const Legality *legality, const Recipe *recipe);

// The first variant that stands and that moves the object whole, or else its prefix; or NULL.
const Variant *variant_moving(const KernelVariants *kernel, int object);
// The first that stands, or NULL.
const Variant *variant_first(const KernelVariants *kernel);

// Whether it may also go into PTX that the driver will compile.
bool variant_is_portable(const KernelVariants *kernel, const Variant *variant);

// The entry of a plan that would ask for this variant, or for none if it is NULL.
PlanEntry variant_plan_entry(Arena *arena, const KernelVariants *kernel, const Variant *variant);
