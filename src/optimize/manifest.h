// What was decided for each kernel, as JSON: its variants, what each needs from a launch, and why the rest
// stayed. The same entries go into the object, to --json-out, and into the runtime's table.
#pragma once
#include "binary/manifest_reader.h"
#include "optimize/optimize.h"
#include "render/json.h"

// Appends an entry for each kernel to the array.
void manifest_add_kernels(Arena *arena, const Optimized *optimized, json_t *kernels);

// Gives each of those entries the constants that a plan could ask for. They do not go into the object.
void manifest_add_candidates(const PtxModule *module, json_t *kernels);

// Appends a shorter entry, for a kernel that was not looked into. Its whole stack counts as one object.
void manifest_add_untouched(Arena *arena, const Kernel *kernel, Reason reason, json_t *kernels);
