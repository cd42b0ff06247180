#include "commands/why/cause/cause.h"

#include "commands/why/cause/escape.h"
#include "commands/why/cause/indexing.h"
#include "commands/why/cause/loops.h"
#include "commands/why/cause/subscript.h"
#include "commands/why/model/names.h"
#include "ptx/instruction.h"

static const double HOT_ACCESSES = 128, HOT_CALLS = 4;

typedef struct {
    const Use *passed, *stored, *selected, *other; // the first of each kind
    bool is_volatile, mixes_widths, is_copy_of_parameter;
} Survey;

Heat heat_of(double accesses, bool is_in_loop) {
    return is_in_loop || accesses >= HOT_ACCESSES ? HEAT_HOT : HEAT_COLD;
}

static bool operand_is_constant(const Analysis *analysis, const PtxOperand *operand) {
    for (int i = 0; i < operand->count; i++)
        if (!operand_is_constant(analysis, &operand->items[i])) return false;
    return operand->count || operand->kind == PTX_INTEGER ||
           (operand->kind == PTX_REGISTER && analysis->constants[operand->reg].is_known);
}

// The function's own parameter, if it is a struct and the store copies from it; else NONE.
static int copied_parameter(const Analysis *analysis, const PtxStatement *store) {
    const PtxFunction *function = analysis->function;
    const PtxOperand *data = store->operands[1].count ? &store->operands[1].items[0] : &store->operands[1];
    const PtxStatement *load = ptx_only_definition(function, data->reg);
    if (!load || load->op != OP_LD || ptx_space(load) != PTX_PARAM || !load->variables.count) return NONE;
    const PtxVariable *parameter = &function->variables.items[load->variables.items[0]];
    return parameter->statement == NONE && parameter->bytes > 8 ? load->variables.items[0] : NONE;
}

// Whether it stores a constant or a result of arithmetic, which no mere copy does.
static bool stores_new_value(const Analysis *analysis, const PtxStatement *store) {
    const PtxOperand *data = &store->operands[1];
    if (data->count) return false;
    const PtxStatement *source =
        data->kind == PTX_REGISTER ? ptx_only_definition(analysis->function, data->reg) : NULL;
    return operand_is_constant(analysis, data) ||
           (source && ptx_is(source, "add sub mul mad fma div neg xor min max"));
}

static Survey survey(const Analysis *analysis, const Uses *uses, Finding *finding) {
    Survey found = {0};
    int64_t copied = 0;
    int width = 0;
    finding->is_table = true;
    VEC_EACH (use, uses) {
        const Use **first = use->kind == USE_PASSED     ? &found.passed
                            : use->kind == USE_STORED   ? &found.stored
                            : use->kind == USE_SELECTED ? &found.selected
                                                        : &found.other;
        if (!use->access && !*first) *first = use;
        finding->is_in_loop |=
            analysis->cfg.blocks.items[analysis->cfg.block_of[use->statement]].loop != NONE;
        // A callee is taken to touch each word once.
        finding->accesses += analysis_runs(analysis, use->statement) *
                             (use->kind == USE_PASSED ? (double)finding->size / 4 : use->access != NULL);
        if (!use->access) continue;
        found.is_volatile |= use->access->is_volatile;
        found.mixes_widths |= width && width != use->access->element.bytes;
        width = use->access->element.bytes;
        if (use->kind != USE_STORE) continue;
        const PtxStatement *store = analysis_statement(analysis, use->statement);
        bool is_copy = use->access->is_constant && copied_parameter(analysis, store) != NONE;
        copied += is_copy ? access_bytes(use->access) : 0;
        finding->is_written |= !is_copy;
        finding->gets_new_values |= stores_new_value(analysis, store);
        finding->is_table &= use->access->is_constant && operand_is_constant(analysis, &store->operands[1]);
    }
    finding->is_table &=
        finding->is_written && ((!found.passed && !found.stored && !found.other) || finding->type.is_const);
    found.is_copy_of_parameter = 2 * copied > finding->size;
    return found;
}

