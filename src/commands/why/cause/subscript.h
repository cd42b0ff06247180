// Finds where an index was written, which is seldom where the access is when functions were inlined.
#pragma once
#include "commands/why/cause/graph.h"

// The place of the run-time index of an access. It is in a library only if the library chose the index.
// `name` is NULL, and `declaration` has no file, if the variable is unknown.
Location subscript_location(Graph *graph, Node *node, int access, const char *name,
                            const Location *declaration);

// Whether the source shows a subscript that is no constant for the access, at any level of inlining.
bool subscript_is_written(Graph *graph, Node *node, int access);
