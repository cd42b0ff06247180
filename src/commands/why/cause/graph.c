#include "commands/why/cause/graph.h"

#include "analysis/calls.h"
#include "binary/elf_view.h"
#include "commands/why/input/linking.h"
#include "commands/why/model/names.h"
#include "ptx/instruction.h"

enum { DEEPEST_CALLS = 1000, DEEPEST_INLINING = 1000 };

typedef struct {
    Graph *graph;
    const CubinFunction *kernel;
    Arena scratch;
    Linked linked;
    int *node_of; // for each function of the linked module
} Builder;

// The kernel's own copy of the function if it has one, or else the one that all kernels share.
static const CubinFunction *find_machine(const Builder *builder, Str name) {
    const Cubin *cubin = &builder->graph->code->cubin;
    const CubinFunction *found = NULL;
    VEC_EACH (function, &cubin->functions) {
        if (!str_is(name, function->mangled)) continue;
        if (function->owner < 0) found = function;
        if (function->owner >= 0 && &cubin->functions.items[function->owner] == builder->kernel)
            return function;
    }
    return found;
}

// Adds the edge, and its callee if that is new. Returns whether it was.
static bool add_edge(Builder *builder, int caller, Edge edge, int function) {
    Graph *graph = builder->graph;
    int depth = graph->nodes.items[caller].depth + 1;
    bool is_new = function != NONE && builder->node_of[function] == NONE && depth <= DEEPEST_CALLS;
    if (is_new) {
        Str name = builder->linked.module.functions.items[function].name;
        Unit *unit = linked_unit(&builder->linked, function);
        builder->node_of[function] = (int)graph->nodes.count;
        VEC_PUSH(&graph->scratch, &graph->nodes,
                 (Node){.mangled = arena_copy(graph->arena, name.data, name.size),
                        .unit = unit,
                        .function = unit_function(unit, name),
                        .machine = find_machine(builder, name),
                        .parent = caller,
                        .called_at = edge.statement,
                        .depth = depth});
    }
    edge.callee = function == NONE ? NONE : builder->node_of[function];
    VEC_PUSH(&graph->scratch, &graph->nodes.items[caller].calls, edge);
    return is_new;
}

static void add_call(Builder *builder, int caller, const Call *call) {
    Graph *graph = builder->graph;
    Str name = ptx_call_target(&graph->nodes.items[caller].function->statements.items[call->statement]);
    bool has_body = call->callee != NONE && builder->linked.module.functions.items[call->callee].is_defined;
    if (!has_body && is_system_call(name)) return;
    if (!has_body && !call->is_indirect)
        strings_add_once(graph->arena, &graph->missing,
                         name_short(graph->arena, arena_copy(&graph->scratch, name.data, name.size)));
    add_edge(builder, caller,
             (Edge){.statement = call->statement,
                    .is_indirect = call->is_indirect,
                    .closes_cycle = call->closes_cycle},
             has_body ? call->callee : NONE);
}

// Adds the calls of the newest node, and of all that it reaches directly and that are new too.
static void add_calls(Builder *builder, int function) {
    int first = builder->node_of[function];
    CallGraph walk;
    calls_walk(&builder->scratch, &builder->linked.module, function, &walk);
    VEC_EACH (call, &walk.calls)
        if (builder->node_of[call->caller] >= first) add_call(builder, builder->node_of[call->caller], call);
}

// An indirect call may reach any function whose address is taken and that has as many parameters.
static void add_targets(Builder *builder, int caller, Edge edge) {
    const Node *node = &builder->graph->nodes.items[caller];
    const PtxOperand *arguments = ptx_call_arguments(&node->function->statements.items[edge.statement]);
    const IntVec *targets = linked_pointer_targets(&builder->linked);
    VEC_EACH (target, targets) {
        const PtxFunction *function = &builder->linked.module.functions.items[*target];
        if (ptx_parameter_count(function) - function_first_argument(function) ==
                (arguments ? arguments->count : 0) &&
            add_edge(builder, caller, edge, *target))
            add_calls(builder, *target);
    }
}

