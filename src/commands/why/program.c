#include "commands/why/program.h"

#include "binary/kernel_name.h"
#include "commands/why/advice/advice.h"
#include "commands/why/advice/patch.h"
#include "commands/why/advice/spills.h"
#include "commands/why/cause/broken.h"
#include "commands/why/cause/stack.h"
#include "commands/why/model/names.h"
#include "render/terminal.h"

#include <stdlib.h>

enum { MOST_TRIAL_ROUNDS = 5 };

static int compare_findings(const void *left, const void *right) {
    const Finding *a = left, *b = right;
    if (a->cost != b->cost) return a->cost < b->cost ? 1 : -1;
    return a->declaration.line != b->declaration.line ? a->declaration.line - b->declaration.line
                                                      : a->frame_object - b->frame_object;
}

static void size_reserve(Inquiry *inquiry, Explanation *explanation) {
    Device device;
    explanation->reserved_bytes = explanation->stack_bytes > DEFAULT_STACK_BYTES ? UNKNOWN : 0;
    if (!explanation->reserved_bytes) return;
    if (inquiry->options->device)
        device = *inquiry->options->device;
    else if (!device_typical(explanation->kernel.arch, &device))
        return;
    if (device.sm_count == UNKNOWN) return;
    explanation->reserved_bytes =
        occupancy_stack_reserve(&device.limits, explanation->stack_bytes, device.sm_count);
    explanation->reserved_note =
        arena_printf(inquiry->arena,
                     "launching it reserves %s of device memory on %s, whatever the grid: the driver sets "
                     "aside this stack "
                     "for each of the %s threads that the card can hold",
                     format_bytes(explanation->reserved_bytes).text, device.name ? device.name : "this GPU",
                     format_count((int64_t)device.sm_count * device.limits.threads_per_sm).text);
}

static void note_framework_limits(Inquiry *inquiry, const Unit *unit, const Explanation *explanation) {
    const FrameworkWords *words = framework_words(explanation->kernel.framework);
    if (unit->module.is_debug)
        inquiry_note(
            inquiry,
            "%s was compiled with %s, which keeps more in local memory; ask about an optimised kernel",
            unit->input, words->debug);
    else if (!unit->has_ptx)
        inquiry_note(
            inquiry,
            "%s has no PTX, so only spills are told from the rest; for each variable and its cause, %s",
            unit->input, words->for_ptx);
    else if (!unit_has_lines(unit))
        inquiry_note(inquiry, "%s has no line numbers; for lines and names, %s", unit->input,
                     words->for_lines);
    else if (explanation->location.file && !explanation->location.text)
        inquiry_note(inquiry, "%s: names need its source, and %s cannot be read%s", unit->input,
                     explanation->location.file,
                     explanation->kernel.framework == FRAMEWORK_CUPY
                         ? "; set CUPY_CACHE_SAVE_CUDA_SOURCE=1, and empty the cache"
                         : "");
}

static void note_limits(Inquiry *inquiry, const Graph *graph, const Explanation *explanation) {
    const Unit *unit = graph->nodes.items[0].unit;
    if (explanation->is_incomplete && explanation->kernel.framework)
        inquiry_note(inquiry,
                     "%s: this answer is incomplete: the kernel calls functions that are linked to it later",
                     unit->input);
    else if (explanation->is_incomplete && !explanation->kernel.refusal)
        inquiry_note(
            inquiry,
            "%s: this answer is incomplete: with -rdc, a kernel's callees and its final figures are known "
            "only after the device link%s",
            unit->input, inquiry->options->build ? "" : ", which 'kernfit why -p BUILD_DIR' does");
    if (!explanation->findings.count) return;
    VEC_EACH (node, &graph->nodes)
        if (node->unit->debug_failure)
            inquiry_note(inquiry,
                         "%s: names come from the source text, since it does not compile with -G: %s",
                         node->unit->input, node->unit->debug_failure);
    if (explanation->kernel.framework)
        note_framework_limits(inquiry, unit, explanation);
    else if (unit->module.is_debug)
        inquiry_note(inquiry,
                     "%s is built with -G, which keeps nearly every variable in local memory; ask about an "
                     "optimised build",
                     unit->input);
    else if (!unit->has_ptx)
        inquiry_note(inquiry,
                     "%s has no PTX for this code, so only spills are told from the rest%s; its source "
                     "would add each variable and its cause",
                     unit->input,
                     unit_has_lines(unit) ? "" : "; a build with -lineinfo would add their lines");
    else if (!unit_has_lines(unit))
        inquiry_note(inquiry,
                     "%s has no line numbers: a build with -lineinfo would add lines, and its source "
                     "would add names, types and --try",
                     unit->input);
    else if (!unit->command)
        inquiry_note(inquiry,
                     "%s: names are guessed from the source text; give the source for exact names, "
                     "types and --try",
                     unit->input);
}

