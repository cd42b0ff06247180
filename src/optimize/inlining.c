// ptxas may or may not have inlined a callee in the original, and fused or folded across the call. So the
// inlined kernel is taken only if no compiler could round it in two ways.
#include "optimize/inlining.h"

#include "analysis/calls.h"
#include "analysis/merges.h"
#include "analysis/products.h"
#include "optimize/rounding.h"
#include "passes/inline_calls.h"
#include "passes/pipeline.h"
#include "ptx/instruction.h"

enum { MOST_ADDED_STATEMENTS = 20000, MOST_INLINED_CALLS = 256, MOST_LEVELS = 8 };

typedef struct {
    Arena *arena, scratch;
    KernelVariants *kernel;
    const PtxModule *module;
    const Kernel *before;
    CallGraph graph;   // of the original
    bool wants_frames; // whether ptxas may have kept a callee's
    size_t statements_left, calls_left;
    IntVec inlined; // functions
} Inliner;

// The slow paths of the maths library are rarely run, and would only cost registers.
static bool is_library_function(const PtxFunction *function) {
    return str_starts_with(function->name, "__internal_");
}

static int64_t frame_bytes(const PtxFunction *function) {
    int64_t bytes = 0;
    VEC_EACH (variable, &function->variables)
        if (variable->space == PTX_LOCAL) bytes += variable->bytes;
    return bytes;
}

static bool holds_frame(const PtxModule *module, const CallGraph *graph, size_t first) {
    for (size_t i = first; i < graph->functions.count; i++) {
        const PtxFunction *function = &module->functions.items[graph->functions.items[i]];
        if (frame_bytes(function) && !is_library_function(function)) return true;
    }
    return false;
}

static bool receives_array(const PtxFunction *function, const Frame *frame, int call) {
    for (const PtxStatement *statement = &function->statements.items[call]; statement->depth; statement--) {
        if (statement->op != OP_ST || ptx_space(statement) != PTX_PARAM) continue;
        VEC_EACH (reg, &statement->reads)
            if (frame->object_of[*reg] != NONE) return true;
    }
    return false;
}

// What spills cannot explain of the original's stack, callees included.
static int64_t stack_of_frames(const Kernel *before) {
    int64_t stack = before->stack_bytes > before->frame_bytes ? before->stack_bytes : before->frame_bytes;
    return kernel_all_spill_stores(before) > 0 ? stack - kernel_all_spill_stores(before) : stack;
}

bool inlined_frames_were_kept(const Legality *legality) {
    VEC_EACH (variable, &legality->analysis->function->variables)
        if (variable->space == PTX_LOCAL && variable->bytes <= stack_of_frames(legality->before)) return true;
    return false;
}

static bool meets_threads(const PtxStatement *statement) {
    return ptx_does(statement, DOES_SYNC) || ptx_has(statement, "sync");
}

static bool asks_for_lanes(const PtxStatement *statement) {
    return ptx_does(statement, DOES_ACTIVE_LANES);
}

static ReasonCode callee_hazard(const Inliner *inliner, const CallGraph *below) {
    const PtxModule *module = inliner->module;
    int callee = below->functions.items[0], calls = 0;
    if (inliner->before->provisional) {
        if (!str_starts_with(module->functions.items[callee].header, ".func"))
            return REASON_CALLEE_REPLACEABLE;
        // Only the device link adds up the stack, so a larger one would go unseen.
        if (holds_frame(module, below, 0)) return REASON_AWAITS_LINK;
    }
    // Threads that came by different calls would now wait at different instructions.
    VEC_EACH (call, &inliner->graph.calls) calls += call->callee == callee;
    if (calls > 1 && calls_any_statement(module, below, FROM_START, meets_threads))
        return REASON_CALLEE_MEETS;
    return REASON_NONE;
}