static void add_functions(Builder *builder, const Program *program) {
    Graph *graph = builder->graph;
    builder->linked = linked_view(&builder->scratch, program);
    builder->node_of = indexes_of_none(&builder->scratch, builder->linked.module.functions.count);
    int kernel = map_get(&builder->linked.module.function_index, graph->nodes.items[0].function->name);
    builder->node_of[kernel] = 0;
    add_calls(builder, kernel);
    for (int node = 0; node < (int)graph->nodes.count; node++)
        for (size_t i = 0, count = graph->nodes.items[node].calls.count; i < count; i++)
            if (graph->nodes.items[node].calls.items[i].is_indirect)
                add_targets(builder, node, graph->nodes.items[node].calls.items[i]);
}

// Without PTX, the cubin still lists the functions that the kernel calls.
static void add_machine_calls(Graph *graph) {
    const CubinFunction *functions = graph->code->cubin.functions.items;
    int *node_of = indexes_of_none(&graph->scratch, graph->code->cubin.functions.count);
    for (int node = 0; node < (int)graph->nodes.count && node < DEEPEST_CALLS; node++) {
        const CubinFunction *machine = graph->nodes.items[node].machine;
        VEC_EACH (callee, &machine->callees) {
            if (node_of[*callee] == NONE) {
                node_of[*callee] = (int)graph->nodes.count;
                VEC_PUSH(&graph->scratch, &graph->nodes,
                         (Node){.mangled = arena_strdup(graph->arena, functions[*callee].mangled),
                                .unit = graph->nodes.items[0].unit,
                                .machine = &functions[*callee],
                                .parent = node,
                                .called_at = NONE});
            }
            VEC_PUSH(&graph->scratch, &graph->nodes.items[node].calls,
                     (Edge){.statement = NONE, .callee = node_of[*callee]});
        }
    }
}

void graph_build(Sources *sources, const Program *program, const Kernel *kernel, Graph *graph) {
    *graph = (Graph){.arena = sources->arena, .sources = sources, .code = program->code, .kernel = kernel};
    Builder builder = {.graph = graph};
    builder.kernel = find_machine(&builder, str_of(kernel->mangled));
    Unit *unit = program->units.items[0];
    Node node = {.mangled = arena_strdup(graph->arena, kernel->mangled),
                 .unit = unit,
                 .function = unit_function(unit, str_of(kernel->mangled)),
                 .machine = builder.kernel,
                 .parent = NONE,
                 .called_at = NONE};
    VEC_PUSH(&graph->scratch, &graph->nodes, node);
    if (node.function && ptx_makes_calls(node.function))
        add_functions(&builder, program);
    else if (!node.function && node.machine)
        add_machine_calls(graph);
    arena_free(&builder.scratch);
}

const Uses *node_uses(Graph *graph, Node *node) {
    if (!node->uses) node->uses = uses_by_slot(&graph->scratch, node_analysis(node));
    return node->uses;
}

Tracer *node_tracer(Graph *graph, Node *node) {
    if (!node->tracer.analysis)
        node->tracer = (Tracer){.arena = &graph->scratch, .analysis = node_analysis(node)};
    return &node->tracer;
}

double node_runs(const Graph *graph, const Node *node) {
    if (node->called_at == NONE) return 1;
    const Node *parent = &graph->nodes.items[node->parent];
    double runs = 0;
    VEC_EACH (edge, &parent->calls)
        if (edge->callee == node - graph->nodes.items)
            runs += analysis_runs(node_analysis(parent), edge->statement);
    return runs * node_runs(graph, parent);
}

Str node_function_at(const Node *node, const PtxLocation *loc) {
    if (loc->inlined_at == NONE) return node->function->name;
    const char *name = debug_string(&node->unit->sections, loc->function);
    return str_of(name ? name : "");
}

static void set_call_site(Graph *graph, const Node *node, Location *location) {
    if (node->called_at == NONE) return;
    Location *site = ARENA_NEW(graph->arena, Location);
    *site = node_location(graph, &graph->nodes.items[node->parent], node->called_at);
    point_at_call(site, name_bare(&graph->scratch, name_short(&graph->scratch, node->mangled)));
    location->caller = site;
    location->is_called = true;
}

static const char *display_name(Graph *graph, Str symbol) {
    if (!symbol.size) return NULL;
    return arena_strdup(graph->arena,
                        name_short(&graph->scratch, arena_copy(&graph->scratch, symbol.data, symbol.size)));
}

