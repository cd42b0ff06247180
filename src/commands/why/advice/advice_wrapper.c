// What `kernfit nvcc` or `kernfit jit` would do with a variable, or has done.
#include "commands/why/advice/advice.h"

#include "passes/inline_calls.h"
#include "render/terminal.h"

static const char *command_for(const Advisor *advisor) {
    return advisor->kernel->framework ? "'kernfit jit'" : "'kernfit nvcc'";
}

static int64_t slab_bytes(int64_t bytes_per_warp, int threads) {
    return bytes_per_warp * ((threads + WARP_SIZE - 1) / WARP_SIZE);
}

static bool slab_fits_block(const Advisor *advisor, int64_t bytes_per_warp, int threads) {
    Footprint footprint = advisor_footprint(advisor, slab_bytes(bytes_per_warp, threads));
    return occupancy_of(advisor->arch, footprint, threads).blocks_per_sm;
}

static bool slab_fits(const Advisor *advisor, int64_t bytes_per_warp) {
    return !bytes_per_warp || slab_fits_block(advisor, bytes_per_warp, advisor->block.threads);
}

static const char *misfit_in_words(Advisor *advisor, int64_t bytes_per_warp) {
    int largest = advisor->block.threads / WARP_SIZE * WARP_SIZE;
    while (largest && !slab_fits_block(advisor, bytes_per_warp, largest)) largest -= WARP_SIZE;
    return arena_printf(advisor->arena, "with %d-thread blocks it does not fit in shared memory (%s)%s",
                        advisor->block.threads,
                        format_bytes(slab_bytes(bytes_per_warp, advisor->block.threads)).text,
                        largest ? arena_printf(advisor->arena, ", as it would with %d", largest) : "");
}

static const char *shared_in_words(Advisor *advisor, const Recipe *recipe, Placement placement) {
    int64_t bytes = slab_bytes(recipe->slab_bytes, advisor->block.threads);
    double before = advisor_occupancy(advisor, advisor->kernel->registers, 0);
    double after = advisor_occupancy(advisor, advisor->kernel->registers, bytes);
    return arena_printf(
        advisor->arena, "moves %s%s to shared memory: %s for a %d-thread block, and occupancy %s%s",
        placement == PLACE_PREFIX ? "the first bytes of " : "", advisor->name, format_bytes(bytes).text,
        advisor->block.threads, occupancy_change(advisor->arena, before, after),
        after < before ? said_once(advisor, ", so the program times both and keeps the faster") : "");
}

// The finding's object in the kernel as the optimiser prepared it, or NONE if that does not have it.
static int prepared_object(const Advisor *advisor, const Analysis *prepared) {
    const Node *holder = advisor_node(advisor, advisor->finding->holder);
    const Node *kernel = advisor->graph->nodes.items;
    if (holder->unit != kernel->unit) return NONE;
    const Frame *frame = &node_analysis(holder)->frame;
    const FrameSlot *slot =
        &frame->slots.items[frame->objects.items[advisor->finding->frame_object].slots.items[0]];
    Str name = holder->function->variables.items[slot->variable].name;
    if (holder != kernel)
        name = inlined_frame_name(advisor->arena, name, analysis_function_index(node_analysis(holder)));
    VEC_EACH (other, &prepared->frame.slots)
        if (other->offset == slot->offset &&
            str_equal(prepared->function->variables.items[other->variable].name, name))
            return other->object;
    return NONE;
}

// The first that moves the object whole and can run with the block, or else one that moves its prefix.
static const Variant *usable_variant(const Advisor *advisor, const KernelVariants *variants, int object) {
    const Variant *with_prefix = NULL;
    VEC_EACH (variant, &variants->variants) {
        Placement placement = variant->recipe.moves[object].placement;
        if (variant->verdict.code || placement == PLACE_LOCAL ||
            !slab_fits(advisor, variant->recipe.slab_bytes))
            continue;
        if (placement != PLACE_PREFIX) return variant;
        if (!with_prefix || variant->outlook.is_likely) with_prefix = variant;
    }
    return with_prefix;
}

