// Chooses a kernel's variants, at most MOST_VARIANTS of these. The first is the base, and each of the others
// adds to it something that may or may not pay:
//
//   tables and registers alone      these cost no occupancy
//   ... and more registers          if the arrays barely fitted those that keep the occupancy
//   ... and prefixes                for arrays that may be sized for the worst case
//   ... and whole arrays            in shared memory
//   ... and fewer whole arrays      if those leave too few warps to run unmeasured
//   ... and selects                 for arrays of a few elements, which then need no shared memory
//
// A plan or --place asks for exactly one, and `opt` takes the one that the model likes best.
#include "optimize/select.h"

#include "optimize/outlook.h"
#include "optimize/rounding.h"
#include "passes/cells.h"
#include "passes/slab.h"
#include "ptx/instruction.h"
#include "render/terminal.h"
#include "runtime/variant_table.h"

#include <stdlib.h>

enum {
    WORKING_REGISTERS = 6, // a kernel needs about this many besides an array's
    ROOMY_REGISTERS = 64,  // the most with which any block can launch
    LEAST_PREFIX_BYTES = 16,
    MOST_OBJECTS = 64, // judging one takes a walk over the whole kernel
};
// A variant that saves less of the kernel's work is not built.
static const double LEAST_SAVING = 0.1;
// `opt` cannot measure, so its variant must promise this much.
static const double LEAST_UNMEASURED_GAIN = 1.5;

typedef struct {
    int object;
    Move move;
    double merit; // cycles saved for each byte of shared memory
} Candidate;

typedef struct {
    Arena *arena;
    const OptimizeOptions *options;
    KernelVariants *kernel;
    const Legality *legality;
    const Analysis *analysis;
    Estimator estimator;
    bool is_forced;
    Variant base;             // tables and registers
    bool *is_busy, *promoted; // for each object
    int64_t registers_taken;
    VEC(Candidate) candidates; // for shared memory
} Selector;

// The most registers with which as many warps fit the register file, which is the same on every GPU
// since sm_50. Equal warps mean equal occupancy and an equal largest block.
static int register_limit(const Kernel *before) {
    int limit = before->registers < 32 ? 32 : (before->registers + 7) / 8 * 8;
    while (512 / (limit + 8) == 512 / limit) limit += 8;
    if (before->register_cap > 0 && limit > before->register_cap) limit = before->register_cap;
    return limit > 255 ? 255 : limit;
}

static Variant copy_of(Arena *arena, const Variant *variant) {
    Variant copy = *variant;
    size_t count = (size_t)variant->recipe.object_count;
    copy.recipe.moves = memcpy(ARENA_ARRAY(arena, Move, count), variant->recipe.moves, count * sizeof(Move));
    copy.reasons = memcpy(ARENA_ARRAY(arena, Reason, count), variant->reasons, count * sizeof(Reason));
    return copy;
}

static void place(Variant *variant, int object, Move move, Reason reason) {
    if (placement_uses_slab(move.placement)) {
        move.slab_offset = variant->recipe.slab_bytes;
        variant->recipe.slab_bytes += move.layout.warp_bytes;
    }
    variant->recipe.moves[object] = move;
    variant->reasons[object] = reason;
}

// Notes a refusal that pinning would lift. Where that was tried, its failure is the better explanation.
static Reason noted(const Selector *selector, Reason problem) {
    if (!rounding_is_lifted_by_pinning(problem)) return problem;
    selector->kernel->is_held_by_fusion = true;
    return selector->kernel->against_pinning.code ? selector->kernel->against_pinning : problem;
}

// Each of these takes the object, or says why it cannot.

static Reason try_table(Selector *selector, int object) {
    Reason problem = legality_of_table(selector->legality, object);
    if (!problem.code)
        place(&selector->base, object, (Move){.placement = PLACE_TABLE}, reason_of(REASON_CONSTANT_CONTENTS));
    return problem;
}

// Lanes that read different words of a parameter take turns, which can cost more than the copy.
static Reason try_parameter(Selector *selector, int object) {
    Move move = {.placement = PLACE_PARAMETER};
    Reason problem = legality_of_parameter(selector->legality, object);
    if (problem.code) return problem;
    bool is_raced = selector->options->slab_source == SLAB_FROM_RUNTIME && !selector->kernel->entry;
    if (!selector->is_forced && !is_raced && has_divergent_index(selector->analysis, object))
        return reason_of(REASON_GAINS_TOO_LITTLE);
    if (!selector->is_forced && estimator_object_cycles(&selector->estimator, object, &move) >=
                                    estimator_object_cycles(&selector->estimator, object, &(Move){0}))
        return reason_of(REASON_GAINS_TOO_LITTLE);
    place(&selector->base, object, move, reason_of(REASON_COPY_OF_PARAMETER));
    return problem;
}

