#include "commands/why/cause/stack.h"

#include "commands/why/cause/cause.h"
#include "commands/why/cause/guess.h"
#include "commands/why/cause/objects.h"
#include "commands/why/cause/traffic.h"
#include "commands/why/model/names.h"
#include "ptx/instruction.h"

#include <stdlib.h>

typedef struct {
    int64_t depot; // its .local variables, if ptxas kept them
    int64_t frame; // with them
    int64_t depth; // with its deepest callees
    const Edge *deepest;
    bool is_measured, is_on_chain;
} Share;

typedef struct {
    Graph *graph;
    Explanation *explanation;
    Share *shares; // for each node
    int64_t stack;
} Ledger;

static int64_t larger(int64_t a, int64_t b) {
    return a > b ? a : b;
}

// ptxas lists each kernel, and after it the functions that it was given copies of.
static int64_t logged_frame(Graph *graph, const Node *node) {
    const char *names[] = {graph->kernel->mangled, node->mangled};
    const char *at = graph->code->log.data;
    for (size_t i = 0; at && i < COUNT_OF(names); i++)
        at = strstr(at, arena_printf(&graph->scratch, "Function properties for %s\n", names[i]));
    return at ? strtoll(strchr(at, '\n'), NULL, 10) : 0;
}

static bool has_own_section(const Node *node) {
    return node->machine && node->machine->owner < 0;
}

static bool spills(const Graph *graph, const Node *node) {
    return (node->machine && node->machine->spills.count) ||
           (node->parent == NONE && graph->kernel->spill_store_bytes > 0);
}

static int64_t bytes_beyond_spills(Graph *graph, const Node *node) {
    LocalAccesses accesses = node_local_accesses(graph, node);
    int64_t bytes = 0;
    VEC_EACH (access, &accesses) bytes += access->bytes;
    if (node->parent == NONE)
        return bytes - larger(graph->kernel->spill_store_bytes, 0) -
               larger(graph->kernel->spill_load_bytes, 0);
    return bytes - larger(node->machine->spill_store_bytes, 0) - larger(node->machine->spill_load_bytes, 0);
}

// ptxas turns many small depots into registers, by no simple rule, so the machine code has to show it.
static int64_t surviving_depot(Ledger *ledger, const Node *node) {
    Graph *graph = ledger->graph;
    int64_t bytes = 0;
    if (!node->function) return 0;
    VEC_EACH (variable, &node->function->variables)
        bytes += variable->space == PTX_LOCAL ? variable->bytes : 0;
    const Node *host = node;
    while (!host->machine && host->parent != NONE) host = &graph->nodes.items[host->parent];
    if (!bytes || !host->machine) return 0;
    bool is_bounded = has_own_section(host) ? host->parent != NONE || !graph->kernel->stack_is_unbounded
                                            : !graph->kernel->stack_is_unbounded;
    int64_t room = has_own_section(host) ? host->machine->frame_bytes : ledger->stack;
    if (is_bounded && room != UNKNOWN && bytes > room) return 0;
    // A callee, or a generic pointer, reaches the depot without any LDL or STL in this function.
    const Analysis *analysis = node_analysis(node);
    bool is_generic = false;
    VEC_EACH (object, &analysis->frame.objects) {
        if (object->escape == ESCAPE_CALL && node->calls.count) return bytes;
        is_generic |= object->escape != ESCAPE_NONE;
    }
    VEC_EACH (access, &analysis->frame.accesses)
        is_generic |= ptx_space(analysis_statement(analysis, access->statement)) == PTX_GENERIC;
    return bytes_beyond_spills(graph, host) > 0 ||
                   (is_generic && (!spills(graph, host) || analysis->module->is_debug))
               ? bytes
               : 0;
}

static void measure(Ledger *ledger, int index) {
    Graph *graph = ledger->graph;
    const Node *node = &graph->nodes.items[index];
    Share *share = &ledger->shares[index];
    share->is_measured = true;
    share->depot = surviving_depot(ledger, node);
    // A kernel's own figure covers the copies that it holds, so it is worked out from what is left.
    int64_t frame = index == 0              ? 0
                    : has_own_section(node) ? node->machine->frame_bytes
                                            : logged_frame(graph, node);
    share->frame = larger(frame, share->depot);
    int64_t below = 0;
    VEC_EACH (edge, &node->calls) {
        if (edge->callee == NONE || edge->closes_cycle) continue;
        if (!ledger->shares[edge->callee].is_measured) measure(ledger, edge->callee);
        if (ledger->shares[edge->callee].depth <= below) continue;
        below = ledger->shares[edge->callee].depth;
        share->deepest = edge;
    }
    share->depth = share->frame + below;
}

