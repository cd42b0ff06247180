// Sorts a variable's accesses by what keeps their index from being a constant.
#pragma once
#include "commands/why/cause/graph.h"
#include "commands/why/cause/uses.h"

typedef struct {
    const Use *dynamic; // the costliest access whose index no unrolling would fix, or NULL
    IntVec loops;       // of the counted accesses: those whose index comes from loop counters
    int selection;      // a statement that chooses between pointers, or NONE
    // Of the dynamic accesses if there are any, and otherwise of the counted ones.
    IndexKind index;
    unsigned depends_on;
    double cost; // accesses for one run of the function, with divergent ones counted several times
} Indexing;

Indexing indexing_of(Graph *graph, Node *node, const Uses *uses);

// What a value in the node depends on, seen from the kernel: a device function's parameters are traced
// to the arguments of its caller. `inputs` are the statements that it is computed from, or NULL.
unsigned dependence_in_kernel(Graph *graph, const Node *node, unsigned flags, const IntVec *inputs);