// All that the variant's largest block can launch with.
static int most_registers(const Selector *selector) {
    return occupancy_most_registers(arch_by_number(selector->legality->before->arch),
                                    variant_needed_block(selector->legality, &selector->base.recipe), 1);
}

// How many are taken once the object has its own; 0 if the kernel cannot spare them.
static int64_t registers_with(const Selector *selector, int object) {
    const Recipe *recipe = &selector->base.recipe;
    int cell_bytes = narrowest_element(selector->analysis, object);
    int64_t registers = selector->registers_taken + selector->analysis->frame.objects.items[object].bytes /
                                                        (cell_bytes < 4 ? cell_bytes : 4);
    int limit = recipe->register_cap ? recipe->register_cap : register_limit(selector->legality->before);
    // With constants, most of an array that is sized for the worst case is never read. ptxas shows if the
    // rest fits.
    if (recipe->constants && !selector->kernel->setbacks.limits_registers) return registers;
    if (recipe->constants && !recipe->register_cap) limit = most_registers(selector);
    return registers + WORKING_REGISTERS > limit ? 0 : registers;
}

static Reason try_registers(Selector *selector, int object) {
    if (selector->kernel->setbacks.against_registers.code)
        return selector->kernel->setbacks.against_registers;
    int64_t registers = registers_with(selector, object);
    if (!registers) return reason_of(REASON_TOO_MANY_REGISTERS);
    int loops = 0;
    selector->promoted[object] = true;
    Reason problem = legality_of_registers(selector->legality, object, selector->promoted, &loops);
    selector->promoted[object] = !problem.code;
    if (problem.code) return problem;
    selector->registers_taken = registers;
    selector->base.unrolled_loops = loops;
    place(&selector->base, object, (Move){.placement = PLACE_REGISTERS},
          reason_of(loops ? REASON_CONSTANT_ONCE_UNROLLED : REASON_CONSTANT_INDEXES));
    return problem;
}

// Its check must know all objects that go to registers, so it comes after them.
static Reason try_selects(Selector *selector, int object) {
    const Recipe *recipe = &selector->base.recipe;
    bool *held = ARENA_ARRAY(selector->arena, bool, (size_t)recipe->object_count);
    for (int i = 0; i < recipe->object_count; i++)
        held[i] = i == object || selector->promoted[i] || recipe->moves[i].placement == PLACE_SELECTS;
    Reason problem = legality_of_selects(selector->legality, object, selector->promoted, held);
    int64_t registers = registers_with(selector, object);
    if (!problem.code && !registers) problem = reason_of(REASON_TOO_MANY_REGISTERS);
    if (problem.code) return problem;
    selector->registers_taken = registers;
    place(&selector->base, object, (Move){.placement = PLACE_SELECTS}, reason_of(REASON_ASKED_TO_MOVE));
    return problem;
}

static Reason slab_problem(const Selector *selector) {
    bool needs_block = selector->options->slab_needs_block || selector->options->slab_source == SLAB_DECLARED;
    bool lacks_block = needs_block && !estimator_known_block(&selector->estimator);
    return reason_of(lacks_block ? REASON_UNKNOWN_BLOCK : REASON_NONE);
}

static void propose(Selector *selector, int object, Move move) {
    double saved = estimator_object_cycles(&selector->estimator, object, &(Move){0}) -
                   estimator_object_cycles(&selector->estimator, object, &move);
    VEC_PUSH(selector->arena, &selector->candidates,
             (Candidate){object, move, saved / (double)move.layout.warp_bytes});
}

static Reason try_shared(Selector *selector, int object) {
    Reason problem = slab_problem(selector);
    if (!problem.code) problem = legality_of_shared(selector->legality, object);
    if (!problem.code)
        propose(selector, object,
                (Move){PLACE_SHARED, .layout = slab_choose_layout(selector->analysis, object, 0)});
    return problem;
}

static Reason prefix_move(const Selector *selector, int object, int64_t bytes, Move *move) {
    *move = (Move){PLACE_PREFIX, .layout = slab_choose_layout(selector->analysis, object, bytes)};
    if (move->layout.end >= selector->analysis->frame.objects.items[object].end)
        return reason_of(REASON_NO_PREFIX);
    return legality_of_prefix(selector->legality, object, move);
}

