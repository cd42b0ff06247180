// A cubin's table from machine code to source lines, with NVIDIA's record of inlining. libdw sorts the
// rows by address, and so mixes up the functions: the code of each starts at 0.
#pragma once
#include "base/str.h"
#include "base/vec.h"

typedef struct {
    uint32_t section, offset;
    const char *file;
    int line;
    int caller;           // the row of the call that this code was inlined at, or -1
    const char *function; // the mangled name of inlined code, or NULL
} LineRow;

typedef struct {
    VEC(LineRow) rows; // those of one section stand together, in the order of their offsets
    IntVec starts;     // the first row of each sequence
} LineTable;

// Gives no rows if the cubin has no table, and stops at the first thing that is malformed.
LineTable line_table_read(Arena *arena, Str cubin);

// The row for an instruction, or NULL.
const LineRow *line_table_find(const LineTable *table, uint32_t section, uint32_t offset);
