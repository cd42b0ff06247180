// Judges a recipe by the cost model, on a large grid of usual blocks.
#pragma once
#include "gpu/occupancy.h"
#include "optimize/variant.h"
#include "optimize/work.h"

// What is the same for all recipes of one kernel.
typedef struct {
    const Legality *legality;
    const OptimizeOptions *options;
    Work outside_frame;
    const bool *is_doubtful; // for each block
} Estimator;

Estimator estimator_start(Arena *arena, const Legality *legality, const OptimizeOptions *options);

// The block size that was stated, or the kernel's bound; 0 if there is neither.
int estimator_known_block(const Estimator *estimator);

// Whether some usual block can launch with this slab.
bool estimator_fits(const Estimator *estimator, int64_t slab_bytes);
// The busy cycles that the object takes, placed so.
double estimator_object_cycles(const Estimator *estimator, int object, const Move *move);
// The share of the original's busy cycles that the recipe saves.
double estimator_saving(const Estimator *estimator, const Recipe *recipe);
// The original's time over the recipe's, with the occupancy that its slab leaves.
double estimator_gain(const Estimator *estimator, const Recipe *recipe);

Outlook estimator_outlook(const Estimator *estimator, const Recipe *recipe);
// Whether a usual launch leaves it the warps that it needs to run unmeasured.
bool estimator_starts(const Estimator *estimator, const Recipe *recipe);

// Whether some access with a run-time index is the same for all lanes, as in a loop over the array; or
// differs.
bool has_uniform_index(const Analysis *analysis, int object);
bool has_divergent_index(const Analysis *analysis, int object);

// A slab of this many bytes a thread leaves a full SM half of its L1.
enum { SMALL_SLAB_BYTES = 64 };
