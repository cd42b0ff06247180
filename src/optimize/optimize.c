#include "optimize/optimize.h"

#include "base/demangle.h"
#include "base/file.h"
#include "binary/variant_name.h"
#include "optimize/prepare.h"
#include "optimize/select.h"
#include "passes/pipeline.h"
#include "ptx/instruction.h"
#include "ptx/lexer.h"
#include "ptx/parse.h"
#include "ptx/print.h"
#include "render/terminal.h"

#include <stdlib.h>

// Each round assembles the module again. After this many, all its variants go.
enum { MOST_ROUNDS = 12 };

static void note_ignored(Arena *arena, const Kernel *kernel, const char *problem) {
    note("the plan's entry for %s %s, and is ignored", terminal_safe(arena, demangle(arena, kernel->mangled)),
         problem);
}

static bool entry_applies(Arena *arena, const PlanEntry *choice, const Kernel *kernel,
                          const PtxFunction *function) {
    const char *problem = NULL;
    if (choice->code != plan_fingerprint(function)) problem = "was measured before the kernel changed";
    if (function->max_threads && choice->block > function->max_threads)
        problem = arena_printf(arena, "is for blocks of %d threads, which its bounds no longer allow",
                               choice->block);
    if (problem) note_ignored(arena, kernel, problem);
    return !problem;
}

typedef struct {
    const PlanEntry *plain; // or NULL
    VEC(const PlanEntry *) specialised;
} Entries;

static Entries matching_entries(Arena *arena, const Plan *plan, const Kernel *kernel,
                                const PtxFunction *function) {
    Entries entries = {0};
    bool has_any = false;
    int other_arch = 0;
    VEC_EACH (choice, plan) {
        if (strcmp(choice->mangled, kernel->mangled) != 0) continue;
        if (choice->arch != kernel->arch) other_arch = choice->arch;
        has_any |= choice->arch == kernel->arch;
        if (choice->arch != kernel->arch || !entry_applies(arena, choice, kernel, function)) continue;
        if (plan_entry_is_specialised(choice))
            VEC_PUSH(arena, &entries.specialised, choice);
        else
            entries.plain = choice;
    }
    if (!has_any && other_arch)
        note_ignored(arena, kernel, arena_printf(arena, "is for sm_%d, not sm_%d", other_arch, kernel->arch));
    else if (!has_any && plan_find_by_plain_name(plan, demangle(arena, kernel->mangled)))
        note_ignored(arena, kernel,
                     arena_printf(arena, "has its plain name in place of its symbol, %s", kernel->mangled));
    return entries;
}

// Equal names then mean equal code beside equal originals, in whichever objects they are.
static const char *name_variant(Arena *arena, const Optimized *optimized, const KernelVariants *kernel,
                                const Variant *variant, const Clone *clone) {
    const PtxFunction *original = kernel->original;
    PlanEntry choice = variant_plan_entry(arena, kernel, variant);
    Str machine_code =
        optimized->before ? cubin_function_code(&optimized->before->sections, choice.mangled) : (Str){0};
    Str parts[] = {clone_kernel(original).text, machine_code, clone->globals, clone->text};
    uint64_t hash = (uint64_t)variant->recipe.slab_bytes;
    for (size_t i = 0; i < COUNT_OF(parts); i++) hash = hash * 31 + str_hash(parts[i]);
    if (variant->recipe.constants)
        hash = hash * 31 + str_hash(str_of(constants_text(arena, variant->recipe.constants)));
    return variant_name_write(arena,
                              &(VariantName){original->name, plan_entry_form(arena, &choice), choice.arch,
                                             choice.code, (uint32_t)(hash ^ hash >> 32U)});
}

