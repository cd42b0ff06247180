// What ties a kernel to its own module. A variant is loaded beside the program's module, with its own copy of
// each variable and function.
#pragma once
#include "base/buffer.h"
#include "binary/elf_view.h"
#include "passes/reason.h"
#include "ptx/module.h"

typedef struct {
    const PtxModule *module;
    // For each variable: it starts with given numbers, and the module only ever loads from it.
    bool *is_table;
} ModuleTies;

ModuleTies module_ties_find(Arena *arena, const PtxModule *module);

// Why the kernel must run in the module itself, if it must. Else it adds the names of the tables that the
// kernel reads, each with a NUL; the host could still write to those.
Reason module_tie_of(Arena *arena, const ModuleTies *ties, int kernel, Buffer *tables);

// Why the module must not be loaded twice, if the copy of its variables would take much of the GPU's memory.
Reason module_size_obstacle(Arena *arena, const ElfView *cubin);
