#include "optimize/plan.h"

#include "base/file.h"
#include "binary/kernel_name.h"
#include "binary/log_text.h"
#include "binary/variant_name.h"
#include "gpu/arch.h"

#include <ctype.h>
#include <stdlib.h>

enum { FORMAT_VERSION = 1 };

uint32_t plan_fingerprint(const PtxFunction *function) {
    uint64_t hash = (uint64_t)function->max_threads;
    VEC_EACH (variable, &function->variables) hash = hash * 31 + (uint64_t)variable->bytes;
    VEC_EACH (statement, &function->statements) {
        if (statement->kind != PTX_INSTRUCTION) continue;
        hash = hash * 31 + str_hash(statement->opcode);
        for (int i = 0; i < statement->operand_count; i++)
            hash = hash * 31 + (uint64_t)statement->operands[i].value;
    }
    return (uint32_t)(hash ^ hash >> 32);
}

bool plan_entry_moves_arrays(const PlanEntry *entry) {
    VEC_EACH (placement, &entry->arrays)
        if (*placement != PLACE_LOCAL) return true;
    return false;
}

Placement plan_entry_placement(const PlanEntry *entry, int object) {
    if (entry->arrays.count == 1) return entry->arrays.items[0];
    return (size_t)object < entry->arrays.count ? entry->arrays.items[object] : PLACE_LOCAL;
}

const char *plan_entry_text(Arena *arena, const PlanEntry *entry) {
    Buffer text = {0};
    buffer_printf(&text, "kernel %s arch=sm_%d code=%08x", entry->mangled, entry->arch, entry->code);
    if (entry->block) buffer_printf(&text, " block=%d", entry->block);
    if (plan_entry_is_specialised(entry))
        buffer_printf(&text, " %s", constants_text(arena, &entry->constants));
    for (size_t i = 0; i < entry->arrays.count; i++)
        buffer_printf(&text, "%s%s", i ? "," : " arrays=", placement_name(entry->arrays.items[i]));
    if (entry->carveout >= 0) buffer_printf(&text, " carveout=%d", entry->carveout);
    if (entry->registers) buffer_printf(&text, " registers=%d", entry->registers);
    if (entry->spills_to_shared) buffer_puts(&text, " spills=shared");
    return buffer_finish(&text, arena).data;
}

Str plan_entry_form(Arena *arena, const PlanEntry *entry) {
    Buffer form = {0};
    VEC_EACH (placement, &entry->arrays) buffer_printf(&form, "%c", placement_letter(*placement));
    if (entry->registers) buffer_printf(&form, "c%d", entry->registers);
    if (entry->spills_to_shared) buffer_puts(&form, "x");
    if (plan_entry_is_specialised(entry)) buffer_puts(&form, "k");
    return buffer_finish(&form, arena);
}

bool plan_entry_of_variant(Arena *arena, Str symbol, PlanEntry *entry) {
    VariantName name;
    if (!variant_name_read(symbol, &name)) return false;
    VariantForm form = variant_form_read(arena, arena_copy(arena, symbol.data, symbol.size));
    *entry = (PlanEntry){.mangled = arena_copy(arena, name.original.data, name.original.size),
                         .arch = name.arch,
                         .code = name.code,
                         .carveout = -1,
                         .registers = form.register_cap,
                         .spills_to_shared = form.spills_to_shared};
    VEC_EACH (word, &form.placements) {
        Placement placement = PLACE_LOCAL;
        if (placement_parse(*word, &placement)) VEC_PUSH(arena, &entry->arrays, placement);
    }
    return form.is_valid;
}

static Str next_word(Str *rest) {
    Str text = str_trim(*rest), word = {text.data, 0};
    while (word.size < text.size && !isspace((unsigned char)text.data[word.size])) word.size++;
    *rest = str_drop(text, word.size);
    return word;
}

static bool read_number(Str key, Str value, int least, int most, int *number, Error *error) {
    int64_t found = 0;
    if (!str_to_int(value, &found) || found < least || found > most)
        return FAIL(error, "%.*s takes a number from %d to %d, not '%.*s'", STR_ARG(key), least, most,
                    STR_ARG(value));
    *number = (int)found;
    return true;
}

static bool read_arrays(Arena *arena, Str value, PlanEntry *entry, Error *error) {
    do {
        Str name = str_split(&value, ',');
        Placement placement = PLACE_LOCAL;
        if (!placement_parse(arena_copy(arena, name.data, name.size), &placement))
            return FAIL(error, "'%.*s' is not local, shared, prefix, table, parameter, registers or selects",
                        STR_ARG(name));
        VEC_PUSH(arena, &entry->arrays, placement);
    } while (value.size);
    return true;
}

static bool read_field(Arena *arena, Str key, Str value, PlanEntry *entry, Error *error) {
    const char *text = arena_copy(arena, value.data, value.size);
    if (constants_has_field(key)) return constants_read_field(arena, key, value, &entry->constants, error);
    if (str_is(key, "block")) return read_number(key, value, 1, 1024, &entry->block, error);
    if (str_is(key, "carveout")) return read_number(key, value, 0, 100, &entry->carveout, error);
    if (str_is(key, "registers")) return read_number(key, value, 24, 255, &entry->registers, error);
    if (str_is(key, "arrays")) return read_arrays(arena, value, entry, error);
    if (str_is(key, "arch"))
        return arch_parse_name(value, &entry->arch, NULL) || FAIL(error, "'%s' is not an architecture", text);
    if (str_is(key, "spills")) {
        entry->spills_to_shared = str_is(value, "shared");
        return entry->spills_to_shared || FAIL(error, "spills takes 'shared', not '%s'", text);
    }
    if (!str_is(key, "code")) return FAIL(error, "unknown field '%.*s'", STR_ARG(key));
    entry->code = (uint32_t)strtoul(text, NULL, 16);
    return (value.size == 8 && strspn(text, "0123456789abcdefABCDEF") == 8) ||
           FAIL(error, "code takes 8 hexadecimal digits, not '%s'", text);
}

