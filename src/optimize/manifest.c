#include "optimize/manifest.h"

#include "analysis/calls.h"
#include "base/demangle.h"
#include "base/file.h"
#include "binary/harmless.h"
#include "optimize/plan_check.h"
#include "optimize/source_line.h"
#include "ptx/instruction.h"
#include "runtime/variant_table.h"

// What is being described.
typedef struct {
    Arena *arena;
    const Optimized *optimized;
    const KernelVariants *kernel;
} Subject;

static void set_place(json_t *entry, SourceLine place) {
    json_set_text(entry, "file", place.file);
    json_set_figure(entry, "line", place.file ? place.line : UNKNOWN);
}

// An index that comes from data is what keeps an array local, so it goes before a longer loop that clears it.
static int costliest_access(const Analysis *analysis, const FrameObject *object) {
    int costliest = object->escape ? object->escape_statement : NONE;
    double most_runs = -1;
    int highest_rank = -1;
    VEC_EACH (index, &object->accesses) {
        int statement = analysis->frame.accesses.items[*index].statement;
        unsigned dependence = address_dependence(analysis, statement);
        int rank = (dependence & (DIVERGENT | ON_LOAD | ON_PARAMETER)) != 0;
        double runs = analysis_runs(analysis, statement) * (dependence & DIVERGENT ? 8 : 1);
        if (analysis_statement(analysis, statement)->location == NONE || rank < highest_rank ||
            (rank == highest_rank && runs <= most_runs))
            continue;
        highest_rank = rank;
        costliest = statement;
        most_runs = runs;
    }
    return costliest;
}

static int statement_on_line(const PtxFunction *function, int line) {
    for (size_t i = 0; line && i < function->statements.count; i++)
        if (function->statements.items[i].line == line) return (int)i;
    return NONE;
}

// Only the user of `opt` has the PTX. The wrapper's is gone when nvcc ends.
static void set_reason(const Subject *subject, json_t *entry, Reason reason) {
    Arena *arena = subject->arena;
    const Analysis *analysis = subject->kernel->legality.analysis;
    const char *text = reason_text(arena, reason);
    SourceLine place = source_line_of(arena, analysis->module, analysis->function,
                                      statement_on_line(analysis->function, reason.ptx_line));
    if (place.file)
        text = arena_printf(arena, "%s (%s:%d)", text, path_name(place.file), place.line);
    else if (reason.ptx_line && subject->optimized->options.slab_source != SLAB_FROM_RUNTIME)
        text = arena_printf(arena, "%s (PTX line %d)", text, reason.ptx_line);
    json_set_text(entry, "reason", text);
    json_set_text(entry, "reason_code", reason_name(reason.code));
}

static json_t *add_object(const Subject *subject, json_t *objects, int64_t bytes, Placement placement,
                          Reason reason) {
    json_t *entry = json_object();
    json_set_figure(entry, "bytes", bytes);
    // `variants` tells a prefix from a whole array.
    json_set_text(entry, "placement", placement_name(placement == PLACE_PREFIX ? PLACE_SHARED : placement));
    set_reason(subject, entry, reason);
    json_array_append_new(objects, entry);
    return entry;
}

static bool goes_to_printf(const PtxFunction *function, int statement) {
    int call = call_taking(function, statement);
    return call != NONE && str_is(ptx_call_target(&function->statements.items[call]), "vprintf");
}

// Nothing but printf reads it.
static bool is_printf_buffer(const Analysis *analysis, int object) {
    const Frame *frame = &analysis->frame;
    VEC_EACH (index, &frame->objects.items[object].accesses)
        if (!frame->accesses.items[*index].is_store) return false;
    if (frame->objects.items[object].escape != ESCAPE_CALL) return false;
    VEC_EACH (escape, &frame->escapes)
        if (frame->object_of[escape->reg] == object &&
            (escape->kind != ESCAPE_CALL || !goes_to_printf(analysis->function, escape->statement)))
            return false;
    return true;
}

