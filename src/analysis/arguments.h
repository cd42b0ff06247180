// The integers that a kernel loads from its parameters, which a launch fixes for all its threads.
#pragma once
#include "analysis/analysis.h"

// A parameter, or a member of one that is a struct.
typedef struct {
    int position;         // among the parameters, from 0
    int offset, bytes;    // within that parameter
    int64_t space_offset; // from the start of the first parameter
    bool is_whole;
    enum { ARGUMENT_INTEGER, ARGUMENT_FLOAT, ARGUMENT_POINTER } kind; // one in doubt counts as a pointer
    IntVec registers;                                                 // those that it is loaded into
} Argument;

// In the order of their places. No two overlap.
typedef VEC(Argument) Arguments;

// Only those that the kernel itself loads at a known place. `constants` is Analysis.constants.
Arguments arguments_find(Arena *arena, const PtxFunction *kernel, const Value *constants);

// Whether the statement loads from a known place in one of the kernel's parameters, and from which.
bool argument_load_place(const PtxFunction *kernel, const Value *constants, const PtxStatement *statement,
                         int *position, int64_t *offset);
// The register that takes element `index` of a load, or NONE.
int argument_load_register(const PtxStatement *load, int index);

// 0, 1 or 2 for a plain move from %ntid.x, %ntid.y or %ntid.z; else NONE.
int block_side_read_by(const PtxStatement *statement);
bool reads_block_sides(const PtxFunction *function);
