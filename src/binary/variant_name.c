#include "binary/variant_name.h"

#include "binary/placement.h"

#include <inttypes.h>
#include <stdlib.h>

static const char mark[] = "__kernfit_";

const char *variant_name_write(Arena *arena, const VariantName *name) {
    return arena_printf(arena, "%.*s%s%.*s_sm%d_%08" PRIx32 "_%08" PRIx32, STR_ARG(name->original), mark,
                        STR_ARG(name->form), name->arch, name->code, name->hash);
}

static bool read_hexadecimal(Str text, uint32_t *number) {
    char digits[9] = "";
    if (text.size != sizeof digits - 1) return false;
    memcpy(digits, text.data, text.size);
    *number = (uint32_t)strtoul(digits, NULL, 16);
    return strspn(digits, "0123456789abcdef") == text.size;
}

bool variant_name_read(Str symbol, VariantName *name) {
    const char *found = symbol.size ? memmem(symbol.data, symbol.size, mark, strlen(mark)) : NULL;
    if (!found) return false;
    Str rest = str_between(found + strlen(mark), symbol.data + symbol.size);
    name->original = str_between(symbol.data, found);
    name->form = str_split(&rest, '_');
    Str arch = str_split(&rest, '_');
    int64_t number = 0;
    if (!str_starts_with(arch, "sm") || !str_to_int(str_drop(arch, 2), &number) || number < 1 ||
        number > 9999)
        return false;
    name->arch = (int)number;
    return read_hexadecimal(str_split(&rest, '_'), &name->code) && read_hexadecimal(rest, &name->hash);
}

bool is_variant_name(const char *symbol) {
    return variant_name_read(str_of(symbol), &(VariantName){0});
}

bool is_specialised_name(const char *symbol) {
    VariantName name;
    return variant_name_read(str_of(symbol), &name) && str_ends_with(name.form, "k");
}

VariantForm variant_form_read(Arena *arena, const char *symbol) {
    VariantName name;
    if (!variant_name_read(str_of(symbol), &name)) return (VariantForm){0};
    VariantForm form = {.is_specialised = is_specialised_name(symbol)};
    name.form.size -= form.is_specialised;
    form.spills_to_shared = str_ends_with(name.form, "x");
    Str cap = {name.form.data, name.form.size - form.spills_to_shared}, letters = str_split(&cap, 'c');
    for (size_t i = 0; i < letters.size; i++)
        for (Placement known = 0; known < PLACE_COUNT; known++)
            if (placement_letter(known) == letters.data[i])
                VEC_PUSH(arena, &form.placements, placement_name(known));
    int64_t registers = 0;
    form.is_valid = form.placements.count == letters.size &&
                    (!cap.size || (str_to_int(cap, &registers) && registers >= 0 && registers <= UINT16_MAX));
    if (form.is_valid) form.register_cap = (int)registers;
    return form;
}
