#include "commands/diff/figures.h"

#include "binary/variant_name.h"
#include "inventory/variant_fit.h"

#include <inttypes.h>
#include <math.h>

// A prefix leaves the whole array on the stack, and serves about this much of it from shared memory.
enum { PREFIX_BYTES = 64 };

// A log shows less than a binary does. What only one side knows must not pass for a change.
static Kernel as_far_as_known(const Kernel *kernel, const Kernel *other) {
    Kernel common = *kernel;
    if (!other) return common;
    if (other->max_threads == UNKNOWN) common.max_threads = common.required_block[0] = 0;
    if (other->barriers == UNKNOWN) common.barriers = UNKNOWN;
    if (other->callee_spill_store_bytes == UNKNOWN)
        common.callee_spill_store_bytes = common.callee_spill_load_bytes = UNKNOWN;
    return common;
}

static bool variant_fits(const Row *row, const KernelVariant *variant, const Assumptions *assumptions) {
    return !assumptions->block ||
           variant_fit(row->arch, row->kernel, variant, assumptions->block, assumptions->dynamic_shared)
                   .blocks_per_sm != 0;
}

// The most of its stack that one variant keeps on chip. The code tells, so a lost manifest changes nothing.
static int64_t moved_bytes(Arena *arena, const Row *row, const Assumptions *assumptions) {
    int64_t stack = row->kernel->stack_bytes, most = 0;
    VEC_EACH (variant, &row->kernel->variants) {
        if (stack < 0 || variant->stack_bytes < 0 || variant->is_specialised ||
            !variant_fits(row, variant, assumptions))
            continue;
        int64_t moved = stack - variant->stack_bytes;
        StringVec placements = variant_form_read(arena, variant->symbol).placements;
        VEC_EACH (placement, &placements) moved += strcmp(*placement, "prefix") == 0 ? PREFIX_BYTES : 0;
        if (moved > most) most = moved < stack ? moved : stack;
    }
    return most;
}

// Only the manifest says which variant a plan asked for.
static int planned_variants(const Kernel *kernel) {
    if (!kernel->is_from_code || (kernel->variants.count && !kernel->has_manifest)) return UNKNOWN;
    int count = 0;
    VEC_EACH (variant, &kernel->variants) count += variant->is_planned;
    return count;
}

static const char *obstacle_of(Arena *arena, const Row *row, const Kernel *other) {
    const Kernel *kernel = row->kernel;
    if (kernel->refusal) return kernel->refusal;
    // A persistent kernel has no exit either, so only the loss of one tells.
    if (kernel->never_exits && other && other->is_from_code && !other->never_exits)
        return "its code has no exit, and can only trap or loop";
    if (row->concern != CONCERN_CANNOT_RUN) return NULL;
    if (row->blocks_per_sm != 0)
        return arena_printf(arena, "a thread cannot have a stack of %" PRId64 " B", kernel->stack_bytes);
    return row->block > 0
               ? arena_printf(arena, "no block of %d threads fits, limited by %s", row->block, row->limiter)
               : arena_printf(arena, "no block fits, limited by %s", row->limiter);
}

Figures figures_of(Arena *arena, const Kernel *kernel, const Kernel *other, const Assumptions *assumptions) {
    Figures figures = {0};
    for (Metric metric = 0; metric < METRIC_COUNT; metric++) figures.of[metric] = UNKNOWN;
    if (!kernel) return figures;
    Kernel known = as_far_as_known(kernel, other);
    Row row = row_of(&known, assumptions);
    // --block and --shared are for all kernels alike, and nothing says that a new one is launched so.
    Row judged = other ? row : row_of(&known, &(Assumptions){.device = assumptions->device});
    figures.obstacle = obstacle_of(arena, &judged, other);
    figures.of[METRIC_CANNOT_RUN] = figures.obstacle != NULL;
    figures.of[METRIC_STACK] = known.stack_is_unbounded ? INFINITY : (double)known.stack_bytes;
    figures.of[METRIC_SPILL_STORES] = (double)kernel_all_spill_stores(&known);
    figures.of[METRIC_SPILL_LOADS] = (double)kernel_all_spill_loads(&known);
    figures.of[METRIC_MOVED] = known.is_from_code ? (double)moved_bytes(arena, &row, assumptions) : UNKNOWN;
    figures.of[METRIC_PLANNED] = planned_variants(&known);
    figures.of[METRIC_OCCUPANCY] = row.occupancy < 0 ? UNKNOWN : 100 * row.occupancy;
    figures.of[METRIC_MAX_BLOCK] = row.largest_block;
    figures.of[METRIC_REGISTERS] = known.registers;
    figures.of[METRIC_SHARED] = (double)known.shared_bytes;
    return figures;
}
