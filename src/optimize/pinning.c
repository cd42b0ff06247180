#include "optimize/pinning.h"

#include "optimize/fusion.h"
#include "optimize/rounding.h"
#include "optimize/select.h"
#include "optimize/specialising.h"
#include "passes/pipeline.h"

static bool is_held_back(const OptimizeOptions *options, const KernelVariants *kernel) {
    if (kernel_is_specialised(kernel))
        return !options->must_be_portable && specialising_needs_pins(&kernel->legality);
    if (!kernel->legality.has_frame || options->must_be_portable ||
        !has_fragile_arithmetic(kernel->legality.analysis))
        return false;
    Arena scratch = {0};
    KernelVariants trial = {
        .original = kernel->original, .legality = kernel->legality, .entry = kernel->entry};
    select_variants(&scratch, options, &trial);
    arena_free(&scratch);
    return trial.is_held_by_fusion;
}

const TaggedKernel **pinning_ask_ptxas(Arena *arena, const Ptxas *ptxas, const char *stem,
                                       Optimized *optimized) {
    const TaggedKernel **tagged = ARENA_ARRAY(arena, const TaggedKernel *, optimized->kernels.count);
    IntVec places = {0}, functions = {0};
    VEC_EACH (kernel, &optimized->kernels) {
        if (!is_held_back(&optimized->options, kernel)) continue;
        kernel->against_pinning = fusion_obstacle(kernel->legality.analysis);
        if (kernel->against_pinning.code) continue;
        VEC_PUSH(arena, &places, (int)(kernel - optimized->kernels.items));
        VEC_PUSH(arena, &functions, analysis_function_index(kernel->legality.analysis));
    }
    if (!places.count) return tagged;
    const TaggedKernel *read =
        tags_read(arena, ptxas, optimized->module, optimized->before, &functions, stem);
    for (size_t i = 0; i < places.count; i++) tagged[places.items[i]] = &read[i];
    return tagged;
}

static Reason write_pins(Arena *arena, const Analysis *original, const TaggedKernel *tagged, Clone *clone) {
    Arena scratch = {0};
    Pin *pins = ARENA_ARRAY(&scratch, Pin, original->function->statements.count);
    Reason problem = fusion_read(original, tagged, pins);
    PassInput input = {.module = original->module,
                       .original = original->function,
                       .recipe = &(Recipe){.id = "all"},
                       .pins = pins};
    bool has_changed = false;
    if (!problem.code) problem = run_pass(arena, input, pin_fusion, "pin_fusion", 0, clone, &has_changed);
    if (!problem.code) {
        Analysis pinned;
        ptx_analyse(&scratch, original->module, &clone->function, &pinned);
        // Its line would be the clone's.
        problem = reason_of(rounding_hazard_once_pinned(&pinned).code);
    }
    arena_free(&scratch);
    return problem;
}

bool pinning_apply(Arena *arena, KernelVariants *kernel, const TaggedKernel *tagged, Clone *clone) {
    if (!tagged) return false;
    Clone pinned = *clone;
    kernel->against_pinning = write_pins(arena, kernel->legality.analysis, tagged, &pinned);
    kernel->is_pinned = !kernel->against_pinning.code;
    if (kernel->is_pinned) *clone = pinned;
    return kernel->is_pinned;
}