static void add_callee_frames(const Subject *subject, json_t *objects) {
    Arena *arena = subject->arena;
    const Analysis *analysis = subject->kernel->legality.analysis;
    const PtxModule *module = analysis->module;
    CallGraph graph;
    calls_walk(arena, module, analysis_function_index(analysis), &graph);
    for (size_t i = 1; i < graph.functions.count; i++) {
        const PtxFunction *callee = &module->functions.items[graph.functions.items[i]];
        Reason reason =
            reason_of(str_is(callee->name, TRIG_SLOW_PATH) ? REASON_MATH_SCRATCH : REASON_IN_CALLEE);
        VEC_EACH (variable, &callee->variables) {
            if (variable->space != PTX_LOCAL) continue;
            reason.detail = demangle(arena, arena_copy(arena, callee->name.data, callee->name.size));
            int first = 0, count = (int)callee->statements.count;
            while (first + 1 < count && callee->statements.items[first].location == NONE) first++;
            set_place(add_object(subject, objects, variable->bytes, PLACE_LOCAL, reason),
                      source_line_of(arena, module, callee, count ? first : NONE));
        }
    }
}

static void add_objects(const Subject *subject, json_t *objects) {
    const KernelVariants *kernel = subject->kernel;
    const Legality *legality = &kernel->legality;
    const Analysis *analysis = legality->analysis;
    const Frame *frame = &analysis->frame;
    for (int i = 0; legality->has_frame && i < (int)frame->objects.count; i++) {
        const Variant *variant = variant_moving(kernel, i);
        Reason reason = variant                         ? variant->reasons[i]
                        : is_printf_buffer(analysis, i) ? reason_of(REASON_PRINTF_ARGUMENTS)
                                                        : kernel->stays[i];
        json_t *entry = add_object(subject, objects, frame->objects.items[i].bytes,
                                   variant ? variant->recipe.moves[i].placement : PLACE_LOCAL, reason);
        set_place(entry, source_line_of(subject->arena, analysis->module, analysis->function,
                                        costliest_access(analysis, &frame->objects.items[i])));
    }
    if (legality->before->stack_bytes != (legality->has_frame ? (frame->bytes + 7) / 8 * 8 : 0))
        add_callee_frames(subject, objects);
}

static void add_declined(const Subject *subject, json_t *declined, const char *field, Reason reason) {
    if (!reason.code) return;
    json_t *entry = json_object();
    json_set_text(entry, "field", field);
    json_set_text(entry, "constants",
                  kernel_is_specialised(subject->kernel)
                      ? constants_text(subject->arena, &subject->kernel->entry->constants)
                      : NULL);
    set_reason(subject, entry, reason);
    json_array_append_new(declined, entry);
}

static void add_not_inlined(const Subject *subject, json_t *callees) {
    Arena *arena = subject->arena;
    VEC_EACH (callee, &subject->kernel->not_inlined) {
        json_t *entry = json_object();
        json_set_text(entry, "name",
                      demangle(arena, arena_copy(arena, callee->name.data, callee->name.size)));
        set_reason(subject, entry, callee->reason);
        json_array_append_new(callees, entry);
    }
}

static void set_plan_entry(Arena *arena, json_t *entry, const KernelVariants *kernel,
                           const Variant *variant) {
    PlanEntry choice = variant_plan_entry(arena, kernel, variant);
    json_set_text(entry, "plan_entry", plan_entry_text(arena, &choice));
}

// The text is for people. The rest is what the runtime checks, with each value's bits as a signed number.
static void set_constants(Arena *arena, json_t *entry, const PtxFunction *kernel,
                          const Constants *constants) {
    json_set_text(entry, "constants", constants ? constants_text(arena, constants) : NULL);
    if (!constants) return;
    json_t *arguments = json_set_array(entry, "required_arguments"),
           *block = json_set_array(entry, "required_block");
    VEC_EACH (constant, &constants->arguments) {
        int bytes =
            constant->bytes ? constant->bytes : (int)kernel->variables.items[constant->position].bytes;
        json_t *argument = json_object();
        json_set_figure(argument, "position", constant->position);
        json_set_figure(argument, "offset", constant->offset);
        json_set_figure(argument, "bytes", bytes);
        json_set_flag(argument, "member", constant->bytes != 0);
        json_object_set_new(argument, "value", json_integer(bits_signed(constant->value, bytes)));
        json_array_append_new(arguments, argument);
    }
    for (int side = 0; side < 3 && constants->block[0]; side++)
        json_array_append_new(block, json_integer(constants->block[side]));
}

