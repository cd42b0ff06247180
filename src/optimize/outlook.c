#include "optimize/outlook.h"

#include "optimize/model.h"

#include <math.h>

// The model is often wrong by a factor of 2, so it must promise that much before a variant runs unmeasured.
static const double SURE_GAIN = 2;
// The shares of the original's resident warps that such a variant keeps: at the least, and if it costs
// little.
static const double LEAST_OCCUPANCY = 1.0 / 3, HIGH_OCCUPANCY = 0.75;
enum { USUAL_BLOCK = 128, MODERN_ARCH = 90 };

Estimator estimator_start(Arena *arena, const Legality *legality, const OptimizeOptions *options) {
    return (Estimator){legality, options, work_outside_frame(arena, legality->analysis),
                       work_find_doubtful_blocks(arena, legality->analysis)};
}

int estimator_known_block(const Estimator *estimator) {
    int bound = estimator->legality->analysis->function->max_threads,
        stated = estimator->options->block_threads;
    return stated && (!bound || stated < bound) ? stated : bound;
}

static int warps_in(int threads) {
    return (threads + WARP_SIZE - 1) / WARP_SIZE;
}

// With a slab for each warp of such blocks.
static Occupancy occupancy_with_slab(const Arch *arch, const Kernel *kernel, int64_t slab_bytes,
                                     int block_threads) {
    Footprint footprint = kernel_footprint(kernel);
    footprint.shared_bytes =
        (footprint.shared_bytes > 0 ? footprint.shared_bytes : 0) + slab_bytes * warps_in(block_threads);
    return occupancy_of(arch, footprint, block_threads);
}

// A launch by which to judge a slab; its block is 0 if there is none.
typedef struct {
    const Arch *arch;
    int block;
} Setting;

static Setting usual_setting(const Estimator *estimator, int64_t slab_bytes) {
    const Kernel *kernel = estimator->legality->before;
    SlabSource source = estimator->options->slab_source;
    int known = estimator_known_block(estimator);
    bool is_exact = source == SLAB_DECLARED || estimator->options->block_threads || kernel->required_block[0];
    // Code for nvcc's default target mostly runs, from its PTX, on newer GPUs.
    bool may_run_newer = source == SLAB_FROM_RUNTIME && kernel->arch < 80 && estimator->legality->is_portable;
    const Arch *archs[] = {arch_by_number(kernel->arch), may_run_newer ? arch_by_number(MODERN_ARCH) : NULL};
    int first = known && (is_exact || known < USUAL_BLOCK) ? known : USUAL_BLOCK;
    for (size_t i = 0; i < COUNT_OF(archs) && archs[i]; i++) {
        for (int block = first;; block = block < 2 * WARP_SIZE ? WARP_SIZE : block / 2) {
            // Nobody opts in to more memory for a declared slab.
            bool is_too_large =
                source == SLAB_DECLARED &&
                kernel->shared_bytes + slab_bytes * warps_in(block) > archs[i]->shared_per_block - 16;
            if (!is_too_large && occupancy_with_slab(archs[i], kernel, slab_bytes, block).blocks_per_sm)
                return (Setting){archs[i], block};
            if (is_exact || block <= WARP_SIZE) break;
        }
    }
    return (Setting){archs[0], 0};
}

bool estimator_fits(const Estimator *estimator, int64_t slab_bytes) {
    return usual_setting(estimator, slab_bytes).block > 0;
}

double estimator_object_cycles(const Estimator *estimator, int object, const Move *move) {
    Work work = {0};
    work_add_object(&work, estimator->legality->analysis, object, move, NULL);
    return model_busy_cycles(&work);
}

// NULL stands for the original.
static Work total_work(const Estimator *estimator, const Recipe *recipe, const bool *left_out) {
    const Analysis *analysis = estimator->legality->analysis;
    Work work = estimator->outside_frame;
    for (int object = 0; object < (int)analysis->frame.objects.count; object++)
        work_add_object(&work, analysis, object, recipe ? &recipe->moves[object] : &(Move){0}, left_out);
    return work;
}

double estimator_saving(const Estimator *estimator, const Recipe *recipe) {
    Work before = total_work(estimator, NULL, NULL), after = total_work(estimator, recipe, NULL);
    return 1 - model_busy_cycles(&after) / model_busy_cycles(&before);
}

// The original and one recipe, side by side.
typedef struct {
    Setting setting;
    Work before, after;
    int original_warps, warps;
    int64_t original_shared, shared; // for each resident warp
} Comparison;