static Finding *add_finding(Ledger *ledger, Cause cause, const Node *node, int64_t bytes) {
    Explanation *explanation = ledger->explanation;
    VEC_PUSH(ledger->graph->arena, &explanation->findings,
             (Finding){.cause = cause,
                       .bytes = bytes,
                       .size = bytes,
                       .holder = node->mangled,
                       .frame_object = NONE,
                       .heat = HEAT_COLD});
    return &explanation->findings.items[explanation->findings.count - 1];
}

static void describe_call(Graph *graph, Node *node, const Edge *edge, Finding *finding) {
    finding->is_indirect = edge->is_indirect;
    if (edge->callee != NONE)
        finding->callee = name_short(graph->arena, graph->nodes.items[edge->callee].mangled);
    if (edge->statement == NONE) return;
    const Analysis *analysis = node_analysis(node);
    finding->location = node_location(graph, node, edge->statement);
    if (finding->callee) point_at_call(&finding->location, name_bare(&graph->scratch, finding->callee));
    finding->is_in_loop = analysis->cfg.blocks.items[analysis->cfg.block_of[edge->statement]].loop != NONE;
    // Each saved register is stored and loaded once in a call.
    finding->cost = finding->accesses = node_runs(graph, node) * analysis_runs(analysis, edge->statement) *
                                        (double)larger(finding->size, 8) / 2;
    finding->heat = heat_of(finding->accesses, finding->is_in_loop);
}

static bool add_recursion(Ledger *ledger) {
    Graph *graph = ledger->graph;
    VEC_EACH (node, &graph->nodes) {
        VEC_EACH (edge, &node->calls) {
            if (!edge->closes_cycle) continue;
            Finding *finding = add_finding(ledger, CAUSE_RECURSION, node, UNKNOWN);
            int64_t frame = ledger->shares[edge->callee].frame;
            finding->size = frame ? frame : UNKNOWN;
            describe_call(graph, node, edge, finding);
            finding->heat = HEAT_HOT;
            return true;
        }
    }
    return false;
}

static bool add_allocas(Ledger *ledger, Node *node) {
    Graph *graph = ledger->graph;
    size_t before = ledger->explanation->findings.count;
    for (int i = 0; node->function && i < (int)node->function->statements.count; i++) {
        if (node->function->statements.items[i].op != OP_ALLOCA) continue;
        Location location = node_location(graph, node, i);
        bool is_new = true;
        VEC_EACH (known, &ledger->explanation->findings)
            is_new &= known->cause != CAUSE_ALLOCA || !location_same_line(&known->location, &location);
        if (!is_new) continue;
        Finding *finding = add_finding(ledger, CAUSE_ALLOCA, node, UNKNOWN);
        finding->name = guess_assigned_name(graph->arena, location.text);
        finding->location = finding->declaration = location;
        point_at_call(&finding->location, "alloca __builtin_alloca");
        finding->is_in_loop = node_analysis(node)->cfg.loops.count > 0;
        finding->heat = finding->is_in_loop ? HEAT_HOT : HEAT_COLD;
        finding->cost = finding->is_in_loop ? 64 : 1;
    }
    return ledger->explanation->findings.count > before;
}

// A struct that is passed by value stays on the stack if the callee takes its address. Returns the bytes
// that such copies explain.
static int64_t add_argument_copies(Ledger *ledger, int64_t most) {
    int64_t found = 0;
    VEC_EACH (node, &ledger->graph->nodes) {
        if (!node->function || node->function->is_kernel) continue;
        for (int i = 0; i < (int)node->function->statements.count; i++) {
            const PtxStatement *statement = &node->function->statements.items[i];
            if (statement->op != OP_MOV || !statement->variables.count) continue;
            const PtxVariable *variable = &node->function->variables.items[statement->variables.items[0]];
            if (variable->space != PTX_PARAM || found + variable->bytes > most) continue;
            Finding *finding = add_finding(ledger, CAUSE_PARAM_COPY, node, variable->bytes);
            finding->location = finding->declaration = node_location(ledger->graph, node, i);
            found += variable->bytes;
        }
    }
    return found;
}

