// Runs ptxas and reads back what it made.
#pragma once
#include "binary/cubin.h"

typedef struct {
    const char *path;
    StringVec flags; // all but the input and the output
} Ptxas;

// Assembles quietly. On failure the error is ptxas's own first complaint.
bool ptxas_assemble(Arena *arena, const Ptxas *ptxas, const char *ptx_path, const char *cubin_path,
                    Cubin *cubin, Error *error);

bool cubin_read_file(Arena *arena, const char *path, Cubin *cubin, Error *error);