static Comparison compare(const Estimator *estimator, const Recipe *recipe, const bool *left_out) {
    const Kernel *kernel = estimator->legality->before;
    Setting setting = usual_setting(estimator, recipe->slab_bytes);
    if (!setting.block) return (Comparison){0};
    Kernel changed = *kernel;
    if (recipe->register_cap) changed.registers = recipe->register_cap;
    int64_t own = (kernel->shared_bytes + setting.arch->shared_reserved) / warps_in(setting.block);
    return (Comparison){
        setting,
        total_work(estimator, NULL, left_out),
        total_work(estimator, recipe, left_out),
        occupancy_with_slab(setting.arch, kernel, 0, setting.block).warps_per_sm,
        occupancy_with_slab(setting.arch, &changed, recipe->slab_bytes, setting.block).warps_per_sm,
        own,
        own + recipe->slab_bytes};
}

static double gain_with(const Comparison *comparison, int warps) {
    if (!warps) return 0;
    const Arch *arch = comparison->setting.arch;
    return model_cycles(&comparison->before, arch, comparison->original_warps,
                        comparison->original_shared * comparison->original_warps) /
           model_cycles(&comparison->after, arch, warps, comparison->shared * warps);
}

double estimator_gain(const Estimator *estimator, const Recipe *recipe) {
    Comparison comparison = compare(estimator, recipe, NULL);
    return gain_with(&comparison, comparison.warps);
}

static bool has_index(const Analysis *analysis, int object, bool is_divergent) {
    VEC_EACH (index, &analysis->frame.objects.items[object].accesses) {
        const FrameAccess *access = &analysis->frame.accesses.items[*index];
        bool diverges = address_dependence(analysis, access->statement) & DIVERGENT;
        if (!access->is_constant && diverges == is_divergent) return true;
    }
    return false;
}

bool has_uniform_index(const Analysis *analysis, int object) {
    return has_index(analysis, object, false);
}

bool has_divergent_index(const Analysis *analysis, int object) {
    return has_index(analysis, object, true);
}

// A loop over the array is likely to run past a prefix, and then pays for the test and gains little.
static bool may_outrun_prefix(const Analysis *analysis, const Recipe *recipe) {
    for (int object = 0; object < recipe->object_count; object++)
        if (recipe->moves[object].placement == PLACE_PREFIX && has_uniform_index(analysis, object))
            return true;
    return false;
}

// Lanes that read different words of a parameter take turns, at a cost that only a measurement shows.
static bool lanes_take_turns(const Analysis *analysis, const Recipe *recipe) {
    for (int object = 0; object < recipe->object_count; object++)
        if (recipe->moves[object].placement == PLACE_PARAMETER && has_divergent_index(analysis, object))
            return true;
    return false;
}

Outlook estimator_outlook(const Estimator *estimator, const Recipe *recipe) {
    // Only accesses that are sure to run count here.
    Comparison sure = compare(estimator, recipe, estimator->is_doubtful);
    // More than one scattered load a thread may meet the same line again.
    Outlook outlook = {.needs_cache = estimator->outside_frame.gathers > 1,
                       .gain = (int)fmin(gain_with(&sure, sure.warps), INT16_MAX)};
    if (lanes_take_turns(estimator->legality->analysis, recipe) || recipe_count(recipe, PLACE_SELECTS))
        return outlook;
    if (!recipe->slab_bytes && !recipe->register_cap)
        return (Outlook){.start_warps = 1, .gain = outlook.gain, .is_likely = true};
    bool spares_cache = !outlook.needs_cache || recipe->slab_bytes <= SMALL_SLAB_BYTES * WARP_SIZE;
    if (!sure.warps || !spares_cache || may_outrun_prefix(estimator->legality->analysis, recipe))
        return outlook;
    int high = (int)ceil(HIGH_OCCUPANCY * sure.original_warps);
    // A slab takes L1 from the arrays that stay. If they lack room, a high occupancy is no safeguard.
    Comparison all = compare(estimator, recipe, NULL);
    if (!recipe->slab_bytes ||
        model_locals_fit(&all.after, all.setting.arch, all.warps, all.shared * all.warps))
        outlook.start_warps = high;
    outlook.is_likely = sure.warps >= high;
    // The model cannot know how many accesses a prefix catches.
    if (recipe_count(recipe, PLACE_PREFIX)) return outlook;
    outlook.is_likely |= outlook.gain >= SURE_GAIN;
    for (int warps = high;
         warps >= LEAST_OCCUPANCY * sure.original_warps && gain_with(&sure, warps) >= SURE_GAIN; warps--)
        outlook.start_warps = warps;
    return outlook;
}

bool estimator_starts(const Estimator *estimator, const Recipe *recipe) {
    int needed = estimator_outlook(estimator, recipe).start_warps;
    return needed && compare(estimator, recipe, NULL).warps >= needed;
}
