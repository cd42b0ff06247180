#include "runtime/shape.h"

#include "runtime/driver.h"
#include "runtime/settings.h"
#include "runtime/verbose.h"

#include <stdio.h>
#include <stdlib.h>

enum { MOST_SHAPES = 64, WARP_THREADS = 32, DEFAULT_STACK = 1024, HALF_CARVEOUT = 50 };

// What a trial may cost, in launches. Nothing tells what L1 is worth to a kernel that gathers.
static const double LEAST_RISK = 0.25, MOST_RISK = 10, STARVED_CACHE_RISK = 5;
// The share of the worst case that is feared of a variant whose code suggests that it wins.
static const double LIKELY_SHARE = 0.1;

static uint64_t block_count(const Config *config) {
    return (uint64_t)config->grid.x * config->grid.y * config->grid.z;
}

static ShapeKey key_of(const Binding *binding, const Config *config, void **arguments) {
    return (ShapeKey){config->block, (unsigned)config->shared, 64 - __builtin_clzll(block_count(config)),
                      requirements_met(&binding->requirements, config->block, arguments)};
}

Shape *shape_find(Binding *binding, const Config *config, void **arguments) {
    ShapeKey key = key_of(binding, config, arguments);
    for (Shape *shape = binding->shapes; shape; shape = shape->next)
        if (shape->key.block.x == key.block.x && shape->key.block.y == key.block.y &&
            shape->key.block.z == key.block.z && shape->key.shared == key.shared &&
            shape->key.grid_scale == key.grid_scale && shape->key.met == key.met)
            return shape;
    return NULL;
}

static int warps_of(const Shape *shape) {
    return (shape->threads + WARP_THREADS - 1) / WARP_THREADS;
}

static int blocks_per_sm(const Shape *shape, Handle function, size_t shared) {
    int blocks = 0;
    int status = cuda.cuOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, function, shape->threads, shared);
    return status == 0 ? blocks : 0;
}

// The blocks that an SM holds under the original, or 0 if the driver does not say. A small grid does not fill
// it.
static int original_resident_blocks(const Binding *binding, Shape *shape) {
    if (!shape->original_blocks_per_sm)
        shape->original_blocks_per_sm = blocks_per_sm(shape, binding->original, shape->key.shared);
    uint64_t each = (shape->blocks - 1) / (uint64_t)binding->device.sm_count + 1;
    return each < (uint64_t)shape->original_blocks_per_sm ? (int)each : shape->original_blocks_per_sm;
}

static bool is_planned_for(const Shape *shape, const VariantRecord *record) {
    return record->is_planned && (!record->planned_threads || record->planned_threads == shape->threads);
}

static int asked_carveout(const Binding *binding, const Shape *shape, const VariantRecord *record) {
    if (cuda.version < CU_FIRST_WITH_LAUNCH_CARVEOUT) return NO_CARVEOUT;
    if (settings_get()->carveout != NO_CARVEOUT) return settings_get()->carveout;
    int programs = function_attribute(binding->original, CU_FUNCTION_CARVEOUT);
    return programs < 0 && is_planned_for(shape, record) ? record->planned_carveout : programs;
}

static bool has_its_values(const Shape *shape, const LoadedVariant *variant) {
    return !record_is_specialised(variant->record) || shape->key.met & variant->requirement;
}

// Shared memory is laid out as: the system's reserve, static, the program's own dynamic bytes, the slab.
static bool fit(Binding *binding, const Shape *shape, LoadedVariant *variant, Arm *arm) {
    if (!has_its_values(shape, variant) || !binding_load(binding, variant)) return false;
    uint64_t used = (uint64_t)variant->static_shared + shape->key.shared;
    uint64_t slab_bytes = (uint64_t)variant->record->slab_bytes * (uint64_t)warps_of(shape);
    uint64_t slab_offset = slab_start(used, slab_bytes);
    *arm = (Arm){.variant = variant,
                 .slab_address = (unsigned)(slab_offset + (uint64_t)binding->device.shared_start),
                 .shared = (unsigned)(slab_offset + slab_bytes - (uint64_t)variant->static_shared),
                 .carveout = asked_carveout(binding, shape, variant->record)};
    if (slab_offset + slab_bytes <= (uint64_t)binding->device.shared_per_block &&
        shape->threads <= variant->largest_block)
        arm->blocks_per_sm = blocks_per_sm(shape, variant->function, arm->shared);
    return arm->blocks_per_sm > 0;
}