static Reason try_prefix(Selector *selector, int object) {
    Move move;
    Reason problem = slab_problem(selector);
    if (!problem.code) problem = prefix_move(selector, object, SMALL_SLAB_BYTES, &move);
    if (!problem.code) propose(selector, object, move);
    return problem;
}

static bool is_only_math_scratch(const Analysis *analysis, int object) {
    VEC_EACH (index, &analysis->frame.objects.items[object].accesses)
        if (!analysis->frequency
                 .is_math_slow_path[analysis->cfg.block_of[analysis->frame.accesses.items[*index].statement]])
            return false;
    return true;
}

// Where the plan or --place sends the object. It means nothing unless `is_forced` is set.
static Placement forced_placement(const Selector *selector, int object) {
    const PlanEntry *entry = selector->kernel->entry;
    return entry ? plan_entry_placement(entry, object) : selector->options->forced;
}

static Reason against_any_move(const Selector *selector, int object) {
    Reason problem = legality_of_object(selector->legality, object);
    if (problem.code) return problem;
    if (selector->base.recipe.spills_to_shared) return reason_of(REASON_SPILLS_TO_SHARED);
    if (is_only_math_scratch(selector->analysis, object)) return reason_of(REASON_MATH_SCRATCH);
    if (!selector->is_busy[object]) return reason_of(REASON_MANY_OBJECTS);
    bool needs_gpu = selector->options->must_be_portable && !selector->legality->is_portable;
    return reason_of(needs_gpu ? REASON_NEEDS_KNOWN_GPU : REASON_NONE);
}

static Reason consider_object(Selector *selector, int object) {
    static Reason (*const attempts[PLACE_COUNT])(Selector *, int) = {
        [PLACE_TABLE] = try_table,     [PLACE_PARAMETER] = try_parameter, [PLACE_REGISTERS] = try_registers,
        [PLACE_SELECTS] = try_selects, [PLACE_SHARED] = try_shared,       [PLACE_PREFIX] = try_prefix};
    static const Placement preferences[] = {PLACE_TABLE, PLACE_PARAMETER, PLACE_REGISTERS, PLACE_SHARED};
    Reason problem = against_any_move(selector, object);
    if (problem.code) return problem;
    if (selector->is_forced) {
        Placement forced = forced_placement(selector, object);
        return forced == PLACE_LOCAL ? reason_of(REASON_ASKED_TO_STAY)
                                     : noted(selector, attempts[forced](selector, object));
    }
    for (size_t i = 0; i < COUNT_OF(preferences); i++)
        if (!(problem = noted(selector, attempts[preferences[i]](selector, object))).code) break;
    return problem;
}

static void consider_objects(Selector *selector, bool for_selects) {
    for (int object = 0; object < selector->base.recipe.object_count; object++) {
        if (for_selects != (selector->is_forced && forced_placement(selector, object) == PLACE_SELECTS))
            continue;
        Reason problem = consider_object(selector, object);
        selector->kernel->stays[object] = problem.code ? problem : reason_of(REASON_GAINS_TOO_LITTLE);
    }
}

static int by_merit(const void *left, const void *right) {
    const Candidate *a = left, *b = right;
    return a->merit == b->merit ? a->object - b->object : a->merit < b->merit ? 1 : -1;
}

static bool *find_busy_objects(Arena *arena, const Selector *selector) {
    size_t count = selector->analysis->frame.objects.count;
    Candidate *ranked = ARENA_ARRAY(arena, Candidate, count);
    for (int object = 0; object < (int)count; object++)
        ranked[object] =
            (Candidate){object, .merit = estimator_object_cycles(&selector->estimator, object, &(Move){0})};
    qsort(ranked, count, sizeof *ranked, by_merit);
    bool *is_busy = ARENA_ARRAY(arena, bool, count);
    for (size_t i = 0; i < count && i < MOST_OBJECTS; i++) is_busy[ranked[i].object] = true;
    return is_busy;
}

static Reason why_it_moves(const Selector *selector, int object, const Move *move) {
    if (move->placement == PLACE_PREFIX)
        return (Reason){
            REASON_PREFIX, 0,
            arena_strdup(
                selector->arena,
                format_bytes(move->layout.end - selector->analysis->frame.objects.items[object].first).text)};
    return reason_of(selector->is_forced                               ? REASON_ASKED_TO_MOVE
                     : has_divergent_index(selector->analysis, object) ? REASON_DIVERGENT_INDEXES
                                                                       : REASON_LOCAL_TRAFFIC);
}