static const Location *location_of_loc(Graph *graph, Node *node, int index, int depth) {
    if (!node->locations)
        node->locations = ARENA_ARRAY(&graph->scratch, const Location *, node->function->locations.count);
    if (node->locations[index]) return node->locations[index];
    const PtxLocation *loc = &node->function->locations.items[index];
    Location *location = ARENA_NEW(graph->arena, Location);
    *location = source_location(graph->sources,
                                ptx_file_path(&graph->scratch, &node->unit->module, loc->file), loc->line);
    location->function = display_name(graph, node_function_at(node, loc));
    if (loc->inlined_at != NONE && depth < DEEPEST_INLINING)
        location->caller = location_of_loc(graph, node, loc->inlined_at, depth + 1);
    else
        set_call_site(graph, node, location);
    return node->locations[index] = location;
}

static Location location_without_line(Graph *graph, const Node *node) {
    Location location = {.function = display_name(graph, str_of(node->mangled))};
    set_call_site(graph, node, &location);
    return location;
}

Location node_location(Graph *graph, Node *node, int statement) {
    const PtxFunction *function = node->function;
    // Line 0 marks code that the compiler merged or moved. What follows it is usually what it serves.
    for (int i = statement; i < (int)function->statements.count; i++) {
        int loc = function->statements.items[i].location;
        if (loc == NONE) break;
        if (function->locations.items[loc].line) return *location_of_loc(graph, node, loc, 0);
    }
    return location_without_line(graph, node);
}

Location node_declaration(Graph *graph, Node *node) {
    if (node->function && node->function->locations.count) return *location_of_loc(graph, node, 0, 0);
    return node->machine ? node_machine_location(graph, node, (uint32_t)node->machine->offset)
                         : location_without_line(graph, node);
}

static Location location_of_row(Graph *graph, const Node *node, const LineRow *row, int depth) {
    Location location = source_location(graph->sources, row->file, row->line);
    location.function = display_name(graph, str_of(row->function ? row->function : node->mangled));
    if (row->caller < 0 || depth == DEEPEST_INLINING) {
        set_call_site(graph, node, &location);
        return location;
    }
    Location *caller = ARENA_NEW(graph->arena, Location);
    *caller = location_of_row(graph, node, &graph->code->lines.rows.items[row->caller], depth + 1);
    location.caller = caller;
    return location;
}

Location node_machine_location(Graph *graph, Node *node, uint32_t offset) {
    const LineRow *row = line_table_find(&graph->code->lines, node->machine->section, offset);
    return row ? location_of_row(graph, node, row, 0) : location_without_line(graph, node);
}

static bool is_in_copy(const Cubin *cubin, const CubinFunction *owner, uint64_t offset) {
    VEC_EACH (index, &owner->callees) {
        const CubinFunction *copy = &cubin->functions.items[*index];
        if (copy->owner >= 0 && copy->section == owner->section && offset - copy->offset < copy->size)
            return true;
    }
    return false;
}

LocalAccesses node_local_accesses(Graph *graph, const Node *node) {
    LocalAccesses accesses = {0};
    const CubinFunction *machine = node->machine;
    const Cubin *cubin = &graph->code->cubin;
    ElfView elf;
    Error ignored;
    Str code;
    if (!machine || !elf_view_open(graph->code->bytes, &elf, &ignored)) return accesses;
    Elf64_Shdr section = elf_view_section(&elf, machine->section);
    if (!elf_view_contents(&elf, &section, &code)) return accesses;
    // Before sm_70 instructions have 8 bytes, and every fourth word is for the scheduler.
    bool is_wide = cubin->arch >= 70;
    for (uint64_t at = machine->offset; at < code.size && at - machine->offset < machine->size;
         at += is_wide ? 16 : 8) {
        LocalAccess access;
        if ((is_wide || at % 32) && sass_local_access(cubin->arch, code, (uint32_t)at, &access) &&
            (machine->owner >= 0 || !is_in_copy(cubin, machine, at)))
            VEC_PUSH(&graph->scratch, &accesses, access);
    }
    return accesses;
}

bool node_recurses(const Graph *graph, const Node *node) {
    VEC_EACH (caller, &graph->nodes) {
        VEC_EACH (edge, &caller->calls) {
            // The cycle is the way by which the walk came from the callee to the caller.
            for (const Node *at = caller; edge->closes_cycle; at = &graph->nodes.items[at->parent]) {
                if (at == node) return true;
                if (at == &graph->nodes.items[edge->callee]) break;
            }
        }
    }
    return false;
}
