// The parts of the cubin format that need no knowledge of functions: attribute records, and the target.
#pragma once
#include "binary/cubin.h"
#include "binary/cubin_attributes.h"
#include "binary/elf_view.h"

// ABI 7 is what CUDA 12 and older write for sm_90 and older.
bool cubin_has_old_abi(const ElfView *elf);

// Fills in the architecture, the toolkit and whether the code is linked.
void cubin_read_target(const ElfView *elf, Cubin *cubin);

// "-arch sm_90a -m 64"; empty if the cubin does not say.
Str cubin_assembler_options(const ElfView *elf);