static bool add_if_it_fits(Selector *selector, Variant *variant, int object, const Move *move) {
    if (estimator_fits(&selector->estimator, variant->recipe.slab_bytes + move->layout.warp_bytes)) {
        place(variant, object, *move, why_it_moves(selector, object, move));
        return true;
    }
    selector->kernel->stays[object] = (Reason){
        REASON_DOES_NOT_FIT, 0, arena_printf(selector->arena, "%lld B", (long long)move->layout.warp_bytes)};
    return false;
}

// Takes the candidates best first, for as long as that is expected to gain most: one object may pay only
// together with the next.
static Variant with_whole_arrays(Selector *selector, bool must_start) {
    Variant growing = copy_of(selector->arena, &selector->base),
            best = copy_of(selector->arena, &selector->base);
    double best_gain = 0;
    size_t taken = 0;
    for (size_t i = 0; i < selector->candidates.count; i++) {
        const Candidate *candidate = &selector->candidates.items[i];
        if (!add_if_it_fits(selector, &growing, candidate->object, &candidate->move) || selector->is_forced)
            continue;
        double gain = estimator_gain(&selector->estimator, &growing.recipe);
        if (gain <= best_gain || estimator_saving(&selector->estimator, &growing.recipe) < LEAST_SAVING)
            continue;
        if (must_start && !estimator_starts(&selector->estimator, &growing.recipe)) continue;
        best_gain = gain;
        taken = i + 1;
    }
    for (size_t i = 0; i < taken; i++) {
        int object = selector->candidates.items[i].object;
        if (growing.recipe.moves[object].placement)
            place(&best, object, growing.recipe.moves[object], growing.reasons[object]);
    }
    return selector->is_forced ? growing : best;
}

// Whether every run uses more of the object than a prefix would hold, as when it is cleared first.
static bool is_used_throughout(const Analysis *analysis, int object) {
    const FrameObject *info = &analysis->frame.objects.items[object];
    int64_t reached = 0;
    VEC_EACH (index, &info->accesses) {
        const FrameAccess *access = &analysis->frame.accesses.items[*index];
        int loop = analysis->cfg.blocks.items[analysis->cfg.block_of[access->statement]].loop;
        if (!access->is_store) continue;
        if (access->is_constant) {
            reached += access_bytes(access);
        } else if (loop != NONE && analysis->trips[loop].is_exact &&
                   !(address_dependence(analysis, access->statement) &
                     (DIVERGENT | ON_LOAD | ON_PARAMETER))) {
            reached += access_bytes(access) *
                       (analysis->trips[loop].most < info->bytes ? analysis->trips[loop].most : info->bytes);
        }
    }
    return 2 * reached > info->bytes;
}

static bool suits_prefix(const Selector *selector, const Candidate *candidate) {
    Move move;
    return candidate->merit > 0 && !is_used_throughout(selector->analysis, candidate->object) &&
           !noted(selector, prefix_move(selector, candidate->object, SMALL_SLAB_BYTES, &move)).code;
}

// The prefixes share a small slab.
static Variant with_prefixes(Selector *selector) {
    Variant variant = copy_of(selector->arena, &selector->base);
    IntVec objects = {0};
    VEC_EACH (candidate, &selector->candidates)
        if (objects.count < SMALL_SLAB_BYTES / LEAST_PREFIX_BYTES && suits_prefix(selector, candidate))
            VEC_PUSH(selector->arena, &objects, candidate->object);
    VEC_EACH (object, &objects) {
        Move move;
        prefix_move(selector, *object,
                    SMALL_SLAB_BYTES / (int)objects.count / LEAST_PREFIX_BYTES * LEAST_PREFIX_BYTES, &move);
        add_if_it_fits(selector, &variant, *object, &move);
    }
    return variant;
}