static void build_variant(Arena *arena, const Optimized *optimized, const KernelVariants *kernel,
                          Variant *variant) {
    Arena scratch = {0};
    Clone clone;
    variant->recipe.copies_shared =
        optimized->options.slab_source == SLAB_FROM_RUNTIME && kernel->legality.before->provisional;
    variant->verdict = run_passes(&scratch, optimized->module, kernel->legality.analysis->function,
                                  &variant->recipe, &clone);
    if (variant->verdict.detail) variant->verdict.detail = arena_strdup(arena, variant->verdict.detail);
    variant->symbol = optimized->options.slab_source == SLAB_FROM_RUNTIME
                          ? name_variant(arena, optimized, kernel, variant, &clone)
                          : kernel->legality.before->mangled;
    variant->text = str_of(arena_printf(arena, "%.*s%.*s", STR_ARG(clone.globals),
                                        STR_ARG(clone_renamed(&scratch, &clone, variant->symbol))));
    arena_free(&scratch);
}

// Finds what to do otherwise next time. False if there is nothing, and the variant just goes.
static bool learn_from(KernelVariants *kernel, const Variant *variant) {
    Setbacks *setbacks = &kernel->setbacks;
    // ptxas refuses it around certain calls, such as to printf. The plan's cap can still stand.
    if (variant->recipe.spills_to_shared) {
        setbacks->against_spilling = variant->verdict;
        return true;
    }
    // The array can still go to the next best place.
    if (variant->verdict.code == REASON_CHANGED_ORIGINAL && recipe_count(&variant->recipe, PLACE_TABLE)) {
        kernel->legality.against_tables = variant->verdict;
        return true;
    }
    if (variant->recipe.constants && !setbacks->limits_registers &&
        (variant->verdict.code == REASON_LOWERED_LARGEST_BLOCK ||
         variant->verdict.code == REASON_ADDED_SPILLS)) {
        setbacks->limits_registers = true;
        return true;
    }
    // The same without the cap or the selects stands beside it.
    if ((variant->recipe.register_cap || recipe_count(&variant->recipe, PLACE_SELECTS)) &&
        !variant->is_planned)
        return false;
    // Registers are the likeliest cause: first they are spared, then given up for the next best place.
    if (!recipe_count(&variant->recipe, PLACE_REGISTERS)) return false;
    bool has_rolled_loop = (int)kernel->legality.analysis->cfg.loops.count > variant->unrolled_loops;
    if (variant->verdict.code == REASON_ADDED_SPILLS && !setbacks->anchors_loads && variant->unrolled_loops &&
        has_rolled_loop)
        setbacks->anchors_loads = true;
    else
        setbacks->against_registers = variant->verdict;
    return true;
}

static void explain_drop(KernelVariants *kernel, const Variant *variant) {
    for (int object = 0; object < variant->recipe.object_count; object++)
        if (variant->recipe.moves[object].placement != PLACE_LOCAL) kernel->stays[object] = variant->verdict;
    if (variant->recipe.register_cap && variant->is_planned) kernel->cap_declined = variant->verdict;
    if (variant->recipe.spills_to_shared) kernel->spilling_declined = variant->verdict;
    if (variant->recipe.constants) kernel->constants_declined = variant->verdict;
}

void variant_withdraw(KernelVariants *kernel, Variant *variant, Reason reason) {
    variant->verdict = reason;
    if (reason.code) explain_drop(kernel, variant);
}

static void choose_and_build(Arena *arena, const Optimized *optimized, KernelVariants *kernel);

// Acts on the verdicts that the kernel's variants have.
static void retreat(Arena *arena, const Optimized *optimized, KernelVariants *kernel) {
    VEC_EACH (variant, &kernel->variants) {
        if (!variant->verdict.code) continue;
        if (learn_from(kernel, variant)) {
            choose_and_build(arena, optimized, kernel);
            return;
        }
        explain_drop(kernel, variant);
    }
}

static bool covers(const Recipe *whole, const Recipe *other) {
    for (int object = 0; object < other->object_count; object++)
        if (other->moves[object].placement != PLACE_LOCAL && whole->moves[object].placement == PLACE_LOCAL)
            return false;
    return !recipe_count(whole, PLACE_PREFIX);
}

static void skip_covered(KernelVariants *kernel) {
    Variant *variants = kernel->variants.items;
    size_t kept = 0;
    for (size_t i = 0; i < kernel->variants.count; i++) {
        bool is_covered = false, is_partial = recipe_count(&variants[i].recipe, PLACE_PREFIX) > 0;
        for (size_t other = 0; other < kernel->variants.count; other++)
            if (other < kept || (other > i && is_partial))
                is_covered |= covers(&variants[other].recipe, &variants[i].recipe);
        if (!is_covered) variants[kept++] = variants[i];
    }
    kernel->has_skipped |= kept < kernel->variants.count;
    kernel->variants.count = kept;
}

