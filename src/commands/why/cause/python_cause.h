// Corrects a cause that was read from PTX by what the Python source shows, and points at that source.
#pragma once
#include "commands/why/cause/graph.h"

void python_refine(Graph *graph, Finding *finding);
