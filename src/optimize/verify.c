#include "optimize/verify.h"

#include "base/file.h"
#include "gpu/occupancy.h"
#include "optimize/ptxas_faults.h"

bool assembly_from_bytes(Arena *arena, Str bytes, const Cubin *cubin, Assembly *assembly, Error *error) {
    *assembly = (Assembly){.cubin = *cubin};
    for (size_t i = 0; i < cubin->kernels.count; i++)
        map_put(arena, &assembly->kernel_index, str_of(cubin->kernels.items[i].mangled), (int)i);
    return cubin_sections_read(arena, bytes, &assembly->sections, error);
}

bool assembly_open(Arena *arena, const char *path, const Cubin *cubin, Assembly *assembly, Error *error) {
    Str bytes;
    return file_read(arena, path, &bytes, error) && assembly_from_bytes(arena, bytes, cubin, assembly, error);
}

bool assembly_make(Arena *arena, const Ptxas *ptxas, Str ptx, const char *stem, Assembly *assembly) {
    const char *ptx_path = arena_printf(arena, "%s.ptx", stem),
               *cubin_path = arena_printf(arena, "%s.cubin", stem);
    Cubin cubin;
    Error ignored;
    return file_write(ptx_path, ptx, &ignored) &&
           ptxas_assemble(arena, ptxas, ptx_path, cubin_path, &cubin, &ignored) &&
           assembly_open(arena, cubin_path, &cubin, assembly, &ignored);
}

const Kernel *assembly_kernel(const Assembly *assembly, const char *symbol) {
    int index = map_get(&assembly->kernel_index, str_of(symbol));
    return index == NONE ? NULL : &assembly->cubin.kernels.items[index];
}

static bool has_same_figures(const Kernel *a, const Kernel *b) {
    return b && a->registers == b->registers && a->register_cap == b->register_cap &&
           a->barriers == b->barriers && a->frame_bytes == b->frame_bytes &&
           a->stack_bytes == b->stack_bytes && a->shared_bytes == b->shared_bytes &&
           a->constant_bytes == b->constant_bytes && a->parameter_bytes == b->parameter_bytes &&
           kernel_thread_bound(a) == kernel_thread_bound(b);
}

StringVec verify_originals(Arena *arena, const Assembly *before, const Assembly *after) {
    StringVec changed = {0};
    VEC_EACH (function, &before->cubin.functions) {
        // A copy inside a kernel is part of that kernel's code.
        if (function->owner >= 0) continue;
        if (!cubin_function_is_same(&before->sections, &after->sections, function->mangled) ||
            (function->kernel >= 0 && !has_same_figures(&before->cubin.kernels.items[function->kernel],
                                                        assembly_kernel(after, function->mangled))))
            VEC_PUSH(arena, &changed, function->mangled);
    }
    return changed;
}

bool variant_adds_spills(const KernelVariants *kernel, const Variant *variant, const Kernel *after) {
    const Kernel *before = kernel->legality.before;
    // Each body has its own spill instructions.
    int bodies = variant->recipe.keeps_original_body ? 2 : 1;
    return kernel_all_spill_stores(after) > bodies * kernel_all_spill_stores(before) ||
           kernel_all_spill_loads(after) > bodies * kernel_all_spill_loads(before);
}

// The spills' slots are in the frame too, and could hide that it has gone.
static bool may_have_dropped_frame(const Legality *legality, const Kernel *after) {
    return after->frame_bytes < legality->analysis->frame.bytes ||
           after->frame_bytes <= kernel_all_spill_stores(after);
}

Reason verify_variant(const KernelVariants *kernel, const Variant *variant, const Assembly *assembly) {
    const Kernel *after = assembly_kernel(assembly, variant->symbol);
    const Legality *legality = &kernel->legality;
    const Kernel *before = legality->before;
    const Recipe *recipe = &variant->recipe;
    if (!after) return (Reason){REASON_DID_NOT_ASSEMBLE, 0, "the kernel is missing"};
    ReasonCode fault = ptxas_fault_in(after->arch, cubin_function_code(&assembly->sections, variant->symbol));
    if (fault) return reason_of(fault);
    if (kernel_largest_block(after) < variant_needed_block(legality, recipe))
        return reason_of(REASON_LOWERED_LARGEST_BLOCK);
    // The largest stack decides what the whole device reserves.
    if (after->stack_bytes > before->stack_bytes && after->stack_bytes > DEFAULT_STACK_BYTES)
        return reason_of(REASON_ADDED_STACK);
    // Where the stack has no known bound, the user's limit may just fit the original.
    if (before->stack_bytes < 0 && after->frame_bytes > before->frame_bytes)
        return reason_of(REASON_ADDED_STACK);
    if (legality->has_frame && legality->rounds_by_frame &&
        (recipe_keeps_frame(recipe) || recipe->keeps_original_body) &&
        may_have_dropped_frame(legality, after))
        return reason_of(REASON_FRAME_DROPPED);
    // What these do to spills and occupancy is measured.
    if (recipe->register_cap || recipe->spills_to_shared) return reason_of(REASON_NONE);
    // An array that went to registers may only have pushed others out. `opt` measures nothing.
    if (variant_adds_spills(kernel, variant, after) &&
        (recipe_count(recipe, PLACE_REGISTERS) || recipe_count(recipe, PLACE_SELECTS) ||
         recipe->slab_source != SLAB_FROM_RUNTIME))
        return reason_of(REASON_ADDED_SPILLS);
    if (recipe->register_limit && after->registers > before->registers &&
        after->registers > recipe->register_limit)
        return reason_of(REASON_ADDED_REGISTERS);
    return reason_of(REASON_NONE);
}