// Every variant comes through here once its objects are placed, to get the rest of its recipe.
static void finish_recipe(const Selector *selector, Variant *variant) {
    const PtxFunction *function = selector->analysis->function;
    const Kernel *before = selector->legality->before;
    Recipe *recipe = &variant->recipe;
    recipe->id = arena_printf(selector->arena, "%d_%zu", analysis_function_index(selector->analysis),
                              selector->kernel->variants.count);
    if (recipe->constants)
        recipe->id = arena_printf(selector->arena, "%s_%d", recipe->id, selector->kernel->entry_number);
    // nvlink fails if a callee needs more registers than its caller's limit.
    // With constants ptxas is left to choose, as it would be if they stood in the source.
    bool is_limited =
        recipe->constants ? selector->kernel->setbacks.limits_registers : recipe_moves_anything(recipe);
    if (is_limited && !(before->provisional && ptx_makes_calls(function)))
        recipe->register_limit = recipe->constants ? most_registers(selector) : register_limit(before);
    if (before->register_cap > 0 && recipe->register_limit > before->register_cap)
        recipe->register_limit = before->register_cap;
    if (recipe->slab_source == SLAB_FROM_RUNTIME) return;
    recipe->declared_warps = (estimator_known_block(&selector->estimator) + WARP_SIZE - 1) / WARP_SIZE;
    // Without the original body the frame is smaller. ptxas might then put the rest of it in registers, and
    // fuse a product with a sum that a store and a load had kept apart.
    recipe->keeps_original_body = recipe_slab_may_be_too_small(recipe, function->max_threads) ||
                                  (recipe_keeps_frame(recipe) && has_fragile_arithmetic(selector->analysis));
}

static int rank_of(const Variant *variant) {
    return 2 * variant->outlook.is_likely + (variant->outlook.start_warps > 0);
}

// Keeps the likeliest first.
static void add_variant(Selector *selector, Variant variant) {
    KernelVariants *kernel = selector->kernel;
    finish_recipe(selector, &variant);
    variant.outlook = estimator_outlook(&selector->estimator, &variant.recipe);
    // The model knows nothing of spills.
    if (variant.is_planned && (variant.recipe.register_cap || variant.recipe.spills_to_shared))
        variant.outlook = (Outlook){0};
    VEC_PUSH(selector->arena, &kernel->variants, variant);
    for (size_t i = kernel->variants.count - 1;
         i > 0 && rank_of(&kernel->variants.items[i - 1]) < rank_of(&variant); i--) {
        kernel->variants.items[i] = kernel->variants.items[i - 1];
        kernel->variants.items[i - 1] = variant;
    }
}

static bool saves_work(const Selector *selector, const Variant *variant) {
    return recipe_moves_anything(&variant->recipe) &&
           estimator_saving(&selector->estimator, &variant->recipe) >= LEAST_SAVING;
}

// A cap may cost occupancy, but not block size.
static Reason apply_cap(const Selector *selector, int registers, Recipe *recipe) {
    Reason problem = selector->options->must_be_portable
                         ? reason_of(REASON_NEEDS_KNOWN_GPU)
                         : noted(selector, legality_of_cap(selector->legality));
    if (problem.code) return problem;
    int most = most_registers(selector);
    if (most <= 0) return reason_of(REASON_UNKNOWN_LARGEST_BLOCK);
    recipe->register_cap = registers < most ? registers : most;
    return problem;
}

// Loads had to be held in their loops to spare registers, so the kernel could use more.
static bool with_more_registers(const Selector *selector, Variant *variant) {
    const Kernel *before = selector->legality->before;
    *variant = copy_of(selector->arena, &selector->base);
    variant->recipe.anchors_loads = false;
    return selector->base.recipe.anchors_loads && recipe_count(&variant->recipe, PLACE_REGISTERS) &&
           before->register_cap <= 0 && register_limit(before) < ROOMY_REGISTERS &&
           !apply_cap(selector, ROOMY_REGISTERS, &variant->recipe).code;
}

// Adds to the base, so it comes last.
static bool add_selects(Selector *selector) {
    Variant *base = &selector->base;
    *base = copy_of(selector->arena, base);
    double saving = estimator_saving(&selector->estimator, &base->recipe);
    const Move move = {.placement = PLACE_SELECTS};
    for (int object = 0; object < base->recipe.object_count; object++) {
        if (base->recipe.moves[object].placement || against_any_move(selector, object).code ||
            estimator_object_cycles(&selector->estimator, object, &move) >=
                estimator_object_cycles(&selector->estimator, object, &(Move){0}))
            continue;
        if (!noted(selector, try_selects(selector, object)).code)
            base->reasons[object] = why_it_moves(selector, object, &move);
    }
    return estimator_saving(&selector->estimator, &base->recipe) >= saving + LEAST_SAVING;
}

