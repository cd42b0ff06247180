#include "commands/jit/variants.h"

#include "base/file.h"
#include "commands/jit/driver_compiler.h"
#include "commands/jit/module_ties.h"
#include "commands/jit/nvjitlink.h"
#include "commands/jit/reproduce.h"
#include "optimize/manifest.h"
#include "optimize/table_writer.h"
#include "ptx/lexer.h"

#include <stdlib.h>

// The machine code that the program runs. For PTX, it is asked for only when a variant's rounding rests on
// it.
typedef struct {
    const JitJob *job;
    const Origin *origin;
    const Reproduction *reproduction;
    bool is_asked, is_known;
    Assembly assembly;
    Error error;
} Loaded;

// Takes over `kernels`.
static Record result_with(Arena *arena, const JitJob *job, json_t *kernels) {
    Record result = {.count = RESULT_PARTS};
    memcpy(result.parts, job->request->parts, KEY_PARTS * sizeof(Str));
    result.parts[RESULT_TABLE] = table_write(arena, kernels);
    char *text = json_dumps(kernels, JSON_COMPACT);
    result.parts[RESULT_MANIFEST] = str_of(arena_strdup(arena, text ? text : "[]"));
    free(text);
    json_decref(kernels);
    return result;
}

// Of PTX, only the names are known.
static KernelVec kernels_of(Arena *arena, const JitJob *job) {
    Str image = job->request->parts[KEY_IMAGE];
    Cubin cubin = {0};
    if (elf_view_has_magic(image))
        return cubin_read(arena, image, &cubin, &(Error){0}) ? cubin.kernels : (KernelVec){0};
    Lexer lexer = {image.data, image.data + image.size, 1};
    for (Token token; (token = lexer_next(&lexer)).kind != TOKEN_END && token.kind != TOKEN_UNCLOSED;) {
        if (!str_is(token.text, ".entry")) continue;
        Str name = lexer_next(&lexer).text;
        Kernel kernel = kernel_named(arena_copy(arena, name.data, name.size));
        kernel.arch = job->facts.arch;
        VEC_PUSH(arena, &cubin.kernels, kernel);
    }
    return cubin.kernels;
}

Record variants_none(Arena *arena, const JitJob *job, Reason reason) {
    json_t *entries = json_array();
    KernelVec kernels = kernels_of(arena, job);
    VEC_EACH (kernel, &kernels)
        if (kernel->frame_bytes || kernel->stack_bytes)
            manifest_add_untouched(arena, kernel, reason, entries);
    return result_with(arena, job, entries);
}

static bool matches_loaded(Arena *arena, Loaded *loaded, const char *kernel) {
    Str code = loaded->job->request->parts[KEY_IMAGE];
    if (!loaded->is_asked)
        loaded->is_known =
            (loaded->origin->maker || driver_compile(arena, loaded->job, &code, &loaded->error)) &&
            assembly_of_bytes(arena, code, &loaded->assembly, &loaded->error);
    loaded->is_asked = true;
    return loaded->is_known && stands_for(arena, loaded->reproduction, &loaded->assembly, kernel);
}

static Reason against_rounding(Arena *arena, Loaded *loaded, const KernelVariants *kernel,
                               const Variant *variant) {
    const Origin *origin = loaded->origin;
    if ((origin->is_drivers && variant_is_portable(kernel, variant)) ||
        matches_loaded(arena, loaded, kernel->legality.before->mangled))
        return reason_of(REASON_NONE);
    const char *why = loaded->is_known ? describe_mismatch(arena, origin, loaded->reproduction->release)
                                       : arena_strdup(arena, loaded->error.message);
    return (Reason){origin->is_drivers ? REASON_DRIVER_ROUNDS : REASON_NOT_REPRODUCED, 0, why};
}

// Returns the names of the tables that the remaining variants read.
static Str withdraw_unsound(Arena *arena, Loaded *loaded, Optimized *optimized) {
    ModuleTies ties = module_ties_find(arena, optimized->module);
    Buffer tables = {0};
    VEC_EACH (kernel, &optimized->kernels) {
        if (!variant_first(kernel)) continue;
        Reason tie = module_tie_of(arena, &ties, (int)(kernel->original - optimized->module->functions.items),
                                   &tables);
        VEC_EACH (variant, &kernel->variants)
            if (!variant->verdict.code)
                variant_withdraw(kernel, variant,
                                 tie.code ? tie : against_rounding(arena, loaded, kernel, variant));
    }
    return buffer_finish(&tables, arena);
}