static json_t *describe_variant(Arena *arena, const KernelVariants *kernel, const Variant *variant) {
    const Recipe *recipe = &variant->recipe;
    json_t *entry = json_object();
    json_set_text(entry, "symbol", variant->symbol);
    set_plan_entry(arena, entry, kernel, variant);
    json_t *placements = json_set_array(entry, "placements");
    for (int i = 0; kernel->legality.has_frame && i < recipe->object_count; i++)
        json_array_append_new(placements, json_text(placement_name(recipe->moves[i].placement)));
    json_set_figure(entry, "shared_bytes_per_warp", recipe->slab_bytes);
    json_set_flag(entry, "in_ptx", variant_is_portable(kernel, variant));
    json_set_figure(entry, "start_warps",
                    variant->outlook.start_warps ? variant->outlook.start_warps : UNKNOWN);
    json_set_flag(entry, "likely", variant->outlook.is_likely);
    json_set_figure(entry, "estimated_gain", variant->outlook.gain);
    json_set_flag(entry, "needs_cache", variant->outlook.needs_cache);
    json_set_flag(entry, "planned", variant->is_planned);
    json_set_figure(entry, "planned_block",
                    kernel->entry && kernel->entry->block ? kernel->entry->block : UNKNOWN);
    json_set_figure(entry, "planned_carveout", kernel->entry ? kernel->entry->carveout : UNKNOWN);
    set_constants(arena, entry, kernel->original, recipe->constants);
    return entry;
}

// For a kernel of which a device link may keep another object's copy; else null.
static json_t *describe_weak_code(Arena *arena, const Optimized *optimized, const KernelVariants *kernel) {
    const Kernel *before = kernel->legality.before;
    if (!legality_awaits_choice_of_copy(&kernel->legality)) return json_null();
    Str code = cubin_function_code(&optimized->before->sections, before->mangled);
    OffsetVec offsets = cubin_function_relocations(arena, &optimized->before->sections, before->mangled);
    json_t *entry = json_object(), *relocations = json_set_array(entry, "relocations");
    VEC_EACH (offset, &offsets) json_array_append_new(relocations, json_integer(*offset));
    json_set_figure(entry, "bytes", (int64_t)code.size);
    json_set_figure(
        entry, "hash",
        hash_machine_code((const unsigned char *)code.data, code.size, offsets.items, offsets.count));
    return entry;
}

static void add_standing(Arena *arena, const KernelVariants *kernel, json_t *variants) {
    VEC_EACH (variant, &kernel->variants)
        if (!variant->verdict.code) json_array_append_new(variants, describe_variant(arena, kernel, variant));
}

static void add_variants(Arena *arena, const Optimized *optimized, const KernelVariants *kernel,
                         json_t *entry) {
    json_t *variants = json_set_array(entry, "variants");
    // In the order in which the runtime tries them.
    for (const KernelVariants *form = kernel; (form = optimized_next_specialised(optimized, form));)
        add_standing(arena, form, variants);
    add_standing(arena, kernel, variants);
    json_set_figure(entry, "parameters", ptx_parameter_count(kernel->legality.analysis->function));
    json_object_set_new(entry, "weak_code",
                        json_array_size(variants) ? describe_weak_code(arena, optimized, kernel)
                                                  : json_null());
}