static void choose_and_build(Arena *arena, const Optimized *optimized, KernelVariants *kernel) {
    select_variants(arena, &optimized->options, kernel);
    if (optimized->options.skips_covered) skip_covered(kernel);
    VEC_EACH (variant, &kernel->variants) build_variant(arena, optimized, kernel, variant);
    retreat(arena, optimized, kernel);
}

// One `.extern .shared` rounds the static size of every kernel in the module up to 16 B, so a launch that
// takes all the rest as dynamic memory would fail. Before a device link that size is not final.
static Reason against_extern_slab(Arena *arena, const PtxModule *module, const KernelVec *originals) {
    enum { ROUNDING = 16 };
    bool has_shared_variable = false;
    VEC_EACH (variable, &module->variables) has_shared_variable |= variable->space == PTX_SHARED;
    VEC_EACH (kernel, originals)
        if (kernel->provisional ? kernel->shared_bytes > 0 || has_shared_variable
                                : kernel->shared_bytes > 0 && kernel->shared_bytes % ROUNDING)
            return (Reason){REASON_ROUNDS_STATIC_SHARED, 0, demangle(arena, kernel->mangled)};
    return reason_of(REASON_NONE);
}

static void start(Arena *arena, const KernelVec *originals, Optimized *result) {
    const PtxModule *module = result->module;
    const Kernel **kernels = ARENA_ARRAY(arena, const Kernel *, module->functions.count);
    VEC_EACH (kernel, originals) {
        int index = map_get(&module->function_index, str_of(kernel->mangled));
        if (index != NONE) kernels[index] = kernel;
    }
    Reason against_slabs = result->options.slab_source == SLAB_FROM_CALLER
                               ? against_extern_slab(arena, module, originals)
                               : reason_of(REASON_NONE);
    for (size_t index = 0; index < module->functions.count; index++) {
        const PtxFunction *function = &module->functions.items[index];
        if (!kernels[index] || !function->is_defined) continue;
        Analysis *analysis = ARENA_NEW(arena, Analysis);
        *analysis = (Analysis){.module = module, .function = function};
        KernelVariants kernel = {.original = function,
                                 .legality = {.analysis = analysis, .before = kernels[index]}};
        Entries entries = result->options.plan
                              ? matching_entries(arena, result->options.plan, kernels[index], function)
                              : (Entries){0};
        kernel.entry = entries.plain;
        if (kernels[index]->frame_bytes > 0 || kernels[index]->stack_bytes > 0 || kernel.entry ||
            entries.specialised.count) {
            ptx_analyse(arena, module, function, analysis);
            kernel.legality =
                legality_of_kernel(arena, analysis, kernels[index], result->options.slab_source);
            if (!kernel.legality.against_slab.code) kernel.legality.against_slab = against_slabs;
        }
        VEC_PUSH(arena, &result->kernels, kernel);
        // Only the runtime can check a launch's values.
        for (size_t i = 0; i < entries.specialised.count && result->options.slab_source == SLAB_FROM_RUNTIME;
             i++) {
            kernel.entry = entries.specialised.items[i];
            kernel.entry_number++;
            VEC_PUSH(arena, &result->kernels, kernel);
        }
    }
}

const KernelVariants *optimized_next_specialised(const Optimized *optimized, const KernelVariants *kernel) {
    bool is_last = kernel + 1 == optimized->kernels.items + optimized->kernels.count;
    return !is_last && kernel_is_specialised(kernel + 1) ? kernel + 1 : NULL;
}