// No variant goes into PTX, and no link can put another copy of a kernel in its place.
static json_t *manifest_of(Arena *arena, const Optimized *optimized) {
    json_t *kernels = json_array(), *kernel = NULL, *variant = NULL;
    size_t k = 0, v = 0;
    manifest_add_kernels(arena, optimized, kernels);
    json_array_foreach (kernels, k, kernel) {
        json_object_set_new(kernel, "weak_code", json_null());
        json_array_foreach (json_object_get(kernel, "variants"), v, variant)
            json_object_set_new(variant, "in_ptx", json_null());
    }
    return kernels;
}

static bool are_all_exact(Arena *arena, const Optimized *optimized) {
    VEC_EACH (kernel, &optimized->kernels)
        if (variant_first(kernel) && !is_exact(arena, optimized->module, kernel->legality.before->mangled))
            return false;
    return true;
}

// `is_for_any_link` tells whether the result would serve any other code that is made of the same source.
static bool optimize_origin(Arena *arena, const JitJob *job, const Origin *origin, Record *result,
                            bool *is_for_any_link, Error *error) {
    Reproduction reproduction;
    Reason obstacle = reproduce(arena, job, origin, &reproduction);
    if (!obstacle.code) obstacle = module_size_obstacle(arena, &reproduction.linked.sections.elf);
    if (obstacle.code) {
        *result = variants_none(arena, job, obstacle);
        return true;
    }
    Optimized optimized;
    if (!optimize(arena, &reproduction.ptxas, &reproduction.module, &reproduction.assembly,
                  &(OptimizeOptions){.slab_source = SLAB_FROM_RUNTIME},
                  arena_printf(arena, "%s/variants", job->folder), &optimized, error))
        return false;
    *is_for_any_link = are_all_exact(arena, &optimized);
    Loaded loaded = {.job = job, .origin = origin, .reproduction = &reproduction};
    Str tables = withdraw_unsound(arena, &loaded, &optimized), *cubin = &result->parts[RESULT_CUBIN];
    *result = result_with(arena, job, manifest_of(arena, &optimized));
    if (!result->parts[RESULT_TABLE].size) return true;
    result->parts[RESULT_VARIABLES] = tables;
    return file_read(arena, optimized.cubin_path, cubin, error) &&
           (!origin->needs_link || nvjitlink_cubin(arena, origin->source, *cubin, cubin, error));
}

// A record's key, with all that went into the link in place of what came out.
static Record filed_by_link(Arena *arena, Record record, const Record *source) {
    Buffer inputs = {0};
    for (const Str *part = source->parts + KEY_PARTS; part < source->parts + source->count; part++) {
        buffer_printf(&inputs, "%zu:", part->size);
        buffer_add(&inputs, *part);
    }
    record.parts[KEY_IMAGE] = buffer_finish(&inputs, arena);
    return record;
}

// Numba links anew in each run, and may get another cubin each time. Where that cannot matter, the result is
// also filed under the link, or the cache would seldom be warm.
bool variants_make(Arena *arena, const JitJob *job, Record *result, Error *error) {
    Origin origin;
    Reason obstacle = origin_find(arena, job, &origin);
    bool is_for_any_link = false;
    if (obstacle.code) {
        *result = variants_none(arena, job, obstacle);
        return true;
    }
    if (!origin.is_from_lto) return optimize_origin(arena, job, &origin, result, &is_for_any_link, error);
    Record key = filed_by_link(arena, *job->request, origin.source);
    if (store_load(job->cache, &key, result)) {
        result->parts[KEY_IMAGE] = job->request->parts[KEY_IMAGE];
        return true;
    }
    if (!optimize_origin(arena, job, &origin, result, &is_for_any_link, error)) return false;
    Record copy = filed_by_link(arena, *result, origin.source);
    if (is_for_any_link) store_save(job->cache, &copy);
    return true;
}