static void finish(Inquiry *inquiry, AdviceContext *context, Graph *graph, Explanation *explanation) {
    VEC_EACH (finding, &explanation->findings) explanation->cost += finding->cost;
    if (explanation->findings.count)
        qsort(explanation->findings.items, explanation->findings.count, sizeof(Finding), compare_findings);
    size_reserve(inquiry, explanation);
    advice_write(context, graph, explanation);
    note_limits(inquiry, graph, explanation);
}

static void try_fixes(Inquiry *inquiry, AdviceContext *context, Graph *graphs, Explanation *explanations,
                      size_t count) {
    Subjects subjects = {inquiry->arena, context->program, explanations, count};
    for (int round = 1, is_open = true; is_open; round++) {
        trials_run(&subjects);
        is_open = false;
        for (size_t i = 0; i < count && round < MOST_TRIAL_ROUNDS; i++) {
            VEC_EACH (finding, &explanations[i].findings) {
                if (!spills_step_up(finding)) continue;
                finding->subject = NULL;
                is_open = true;
            }
            advice_write(context, &graphs[i], &explanations[i]);
        }
    }
    trials_withdraw_rejected(&subjects);
    if (inquiry->options->patches) patch_choose(&subjects);
}

// The cubin's own list stays as it is, since its functions point into it.
static KernelVec originals_of(Unit *unit, const Cubin *cubin) {
    KernelVec kernels = {0};
    VEC_EACH (kernel, &cubin->kernels) VEC_PUSH(&unit->arena, &kernels, *kernel);
    kernels_adopt_variants(&unit->arena, &kernels);
    VEC_EACH (kernel, &kernels) {
        kernel->is_from_ptx = unit->ptx_arch > 0;
        kernel->framework =
            unit->framework || unit->command ? unit->framework : framework_of_symbol(kernel->mangled);
        const ManifestEntry *entry = unit->manifest
                                         ? manifest_find(unit->manifest, unit->input, kernel,
                                                         unit->ptx_arch ? unit->ptx_arch : kernel->arch)
                                         : NULL;
        if (entry) kernel_take_manifest(&unit->arena, kernel, &entry->objects, &entry->variants);
    }
    return kernels;
}

static void note_diagnostics(Inquiry *inquiry, const Unit *unit, const DiagnosticVec *diagnostics) {
    VEC_EACH (diagnostic, diagnostics)
        if (diagnostic->severity != SEVERITY_NOTE)
            inquiry_note(inquiry, "%s: %s", unit->input,
                         diagnostic_text_with_name(inquiry->arena, diagnostic));
}

void program_explain(Inquiry *inquiry, const Program *program) {
    Arena *arena = inquiry->arena;
    Unit *unit = program->units.items[0];
    Explanations *results = &inquiry->results;
    size_t first = results->kernels.count, count = 0;
    VEC_EACH (part, &program->units) {
        note_diagnostics(inquiry, *part, &(*part)->warnings);
        note_diagnostics(inquiry, *part, &(*part)->code.diagnostics);
    }
    note_diagnostics(inquiry, unit, &program->code->diagnostics);
    Graph *graphs = ARENA_ARRAY(&unit->arena, Graph, program->code->cubin.kernels.count);
    AdviceContext context = {.options = inquiry->options, .program = program, .sources = &inquiry->sources};
    if (!inquiry->options->patterns.count) wrapper_ask_early(&context.wrapper, unit);
    KernelVec originals = originals_of(unit, &program->code->cubin);
    VEC_EACH (kernel, &originals) {
        // A link brings in the other units' kernels, which have their own turn.
        if (program->units.count > 1 && !unit_function(unit, str_of(kernel->mangled))) continue;
        const char *name = kernel_name_demangled(arena, kernel->mangled);
        VEC_PUSH(arena, &results->all_names, name);
        if (!kernel_name_is_selected(&inquiry->options->patterns, name, kernel->mangled)) continue;
        Graph *graph = &graphs[count++];
        graph_build(&inquiry->sources, program, kernel, graph);
        memcpy(graph->block, inquiry->options->block ? inquiry->options->block_shape : kernel->required_block,
               sizeof graph->block);
        Explanation explanation = {.kernel = *kernel,
                                   .name = name,
                                   .short_name = name_short(arena, kernel->mangled),
                                   .input = arena_strdup(arena, unit->input),
                                   .location = node_declaration(graph, &graph->nodes.items[0]),
                                   .missing = graph->missing,
                                   .is_incomplete = kernel->provisional,
                                   .is_from_source = unit->command != NULL};
        explanation.kernel.mangled = graph->nodes.items[0].mangled;
        broken_find(program, inquiry->options->device, graph, &explanation.kernel);
        stack_explain(graph, &explanation);
        VEC_PUSH(arena, &results->kernels, explanation);
    }
    if (!count) return;
    Explanation *explanations = results->kernels.items + first;
    spills_probe(unit, explanations, count, inquiry->options->tries);
    for (size_t i = 0; i < count; i++) finish(inquiry, &context, &graphs[i], &explanations[i]);
    if (inquiry->options->tries && unit->command) try_fixes(inquiry, &context, graphs, explanations, count);
    for (size_t i = 0; i < count; i++) arena_free(&graphs[i].scratch);
}
