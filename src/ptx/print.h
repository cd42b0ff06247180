#pragma once
#include "base/buffer.h"
#include "ptx/module.h"

// Prints statements [first, end) as they were written.
void ptx_print_statements(Buffer *out, const PtxFunction *function, size_t first, size_t end);

// Prints the module. `replacements` is NULL, or has an entry for each function: the text to stand in
// its place, or an empty one to keep it.
void ptx_print(Buffer *out, const PtxModule *module, const Str *replacements);