static void tell_why_it_stays(Advisor *advisor, const KernelVariants *variants, int object, bool has_prefix) {
    const Variant *moving = variant_moving(variants, object);
    bool is_whole = moving && moving->recipe.moves[object].placement != PLACE_PREFIX;
    int64_t slab =
        is_whole || (moving && !has_prefix) ? moving->recipe.slab_bytes : advisor->finding->size * WARP_SIZE;
    Reason reason = variants->stays[object];
    bool is_size = moving || reason.code == REASON_GAINS_TOO_LITTLE || reason.code == REASON_DOES_NOT_FIT;
    const char *why = is_size && !slab_fits(advisor, slab) ? misfit_in_words(advisor, slab)
                      : moving                             ? "those are unlikely to be all that is used"
                                                           : reason_text(advisor->arena, reason);
    advise_against(advisor, "%s, which would leave it where it is%s: %s", command_for(advisor),
                   has_prefix ? " but for its first bytes" : "", why);
}

// Whether the variants that were skipped could not change the advice.
static bool is_settled(const Advisor *advisor, const KernelVariants *variants) {
    int object = prepared_object(advisor, variants->legality.analysis);
    if (object == NONE || usable_variant(advisor, variants, object)) return true;
    VEC_EACH (variant, &variants->variants)
        if (variant->recipe.moves[object].placement != PLACE_LOCAL) return false;
    return true;
}

static void tell_of_callee(Advisor *advisor, const KernelVariants *variants) {
    const char *why = "";
    VEC_EACH (callee, &variants->not_inlined)
        if (str_is(callee->name, advisor->finding->holder))
            why = arena_printf(advisor->arena, ": %s", reason_text(advisor->arena, callee->reason));
    advise_against(advisor, "%s, which would not inline the function that holds it%s", command_for(advisor),
                   why);
}

static void offer_move(Advisor *advisor, const KernelVariants *variants) {
    const Legality *legality = &variants->legality;
    int object = legality->has_frame ? prepared_object(advisor, legality->analysis) : NONE;
    if (object == NONE) {
        if (advisor_node(advisor, advisor->finding->holder) != advisor->graph->nodes.items)
            tell_of_callee(advisor, variants);
        return;
    }
    const Variant *variant = usable_variant(advisor, variants, object);
    Placement placement = variant ? variant->recipe.moves[object].placement : PLACE_LOCAL;
    if (!variant || (placement == PLACE_PREFIX && !variant->outlook.is_likely)) {
        tell_why_it_stays(advisor, variants, object, variant != NULL);
        return;
    }
    Arena *arena = advisor->arena;
    bool is_jit = advisor->kernel->framework;
    advise_fix(
        advisor, is_jit ? "jit" : "wrapper", "%s %s%s. That %s", is_jit ? "run it under" : "build with",
        command_for(advisor),
        said_once(advisor, is_jit ? ", as in 'kernfit jit -- python script.py', with no change to the code"
                                  : " in place of nvcc, with no change to the code"),
        placement_uses_slab(placement) ? shared_in_words(advisor, &variant->recipe, placement)
        : placement == PLACE_TABLE
            ? arena_printf(arena, "turns %s into one table that all threads read", advisor->name)
        : placement == PLACE_PARAMETER
            ? arena_printf(arena, "reads %s where it is, with no copy", advisor->name)
            : arena_printf(arena, "keeps %s in registers", advisor->name));
}

static bool has_argument_as_bound(const Finding *finding) {
    VEC_EACH (loop, &finding->loops)
        if (loop->reason == ROLLED_RUN_TIME_BOUND && loop->bound_depends_on & ON_PARAMETER) return true;
    return false;
}

// `specialised` is what came of the sample plan, or NULL.
static void offer_constants(Advisor *advisor, const KernelVariants *specialised) {
    const Variant *variant = specialised ? variant_first(specialised) : NULL;
    int object = variant ? prepared_object(advisor, specialised->legality.analysis) : NONE;
    if (object == NONE || variant->recipe.moves[object].placement != PLACE_REGISTERS ||
        !has_argument_as_bound(advisor->finding))
        return;
    advise_fix(advisor, "specialise",
               "if the bound is the same in most launches, run 'kernfit tune --build'%s. Tried with %s, that "
               "keeps %s in registers",
               said_once(advisor, ", or put its value in a plan, where arg0 is the first parameter. The "
                                  "kernel then gets a variant for that value"),
               constants_text(advisor->arena, variant->recipe.constants), advisor->name);
}

