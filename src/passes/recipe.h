// What the passes are to make of one kernel. It holds no reasons and no estimates.
#pragma once
#include "base/str.h"
#include "base/vec.h"
#include "binary/placement.h"
#include "gpu/arch.h"
#include "passes/constants.h"

// An object is cut into granules. Granule g of lane l is at (g * 32 + l) * lane_stride, so that lanes
// never share a bank, whatever they index. A stride above the granule spends memory to save instructions.
typedef struct {
    int granule, lane_stride;
    int64_t first, end; // the positions that it holds; `first` is that of granule 0
    int64_t warp_bytes; // in all
} SlabLayout;

typedef struct {
    Placement placement;
    SlabLayout layout;   // shared and prefix
    int64_t slab_offset; // shared and prefix
    Str home;            // prefix: the .local variable that holds the rest,
    int64_t home_offset; // and where position 0 is in it
} Move;

// Where the shared memory comes from.
typedef enum {
    SLAB_FROM_RUNTIME, // the runtime adds it to the launch, and passes its address
    SLAB_FROM_CALLER,  // `opt`: whoever launches the kernel may add it
    SLAB_DECLARED, // `opt --static`: it is declared in the kernel, for a block size that is known or stated
} SlabSource;

typedef struct {
    const char *id; // tells this variant's module variables from those of others
    Move *moves;    // one for each object of the original's frame
    int object_count;
    const Constants *constants; // that the kernel was given before its objects were placed; or NULL
    IntVec inlined_calls;       // statements, in order
    // Stop ptxas from hoisting an unrolled loop's loads out of the loops around it, to save registers.
    bool anchors_loads;
    SlabSource slab_source;
    int64_t slab_bytes; // for each warp
    int declared_warps; // SLAB_DECLARED: the warps that the slab has room for
    int register_limit; // the most registers that cost no occupancy, or 0 to leave it to ptxas
    int register_cap;   // replaces register_limit, and may cost occupancy; or 0
    bool spills_to_shared;
    bool copies_shared;       // -rdc: the variant gets its own copies of the module's shared variables
    bool keeps_original_body; // `opt`: the kernel holds both, and picks one at entry
} Recipe;

static inline int recipe_count(const Recipe *recipe, Placement placement) {
    int count = 0;
    for (int object = 0; object < recipe->object_count; object++)
        count += recipe->moves[object].placement == placement;
    return count;
}

static inline bool recipe_moves_anything(const Recipe *recipe) {
    return recipe_count(recipe, PLACE_LOCAL) < recipe->object_count;
}

// Whether part of the original's frame stays in use.
static inline bool recipe_keeps_frame(const Recipe *recipe) {
    return recipe_count(recipe, PLACE_LOCAL) + recipe_count(recipe, PLACE_PREFIX) > 0;
}

// For `opt`: whether a launch can come for which the slab has no room. `bound` is the kernel's, or 0.
static inline bool recipe_slab_may_be_too_small(const Recipe *recipe, int bound) {
    return recipe->slab_bytes &&
           (recipe->slab_source == SLAB_FROM_CALLER || !bound || bound > WARP_SIZE * recipe->declared_warps);
}
