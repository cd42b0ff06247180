#include "passes/constants.h"

#include "analysis/evaluate.h"
#include "base/buffer.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

static bool comes_before(const ConstantArgument *a, const ConstantArgument *b) {
    return a->position != b->position ? a->position < b->position : a->offset < b->offset;
}

void constants_add(Arena *arena, Constants *constants, ConstantArgument argument) {
    VEC_PUSH(arena, &constants->arguments, argument);
    ConstantArgument *items = constants->arguments.items;
    for (size_t i = constants->arguments.count - 1; i > 0 && comes_before(&argument, &items[i - 1]); i--) {
        items[i] = items[i - 1];
        items[i - 1] = argument;
    }
}

void constant_set_bits(ConstantArgument *argument, uint64_t bits, int bytes) {
    argument->is_negative = bytes >= 4 && bits_signed(bits, bytes) < 0;
    argument->value = argument->is_negative ? (uint64_t)bits_signed(bits, bytes) : bits_unsigned(bits, bytes);
}

bool constant_fits(const ConstantArgument *argument, int bytes) {
    uint64_t value = argument->value;
    return value ==
           (argument->is_negative ? (uint64_t)bits_signed(value, bytes) : bits_unsigned(value, bytes));
}

bool constants_equal(const Constants *a, const Constants *b) {
    if (a->arguments.count != b->arguments.count || memcmp(a->block, b->block, sizeof a->block) != 0)
        return false;
    for (size_t i = 0; i < a->arguments.count; i++) {
        const ConstantArgument *x = &a->arguments.items[i], *y = &b->arguments.items[i];
        if (x->position != y->position || x->offset != y->offset || x->bytes != y->bytes ||
            x->value != y->value)
            return false;
    }
    return true;
}

const char *constant_name(Arena *arena, const ConstantArgument *argument) {
    return argument->bytes
               ? arena_printf(arena, "arg%d+%d:%d", argument->position, argument->offset, argument->bytes)
               : arena_printf(arena, "arg%d", argument->position);
}

static bool read_within(Str text, int least, int most, int *number) {
    int64_t found = 0;
    if (!str_to_int(text, &found) || found < least || found > most) return false;
    *number = (int)found;
    return true;
}

bool constant_name_read(Str name, ConstantArgument *argument) {
    enum { FARTHEST = 32767 };
    if (!str_starts_with(name, "arg")) return false;
    Str rest = str_drop(name, strlen("arg"));
    argument->offset = argument->bytes = 0;
    if (!read_within(str_split(&rest, '+'), 0, FARTHEST, &argument->position)) return false;
    if (!str_contains(name, "+")) return true;
    return read_within(str_split(&rest, ':'), 0, FARTHEST, &argument->offset) && str_in(rest, "1 2 4 8") &&
           read_within(rest, 1, 8, &argument->bytes);
}

const char *constant_value_text(Arena *arena, const ConstantArgument *argument) {
    return argument->is_negative ? arena_printf(arena, "%" PRId64, (int64_t)argument->value)
                                 : arena_printf(arena, "%" PRIu64, argument->value);
}

const char *constants_text(Arena *arena, const Constants *constants) {
    const int *block = constants->block;
    Buffer text = {0};
    VEC_EACH (argument, &constants->arguments)
        buffer_printf(&text, " %s=%s", constant_name(arena, argument), constant_value_text(arena, argument));
    if (block[0]) buffer_printf(&text, " blockdim=%dx%dx%d", block[0], block[1], block[2]);
    return text.size ? buffer_finish(&text, arena).data + 1 : "";
}

bool constants_has_field(Str key) {
    return str_is(key, "blockdim") ||
           (str_starts_with(key, "arg") && key.size > 3 && isdigit((unsigned char)key.data[3]));
}

static bool read_value(const char *text, ConstantArgument *argument) {
    const char *digits = text + (*text == '-');
    bool is_hexadecimal = str_starts_with(str_of(digits), "0x");
    char *end = NULL;
    errno = 0;
    uint64_t magnitude = strtoull(digits, &end, is_hexadecimal ? 16 : 10);
    argument->is_negative = *text == '-' && magnitude;
    argument->value = argument->is_negative ? 0 - magnitude : magnitude;
    return isdigit((unsigned char)*digits) && !*end && !errno &&
           (!argument->is_negative || (int64_t)argument->value < 0);
}

static bool read_block(Str value, int block[3]) {
    enum { MOST_THREADS = 1024, DEEPEST = 64 };
    if (!value.size || str_ends_with(value, "x")) return false;
    for (int side = 0; side < 3; side++) {
        block[side] = 1;
        if (value.size &&
            !read_within(str_split(&value, 'x'), 1, side == 2 ? DEEPEST : MOST_THREADS, &block[side]))
            return false;
    }
    return !value.size && block[0] * block[1] * block[2] <= MOST_THREADS;
}

static bool overlap(const ConstantArgument *a, const ConstantArgument *b) {
    return a->position == b->position &&
           (!a->bytes || !b->bytes || (a->offset < b->offset + b->bytes && b->offset < a->offset + a->bytes));
}

bool constants_read_field(Arena *arena, Str key, Str value, Constants *constants, Error *error) {
    if (str_is(key, "blockdim"))
        return read_block(value, constants->block) ||
               FAIL(error, "blockdim takes a block that can launch, such as 256 or 16x16x1, not '%.*s'",
                    STR_ARG(value));
    ConstantArgument argument = {0};
    if (!constant_name_read(key, &argument))
        return FAIL(error, "'%.*s' is not argPOSITION, or argPOSITION+OFFSET:BYTES with 1, 2, 4 or 8 bytes",
                    STR_ARG(key));
    if (!read_value(arena_copy(arena, value.data, value.size), &argument) ||
        !constant_fits(&argument, argument.bytes ? argument.bytes : 8))
        return FAIL(error, "%.*s takes an integer that fits it, not '%.*s'", STR_ARG(key), STR_ARG(value));
    VEC_EACH (other, &constants->arguments)
        if (overlap(other, &argument))
            return FAIL(error, "%.*s overlaps %s", STR_ARG(key), constant_name(arena, other));
    constants_add(arena, constants, argument);
    return true;
}