static bool is_punned(const Analysis *analysis, const Finding *finding, const Use *dynamic) {
    const TypeFacts *type = &finding->type;
    if (type->is_union) return true;
    // Wider accesses can be the compiler's own doing, and a struct's members have their own widths.
    bool is_of_numbers = type->bytes && !type->is_record;
    // The compiler may also narrow an access to the part of an element that is used. That is no punning, and
    // shows in an index that still steps by whole elements.
    return is_of_numbers && dynamic->access->element.bytes < type->element_bytes &&
           !origin_steps_by(analysis, dynamic->statement, type->element_bytes);
}

static void blame(Graph *graph, Node *node, Finding *finding, Cause cause, int statement) {
    finding->cause = cause;
    finding->location = node_location(graph, node, statement);
}

static const char *root_name(Graph *graph, const Finding *finding) {
    return finding->name ? arena_copy(&graph->scratch, finding->name, strcspn(finding->name, ".")) : NULL;
}

static void blame_call(Graph *graph, Node *node, int call, Finding *finding) {
    blame(graph, node, finding, CAUSE_ADDRESS_ESCAPES, call);
    Str target = ptx_call_target(&node->function->statements.items[call]);
    finding->is_indirect = !target.size;
    if (target.size) {
        finding->callee_symbol = arena_copy(graph->arena, target.data, target.size);
        finding->callee =
            str_is(target, "vprintf") ? "printf" : name_short(graph->arena, finding->callee_symbol);
    }
    if (!finding->callee || !point_at_call(&finding->location, name_bare(&graph->scratch, finding->callee)))
        point_at_word(&finding->location, root_name(graph, finding));
}

// A pointer that is put in another local object goes where that object goes.
static void blame_store(Graph *graph, Node *node, const Use *stored, Finding *finding) {
    Fate fate = fate_of_store(node_analysis(node), node_uses(graph, node), stored->statement);
    finding->accesses += fate.accesses;
    finding->is_in_loop |= fate.is_in_loop;
    if (fate.call != NONE && !fate.is_chosen) {
        blame_call(graph, node, fate.call, finding);
        return;
    }
    blame(graph, node, finding, fate.is_chosen ? CAUSE_POINTER_SELECT : CAUSE_ADDRESS_ESCAPES,
          stored->statement);
    point_at_word(&finding->location, root_name(graph, finding));
}

// A -G build puts the arguments of a call in the frame before it passes them.
static void note_arguments(Graph *graph, Node *node, const Uses *uses, Finding *finding) {
    if (uses->items[0].kind != USE_STORE) return;
    Fate fate = fate_of_store(node_analysis(node), node_uses(graph, node), uses->items[0].statement);
    if (fate.call == NONE) return;
    blame_call(graph, node, fate.call, finding);
    finding->cause = CAUSE_UNKNOWN;
}

// The choice itself often has no line, or a stale one; a line that names the variable is better.
static void blame_selection(Graph *graph, Node *node, const Uses *uses, int selection, Finding *finding) {
    blame(graph, node, finding, CAUSE_POINTER_SELECT, selection);
    if (!finding->location.text || strchr(finding->location.text, '?')) return;
    if (strchr(finding->location.text, '&') && point_at_word(&finding->location, root_name(graph, finding)))
        return;
    VEC_EACH (use, uses) {
        if (!use->access || use->access->is_constant) continue;
        finding->location = node_location(graph, node, use->statement);
        return;
    }
}

// Points the finding at the declaration, and keeps the chain of calls that leads from the kernel to there.
static void blame_declaration(Finding *finding) {
    const Location *use = &finding->location;
    const char *function = finding->declaration.function;
    while (use->caller && function && use->function && strcmp(use->function, function) != 0)
        use = use->caller;
    Location declaration = finding->declaration;
    declaration.caller = use->caller;
    declaration.is_called = use->is_called;
    finding->location = declaration;
}

// Only the source shows a volatile pointer: before 13.1, nvcc even drops the mark from its accesses.
static Location volatile_view(Graph *graph, const Variable *variable) {
    for (int line = variable ? variable->line : 0; variable && line <= variable->last_line; line++) {
        Location location = source_location(graph->sources, variable->file, line);
        if (!location.text) break;
        if (text_find_word(location.text, variable->name) && point_at_word(&location, "volatile"))
            return location;
    }
    return (Location){0};
}

