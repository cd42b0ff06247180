#include "binary/manifest_reader.h"

#include "binary/variant_name.h"
#include "render/json.h"

static const char *text_at(Arena *arena, const json_t *object, const char *key) {
    const char *text = json_string_value(json_object_get(object, key));
    return text ? arena_strdup(arena, text) : NULL;
}

static int figure_at(const json_t *object, const char *key) {
    const json_t *value = json_object_get(object, key);
    bool is_sane =
        json_is_integer(value) && json_integer_value(value) >= 0 && json_integer_value(value) <= INT32_MAX;
    return is_sane ? (int)json_integer_value(value) : UNKNOWN;
}

static int figure_or_zero(const json_t *object, const char *key) {
    int figure = figure_at(object, key);
    return figure > 0 ? figure : 0;
}

bool manifest_read_objects(Arena *arena, const json_t *entry, StackObjectVec *objects) {
    const json_t *list = json_object_get(entry, "objects");
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *item = json_array_get(list, i);
        StackObject object = {.bytes = figure_at(item, "bytes"),
                              .placement = text_at(arena, item, "placement"),
                              .reason = text_at(arena, item, "reason"),
                              .reason_code = text_at(arena, item, "reason_code"),
                              .file = text_at(arena, item, "file"),
                              .line = figure_at(item, "line")};
        if (object.bytes == UNKNOWN || !object.placement || !object.reason || !object.reason_code)
            return false;
        VEC_PUSH(arena, objects, object);
    }
    return true;
}

bool manifest_read_variants(Arena *arena, const json_t *entry, KernelVariantVec *variants) {
    const json_t *list = json_object_get(entry, "variants");
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *item = json_array_get(list, i);
        KernelVariant variant = {.symbol = text_at(arena, item, "symbol"),
                                 .registers = figure_at(item, "registers"),
                                 .max_threads = figure_at(item, "launch_bound"),
                                 .stack_bytes = figure_at(item, "stack_bytes"),
                                 .spill_store_bytes = figure_at(item, "spill_store_bytes"),
                                 .spill_load_bytes = figure_at(item, "spill_load_bytes"),
                                 .shared_bytes = figure_at(item, "shared_bytes"),
                                 .shared_bytes_per_warp = figure_at(item, "shared_bytes_per_warp"),
                                 .start_warps = figure_or_zero(item, "start_warps"),
                                 .planned_block = figure_or_zero(item, "planned_block"),
                                 .is_planned = json_is_true(json_object_get(item, "planned")),
                                 .is_in_ptx = json_is_true(json_object_get(item, "in_ptx")),
                                 .constants = text_at(arena, item, "constants")};
        if (!variant.symbol || !is_variant_name(variant.symbol)) return false;
        variant.is_specialised = is_specialised_name(variant.symbol);
        for (size_t side = 0; side < COUNT_OF(variant.required_block); side++)
            variant.required_block[side] =
                (int)json_integer_value(json_array_get(json_object_get(item, "required_block"), side));
        VEC_PUSH(arena, variants, variant);
    }
    return true;
}

static bool read_document(Arena *arena, const char *file, const json_t *document, Manifest *manifest,
                          Error *error) {
    const json_t *kernels = json_object_get(document, "kernels");
    int schema = figure_at(document, "schema");
    if (schema > JSON_SCHEMA)
        return FAIL(error, "unsupported: its manifest has schema %d, and this kernfit reads schema %d",
                    schema, JSON_SCHEMA);
    if (schema != JSON_SCHEMA || !json_is_array(kernels))
        return FAIL(error, "corrupt: its manifest lists no kernels");
    for (size_t i = 0; i < json_array_size(kernels); i++) {
        const json_t *item = json_array_get(kernels, i);
        const char *arch = json_string_value(json_object_get(item, "arch"));
        ManifestEntry entry = {text_at(arena, item, "mangled"), file,
                               .registers = figure_at(item, "original_registers")};
        if (!entry.mangled || !arch || !arch_parse_name(str_of(arch), &entry.arch, NULL) ||
            !manifest_read_objects(arena, item, &entry.objects) ||
            !manifest_read_variants(arena, item, &entry.variants))
            return FAIL(error, "corrupt: kernel %zu of its manifest is malformed", i + 1);
        entry.namesake = map_get(&manifest->latest_by_name, str_of(entry.mangled));
        map_put(arena, &manifest->latest_by_name, str_of(entry.mangled), (int)manifest->entries.count);
        VEC_PUSH(arena, &manifest->entries, entry);
    }
    return true;
}

bool manifest_read(Arena *arena, const char *file, Str section, Manifest *manifest, Error *error) {
    while (section.size) {
        Str text = str_split(&section, '\0');
        if (!text.size) continue;
        json_error_t fault;
        json_t *document = json_loadb(text.data, text.size, 0, &fault);
        if (!document) return FAIL(error, "corrupt: its manifest is no JSON (%s)", fault.text);
        bool is_read = read_document(arena, file, document, manifest, error);
        json_decref(document);
        if (!is_read) return false;
    }
    return true;
}

