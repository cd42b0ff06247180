#include "optimize/prepare.h"

#include "optimize/inlining.h"
#include "optimize/pinning.h"
#include "optimize/specialising.h"
#include "passes/pipeline.h"

// The analyses find a function's callees through its module, so prepared kernels live in a copy of it.
static PtxModule *copy_module(Arena *arena, const PtxModule *module) {
    PtxModule *copy = ARENA_NEW(arena, PtxModule);
    *copy = *module;
    copy->functions.items = memcpy(ARENA_ARRAY(arena, PtxFunction, module->functions.count),
                                   module->functions.items, module->functions.count * sizeof(PtxFunction));
    return copy;
}

static void adopt(Arena *arena, PtxModule *module, KernelVariants *kernel, const Clone *clone) {
    Legality was = kernel->legality;
    PtxFunction *function = &module->functions.items[analysis_function_index(was.analysis)];
    *function = clone->function;
    Analysis *analysis = ARENA_NEW(arena, Analysis);
    ptx_analyse(arena, module, function, analysis);
    kernel->legality = legality_of_kernel(arena, analysis, was.before, SLAB_FROM_RUNTIME);
}

static void adopt_inlined(Arena *arena, PtxModule *module, KernelVariants *kernel, const Clone *clone) {
    adopt(arena, module, kernel, clone);
    kernel->is_inlined = true;
    kernel->legality.has_frame = inlined_frames_were_kept(&kernel->legality);
}

static void adopt_constants(Arena *arena, PtxModule *module, const OptimizeOptions *options,
                            KernelVariants *kernel, Clone *clone) {
    Legality was = kernel->legality;
    kernel->constants_declined = options->must_be_portable && !was.is_portable && !was.against_kernel.code
                                     ? reason_of(REASON_NEEDS_KNOWN_GPU)
                                     : specialising_apply(arena, kernel, clone);
    if (kernel->constants_declined.code) return;
    adopt(arena, module, kernel, clone);
    // No result depends any longer on whether ptxas keeps the frame, so spills that may hide it do not
    // matter.
    kernel->legality.has_frame =
        was.has_frame || (was.analysis->frame.bytes && was.before->frame_bytes >= was.analysis->frame.bytes);
    // Rounding has made the kernel look portable, whatever the original is.
    kernel->legality.is_portable &= was.is_portable;
    if (options->must_be_portable && !kernel->legality.is_portable)
        kernel->constants_declined = reason_of(REASON_NEEDS_KNOWN_GPU);
}

void prepare_kernels(Arena *arena, const Ptxas *ptxas, const char *stem, Optimized *optimized) {
    const Clone **pinned = pin_kernels(arena, ptxas, stem, optimized);
    PtxModule *common = NULL;
    VEC_EACH (kernel, &optimized->kernels) {
        bool has_changed = kernel->is_pinned;
        Clone clone =
            has_changed ? *pinned[kernel - optimized->kernels.items] : clone_kernel(kernel->original);
        bool has_inlined = inline_callees(arena, kernel, &clone);
        bool is_specialised = kernel_is_specialised(kernel);
        if (!has_changed && !has_inlined && !is_specialised) continue;
        if (!common) common = copy_module(arena, optimized->module);
        // Several entries may be for one kernel.
        PtxModule *module = is_specialised ? copy_module(arena, optimized->module) : common;
        if (has_changed || has_inlined) (has_inlined ? adopt_inlined : adopt)(arena, module, kernel, &clone);
        if (is_specialised) adopt_constants(arena, module, &optimized->options, kernel, &clone);
    }
}
