#include "commands/why/cause/indexing.h"

#include "commands/why/cause/origin.h"
#include "commands/why/cause/subscript.h"
#include "commands/why/cause/warps.h"
#include "ptx/instruction.h"

#include <ctype.h>

// Lanes that use different indexes touch different cache lines. This is a ranking, not a measurement.
static const double DIVERGENT_COST = 8;

typedef struct {
    const Use *use;
    Origin origin;
    bool is_counted;
} Indexed;

typedef VEC(Indexed) IndexedVec;

static bool reads_parameter(const Node *node, const IntVec *inputs, int number) {
    if (!inputs) return true;
    VEC_EACH (input, inputs) {
        const PtxStatement *statement = &node->function->statements.items[*input];
        const PtxOperand *address = ptx_address(statement);
        // A load may go through any of the parameters.
        if (!address || ptx_space(statement) != PTX_PARAM) return true;
        const char *last = memrchr(address->name.data, '_', address->name.size);
        int64_t found = 0;
        if (!last || !str_to_int(str_between(last + 1, address->name.data + address->name.size), &found) ||
            found == number)
            return true;
    }
    return false;
}

unsigned dependence_in_kernel(Graph *graph, const Node *node, unsigned flags, const IntVec *inputs) {
    if (node->called_at == NONE || !(flags & ON_PARAMETER)) return flags;
    Node *caller = &graph->nodes.items[node->parent];
    unsigned passed = 0;
    VEC_EACH (edge, &caller->calls) {
        if (edge->callee != node - graph->nodes.items) continue;
        const PtxOperand *arguments =
            ptx_call_arguments(&caller->function->statements.items[edge->statement]);
        for (int i = 0; arguments && i < arguments->count; i++)
            if (reads_parameter(node, inputs, i))
                passed |= warps_of_argument(graph, caller, edge->statement, i);
    }
    // Whether lanes differ has been worked out from every caller already.
    return (flags & ~(unsigned)ON_PARAMETER) |
           (dependence_in_kernel(graph, caller, passed, NULL) & ~(unsigned)DIVERGENT);
}

static bool reads_any_parameter(const Analysis *analysis, const IntVec *inputs) {
    VEC_EACH (input, inputs)
        if (ptx_space(analysis_statement(analysis, *input)) == PTX_PARAM) return true;
    return false;
}

static bool same_line(const PtxFunction *function, int a, int b) {
    int first = function->statements.items[a].location, second = function->statements.items[b].location;
    if (first == NONE || second == NONE) return first == second;
    const PtxLocation *locations = function->locations.items;
    return locations[first].file == locations[second].file && locations[first].line == locations[second].line;
}

// What an unrolled loop leaves over is done after it, on the same line, and starts from its counter.
static bool continues_loop(const Analysis *analysis, int loop, int statement) {
    VEC_EACH (access, &analysis->frame.accesses)
        if (loop_contains_statement(&analysis->cfg, loop, access->statement) &&
            same_line(analysis->function, access->statement, statement))
            return true;
    return false;
}

// In a[n - 1 - i], the n is no obstacle of its own if it is also the bound of the loop.
static bool is_part_of_bound(Tracer *tracer, const Origin *origin, int input) {
    const Analysis *analysis = tracer->analysis;
    if (!ptx_address(analysis_statement(analysis, input))) return false;
    VEC_EACH (loop, &origin->loops) {
        Origin bound = origin_of_bound(tracer, *loop);
        VEC_EACH (other, &bound.inputs)
            if (!loop_contains_statement(&analysis->cfg, *loop, input) &&
                inputs_agree(analysis, input, *other))
                return true;
    }
    return false;
}

// One loop may count down from where an earlier one stopped.
static bool sets_bound(Tracer *tracer, const Origin *origin, int earlier, int statement) {
    VEC_EACH (loop, &origin->loops) {
        if (!loop_contains_statement(&tracer->analysis->cfg, *loop, statement)) continue;
        Origin bound = origin_of_bound(tracer, *loop);
        if (ints_contain(&bound.loops, earlier)) return true;
    }
    return false;
}

static bool is_counted(Tracer *tracer, const Origin *origin, int statement) {
    const Analysis *analysis = tracer->analysis;
    if (origin->is_irregular || !origin->loops.count) return false;
    VEC_EACH (loop, &origin->loops) {
        if (!loop_contains_statement(&analysis->cfg, *loop, statement) &&
            !continues_loop(analysis, *loop, statement) && !sets_bound(tracer, origin, *loop, statement))
            return false;
        // A ring buffer's loop runs for longer than the array is, and cannot be unrolled.
        if (origin->wraps && !analysis->trips[*loop].most) return false;
    }
    VEC_EACH (input, &origin->inputs)
        if (!is_part_of_bound(tracer, origin, *input)) return false;
    return true;
}

static int depth_of(const Analysis *analysis, int statement) {
    int loop = analysis->cfg.blocks.items[analysis->cfg.block_of[statement]].loop;
    return loop == NONE ? 0 : analysis->cfg.loops.items[loop].depth - analysis->trips[loop].is_remainder;
}

// The leftover iterations of an unrolled loop may start from a number that was computed from its bound.
static bool is_leftover(const Analysis *analysis, const IndexedVec *all, const Indexed *one) {
    int statement = one->use->statement;
    VEC_EACH (other, all)
        if (other->is_counted && other->use->kind == one->use->kind &&
            same_line(analysis->function, other->use->statement, statement) &&
            depth_of(analysis, other->use->statement) > depth_of(analysis, statement))
            return true;
    return false;
}

