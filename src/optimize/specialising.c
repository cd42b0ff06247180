#include "optimize/specialising.h"

#include "analysis/calls.h"
#include "analysis/merges.h"
#include "analysis/products.h"
#include "optimize/rounding.h"
#include "optimize/shields.h"
#include "passes/pin_fusion.h"
#include "passes/pipeline.h"
#include "passes/specialise.h"
#include "ptx/instruction.h"

// Each decides some branches or removes what the last one cut off. What is left is ptxas's to find.
enum { MOST_PRUNINGS = 8 };

bool specialising_needs_pins(const Legality *legality) {
    if (legality->against_kernel.code) return false;
    Arena scratch = {0};
    bool has_pair =
        pairs_find(&scratch, legality->analysis, legality->has_frame ? 0 : PAIRS_THROUGH_FRAME).list.count;
    arena_free(&scratch);
    return has_pair;
}

static bool is_fragile(const PtxStatement *statement) {
    return is_fusable(statement) || may_merge(statement);
}

static bool cannot_be_rounded(const PtxStatement *statement) {
    return is_packed(statement) || (ptx_is_unrounded(statement) && !statement->is_known);
}

static bool asks_for_lanes(const PtxStatement *statement) {
    return ptx_does(statement, DOES_ACTIVE_LANES);
}

static ReasonCode call_graph_hazard(const Analysis *analysis) {
    Arena scratch = {0};
    CallGraph graph;
    const PtxModule *module = analysis->module;
    calls_walk(&scratch, module, analysis_function_index(analysis), &graph);
    // ptxas may inline a callee, and bring the constants into it. Lanes may come together elsewhere.
    ReasonCode hazard =
        calls_any_statement(module, &graph, FROM_CALLEES, is_fragile)        ? REASON_CALLEE_FUSES
        : calls_any_statement(module, &graph, FROM_START, cannot_be_rounded) ? REASON_TYPE_NOT_DECODED
        : calls_any_statement(module, &graph, FROM_START, asks_for_lanes)    ? REASON_ACTIVE_LANES
                                                                             : REASON_NONE;
    arena_free(&scratch);
    return hazard;
}

static Reason obstacle(const KernelVariants *kernel, bool is_rounded) {
    const Legality *legality = &kernel->legality;
    Reason problem = legality->against_kernel;
    if (!problem.code) problem = reason_of(call_graph_hazard(legality->analysis));
    if (!problem.code) problem = rounding_hazard_in_comparisons(legality->analysis);
    if (!problem.code && !is_rounded && specialising_needs_pins(legality))
        problem = kernel->against_pinning.code ? kernel->against_pinning : reason_of(REASON_PRODUCTS_FUSE);
    return problem;
}

static Reason run_specialising_passes(Arena *arena, Arena *scratch, PassInput input, bool is_rounded,
                                      Clone *clone) {
    bool has_changed = false;
    Reason problem = run_pass(arena, input, specialise, "specialise", 0, clone, &has_changed);
    if (!problem.code && !is_rounded) {
        input.pins = ARENA_ARRAY(scratch, Pin, clone->function.statements.count);
        problem = run_pass(arena, input, pin_fusion, "pin_fusion", 0, clone, &has_changed);
    }
    for (int round = 0; round < MOST_PRUNINGS && has_changed && !problem.code; round++) {
        Arena next = {0};
        has_changed = false;
        problem = run_pass(&next, input, prune_branches, "prune_branches", 0, clone, &has_changed);
        if (has_changed) arena_free(arena);
        arena_adopt(arena, &next);
    }
    return problem;
}

Reason specialising_apply(Arena *arena, const KernelVariants *kernel, Clone *clone) {
    const Analysis *analysis = kernel->legality.analysis;
    // Inlining may have gone back to the original, and brings in its callees' arithmetic.
    bool is_rounded = kernel->is_pinned && !kernel->is_inlined;
    Reason problem = obstacle(kernel, is_rounded);
    if (problem.code) return problem;
    Arena scratch = {0}, latest = {0};
    unsigned char *shields = ARENA_ARRAY(&scratch, unsigned char, analysis->function->statements.count);
    Recipe recipe = {.id = arena_printf(&scratch, "line%d", kernel->entry->line),
                     .constants = &kernel->entry->constants};
    Clone changed = *clone;
    problem = shields_find(&kernel->legality, recipe.constants, shields);
    if (!problem.code)
        problem = run_specialising_passes(&latest, &scratch,
                                          (PassInput){.module = analysis->module,
                                                      .original = analysis->function,
                                                      .recipe = &recipe,
                                                      .shields = shields},
                                          is_rounded, &changed);
    if (!problem.code) *clone = changed;
    arena_adopt(arena, &latest);
    arena_free(&scratch);
    return problem;
}
