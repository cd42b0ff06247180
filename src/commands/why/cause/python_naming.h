// Matches the slots of a frame with the arrays of a Python source, which has no debug compile to ask.
#pragma once
#include "commands/why/cause/graph.h"

// `uses` has a list for each slot. Those of the slots that it claims are emptied.
void python_claim(Graph *graph, Node *node, Uses *uses, Claims *claims);
