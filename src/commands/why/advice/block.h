// The block that the advice for a kernel assumes, and how sure that is.
#pragma once
#include "commands/why/cause/graph.h"
#include "commands/why/input/inquiry.h"
#include "commands/why/syntax/declaration.h"
#include "commands/why/syntax/launches.h"

typedef enum { BLOCK_GUESSED, BLOCK_BOUND, BLOCK_LAUNCHED, BLOCK_STATED } BlockSource;

typedef struct {
    int threads;
    BlockSource source;
    int shape[3];     // zeros unless there is known to be just one
    bool is_flat;     // it is known to have no y and no z
    bool may_be_flat; // nothing suggests a y or a z
    bool is_exceeded; // the source has a launch with more threads, or with another height than was stated
    int64_t dynamic_shared; // the most bytes that the source is known to launch it with
} LaunchBlock;

// `function` is the kernel in the source, if it was found.
LaunchBlock block_find(const WhyOptions *options, const Graph *graph, const Code *code,
                       const Function *function);

// Whether the same threads would do the same work in smaller blocks: they share nothing, and know only their
// index in the grid, and the grid's size.
bool block_can_be_split(const Graph *graph);
