#include "commands/diff/old_baseline.h"

#include "binary/variant_name.h"

// A log does not show launch bounds.
static bool is_from_old_baseline(const Kernel *kernel) {
    return !kernel->is_from_code && kernel->max_threads != UNKNOWN;
}

// A plan's register cap or spilling held for the kernel itself, which also kept the frame of what was moved.
static bool apply_plan(Arena *arena, Kernel *kernel) {
    VEC_EACH (variant, &kernel->variants) {
        VariantForm form = variant_form_read(arena, variant->symbol);
        if (!variant->is_planned || variant->is_specialised || (!form.register_cap && !form.spills_to_shared))
            continue;
        kernel->registers = variant->registers;
        kernel->shared_bytes = variant->shared_bytes;
        kernel->spill_store_bytes = variant->spill_store_bytes;
        kernel->spill_load_bytes = variant->spill_load_bytes;
        kernel->callee_spill_store_bytes = kernel->callee_spill_load_bytes = 0;
        kernel->stack_bytes = variant->stack_bytes;
        for (size_t i = 0; i < form.placements.count && i < kernel->objects.count; i++)
            if (!str_in(str_of(form.placements.items[i]), "local prefix"))
                kernel->stack_bytes += kernel->objects.items[i].bytes;
        return true;
    }
    return false;
}

// It gave the frame as the stack of a kernel that has both a frame and recursion or alloca. So does a log,
// for alloca.
static bool missed_lack_of_bound(const Kernel *before, const Kernel *after) {
    return !before->is_from_code && after->is_from_code && after->stack_is_unbounded &&
           before->stack_bytes > 0 && before->stack_bytes == after->frame_bytes &&
           before->registers == after->registers;
}

void old_baseline_adjust(Arena *arena, const Pair *pair, const Assumptions *assumptions, Figures *before,
                         Figures *after) {
    if (!pair->before || !pair->after) return;
    if (missed_lack_of_bound(pair->before, pair->after)) before->of[METRIC_STACK] = after->of[METRIC_STACK];
    if (!is_from_old_baseline(pair->before) || !pair->after->has_manifest) return;
    Kernel old = *pair->before, new = *pair->after;
    if (apply_plan(arena, &new)) {
        *after = figures_of(arena, &new, &old, assumptions);
    } else if (old.register_cap > old.registers && old.register_cap != new.register_cap) {
        // The cap stood for the original's occupancy. Two bodies could need fewer registers by chance.
        old.registers = old.register_cap;
        Figures at_cap = figures_of(arena, &old, &new, assumptions);
        for (Metric metric = METRIC_OCCUPANCY; metric <= METRIC_MAX_BLOCK; metric++)
            if (after->of[metric] < before->of[metric]) before->of[metric] = at_cap.of[metric];
    }
}

size_t old_baseline_drop_uncovered(Arena *arena, PairVec *pairs, const Inventory *before,
                                   const Inventory *after) {
    IntVec covered = {0};
    VEC_EACH (kernel, &before->kernels) {
        if (!is_from_old_baseline(kernel)) return 0;
        if (!ints_contain(&covered, kernel->arch)) VEC_PUSH(arena, &covered, kernel->arch);
    }
    size_t kept = 0, count = pairs->count;
    VEC_EACH (pair, pairs)
        if (!covered.count || pair->before || ints_contain(&covered, pair->after->arch) ||
            !ints_contain(&after->spare_ptx_archs, pair->after->arch))
            pairs->items[kept++] = *pair;
    pairs->count = kept;
    return count - kept;
}