Str optimized_ptx(Arena *arena, const Optimized *optimized, bool is_for_any_gpu) {
    const PtxModule *module = optimized->module;
    Str *replacements = ARENA_ARRAY(arena, Str, module->functions.count);
    bool has_variant = false;
    Buffer text = {0};
    VEC_EACH (kernel, &optimized->kernels) {
        VEC_EACH (variant, &kernel->variants)
            if (!variant->verdict.code && (!is_for_any_gpu || variant_is_portable(kernel, variant)))
                buffer_printf(&text, "%.*s\n", STR_ARG(variant->text));
        if (!text.size || optimized_next_specialised(optimized, kernel)) continue;
        // ptxas numbers the addresses that a module uses from its last kernel up. A variant that stands
        // before its original finds them numbered, and so moves none.
        if (optimized->options.slab_source == SLAB_FROM_RUNTIME)
            buffer_add(&text, clone_kernel(kernel->original).text);
        replacements[analysis_function_index(kernel->legality.analysis)] = buffer_finish(&text, arena);
        has_variant = true;
    }
    Buffer out = {0};
    if (has_variant) ptx_print(&out, module, replacements);
    return buffer_finish(&out, arena);
}

// The evidence does not always say which variant is to blame. So the suspects go in groups, the likeliest
// first, and one group at a time.
typedef enum { SUSPECT_NAMED, SUSPECT_SPILLING, SUSPECT_TABLES, SUSPECT_CALLS, SUSPECT_ALL } Suspects;

// `named` holds symbols of variants, or of kernels whose variants are all suspects.
static bool is_suspect(const KernelVariants *kernel, const Variant *variant, Suspects group,
                       const Map *named) {
    if (group == SUSPECT_SPILLING)
        return variant->recipe.spills_to_shared && ptx_makes_calls(kernel->legality.analysis->function);
    if (group == SUSPECT_TABLES) return recipe_count(&variant->recipe, PLACE_TABLE) > 0;
    if (group == SUSPECT_CALLS) return ptx_makes_calls(kernel->legality.analysis->function);
    return group == SUSPECT_ALL || map_get(named, str_of(variant->symbol)) != NONE ||
           map_get(named, str_of(kernel->legality.before->mangled)) != NONE;
}

// False if the group is empty.
static bool drop_group(Optimized *result, Suspects group, const Map *named, Reason verdict) {
    bool has_dropped = false;
    VEC_EACH (kernel, &result->kernels) {
        VEC_EACH (variant, &kernel->variants) {
            if (variant->verdict.code || !is_suspect(kernel, variant, group, named)) continue;
            variant->verdict = verdict;
            has_dropped = true;
        }
    }
    return has_dropped;
}

static void blame(Optimized *result, const Map *named, Reason verdict) {
    Suspects group = SUSPECT_NAMED;
    while (!drop_group(result, group, named, verdict) && group < SUSPECT_ALL) group++;
}

// The last kernel that starts on or before a line; empty if there is none.
static Str kernel_at_line(Str ptx, int64_t line) {
    Lexer lexer = {ptx.data, ptx.data + ptx.size, 1};
    Str name = {0};
    for (Token token; (token = lexer_next(&lexer)).kind != TOKEN_END && token.kind != TOKEN_UNCLOSED &&
                      lexer.line <= line;)
        if (str_is(token.text, ".entry")) name = lexer_next(&lexer).text;
    return name;
}

// ptxas gives a line, as in "ptxas PATH, line 7; error   : WORDS", or quotes a function among its words.
static void blame_by_complaint(Arena *arena, Optimized *result, Str ptx, const char *message) {
    static const char line_mark[] = ".ptx, line ";
    const char *line = strstr(message, line_mark), *words = strstr(line ? line : message, " : ");
    // The path is a temporary one, and would make the manifest differ from build to build.
    words = arena_strdup(arena, words ? words + strlen(" : ") : message);
    Map named = {0};
    if (line) map_put(arena, &named, kernel_at_line(ptx, strtoll(line + strlen(line_mark), NULL, 10)), 1);
    for (Str rest = str_of(words); str_split(&rest, '\''), rest.size;)
        map_put(arena, &named, str_split(&rest, '\''), 1);
    blame(result, &named, (Reason){REASON_DID_NOT_ASSEMBLE, 0, words});
}

