#include "binary/kernel.h"

Kernel kernel_named(const char *mangled) {
    return (Kernel){
        .mangled = mangled,
        .arch = UNKNOWN,
        .toolkit = UNKNOWN,
        .registers = UNKNOWN,
        .register_cap = UNKNOWN,
        .barriers = UNKNOWN,
        .frame_bytes = UNKNOWN,
        .stack_bytes = UNKNOWN,
        .spill_store_bytes = UNKNOWN,
        .spill_load_bytes = UNKNOWN,
        .callee_spill_store_bytes = UNKNOWN,
        .callee_spill_load_bytes = UNKNOWN,
        .shared_bytes = UNKNOWN,
        .constant_bytes = UNKNOWN,
        .parameter_bytes = UNKNOWN,
        .max_threads = UNKNOWN,
    };
}

void kernel_copy_lists(Arena *arena, Kernel *kernel) {
    KernelVariantVec variants = {0};
    StackObjectVec objects = {0};
    VEC_EACH (variant, &kernel->variants) {
        VEC_PUSH(arena, &variants, *variant);
        variants.items[variants.count - 1].symbol = arena_strdup(arena, variant->symbol);
        if (variant->constants)
            variants.items[variants.count - 1].constants = arena_strdup(arena, variant->constants);
    }
    VEC_EACH (old, &kernel->objects)
        VEC_PUSH(arena, &objects,
                 (StackObject){old->bytes, arena_strdup(arena, old->placement),
                               arena_strdup(arena, old->reason), arena_strdup(arena, old->reason_code),
                               old->file ? arena_strdup(arena, old->file) : NULL, old->line});
    KernelSourceVec sources = {0};
    VEC_EACH (source, &kernel->sources)
        VEC_PUSH(arena, &sources, (KernelSource){arena_strdup(arena, source->file), source->line});
    kernel->sources = sources;
    kernel->variants = variants;
    kernel->objects = objects;
    kernel->diagnostics = diagnostics_copy(arena, &kernel->diagnostics);
    if (kernel->refusal) kernel->refusal = arena_strdup(arena, kernel->refusal);
}

bool stack_object_stays(const StackObject *object) {
    return strcmp(object->placement, "local") == 0;
}

unsigned stack_object_harmless_use(const StackObject *object) {
    if (strcmp(object->reason_code, "printf-arguments") == 0) return HARMLESS_PRINTF;
    return strcmp(object->reason_code, "math-scratch") == 0 ? HARMLESS_MATH : 0;
}

bool kernel_has_general_variant(const Kernel *kernel) {
    VEC_EACH (variant, &kernel->variants)
        if (!variant->is_specialised) return true;
    return false;
}

const KernelVariant *kernel_leanest_variant(const Kernel *kernel) {
    const KernelVariant *leanest = NULL;
    VEC_EACH (variant, &kernel->variants)
        if (!variant->is_specialised && variant->stack_bytes != UNKNOWN &&
            (!leanest || variant->stack_bytes < leanest->stack_bytes))
            leanest = variant;
    return leanest;
}

static int64_t harmless_bytes(const Kernel *kernel) {
    int64_t bytes = 0;
    VEC_EACH (object, &kernel->objects) bytes += stack_object_harmless_use(object) ? object->bytes : 0;
    return (bytes + FRAME_ROUNDING - 1) / FRAME_ROUNDING * FRAME_ROUNDING;
}

bool kernel_is_moved_whole(const Kernel *kernel) {
    const KernelVariant *leanest = kernel_leanest_variant(kernel);
    return leanest && leanest->spill_store_bytes <= 0 && leanest->stack_bytes <= harmless_bytes(kernel);
}

void kernel_take_objects(Kernel *kernel, const StackObjectVec *objects) {
    kernel->objects = *objects;
    unsigned uses = 0;
    bool has_other_use = false;
    VEC_EACH (object, objects) {
        uses |= stack_object_harmless_use(object);
        has_other_use |= !stack_object_harmless_use(object);
    }
    // The wrapper saw the PTX, which tells more than the machine code does.
    if (has_other_use)
        kernel->harmless_uses = 0;
    else if (kernel->stack_bytes > 0 && kernel->stack_bytes <= harmless_bytes(kernel) &&
             kernel_all_spill_stores(kernel) <= 0)
        kernel->harmless_uses = uses;
}

bool kernel_has_warning(const Kernel *kernel) {
    VEC_EACH (diagnostic, &kernel->diagnostics)
        if (diagnostic->severity != SEVERITY_NOTE) return true;
    return false;
}

void kernel_add_diagnostic(Arena *arena, Kernel *kernel, const Diagnostic *diagnostic) {
    VEC_PUSH(arena, &kernel->diagnostics, *diagnostic);
    if (diagnostic->severity == SEVERITY_ERROR && !kernel->refusal)
        kernel->refusal = diagnostic_text(arena, diagnostic);
}

Footprint kernel_footprint(const Kernel *kernel) {
    return (Footprint){kernel->registers, kernel->shared_bytes, kernel->barriers};
}

Launch kernel_launch(const Kernel *kernel) {
    Launch launch = {
        .registers = kernel->registers,
        .barriers = kernel->barriers,
        .static_shared = kernel->shared_bytes,
        .stack_bytes = kernel->stack_bytes == UNKNOWN ? kernel->frame_bytes : kernel->stack_bytes,
        .max_threads = kernel->max_threads,
        .max_cluster_blocks = kernel->max_cluster_blocks,
        .grid_counts_clusters = kernel->blocks_are_clusters,
        .is_debug = kernel->is_debug,
        // Only targets with a suffix have setmaxnreg, and one that ptxas ignored leaves no trace in the code.
        .may_set_registers = kernel->sets_registers || kernel->arch_suffix,
        .grid = {1, 1, 1},
        .block = {1, 1, 1},
    };
    memcpy(launch.required_block, kernel->required_block, sizeof launch.required_block);
    memcpy(launch.required_cluster, kernel->cluster, sizeof launch.required_cluster);
    return launch;
}

int kernel_thread_bound(const Kernel *kernel) {
    const int *required = kernel->required_block;
    if (required[0]) return required[0] * required[1] * required[2];
    return kernel->max_threads > 0 ? kernel->max_threads : 0;
}

int kernel_largest_block(const Kernel *kernel) {
    const Arch *arch = arch_by_number(kernel->arch);
    if (!arch || kernel->registers == UNKNOWN) return UNKNOWN;
    int largest = occupancy_largest_block(arch, kernel->registers), bound = kernel_thread_bound(kernel);
    return bound && bound < largest ? bound : largest;
}

static int64_t with_callees(int64_t own, int64_t callees) {
    return own > UNKNOWN && callees > 0 ? own + callees : own;
}

int64_t kernel_all_spill_stores(const Kernel *kernel) {
    return with_callees(kernel->spill_store_bytes, kernel->callee_spill_store_bytes);
}

int64_t kernel_all_spill_loads(const Kernel *kernel) {
    return with_callees(kernel->spill_load_bytes, kernel->callee_spill_load_bytes);
}

bool kernel_spills_are_known(const Kernel *kernel) {
    return kernel->spill_store_bytes != UNKNOWN && !kernel->spills_are_partial;
}
