#include "optimize/table_writer.h"

#include "base/buffer.h"
#include "base/vec.h"
#include "gpu/arch.h"
#include "runtime/variant_table.h"

#include <stdlib.h>

typedef struct {
    const json_t *kernel, *variant;
    const char *name;
    int arch;
    size_t order;
} Row;

static const char *text_of(const json_t *object, const char *key) {
    return json_string_value(json_object_get(object, key));
}

static int32_t number_of(const json_t *object, const char *key, int32_t absent) {
    const json_t *value = json_object_get(object, key);
    return json_is_integer(value) ? (int32_t)json_integer_value(value) : absent;
}

// The newest architecture comes first, as it is the likeliest to have been loaded.
static int compare_rows(const void *left, const void *right) {
    const Row *a = left, *b = right;
    int by_name = strcmp(a->name, b->name),
        by_constants = !text_of(a->variant, "constants") - !text_of(b->variant, "constants");
    return by_name              ? by_name
           : by_constants       ? by_constants
           : a->arch != b->arch ? b->arch - a->arch
                                : (a->order > b->order) - (a->order < b->order);
}

// Adds to what follows the records, which starts at `start`. Returns the offset.
static uint32_t add_data(Buffer *data, size_t start, const void *bytes, size_t size) {
    while (data->size % sizeof(uint32_t)) buffer_add(data, (Str){"", 1});
    size_t offset = start + data->size;
    buffer_add(data, (Str){bytes, size});
    return (uint32_t)offset;
}

static void add_requirements(const json_t *variant, VariantRecord *record, Buffer *data, size_t start) {
    const json_t *arguments = json_object_get(variant, "required_arguments");
    for (size_t side = 0; side < COUNT_OF(record->required_block); side++)
        record->required_block[side] =
            (uint32_t)json_integer_value(json_array_get(json_object_get(variant, "required_block"), side));
    record->required_arguments = add_data(data, start, "", 0);
    record->required_argument_count = (uint32_t)json_array_size(arguments);
    for (size_t i = 0; i < json_array_size(arguments); i++) {
        const json_t *argument = json_array_get(arguments, i);
        RequiredArgument required = {.position = (uint16_t)number_of(argument, "position", 0),
                                     .offset = (uint16_t)number_of(argument, "offset", 0),
                                     .bytes = (uint16_t)number_of(argument, "bytes", 0),
                                     .is_member = json_is_true(json_object_get(argument, "member"))};
        uint64_t value = (uint64_t)json_integer_value(json_object_get(argument, "value"));
        for (size_t byte = 0; byte < sizeof required.value; byte++)
            required.value[byte] = (unsigned char)(value >> 8 * byte);
        add_data(data, start, &required, sizeof required);
    }
}

static VariantRecord record_of(const Row *row, Buffer *data, size_t start) {
    const json_t *weak = json_object_get(row->kernel, "weak_code"),
                 *relocations = json_object_get(weak, "relocations");
    const char *symbol = text_of(row->variant, "symbol");
    VariantRecord record = {.arch = row->arch,
                            .parameter_count = number_of(row->kernel, "parameters", 0),
                            .slab_bytes = number_of(row->variant, "shared_bytes_per_warp", 0),
                            .start_warps = number_of(row->variant, "start_warps", 0),
                            .is_likely = json_is_true(json_object_get(row->variant, "likely")),
                            .gain = number_of(row->variant, "estimated_gain", 0),
                            .needs_cache = json_is_true(json_object_get(row->variant, "needs_cache")),
                            .is_planned = json_is_true(json_object_get(row->variant, "planned")),
                            .planned_threads = number_of(row->variant, "planned_block", 0),
                            .planned_carveout = number_of(row->variant, "planned_carveout", NO_CARVEOUT),
                            .code_bytes = (uint32_t)number_of(weak, "bytes", 0),
                            .code_hash = (uint32_t)number_of(weak, "hash", 0),
                            .relocation_count = (uint32_t)json_array_size(relocations)};
    record.kernel = add_data(data, start, row->name, strlen(row->name) + 1);
    record.symbol = add_data(data, start, symbol, strlen(symbol) + 1);
    record.relocations = add_data(data, start, "", 0);
    for (size_t i = 0; i < record.relocation_count; i++)
        add_data(data, start, &(uint32_t){(uint32_t)json_integer_value(json_array_get(relocations, i))},
                 sizeof(uint32_t));
    add_requirements(row->variant, &record, data, start);
    return record;
}

Str table_write(Arena *arena, const json_t *kernels) {
    VEC(Row) rows = {0};
    size_t k = 0, v = 0;
    json_t *kernel = NULL, *variant = NULL;
    json_array_foreach (kernels, k, kernel) {
        int arch = 0;
        arch_parse_name(str_of(text_of(kernel, "arch")), &arch, NULL);
        json_array_foreach (json_object_get(kernel, "variants"), v, variant)
            VEC_PUSH(arena, &rows, (Row){kernel, variant, text_of(kernel, "mangled"), arch, rows.count});
    }
    if (!rows.count) return (Str){0};
    qsort(rows.items, rows.count, sizeof(Row), compare_rows);
    Buffer table = {0}, data = {0};
    VariantTable header = {.count = (uint32_t)rows.count};
    buffer_add(&table, (Str){(const char *)&header, sizeof header});
    VEC_EACH (row, &rows) {
        VariantRecord record = record_of(row, &data, sizeof header + rows.count * sizeof record);
        buffer_add(&table, (Str){(const char *)&record, sizeof record});
    }
    buffer_add(&table, buffer_view(&data));
    buffer_free(&data);
    return buffer_finish(&table, arena);
}
