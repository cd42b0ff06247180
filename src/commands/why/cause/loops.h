// Finds rolled loops in the source, and says why each stayed rolled.
#pragma once
#include "commands/why/cause/graph.h"

// Adds one entry to the finding for each line among `loops`, the hardest to overcome first.
void loops_describe(Graph *graph, Node *node, const IntVec *loops, Finding *finding);

// The "#pragma unroll" line before a loop; its `file` is NULL if there is none.
Location loop_pragma(Sources *sources, const Location *loop);
// What follows the word "unroll" on that line.
Str loop_pragma_count(const Location *pragma);