static json_t *describe_kernel(Arena *arena, const Optimized *optimized, const KernelVariants *kernel) {
    const Kernel *before = kernel->legality.before;
    const Variant *first = variant_first(kernel);
    const Recipe *recipe = first ? &first->recipe : &(Recipe){0};
    Subject subject = {arena, optimized, kernel};
    SlabSource source = optimized->options.slab_source;
    json_t *entry = json_object();
    json_set_text(entry, "name", demangle(arena, before->mangled));
    json_set_text(entry, "mangled", before->mangled);
    json_set_text(entry, "arch", arch_name(before->arch, before->arch_suffix).text);
    set_plan_entry(arena, entry, kernel, first);
    json_t *declined = json_set_array(entry, "declined");
    for (Subject form = subject; form.kernel;
         form.kernel = optimized_next_specialised(optimized, form.kernel)) {
        add_declined(&form, declined, "registers", form.kernel->cap_declined);
        add_declined(&form, declined, "spills", form.kernel->spilling_declined);
        add_declined(&form, declined, "constants", form.kernel->constants_declined);
    }
    json_set_figure(entry, "original_registers", before->registers);
    json_set_figure(entry, "original_frame_bytes", before->frame_bytes);
    json_set_figure(entry, "original_spill_store_bytes", kernel_all_spill_stores(before));
    json_set_figure(entry, "dynamic_shared_bytes_per_warp", source == SLAB_DECLARED ? 0 : recipe->slab_bytes);
    json_set_figure(entry, "static_shared_bytes_added",
                    source == SLAB_DECLARED ? recipe->slab_bytes * recipe->declared_warps : 0);
    add_objects(&subject, json_set_array(entry, "objects"));
    add_not_inlined(&subject, json_set_array(entry, "not_inlined"));
    if (source == SLAB_FROM_RUNTIME) add_variants(arena, optimized, kernel, entry);
    json_set_figure(entry, "bodies",
                    json_array_size(json_object_get(entry, "variants")) || recipe->keeps_original_body ? 2
                                                                                                       : 1);
    return entry;
}

void manifest_add_kernels(Arena *arena, const Optimized *optimized, json_t *kernels) {
    VEC_EACH (kernel, &optimized->kernels)
        if (!kernel_is_specialised(kernel))
            json_array_append_new(kernels, describe_kernel(arena, optimized, kernel));
}

void manifest_add_untouched(Arena *arena, const Kernel *kernel, Reason reason, json_t *kernels) {
    json_t *entry = json_object(), *stack = json_object();
    json_set_text(entry, "name", demangle(arena, kernel->mangled));
    json_set_text(entry, "mangled", kernel->mangled);
    json_set_text(entry, "arch", arch_name(kernel->arch, kernel->arch_suffix).text);
    json_set_figure(entry, "bodies", 1);
    json_set_figure(entry, "original_registers", kernel->registers);
    json_set_figure(entry, "original_frame_bytes", kernel->frame_bytes);
    json_set_figure(stack, "bytes", kernel->stack_bytes > 0 ? kernel->stack_bytes : kernel->frame_bytes);
    json_set_text(stack, "placement", placement_name(PLACE_LOCAL));
    json_set_text(stack, "reason", reason_text(arena, reason));
    json_set_text(stack, "reason_code", reason_name(reason.code));
    set_place(stack, (SourceLine){0});
    json_array_append_new(json_set_array(entry, "objects"), stack);
    json_set_array(entry, "variants");
    json_array_append_new(kernels, entry);
}

static json_t *describe_candidate(Arena *arena, const Argument *argument) {
    ConstantArgument named = argument_as_constant(argument);
    json_t *entry = json_object();
    json_set_text(entry, "name", constant_name(arena, &named));
    json_set_figure(entry, "position", argument->position);
    json_set_figure(entry, "offset", argument->offset);
    json_set_figure(entry, "bytes", argument->bytes);
    json_set_figure(entry, "parameter_space_offset", argument->space_offset);
    return entry;
}

void manifest_add_candidates(const PtxModule *module, json_t *kernels) {
    size_t index = 0;
    json_t *entry = NULL;
    json_array_foreach (kernels, index, entry) {
        int function =
            map_get(&module->function_index, str_of(json_string_value(json_object_get(entry, "mangled"))));
        if (function == NONE) continue;
        const PtxFunction *kernel = &module->functions.items[function];
        Arena scratch = {0};
        Arguments arguments = arguments_find(&scratch, kernel, ptx_constants(&scratch, kernel, NULL));
        json_t *candidates = json_set_array(entry, "integer_arguments");
        VEC_EACH (argument, &arguments)
            if (argument->kind == ARGUMENT_INTEGER)
                json_array_append_new(candidates, describe_candidate(&scratch, argument));
        json_set_flag(entry, "reads_blockdim", reads_block_sides(kernel));
        arena_free(&scratch);
    }
}
