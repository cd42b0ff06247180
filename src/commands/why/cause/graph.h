// The functions that one kernel runs, across translation units, each with its PTX and its machine code.
#pragma once
#include "commands/why/cause/origin.h"
#include "commands/why/cause/uses.h"
#include "commands/why/input/unit.h"
#include "commands/why/model/source.h"

typedef struct {
    int statement;
    int callee; // a node, or NONE if its code was not seen
    bool is_indirect;
    bool closes_cycle; // of direct calls
} Edge;

typedef struct {
    const char *mangled;
    Unit *unit;
    const PtxFunction *function;  // NULL if there is only machine code
    const CubinFunction *machine; // NULL if ptxas inlined it
    VEC(Edge) calls;              // an indirect call has one for each possible target
    int parent, called_at;        // the node and the statement that first reach it
    int depth;                    // the calls on that way
    // These are filled in when first asked for.
    const Uses *uses; // for each slot
    const Dependence *dependence;
    Tracer tracer;
    const Location **locations; // for each of the function's locations
} Node;

typedef struct {
    Arena *arena;  // for results
    Arena scratch; // freed with the graph
    Sources *sources;
    const MachineCode *code;
    const Kernel *kernel;
    int block[3];    // the shape that it is launched with; zeros if that is unknown
    VEC(Node) nodes; // the first is the kernel
    StringVec missing;
} Graph;

void graph_build(Sources *sources, const Program *program, const Kernel *kernel, Graph *graph);

static inline const Analysis *node_analysis(const Node *node) {
    return unit_analysis(node->unit, node->function);
}

// One list for each slot of its frame.
const Uses *node_uses(Graph *graph, Node *node);

Tracer *node_tracer(Graph *graph, Node *node);

// How often the node runs for one thread, roughly.
double node_runs(const Graph *graph, const Node *node);

// Where a statement is in the source, with the way there from the kernel.
Location node_location(Graph *graph, Node *node, int statement);
// The line of the function's declaration.
Location node_declaration(Graph *graph, Node *node);
// Where an instruction of the node's machine code is in the source.
Location node_machine_location(Graph *graph, Node *node, uint32_t offset);

// The mangled name of the function whose source a location is in.
Str node_function_at(const Node *node, const PtxLocation *location);

// The loads from and stores to local memory in the node's own machine code.
typedef VEC(LocalAccess) LocalAccesses;
LocalAccesses node_local_accesses(Graph *graph, const Node *node);

// Whether the node can call itself, directly or not.
bool node_recurses(const Graph *graph, const Node *node);