static const KernelVariant *variant_named(const KernelVariantVec *variants, const char *symbol) {
    VEC_EACH (variant, variants)
        if (strcmp(variant->symbol, symbol) == 0) return variant;
    return NULL;
}

// A program may hold namesakes from several sources, and not all need have gone through the wrapper. A
// variant's symbol settles it, as that has a hash of the original.
static bool describes(const ManifestEntry *entry, const Kernel *kernel, int built_for) {
    if (kernel->variants.count) return variant_named(&entry->variants, kernel->variants.items[0].symbol);
    VEC_EACH (variant, &entry->variants)
        if (!kernel->is_from_ptx || variant->is_in_ptx) return false;
    return entry->arch == built_for || (kernel->is_from_ptx && entry->arch > built_for);
}

const ManifestEntry *manifest_find(const Manifest *manifest, const char *file, const Kernel *kernel,
                                   int built_for) {
    const ManifestEntry *found = NULL;
    for (int index = map_get(&manifest->latest_by_name, str_of(kernel->mangled)); index >= 0;
         index = manifest->entries.items[index].namesake) {
        const ManifestEntry *entry = &manifest->entries.items[index];
        if (strcmp(entry->file, file) != 0 || !describes(entry, kernel, built_for)) continue;
        if (entry->registers == kernel->registers) return entry;
        found = entry; // a device link or another compiler has changed the figures
    }
    return found;
}

static KernelVariant variant_of(const Kernel *kernel) {
    return (KernelVariant){.symbol = kernel->mangled,
                           .registers = kernel->registers,
                           .max_threads = kernel_thread_bound(kernel),
                           .stack_bytes = kernel->stack_bytes,
                           .spill_store_bytes = kernel_all_spill_stores(kernel),
                           .spill_load_bytes = kernel_all_spill_loads(kernel),
                           .shared_bytes = kernel->shared_bytes,
                           .is_specialised = is_specialised_name(kernel->mangled),
                           .shared_bytes_per_warp = UNKNOWN};
}

void kernels_adopt_variants(Arena *arena, KernelVec *kernels) {
    Arena scratch = {0};
    KernelVec variants = {0};
    size_t kept = 0;
    VEC_EACH (kernel, kernels) {
        if (is_variant_name(kernel->mangled))
            VEC_PUSH(&scratch, &variants, *kernel);
        else
            kernels->items[kept++] = *kernel;
    }
    kernels->count = kept;
    Map originals = {0};
    for (size_t i = 0; i < kept && variants.count; i++)
        map_put(&scratch, &originals, str_of(kernels->items[i].mangled), (int)i);
    VEC_EACH (variant, &variants) {
        VariantName name;
        variant_name_read(str_of(variant->mangled), &name);
        int index = map_get(&originals, name.original);
        if (index >= 0) VEC_PUSH(arena, &kernels->items[index].variants, variant_of(variant));
    }
    arena_free(&scratch);
}

// What moves in the machine code stays in PTX that has no variant.
static StackObjectVec without_moves(Arena *arena, const StackObjectVec *objects) {
    StackObjectVec all = {0};
    VEC_EACH (object, objects) {
        StackObject kept = {
            object->bytes,     "local",      "its variant is in the machine code alone, and not in the PTX",
            "needs-known-gpu", object->file, object->line};
        VEC_PUSH(arena, &all, stack_object_stays(object) ? *object : kept);
    }
    return all;
}

void kernel_take_manifest(Arena *arena, Kernel *kernel, const StackObjectVec *objects,
                          const KernelVariantVec *variants) {
    KernelVariantVec ordered = {0};
    VEC_EACH (listed, variants) {
        const KernelVariant *built = variant_named(&kernel->variants, listed->symbol);
        kernel->lacks_variants |= !built;
        if (!built) continue;
        KernelVariant variant = *built;
        variant.shared_bytes_per_warp = listed->shared_bytes_per_warp;
        variant.start_warps = listed->start_warps;
        variant.planned_block = listed->planned_block;
        variant.is_planned = listed->is_planned;
        variant.is_in_ptx = listed->is_in_ptx;
        variant.constants = listed->constants;
        memcpy(variant.required_block, listed->required_block, sizeof variant.required_block);
        VEC_PUSH(arena, &ordered, variant);
    }
    // A device link keeps the variants of every copy of a template.
    VEC_EACH (built, &kernel->variants)
        if (!variant_named(variants, built->symbol)) VEC_PUSH(arena, &ordered, *built);
    kernel->variants = ordered;
    StackObjectVec taken = kernel_has_general_variant(kernel) ? *objects : without_moves(arena, objects);
    kernel_take_objects(kernel, &taken);
    kernel->has_manifest = true;
}