static void add_call_frames(Ledger *ledger, int64_t bytes) {
    Graph *graph = ledger->graph;
    Node *kernel = &graph->nodes.items[0];
    const Edge *edge = ledger->shares[0].deepest;
    VEC_EACH (call, &kernel->calls)
        if (!edge || (!ledger->shares[0].deepest && call->is_indirect && !edge->is_indirect)) edge = call;
    Finding *finding = add_finding(ledger, CAUSE_CALL_FRAME, kernel, bytes);
    if (edge) describe_call(graph, kernel, edge, finding);
}

// Marks the deepest chain. Returns the bytes in it that hold registers saved across calls.
static int64_t follow_chain(Ledger *ledger, int64_t *depots) {
    Graph *graph = ledger->graph;
    Explanation *explanation = ledger->explanation;
    int64_t saved = 0;
    for (int index = 0; index != NONE && !ledger->shares[index].is_on_chain;) {
        Share *share = &ledger->shares[index];
        const Node *node = &graph->nodes.items[index];
        share->is_on_chain = true;
        *depots += share->depot;
        saved += spills(graph, node) ? 0 : share->frame - share->depot;
        int64_t own =
            index ? share->frame : larger(ledger->stack - (share->depth - share->frame), share->frame);
        if (index || share->deepest)
            VEC_PUSH(graph->arena, &explanation->chain,
                     (ChainLink){name_short(graph->arena, node->mangled), own});
        index = share->deepest ? share->deepest->callee : NONE;
    }
    return saved;
}

// Shares out what the variables leave of the stack.
static void add_rest(Ledger *ledger, int64_t rest, int64_t saved, bool recurses) {
    Graph *graph = ledger->graph;
    Node *kernel = &graph->nodes.items[0];
    bool has_spills = false, has_others = false;
    VEC_EACH (node, &graph->nodes) {
        has_spills |= spills(graph, node);
        has_others |= !kernel->function && node->machine && bytes_beyond_spills(graph, node) > 0;
    }
    rest -= add_argument_copies(ledger, rest);
    saved = saved < rest ? saved : rest;
    // Calls whose frames nothing lists, as in a binary or a library, have whatever is not padding.
    bool calls_unseen = kernel->function && kernel->calls.count && !has_spills;
    if (calls_unseen && (saved || rest >= FRAME_ROUNDING || !ledger->explanation->findings.count))
        saved = rest;
    if (saved && !recurses && !has_others) {
        add_call_frames(ledger, saved);
        rest -= saved;
    }
    if (has_spills) {
        int64_t bytes = has_others ? traffic_spill_area(graph, rest) : rest;
        traffic_find(graph, true, add_finding(ledger, CAUSE_SPILL, kernel, bytes));
        rest -= bytes;
    }
    if (has_others || (!kernel->function && rest)) {
        traffic_find(graph, false, add_finding(ledger, CAUSE_UNKNOWN, kernel, rest ? rest : UNKNOWN));
        rest = 0;
    }
    *(rest < FRAME_ROUNDING ? &ledger->explanation->padding_bytes
                            : &ledger->explanation->unattributed_bytes) += rest;
}

void stack_explain(Graph *graph, Explanation *explanation) {
    const Kernel *kernel = graph->kernel;
    Ledger ledger = {graph, explanation, ARENA_ARRAY(&graph->scratch, Share, graph->nodes.count),
                     larger(larger(kernel->stack_bytes, kernel->frame_bytes), 0)};
    bool allocates = false;
    VEC_EACH (node, &graph->nodes) allocates |= add_allocas(&ledger, node);
    if (!ledger.stack && !kernel->stack_is_unbounded && !kernel->provisional && !allocates) return;

    measure(&ledger, 0);
    if (kernel->provisional)
        ledger.stack = larger(ledger.stack, 0) + ledger.shares[0].depth - ledger.shares[0].frame;
    int64_t depots = 0, saved = follow_chain(&ledger, &depots);
    for (size_t i = 0; i < graph->nodes.count; i++)
        if (ledger.shares[i].depot)
            objects_explain(graph, &graph->nodes.items[i], ledger.shares[i].is_on_chain, explanation);

    bool recurses = add_recursion(&ledger);
    add_rest(&ledger, larger(ledger.stack - depots, 0), saved, recurses);
    if (kernel->stack_is_unbounded && !explanation->findings.count && graph->nodes.items[0].calls.count)
        add_call_frames(&ledger, UNKNOWN);
    explanation->stack_bytes = ledger.stack;
    // A kernel is given copies of virtual functions that it never calls, which can look like recursion.
    if (recurses || allocates || (kernel->stack_is_unbounded && explanation->findings.count)) {
        explanation->is_unbounded = true;
        explanation->chain.count = 0;
    }
}
