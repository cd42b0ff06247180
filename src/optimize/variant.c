#include "optimize/variant.h"

#include "binary/sass.h"
#include "gpu/occupancy.h"

const Variant *variant_moving(const KernelVariants *kernel, int object) {
    const Variant *with_prefix = NULL;
    VEC_EACH (variant, &kernel->variants) {
        Placement placement = variant->recipe.moves[object].placement;
        if (variant->verdict.code || placement == PLACE_LOCAL) continue;
        if (placement != PLACE_PREFIX) return variant;
        with_prefix = variant;
    }
    return with_prefix;
}

const Variant *variant_first(const KernelVariants *kernel) {
    VEC_EACH (variant, &kernel->variants)
        if (!variant->verdict.code) return variant;
    return NULL;
}

int variant_needed_block(const Legality *legality, const Recipe *recipe) {
    int largest = kernel_largest_block(legality->before),
        threads = recipe->constants ? constants_threads(recipe->constants) : 0;
    return threads && threads < largest ? threads : largest;
}

bool variant_is_portable(const KernelVariants *kernel, const Variant *variant) {
    // Both known faults of ptxas showed after inlining, and are looked for only in newer machine code.
    if (kernel->is_inlined && kernel->legality.before->arch < FIRST_WIDE_ARCH) return false;
    return kernel->legality.is_portable && !kernel->is_pinned && !variant->recipe.register_cap &&
           !variant->recipe.spills_to_shared;
}

PlanEntry variant_plan_entry(Arena *arena, const KernelVariants *kernel, const Variant *variant) {
    const Recipe *recipe = variant ? &variant->recipe : &(Recipe){0};
    PlanEntry choice = {.mangled = kernel->legality.before->mangled,
                        .arch = kernel->legality.before->arch,
                        .code = plan_fingerprint(kernel->original),
                        .carveout = -1,
                        .registers = recipe->register_cap,
                        .spills_to_shared = recipe->spills_to_shared};
    if (recipe->constants) choice.constants = *recipe->constants;
    int count = recipe_moves_anything(recipe) ? recipe->object_count : 0;
    for (int object = 0; object < count; object++)
        VEC_PUSH(arena, &choice.arrays, recipe->moves[object].placement);
    if (!count) VEC_PUSH(arena, &choice.arrays, PLACE_LOCAL);
    return choice;
}