static void keep_callee(Inliner *inliner, int callee, Reason reason) {
    Str name = inliner->module->functions.items[callee].name;
    VEC_EACH (kept, &inliner->kernel->not_inlined)
        if (str_equal(kept->name, name)) return;
    VEC_PUSH(inliner->arena, &inliner->kernel->not_inlined, (KeptCallee){name, reason});
}

static bool takes_call(Inliner *inliner, const PtxFunction *function, const Frame *frame, int call,
                       bool is_too_deep) {
    const PtxModule *module = inliner->module;
    int index = map_get(&module->function_index, ptx_call_target(&function->statements.items[call]));
    const PtxFunction *callee = index == NONE ? NULL : &module->functions.items[index];
    if (!callee || !callee->is_defined || is_library_function(callee)) return false;
    Arena scratch = {0};
    CallGraph below;
    calls_walk(&scratch, module, index, &below);
    bool is_wanted =
        receives_array(function, frame, call) || (inliner->wants_frames && holds_frame(module, &below, 0));
    Reason problem = reason_of(is_wanted ? callee_hazard(inliner, &below) : REASON_NONE);
    arena_free(&scratch);
    if (!is_wanted) return false;
    if (!problem.code &&
        (is_too_deep || !inliner->calls_left || callee->statements.count > inliner->statements_left))
        problem = reason_of(REASON_INLINES_TOO_MUCH);
    if (!problem.code) problem = inline_problem(module, function, call, callee);
    if (problem.code) {
        keep_callee(inliner, index, problem);
        return false;
    }
    inliner->calls_left--;
    inliner->statements_left -= callee->statements.count;
    VEC_PUSH(&inliner->scratch, &inliner->inlined, index);
    return true;
}

// The validator lets pass the names that the original has, and here those of its callees too.
static PtxFunction with_callees_statements(Inliner *inliner) {
    PtxFunction all = {.name = inliner->kernel->original->name};
    VEC_EACH (index, &inliner->graph.functions)
        VEC_EACH (statement, &inliner->module->functions.items[*index].statements)
            VEC_PUSH(&inliner->scratch, &all.statements, *statement);
    return all;
}

// One level of calls at a time, as only then is it known which of the next receive an array.
static Reason inline_levels(Inliner *inliner, Arena *arena, Clone *clone) {
    PtxFunction all = with_callees_statements(inliner);
    for (size_t level = 0;; level++) {
        const PtxFunction *function = &clone->function;
        Recipe recipe = {.id = "inlined"};
        Frame frame;
        frame_build(&inliner->scratch, inliner->module, function, &frame);
        for (int i = 0; i < (int)function->statements.count; i++)
            if (function->statements.items[i].op == OP_CALL &&
                takes_call(inliner, function, &frame, i, level == MOST_LEVELS))
                VEC_PUSH(&inliner->scratch, &recipe.inlined_calls, i);
        bool has_changed = false;
        Arena next = {0};
        Reason refusal =
            run_pass(&next, (PassInput){.module = inliner->module, .original = &all, .recipe = &recipe},
                     inline_calls, "inline_calls", level, clone, &has_changed);
        if (has_changed) arena_free(arena);
        arena_adopt(arena, &next);
        if (!has_changed) return refusal;
        inline_restore_lines(&clone->function);
    }
}

static int64_t free_bytes(const Frame *frame) {
    int64_t bytes = 0;
    VEC_EACH (object, &frame->objects)
        if (object->escape == ESCAPE_NONE) bytes += object->bytes;
    return bytes;
}

// Whether a plan's list fits only the kernel's own objects. After inlining it would place others.
static bool is_planned_without(const PlanEntry *entry, const Frame *own, const Frame *inlined) {
    if (!entry || !entry->arrays.count || entry->arrays.count != own->objects.count ||
        entry->arrays.count == inlined->objects.count)
        return false;
    for (size_t i = 0; i < own->objects.count; i++)
        if (entry->arrays.items[i] != PLACE_LOCAL && own->objects.items[i].escape != ESCAPE_NONE)
            return false;
    return true;
}