// The smallest that can hold all of the object, or 0 if there is none.
static int64_t slab_holding(const Advisor *advisor, const StackObject *object) {
    int64_t smallest = 0;
    VEC_EACH (variant, &advisor->kernel->variants) {
        int64_t bytes = variant->shared_bytes_per_warp;
        if (!variant->is_specialised && bytes >= object->bytes * WARP_SIZE && (!smallest || bytes < smallest))
            smallest = bytes;
    }
    return smallest;
}

static void tell_of_built(Advisor *advisor, const StackObject *object, const char *name) {
    int64_t slab = slab_holding(advisor, object);
    bool is_shared = strcmp(object->placement, "shared") == 0;
    if (stack_object_stays(object)) {
        advise_note(advisor, "'kernfit nvcc' built this, and left %s where it is: %s", name, object->reason);
    } else if (strcmp(object->reason_code, reason_name(REASON_PREFIX)) == 0) {
        advise_note(advisor,
                    "'kernfit nvcc' has already moved the first bytes of %s to shared memory, in a variant",
                    name);
    } else if (is_shared && advisor->arch && !slab_fits(advisor, slab)) {
        advise_note(advisor, "'kernfit nvcc' has moved %s in a variant, but %s", name,
                    misfit_in_words(advisor, slab));
    } else {
        advisor->finding->is_moved = true;
        advise_fix(advisor, "none", "none is needed: 'kernfit nvcc' has already moved %s %s%s", name,
                   is_shared ? "to shared memory" : "out of local memory",
                   said_once(advisor,
                             ", in a variant that the program runs where it is faster. These figures are "
                             "those of the original"));
    }
}

void advise_built_moves(Advisor *advisor) {
    VEC_EACH (object, &advisor->kernel->objects)
        tell_of_built(advisor, object,
                      arena_printf(advisor->arena, "an object of %s", format_bytes(object->bytes).text));
    if (!advisor->kernel->has_manifest && advisor->kernel->variants.count)
        advise_note(advisor, "'kernfit nvcc' built a variant of this kernel, with %s of stack",
                    format_bytes(advisor->kernel->variants.items[0].stack_bytes).text);
}

// The manifest lists the objects in the order of the kernel's frame, once callees are inlined into that. So
// with calls only an object's size and line identify it.
static const StackObject *listed_object(const Advisor *advisor) {
    const Finding *finding = advisor->finding;
    const StackObjectVec *listed = &advisor->kernel->objects;
    size_t index = (size_t)finding->frame_object;
    int64_t bytes = node_analysis(advisor_node(advisor, finding->holder))->frame.objects.items[index].bytes;
    if (advisor->graph->nodes.count == 1 && index < listed->count && listed->items[index].bytes == bytes)
        return &listed->items[index];
    const StackObject *found = NULL, *on_line = NULL;
    bool all_agree = true;
    VEC_EACH (object, listed) {
        if (object->bytes != bytes) continue;
        all_agree &= !found || strcmp(found->reason_code, object->reason_code) == 0;
        found = object;
        if (object->line == finding->location.line) on_line = object;
    }
    return all_agree ? found : on_line;
}

void advise_wrapper(Advisor *advisor) {
    Unit *unit = advisor->graph->nodes.items[0].unit;
    if (advisor->kernel->has_manifest || advisor->kernel->variants.count) {
        const StackObject *object = listed_object(advisor);
        if (object) tell_of_built(advisor, object, advisor->name);
        if (!advisor->kernel->has_manifest) advise_built_moves(advisor);
        return;
    }
    if (unit->module.is_debug || !advisor->arch || advisor->kernel->refusal) return;
    if (unit->command && unit->command->uses_lto) {
        advise_against(advisor, "'kernfit nvcc', which leaves code that is built with -dlto as it is");
        return;
    }
    WrapperAnswer *answer = &advisor->context->wrapper;
    const KernelVariants *variants = wrapper_variants(answer, unit, advisor->kernel);
    if (variants && variants->has_skipped && !is_settled(advisor, variants)) {
        *answer = (WrapperAnswer){.is_thorough = true};
        variants = wrapper_variants(answer, unit, advisor->kernel);
    }
    if (variants) {
        offer_move(advisor, variants);
        // Plans are for the wrapper alone.
        if (!advisor->kernel->framework)
            offer_constants(advisor, optimized_next_specialised(&answer->optimized, variants));
    } else if (answer->failure) {
        advise_note(advisor, "whether %s would move it is unknown: %s", command_for(advisor),
                    answer->failure);
    }
}