static bool has_rolled_loop(const Finding *finding) {
    return finding->loops.count && finding->loops.items[0].reason != ROLLED_BLOCK_COPY;
}

static void choose_cause(Graph *graph, Node *node, const Uses *uses, const Survey *found,
                         const Indexing *indexing, Finding *finding) {
    int selection = found->selected ? found->selected->statement : indexing->selection;
    bool is_volatile = found->is_volatile || finding->type.is_volatile;
    if (found->passed) {
        blame_call(graph, node, found->passed->call, finding);
    } else if (found->stored) {
        blame_store(graph, node, found->stored, finding);
    } else if (indexing->dynamic) {
        finding->cause = is_punned(node_analysis(node), finding, indexing->dynamic) ? CAUSE_TYPE_PUNNING
                                                                                    : CAUSE_DYNAMIC_INDEX;
        finding->location = finding->indexed_at;
    } else if (finding->loops.count && (has_rolled_loop(finding) || (selection == NONE && !is_volatile))) {
        finding->cause = CAUSE_NOT_UNROLLED;
        finding->location = finding->loops.items[0].location;
    } else if (selection != NONE) {
        blame_selection(graph, node, uses, selection, finding);
    } else if (found->other) {
        blame(graph, node, finding, CAUSE_ADDRESS_ESCAPES, found->other->statement);
    } else {
        bool is_mixed = found->mixes_widths && (finding->type.is_union || !finding->type.is_record);
        blame(graph, node, finding,
              is_volatile                                ? CAUSE_VOLATILE
              : is_mixed && !node->unit->module.is_debug ? CAUSE_TYPE_PUNNING
                                                         : CAUSE_UNKNOWN,
              uses->items[0].statement);
        if (finding->cause != CAUSE_TYPE_PUNNING && finding->declaration.file) blame_declaration(finding);
    }
}

void cause_find(Graph *graph, Node *node, const Variable *variable, const Uses *uses, Finding *finding) {
    const Analysis *analysis = node_analysis(node);
    Survey found = survey(analysis, uses, finding);
    Indexing indexing = indexing_of(graph, node, uses);
    finding->index = indexing.index;
    finding->depends_on = indexing.depends_on;
    loops_describe(graph, node, &indexing.loops, finding);
    if (indexing.dynamic) {
        finding->is_dynamic = true;
        finding->indexed_at = subscript_location(graph, node, indexing.dynamic->statement,
                                                 root_name(graph, finding), &finding->declaration);
    }
    choose_cause(graph, node, uses, &found, &indexing, finding);
    if (finding->cause == CAUSE_UNKNOWN && !variable && node->unit->module.is_debug)
        note_arguments(graph, node, uses, finding);
    bool may_have_view =
        finding->cause == CAUSE_UNKNOWN || (finding->cause == CAUSE_VOLATILE && !finding->type.is_volatile);
    Location view = may_have_view ? volatile_view(graph, variable) : (Location){0};
    if (view.file) {
        finding->cause = CAUSE_VOLATILE;
        finding->location = view;
    }

    bool is_by_value =
        variable ? variable->is_parameter && variable->type.is_aggregate : found.is_copy_of_parameter;
    finding->is_kernel_parameter =
        is_by_value && node->function->is_kernel &&
        (!variable || strcmp(variable->function, name_key(&graph->scratch, node->function->name)) == 0);
    finding->copy_cause = finding->cause;
    if (finding->is_kernel_parameter || (is_by_value && found.is_copy_of_parameter))
        finding->cause = CAUSE_PARAM_COPY;

    double runs = node_runs(graph, node), own = 0;
    VEC_EACH (use, uses) own += use->access ? analysis_runs(analysis, use->statement) : 0;
    finding->cost = (finding->accesses - own + indexing.cost) * runs;
    finding->accesses *= runs;
    finding->is_in_loop |= runs >= HOT_CALLS;
    // The estimate halves at every branch, which makes too little of code that is unrolled and guarded.
    double written = (double)uses->count * (finding->index == INDEX_DIVERGENT ? 4 : 1);
    finding->heat = heat_of(finding->cost > written ? finding->cost : written, finding->is_in_loop);
}