static ReasonCode result_hazard(Inliner *inliner, const Clone *clone) {
    const Analysis *original = inliner->kernel->legality.analysis;
    VEC_EACH (call, &inliner->graph.calls)
        if (call->is_indirect) return REASON_CALLS_INDIRECTLY;
    // Lanes may come together at other places than after a call.
    if (calls_any_statement(inliner->module, &inliner->graph, FROM_START, asks_for_lanes))
        return REASON_ACTIVE_LANES;
    // A constant can now reach one through an argument, a result or a branch.
    if (calls_any_statement(inliner->module, &inliner->graph, FROM_START, is_approximate))
        return REASON_GAINS_CONSTANT_OPERAND;
    // The analyses find a function's callees through its module.
    PtxModule module = *inliner->module;
    size_t count = module.functions.count;
    module.functions.items = memcpy(ARENA_ARRAY(&inliner->scratch, PtxFunction, count),
                                    module.functions.items, count * sizeof(PtxFunction));
    PtxFunction *function = &module.functions.items[analysis_function_index(original)];
    *function = clone->function;
    Analysis analysis;
    ptx_analyse(&inliner->scratch, &module, function, &analysis);
    if (free_bytes(&analysis.frame) <= free_bytes(&original->frame)) return REASON_FREES_NOTHING;
    if (is_planned_without(inliner->kernel->entry, &original->frame, &analysis.frame))
        return REASON_PLANNED_WITHOUT;
    if (merge_find(&analysis, (Change){.is_everything = true, .promotes = true}) != NONE)
        return REASON_OPERATIONS_MERGE;
    if (rounding_hazard_in_comparisons(&analysis).code) return REASON_MIXED_FLUSHING;
    return rounding_is_portable(&analysis) ? REASON_NONE : REASON_PRODUCTS_FUSE;
}

static bool try_inlining(Inliner *inliner, Clone *clone) {
    // Rounding that is written down says nothing of what ptxas fused across a call.
    Clone inlined = product_may_cross_call(inliner->kernel->legality.analysis)
                        ? clone_kernel(inliner->kernel->original)
                        : *clone;
    Arena latest = {0};
    Reason problem = inline_levels(inliner, &latest, &inlined);
    if (!problem.code && inliner->inlined.count) problem = reason_of(result_hazard(inliner, &inlined));
    if (problem.detail) problem.detail = arena_strdup(inliner->arena, problem.detail);
    if (problem.code || !inliner->inlined.count) {
        VEC_EACH (callee, &inliner->inlined) keep_callee(inliner, *callee, problem);
        arena_free(&latest);
        return false;
    }
    arena_adopt(inliner->arena, &latest);
    *clone = inlined;
    return true;
}

bool inline_callees(Arena *arena, KernelVariants *kernel, Clone *clone) {
    const Legality *legality = &kernel->legality;
    const Analysis *analysis = legality->analysis;
    // A kernel that has no stack is not analysed. The hazards include recursion and unseen callees.
    if (!analysis->cfg.function || legality->against_kernel.code || !ptx_makes_calls(analysis->function) ||
        stack_of_frames(legality->before) <= 0)
        return false;
    Inliner inliner = {.arena = arena,
                       .kernel = kernel,
                       .module = analysis->module,
                       .before = legality->before,
                       .statements_left = MOST_ADDED_STATEMENTS,
                       .calls_left = MOST_INLINED_CALLS};
    calls_walk(&inliner.scratch, inliner.module, analysis_function_index(analysis), &inliner.graph);
    // If the kernel's own frame is known to be all of the stack, ptxas has removed the others.
    inliner.wants_frames = holds_frame(inliner.module, &inliner.graph, 1) &&
                           (!legality->has_frame || legality->before->provisional ||
                            stack_of_frames(legality->before) > (analysis->frame.bytes + 7) / 8 * 8);
    bool has_inlined = try_inlining(&inliner, clone);
    arena_free(&inliner.scratch);
    return has_inlined;
}
