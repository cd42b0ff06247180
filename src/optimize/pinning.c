#include "optimize/pinning.h"

#include "optimize/fusion.h"
#include "optimize/rounding.h"
#include "optimize/select.h"
#include "optimize/specialising.h"
#include "passes/pipeline.h"
#include "ptx/parse.h"
#include "ptx/print.h"

static bool is_held_back(const OptimizeOptions *options, const KernelVariants *kernel) {
    if (kernel_is_specialised(kernel))
        return !options->must_be_portable && specialising_needs_pins(&kernel->legality);
    if (!kernel->legality.has_frame || options->must_be_portable ||
        !has_fragile_arithmetic(kernel->legality.analysis))
        return false;
    Arena scratch = {0};
    KernelVariants trial = {
        .original = kernel->original, .legality = kernel->legality, .entry = kernel->entry};
    select_variants(&scratch, options, &trial);
    arena_free(&scratch);
    return trial.is_held_by_fusion;
}

// Has an entry for each kernel, which is NULL unless pinning could give it another variant.
static const TaggedKernel **ask_ptxas(Arena *arena, const Ptxas *ptxas, const char *stem,
                                      Optimized *optimized) {
    const TaggedKernel **tagged = ARENA_ARRAY(arena, const TaggedKernel *, optimized->kernels.count);
    IntVec places = {0}, functions = {0};
    VEC_EACH (kernel, &optimized->kernels) {
        if (!is_held_back(&optimized->options, kernel)) continue;
        kernel->against_pinning = fusion_obstacle(kernel->legality.analysis);
        if (kernel->against_pinning.code) continue;
        VEC_PUSH(arena, &places, (int)(kernel - optimized->kernels.items));
        VEC_PUSH(arena, &functions, analysis_function_index(kernel->legality.analysis));
    }
    if (!places.count) return tagged;
    const TaggedKernel *read =
        tags_read(arena, ptxas, optimized->module, optimized->before, &functions, stem);
    for (size_t i = 0; i < places.count; i++) tagged[places.items[i]] = &read[i];
    return tagged;
}

static FusionReading write_pins(Arena *arena, const Analysis *original, const TaggedKernel *tagged,
                                Clone *clone) {
    Arena scratch = {0};
    Pin *pins = ARENA_ARRAY(&scratch, Pin, original->function->statements.count);
    FusionReading reading = fusion_read(original, tagged, pins);
    PassInput input = {.module = original->module,
                       .original = original->function,
                       .recipe = &(Recipe){.id = "all"},
                       .pins = pins};
    bool has_changed = false;
    if (!reading.refusal.code)
        reading.refusal = run_pass(arena, input, pin_fusion, "pin_fusion", 0, clone, &has_changed);
    if (!reading.refusal.code) {
        Analysis pinned;
        ptx_analyse(&scratch, original->module, &clone->function, &pinned);
        // Its line would be the clone's.
        reading.refusal = reason_of(rounding_hazard_once_pinned(&pinned).code);
    }
    arena_free(&scratch);
    return reading;
}

// Pinned PTX can be rounded in one way only. So if ptxas makes the original's machine code of it, byte for
// byte, that is how the original rounds. `guesses` are indexes of kernels.
static void prove_guesses(const Ptxas *ptxas, const char *stem, Optimized *optimized, const Clone **pinned,
                          const IntVec *guesses) {
    Arena scratch = {0};
    Str *replacements = ARENA_ARRAY(&scratch, Str, optimized->module->functions.count);
    VEC_EACH (index, guesses)
        replacements[analysis_function_index(optimized->kernels.items[*index].legality.analysis)] =
            pinned[*index]->text;
    Buffer text = {0};
    ptx_print(&text, optimized->module, replacements);
    Assembly after;
    if (assembly_make(&scratch, ptxas, ptx_bare(buffer_finish(&text, &scratch)),
                      arena_printf(&scratch, "%s.pinned", stem), &after)) {
        VEC_EACH (index, guesses) {
            KernelVariants *kernel = &optimized->kernels.items[*index];
            if (cubin_function_is_same(&optimized->before->sections, &after.sections,
                                       kernel->legality.before->mangled))
                kernel->against_pinning = reason_of(REASON_NONE);
        }
    }
    arena_free(&scratch);
}

const Clone **pin_kernels(Arena *arena, const Ptxas *ptxas, const char *stem, Optimized *optimized) {
    const TaggedKernel **tagged = ask_ptxas(arena, ptxas, stem, optimized);
    const Clone **pinned = ARENA_ARRAY(arena, const Clone *, optimized->kernels.count);
    IntVec guesses = {0};
    for (int i = 0; i < (int)optimized->kernels.count; i++) {
        if (!tagged[i]) continue;
        KernelVariants *kernel = &optimized->kernels.items[i];
        Clone *clone = ARENA_NEW(arena, Clone);
        *clone = clone_kernel(kernel->original);
        FusionReading reading = write_pins(arena, kernel->legality.analysis, tagged[i], clone);
        kernel->against_pinning = reading.refusal.code ? reading.refusal : reading.doubt;
        if (reading.doubt.code && !reading.refusal.code) VEC_PUSH(arena, &guesses, i);
        pinned[i] = clone;
    }
    if (guesses.count) prove_guesses(ptxas, stem, optimized, pinned, &guesses);
    for (size_t i = 0; i < optimized->kernels.count; i++) {
        KernelVariants *kernel = &optimized->kernels.items[i];
        kernel->is_pinned = pinned[i] && !kernel->against_pinning.code;
        if (!kernel->is_pinned) pinned[i] = NULL;
    }
    return pinned;
}
