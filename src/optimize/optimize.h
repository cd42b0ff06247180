// Takes a module's kernels the whole way: analyse, select, clone, run the passes, assemble and verify.
#pragma once
#include "optimize/verify.h"
#include "toolchain/assemble.h"

typedef struct {
    const PtxModule *module;
    OptimizeOptions options;
    const Assembly *before; // NULL in a preview
    VEC(KernelVariants) kernels;
    const char *cubin_path; // with the variants in it; NULL if there are none
} Optimized;

// `before` is what `ptxas` made of the module. Files are written as `stem`.ptx and `stem`.cubin.
// It fails only if they cannot be; a variant that is dropped is no failure.
bool optimize(Arena *arena, const Ptxas *ptxas, const PtxModule *module, const Assembly *before,
              const OptimizeOptions *options, const char *stem, Optimized *result, Error *error);

// Drops a variant that stood, unless the reason is zeroed. Its code stays in the cubin, and no manifest names
// it.
void variant_withdraw(KernelVariants *kernel, Variant *variant, Reason reason);

// As optimize, but without ptxas, as if it kept every frame and used few registers. For looking at only.
void optimize_preview(Arena *arena, const PtxModule *module, int arch, const OptimizeOptions *options,
                      Optimized *result);

// The same kernel with the constants of the plan's next entry for it, or NULL.
const KernelVariants *optimized_next_specialised(const Optimized *optimized, const KernelVariants *kernel);

// The module with the variants that stand: beside their kernels for the runtime, or in place of them
// for `opt`. With `is_for_any_gpu`, only the portable ones. Empty if there are none.
Str optimized_ptx(Arena *arena, const Optimized *optimized, bool is_for_any_gpu);