static void explain_misfit(const Binding *binding, const Shape *shape, const LoadedVariant *variant) {
    if (!variant->function || !has_its_values(shape, variant)) return;
    long long needed = variant->static_shared + (long long)shape->key.shared +
                       (long long)variant->record->slab_bytes * warps_of(shape);
    if (shape->threads > variant->largest_block)
        verbose_shape(shape, "cannot run %s: it allows only %d threads", variant_symbol(variant),
                      variant->largest_block);
    else
        verbose_shape(shape, "cannot run %s: it needs %lld B of shared memory, and a block can have %d",
                      variant_symbol(variant), needed, binding->device.shared_per_block);
}

static double bounded_risk(double risk) {
    return risk < LEAST_RISK ? LEAST_RISK : risk > MOST_RISK ? MOST_RISK : risk;
}

// At worst, the time grows as the resident blocks shrink.
static double risk_of(const Binding *binding, Shape *shape, const Arm *arm) {
    int resident = original_resident_blocks(binding, shape);
    if (!resident) return MOST_RISK;
    double worst = (double)resident / arm->blocks_per_sm - 1;
    return bounded_risk(arm->variant->record->is_likely ? LIKELY_SHARE * worst : worst);
}

static int add_arm(Shape *shape, const Arm *arm, double risk) {
    if (shape->race.arm_count == MOST_ARMS) return ORIGINAL;
    shape->arms[shape->race.arm_count] = *arm;
    return race_add_arm(&shape->race, risk);
}

static void note_other_block(RegisteredKernel *kernel, const Shape *shape, const VariantRecord *record) {
    if (!record->is_planned || is_planned_for(shape, record) || kernel->has_noted_plan) return;
    kernel->has_noted_plan = true;
    fprintf(stderr, "kernfit: the plan's entry for %s is for blocks of %d threads, and is ignored for %d\n",
            kernel->name, record->planned_threads, shape->threads);
}

// KERNFIT_FORCE, or else a plan.
static bool choose_fixed_arm(Binding *binding, Shape *shape) {
    int forced = settings_get()->forced_variant, fitting = 0;
    Arm chosen = {0}, arm;
    for (int i = 0; i < binding->variant_count && fitting < (forced ? forced : 1); i++) {
        LoadedVariant *variant = &binding->variants[i];
        if (!forced && !is_planned_for(shape, variant->record)) continue;
        if (fit(binding, shape, variant, &arm)) {
            chosen = arm;
            fitting++;
        } else {
            explain_misfit(binding, shape, variant);
        }
    }
    if (fitting) shape->race.leader = add_arm(shape, &chosen, 0);
    return forced || fitting;
}

static bool is_safe_start(const Binding *binding, Shape *shape, const Arm *arm) {
    // The occupancy that was asked for does not know of a carve-out, and may not know of a preference.
    if (arm->variant->record->slab_bytes && (arm->carveout != NO_CARVEOUT || binding->has_cache_preference))
        return false;
    if (arm->blocks_per_sm * warps_of(shape) >= arm->variant->record->start_warps) return true;
    int resident = original_resident_blocks(binding, shape);
    return resident && arm->blocks_per_sm >= resident;
}

static void choose_first_arm(Binding *binding, Shape *shape) {
    // Enlarging the stack waits for the GPU, and can fail. That must happen at the launch at which the
    // program expects it, and not in some later trial.
    shape->awaits_stack = binding->local_bytes > DEFAULT_STACK && !binding->has_run_original;
    if (shape->awaits_stack) return;
    for (int i = 0; i < binding->variant_count; i++) {
        LoadedVariant *variant = &binding->variants[i];
        Arm arm;
        if (!variant->record->start_warps || !fit(binding, shape, variant, &arm) ||
            !is_safe_start(binding, shape, &arm))
            continue;
        shape->race.leader = add_arm(shape, &arm, LEAST_RISK);
        return;
    }
}