static bool judge_variants(Optimized *result, const Assembly *after) {
    bool all_stand = true;
    VEC_EACH (kernel, &result->kernels) {
        VEC_EACH (variant, &kernel->variants) {
            if (variant->verdict.code) continue;
            const Kernel *made = assembly_kernel(after, variant->symbol);
            variant->verdict = verify_variant(kernel, variant, after);
            all_stand &= !variant->verdict.code;
            if (made && variant_adds_spills(kernel, variant, made)) variant->outlook.start_warps = 0;
        }
    }
    return all_stand;
}

// Whether the originals are as they were. `opt` changes its kernels in place.
static bool judge_originals(Arena *arena, Optimized *result, const Assembly *after) {
    if (result->options.slab_source != SLAB_FROM_RUNTIME) return true;
    StringVec changed = verify_originals(arena, result->before, after);
    if (!changed.count) return true;
    const PtxModule *module = result->module;
    Map named = {0};
    bool makes_calls = false;
    VEC_EACH (name, &changed) {
        int function = map_get(&module->function_index, str_of(*name));
        makes_calls |= function != NONE && ptx_makes_calls(&module->functions.items[function]);
        map_put(arena, &named, str_of(*name), 1);
    }
    Reason verdict = {REASON_CHANGED_ORIGINAL, 0, demangle(arena, changed.items[0])};
    // A table takes a place in the list of addresses, and can move that of a function such as printf.
    if (!makes_calls || !drop_group(result, SUSPECT_TABLES, &named, verdict)) blame(result, &named, verdict);
    return false;
}

static void drop_all(Optimized *result) {
    drop_group(result, SUSPECT_ALL, &(Map){0},
               (Reason){REASON_DID_NOT_ASSEMBLE, 0, "too many of its file's did not"});
    VEC_EACH (kernel, &result->kernels)
        VEC_EACH (variant, &kernel->variants) explain_drop(kernel, variant);
}

bool optimize(Arena *arena, const Ptxas *ptxas, const PtxModule *module, const Assembly *before,
              const OptimizeOptions *options, const char *stem, Optimized *result, Error *error) {
    *result = (Optimized){.module = module, .options = *options, .before = before};
    start(arena, &before->cubin.kernels, result);
    if (options->slab_source == SLAB_FROM_RUNTIME) prepare_kernels(arena, ptxas, stem, result);
    VEC_EACH (kernel, &result->kernels) choose_and_build(arena, result, kernel);
    const char *ptx_path = arena_printf(arena, "%s.ptx", stem),
               *cubin_path = arena_printf(arena, "%s.cubin", stem);
    for (int round = 0; round < MOST_ROUNDS; round++) {
        Str ptx = optimized_ptx(arena, result, false);
        if (!ptx.size) return true;
        if (!file_write(ptx_path, ptx_bare(ptx), error)) return false;
        Cubin cubin;
        Assembly after;
        Error complaint;
        if (!ptxas_assemble(arena, ptxas, ptx_path, cubin_path, &cubin, &complaint)) {
            blame_by_complaint(arena, result, ptx_bare(ptx), complaint.message);
        } else if (!assembly_open(arena, cubin_path, &cubin, &after, error)) {
            return false;
        } else if (judge_variants(result, &after) && judge_originals(arena, result, &after)) {
            result->cubin_path = cubin_path;
            return true;
        }
        VEC_EACH (kernel, &result->kernels) retreat(arena, result, kernel);
    }
    drop_all(result);
    return true;
}

void optimize_preview(Arena *arena, const PtxModule *module, int arch, const OptimizeOptions *options,
                      Optimized *result) {
    KernelVec guesses = {0};
    VEC_EACH (function, &module->functions) {
        if (!function->is_kernel) continue;
        Kernel kernel = kernel_named(arena_copy(arena, function->name.data, function->name.size));
        kernel.arch = arch;
        kernel.registers = 32;
        kernel.frame_bytes = 0;
        VEC_EACH (variable, &function->variables)
            if (variable->space == PTX_LOCAL) kernel.frame_bytes += variable->bytes;
        VEC_PUSH(arena, &guesses, kernel);
    }
    *result = (Optimized){.module = module, .options = *options};
    start(arena, &guesses, result);
    VEC_EACH (kernel, &result->kernels) choose_and_build(arena, result, kernel);
}