bool plan_entry_parse(Arena *arena, Str line, PlanEntry *entry, Error *error) {
    Str first = next_word(&line), name = next_word(&line);
    if (!str_is(first, "kernel") || !name.size || str_contains(name, "="))
        return FAIL(error, "expected 'kernel NAME FIELD=VALUE...'");
    *entry = (PlanEntry){.mangled = arena_copy(arena, name.data, name.size), .carveout = -1};
    Map seen = {0};
    for (Str value = next_word(&line); value.size; value = next_word(&line)) {
        if (!seen.count && !str_contains(value, "=") && strpbrk(entry->mangled, "(<"))
            return FAIL(error,
                        "an entry names its kernel by the symbol, as 'kernfit report --json' gives it");
        Str key = str_split(&value, '=');
        if (map_get(&seen, key) != NONE) return FAIL(error, "'%.*s' is given twice", STR_ARG(key));
        map_put(arena, &seen, key, 1);
        if (!read_field(arena, key, value, entry, error)) return false;
    }
    int threads = constants_threads(&entry->constants);
    if (entry->block && threads && entry->block != threads)
        return FAIL(error, "blockdim has %d threads, and block says %d", threads, entry->block);
    return (entry->arch && map_get(&seen, str_of("code")) != NONE) ||
           FAIL(error, "an entry needs both arch and code");
}

static bool read_version(Str line, Error *error) {
    int64_t version = 0;
    if (!str_is(next_word(&line), "kernfit-plan") || !str_to_int(str_trim(line), &version))
        return FAIL(error, "this is not a plan, which starts with 'kernfit-plan %d'", FORMAT_VERSION);
    return version == FORMAT_VERSION || FAIL(error, "this kernfit reads plans of version %d, not %lld",
                                             FORMAT_VERSION, (long long)version);
}

// `place` gives the entry its remark, path and line.
static bool read_entry(Arena *arena, Str line, const PlanEntry *place, Plan *plan, Map *seen, Error *error) {
    PlanEntry entry;
    if (!plan_entry_parse(arena, line, &entry, error)) return false;
    Str kernel = str_of(arena_printf(arena, "%d %s", entry.arch, entry.mangled)),
        key = str_of(arena_printf(arena, "%s %s", kernel.data, constants_text(arena, &entry.constants)));
    bool is_specialised = plan_entry_is_specialised(&entry);
    if (map_get(seen, key) != NONE)
        return FAIL(error, "this kernel already has an entry for sm_%d%s", entry.arch,
                    is_specialised ? " with these constants" : "");
    map_put(arena, seen, key, 1);
    int earlier = map_get(seen, kernel) + 1;
    if (is_specialised && earlier == MOST_SPECIALISED_ENTRIES)
        return FAIL(error, "a kernel can have only %d entries with constants for sm_%d", earlier, entry.arch);
    if (is_specialised) map_put(arena, seen, kernel, earlier);
    entry.remark = place->remark;
    entry.path = place->path;
    entry.line = place->line;
    VEC_PUSH(arena, plan, entry);
    return true;
}

bool plan_parse(Arena *arena, const char *path, Str text, Plan *plan, Error *error) {
    bool has_version = false;
    Map seen = {0};
    const char *remark = NULL;
    int number = 1;
    for (Str rest = log_text_clean(arena, text); rest.size; number++) {
        Str comment = str_split(&rest, '\n'), line = str_trim(str_split(&comment, '#'));
        comment = str_trim(comment);
        PlanEntry place = {.remark = remark, .path = path, .line = number};
        if (line.size &&
            !(has_version ? read_entry(arena, line, &place, plan, &seen, error) : read_version(line, error)))
            return FAIL(error, "%s:%d: %s", path, number, error->message);
        has_version |= line.size > 0;
        remark = !line.size && comment.size ? arena_copy(arena, comment.data, comment.size) : NULL;
    }
    return has_version || FAIL(error, "%s:1: the plan is empty; it should start with 'kernfit-plan %d'", path,
                               FORMAT_VERSION);
}

bool plan_read(Arena *arena, const char *path, Plan *plan, Error *error) {
    Str text;
    return file_read_as(arena, path, FILE_SETTINGS, &text, error) &&
           plan_parse(arena, path, text, plan, error);
}

bool plan_write(Arena *arena, const char *path, const Plan *plan, Error *error) {
    Buffer text = {0};
    buffer_printf(&text, "kernfit-plan %d\n", FORMAT_VERSION);
    VEC_EACH (entry, plan) {
        if (entry->remark) buffer_printf(&text, "\n# %s", entry->remark);
        buffer_printf(&text, "\n%s\n", plan_entry_text(arena, entry));
    }
    return file_write(path, buffer_finish(&text, arena), error);
}

PlanEntry *plan_find(const Plan *plan, const char *mangled, int arch) {
    VEC_EACH (entry, plan)
        if (entry->arch == arch && strcmp(entry->mangled, mangled) == 0 && !plan_entry_is_specialised(entry))
            return entry;
    return NULL;
}

const PlanEntry *plan_find_by_plain_name(const Plan *plan, const char *name) {
    Str spellings[] = {str_of(name), kernel_name_short(name), kernel_name_bare(name),
                       kernel_name_short(name)};
    spellings[3] = str_split(&spellings[3], '<');
    VEC_EACH (entry, plan)
        for (size_t i = 0; i < COUNT_OF(spellings); i++)
            if (str_is(spellings[i], entry->mangled)) return entry;
    return NULL;
}