static void select_for_race(Selector *selector) {
    const KernelVariants *kernel = selector->kernel;
    Variant whole = with_whole_arrays(selector, false), prefixes = with_prefixes(selector), roomy;
    if (whole.recipe.slab_bytes) add_variant(selector, whole);
    if (prefixes.recipe.slab_bytes && saves_work(selector, &prefixes)) add_variant(selector, prefixes);
    if (saves_work(selector, &selector->base)) {
        if (kernel->variants.count + 2 <= MOST_VARIANTS && with_more_registers(selector, &roomy))
            add_variant(selector, roomy);
        add_variant(selector, selector->base);
    }
    // A program that never waits for its launches gets only a variant that may start.
    if (kernel->variants.count < MOST_VARIANTS && whole.recipe.slab_bytes &&
        !estimator_starts(&selector->estimator, &whole.recipe)) {
        Variant fewer = with_whole_arrays(selector, true);
        if (fewer.recipe.slab_bytes) add_variant(selector, fewer);
    }
    if (kernel->variants.count < MOST_VARIANTS && add_selects(selector))
        add_variant(selector, selector->base);
}

static void select_unmeasured(Selector *selector) {
    Variant whole = with_whole_arrays(selector, false);
    if (whole.recipe.slab_bytes &&
        estimator_gain(&selector->estimator, &whole.recipe) >= LEAST_UNMEASURED_GAIN)
        add_variant(selector, whole);
    else if (saves_work(selector, &selector->base))
        add_variant(selector, selector->base);
}

// An entry without `arrays` leaves them to the model.
static void select_as_asked(Selector *selector) {
    Variant variant = with_whole_arrays(selector, false);
    variant.is_planned = true;
    if (recipe_moves_anything(&variant.recipe) || variant.recipe.register_cap ||
        variant.recipe.spills_to_shared || variant.recipe.constants)
        add_variant(selector, variant);
}

static Reason apply_spilling(const Selector *selector, Recipe *recipe) {
    Reason problem = selector->kernel->setbacks.against_spilling;
    if (!problem.code && selector->options->must_be_portable) problem = reason_of(REASON_NEEDS_KNOWN_GPU);
    if (!problem.code) problem = noted(selector, legality_of_spilling(selector->legality));
    recipe->spills_to_shared = !problem.code;
    return problem;
}

void select_variants(Arena *arena, const OptimizeOptions *options, KernelVariants *kernel) {
    const Analysis *analysis = kernel->legality.analysis;
    const PlanEntry *entry = kernel->entry;
    size_t count = analysis->frame.objects.count;
    kernel->variants.count = 0;
    kernel->cap_declined = kernel->spilling_declined = reason_of(REASON_NONE);
    kernel->stays = ARENA_ARRAY(arena, Reason, count);
    if ((!count && !entry) || kernel->constants_declined.code) return;
    OptimizeOptions for_block = *options;
    if (entry && entry->constants.block[0]) for_block.block_threads = constants_threads(&entry->constants);
    Arena scratch = {0};
    Selector selector = {
        .arena = arena,
        .options = options,
        .kernel = kernel,
        .legality = &kernel->legality,
        .analysis = analysis,
        .estimator = estimator_start(&scratch, &kernel->legality, &for_block),
        .is_forced = entry ? entry->arrays.count > 0 : options->is_forced,
        .base = {.recipe = {.moves = ARENA_ARRAY(arena, Move, count),
                            .object_count = (int)count,
                            .constants = kernel_is_specialised(kernel) ? &entry->constants : NULL,
                            .anchors_loads = kernel->setbacks.anchors_loads,
                            .slab_source = options->slab_source},
                 .reasons = ARENA_ARRAY(arena, Reason, count)},
        .promoted = ARENA_ARRAY(&scratch, bool, count)};
    selector.is_busy = find_busy_objects(&scratch, &selector);
    if (entry && entry->registers)
        kernel->cap_declined = apply_cap(&selector, entry->registers, &selector.base.recipe);
    if (entry && entry->spills_to_shared)
        kernel->spilling_declined = apply_spilling(&selector, &selector.base.recipe);
    consider_objects(&selector, false);
    consider_objects(&selector, true);
    if (selector.candidates.count)
        qsort(selector.candidates.items, selector.candidates.count, sizeof(Candidate), by_merit);
    if (entry || options->is_forced)
        select_as_asked(&selector);
    else if (options->slab_source == SLAB_FROM_RUNTIME)
        select_for_race(&selector);
    else
        select_unmeasured(&selector);
    arena_free(&scratch);
}