static void explain_mismatches(const Binding *binding, const Shape *shape, void **arguments) {
    for (int i = 0; settings_get()->is_verbose && i < binding->requirements.count; i++) {
        const Requirement *requirement = &binding->requirements.items[i];
        if (!(shape->key.met >> i & 1U))
            verbose_shape(shape, "cannot run %s: %s",
                          table_text(requirement->table, requirement->record->symbol),
                          requirement_mismatch(requirement, shape->key.block, arguments).text);
    }
}

Shape *shape_open(Binding *binding, const Config *config, void **arguments) {
    Shape *shape = binding->shape_count < MOST_SHAPES ? malloc(sizeof *shape) : NULL;
    if (!shape) return NULL;
    *shape = (Shape){.key = key_of(binding, config, arguments),
                     .kernel = binding->kernel,
                     .threads = (int)(config->block.x * config->block.y * config->block.z),
                     .blocks = block_count(config),
                     .next = binding->shapes};
    binding->shapes = shape;
    binding->shape_count++;
    explain_mismatches(binding, shape, arguments);
    race_start(&shape->race, LEAST_RISK);
    shape->has_all_arms = shape->is_fixed = choose_fixed_arm(binding, shape);
    if (!shape->is_fixed) choose_first_arm(binding, shape);
    verbose_leader(shape, shape->is_fixed ? "as asked" : "until times come in");
    return shape;
}

static int64_t block_bytes_of(const Binding *binding, const Arm *arm) {
    return (int64_t)arm->shared + arm->variant->static_shared + binding->device.shared_start;
}

// The driver gives shared memory all that the resident blocks can use, which may leave too little L1.
static bool starves_cache(const Binding *binding, const Arm *arm) {
    const VariantRecord *record = arm->variant->record;
    return record->needs_cache && record->slab_bytes && arm->carveout == NO_CARVEOUT &&
           3 * block_bytes_of(binding, arm) * arm->blocks_per_sm > 2 * (int64_t)binding->device.shared_per_sm;
}

static void add_smaller_carveout(const Binding *binding, Shape *shape, Arm arm) {
    arm.carveout = HALF_CARVEOUT;
    arm.blocks_per_sm = (int)(binding->device.shared_per_sm / 2 / block_bytes_of(binding, &arm));
    if (arm.blocks_per_sm && cuda.version >= CU_FIRST_WITH_LAUNCH_CARVEOUT)
        add_arm(shape, &arm, risk_of(binding, shape, &arm));
}

void shape_add_other_arms(Binding *binding, Shape *shape) {
    if (shape->awaits_stack && binding->has_run_original) {
        choose_first_arm(binding, shape);
        if (shape->race.leader != ORIGINAL) verbose_leader(shape, "now that the stack is reserved");
    }
    const LoadedVariant *first = shape->arms[shape->race.leader].variant;
    shape->has_all_arms = true;
    for (int i = 0; i < binding->variant_count; i++) {
        LoadedVariant *variant = &binding->variants[i];
        Arm arm;
        bool fits = fit(binding, shape, variant, &arm);
        if (variant->function && has_its_values(shape, variant))
            note_other_block(binding->kernel, shape, variant->record);
        if (!fits) {
            explain_misfit(binding, shape, variant);
            continue;
        }
        double risk = risk_of(binding, shape, &arm);
        // Against one that costs neither occupancy nor L1, the original is the risk.
        if (variant == first && !variant->record->slab_bytes &&
            arm.blocks_per_sm >= original_resident_blocks(binding, shape))
            shape->race.arms[ORIGINAL].risk = bounded_risk(variant->record->gain - 1);
        if (starves_cache(binding, &arm)) {
            add_smaller_carveout(binding, shape, arm);
            if (risk < STARVED_CACHE_RISK) risk = STARVED_CACHE_RISK;
        }
        if (variant != first) add_arm(shape, &arm, risk);
    }
    shape->is_fixed = shape->race.arm_count == 1;
}

void shapes_free(Binding *binding) {
    while (binding->shapes) {
        Shape *next = binding->shapes->next;
        free(binding->shapes);
        binding->shapes = next;
    }
}