static void add_loops(Tracer *tracer, IntVec *loops, const IntVec *more) {
    VEC_EACH (loop, more) {
        if (ints_contain(loops, *loop)) continue;
        VEC_PUSH(tracer->arena, loops, *loop);
        Origin bound = origin_of_bound(tracer, *loop);
        add_loops(tracer, loops, &bound.loops);
    }
}

// Whether the line takes an address, or declares a pointer or a reference. "size & 7" does neither.
static bool makes_pointer(const char *text) {
    const char *question = strchr(text, '?'), *equals = strchr(text, '=');
    for (const char *at = question; at && (at = strchr(at + 1, '&'));) {
        Str before = str_trim(str_between(text, at));
        if (strchr("?:(", before.data[before.size - 1])) return true;
    }
    if (!question || !equals || equals > question) return false;
    // "float &side =" and "Sums *side =", but not "*out =", "mask &=" or "out[i * n] =".
    Str left = str_trim(str_between(text, equals));
    while (left.size && (isalnum((unsigned char)left.data[left.size - 1]) || left.data[left.size - 1] == '_'))
        left.size--;
    if (left.data + left.size == equals) return false;
    left = str_trim(left);
    return left.size > 1 && (str_ends_with(left, "&") || str_ends_with(left, "*"));
}

// `p = c ? &s.a : &s.b` becomes an offset that is one of two constants. So does `a[c ? 1 : 3]`.
static bool chooses_member(Graph *graph, Node *node, const Indexed *indexed) {
    if (indexed->origin.choice == NONE || indexed->origin.loops.count) return false;
    Location location = node_location(graph, node, indexed->origin.choice);
    if (!location.text || !strchr(location.text, '?')) return false;
    return makes_pointer(location.text) || (text_find_word(location.text, "return") &&
                                            !subscript_is_written(graph, node, indexed->use->statement));
}

// The reverse: `a[j]` after a search becomes a choice between pointers to its elements.
static bool chooses_element(Graph *graph, Node *node, const Indexed *indexed) {
    const FrameObject *object = &node_analysis(node)->frame.objects.items[indexed->use->access->object];
    if (indexed->origin.selection == NONE || !indexed->use->is_certain || object->escape == ESCAPE_MIXED)
        return false;
    // Python cannot take an element's address.
    if (graph->kernel->framework == FRAMEWORK_NUMBA) return true;
    Location location = node_location(graph, node, indexed->use->statement);
    return indexed->origin.loops.count || point_at_subscript(&location, NULL);
}

typedef struct {
    const Use *use;
    double cost;
    unsigned flags;
} Worst;

static void weigh(Worst *worst, const Use *use, double cost, unsigned flags) {
    worst->flags |= flags;
    // Of two that are nearly equal, the first in the code is the easier to recognise.
    if (worst->use && cost <= worst->cost * 1.01) return;
    worst->use = use;
    worst->cost = cost;
}

Indexing indexing_of(Graph *graph, Node *node, const Uses *uses) {
    const Analysis *analysis = node_analysis(node);
    Tracer *tracer = node_tracer(graph, node);
    Indexing result = {.selection = NONE};
    IndexedVec all = {0};
    VEC_EACH (use, uses) {
        if (use->access) result.cost += analysis_runs(analysis, use->statement);
        if (!use->access || use->access->is_constant) continue;
        Indexed indexed = {use, origin_of_address(tracer, use->statement, NULL), false};
        if (chooses_element(graph, node, &indexed)) {
            indexed.origin.is_irregular = true;
            indexed.origin.selection = NONE;
        }
        indexed.is_counted = is_counted(tracer, &indexed.origin, use->statement);
        VEC_PUSH(tracer->arena, &all, indexed);
    }
    Worst dynamic = {0}, counted = {0}, selected = {0};
    VEC_EACH (one, &all) {
        const Origin *origin = &one->origin;
        int statement = one->use->statement, selection = origin->selection;
        int pointer = ptx_address(analysis_statement(analysis, statement))->reg;
        unsigned flags = dependence_in_kernel(
            graph, node, pointer == NONE ? 0 : warps_dependence(graph, node)->of_register[pointer],
            origin->is_irregular ? NULL : &origin->inputs);
        // A loop's bound decides how far a counter gets, but is not what the index is made of.
        if (!origin->is_irregular && !reads_any_parameter(analysis, &origin->inputs))
            flags &= ~(unsigned)ON_PARAMETER;
        double runs = analysis_runs(analysis, statement),
               cost = runs * (flags & DIVERGENT ? DIVERGENT_COST : 1);
        result.cost += cost - runs;
        bool is_indexed = origin->loops.count || origin->inputs.count || origin->is_irregular;
        if (selection == NONE && chooses_member(graph, node, one)) {
            selection = origin->choice;
            is_indexed = false;
        }
        if (result.selection == NONE) result.selection = selection;
        if (one->is_counted) add_loops(tracer, &result.loops, &origin->loops);
        if (!is_indexed && selection == NONE) continue;
        if (!is_indexed)
            weigh(&selected, one->use, cost, flags);
        else if (one->is_counted)
            weigh(&counted, one->use, cost, flags);
        else if (!is_leftover(analysis, &all, one))
            weigh(&dynamic, one->use, cost, flags);
    }
    result.dynamic = dynamic.use;
    const Worst *main = dynamic.use ? &dynamic : counted.use ? &counted : &selected;
    result.depends_on = main->flags & (ON_THREAD | ON_BLOCK | ON_PARAMETER | ON_LOAD);
    if (main->use) result.index = main->flags & DIVERGENT ? INDEX_DIVERGENT : INDEX_UNIFORM;
    return result;
}
