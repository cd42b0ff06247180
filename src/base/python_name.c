// Numba follows the Itanium scheme without its substitutions, and adds two ABI tags:
//
//   _ZN 8__main__ 4hist B2v1 B106cw51c... E 5Array I i Li2E 1C 7mutable 7aligned E x
//       module    name  number, options     int32[:, ::1]                        int64
#include "base/python_name.h"

#include "base/buffer.h"
#include "base/vec.h"

#include <ctype.h>
#include <stdlib.h>

enum { DEEPEST_TYPE = 8, MOST_DIMENSIONS = 32, WARP_HASH_DIGITS = 8 };

static bool skip(const char **at, const char *text) {
    size_t size = strlen(text);
    if (strncmp(*at, text, size) != 0) return false;
    *at += size;
    return true;
}

// A length, and then that many characters. Empty if there is none.
static Str take_identifier(const char **at) {
    char *start = NULL;
    size_t size = isdigit((unsigned char)**at) ? strtoul(*at, &start, 10) : 0;
    if (!size || strnlen(start, size) < size) return (Str){0};
    *at = start + size;
    return (Str){start, size};
}

static bool add_type(Buffer *out, const char **at, int depth);

static bool add_types(Buffer *out, const char **at, char end, int depth) {
    for (bool is_first = true; **at != end; is_first = false) {
        if (!is_first) buffer_puts(out, ", ");
        if (!add_type(out, at, depth)) return false;
    }
    return true;
}

static bool add_array(Buffer *out, const char **at, int depth) {
    if (!add_type(out, at, depth) || !skip(at, "Li")) return false;
    char *end = NULL;
    long rank = strtol(*at, &end, 10);
    *at = end;
    if (rank < 0 || rank > MOST_DIMENSIONS || !skip(at, "E")) return false;
    Str layout = take_identifier(at);
    long dense = str_is(layout, "C") ? rank - 1 : str_is(layout, "F") ? 0 : -1;
    buffer_puts(out, rank ? "[" : "[()");
    for (long side = 0; side < rank; side++)
        buffer_printf(out, "%s%s", side ? ", " : "", side == dense ? "::1" : ":");
    buffer_puts(out, "]");
    while (take_identifier(at).size) continue;
    return skip(at, "E");
}

static bool add_type(Buffer *out, const char **at, int depth) {
    static const char *const numbers[][2] = {
        {"b", "boolean"}, {"h", "uint8"},   {"a", "int8"},   {"t", "uint16"}, {"s", "int16"},
        {"j", "uint32"},  {"i", "int32"},   {"y", "uint64"}, {"x", "int64"},  {"Dh", "float16"},
        {"f", "float32"}, {"d", "float64"}, {"v", ""}};
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        if (!skip(at, numbers[i][0])) continue;
        buffer_puts(out, numbers[i][1]);
        return true;
    }
    if (skip(at, "Li")) {
        Str digits = {*at, strspn(*at, "-0123456789")};
        buffer_add(out, digits);
        *at += digits.size;
        return skip(at, "E");
    }
    Str name = take_identifier(at);
    if (!name.size || depth == DEEPEST_TYPE) return false;
    if (str_is(name, "Array") && skip(at, "I")) return add_array(out, at, depth + 1);
    buffer_add(out, name);
    if (!skip(at, "I")) return true;
    buffer_puts(out, "(");
    bool is_whole = add_types(out, at, 'E', depth + 1) && skip(at, "E");
    buffer_puts(out, ")");
    return is_whole;
}

// These scopes are no part of what the user wrote.
static bool is_implied(Str scope) {
    return str_in(scope, "cudapy __main__ _3clocals_3e");
}

const char *numba_name(Arena *arena, const char *symbol) {
    const char *at = symbol;
    if (!skip(&at, "_ZN")) return NULL;
    const char *scopes = at;
    while (take_identifier(&at).size) continue;
    Str number = skip(&at, "B") ? take_identifier(&at) : (Str){0};
    if (!str_starts_with(number, "v") || !str_to_int(str_drop(number, 1), &(int64_t){0}) || !skip(&at, "B") ||
        !take_identifier(&at).size || !skip(&at, "E"))
        return NULL;
    Buffer name = {0}, parameters = {0};
    for (Str scope; (scope = take_identifier(&scopes)).size;)
        if (!is_implied(scope) || *scopes == 'B')
            buffer_printf(&name, "%s%.*s", name.size ? "." : "", STR_ARG(scope));
    Str types = add_types(&parameters, &at, '\0', 0) ? buffer_view(&parameters) : str_of("...");
    buffer_printf(&name, "(%.*s)", STR_ARG(types));
    buffer_free(&parameters);
    return buffer_finish(&name, arena).data;
}

const char *warp_name(Arena *arena, const char *symbol) {
    static const char mark[] = "_cuda_kernel_";
    const char *end = strstr(symbol, mark);
    while (end && !str_in(str_of(end + strlen(mark)), "forward backward")) end = strstr(end + 1, mark);
    if (!end || end == symbol || str_starts_with(str_of(symbol), "_Z")) return NULL;
    Str name = str_between(symbol, end);
    // The option strip_hash leaves it out.
    if (name.size > WARP_HASH_DIGITS + 1 && end[-WARP_HASH_DIGITS - 1] == '_' &&
        strspn(end - WARP_HASH_DIGITS, "0123456789abcdef") == WARP_HASH_DIGITS)
        name.size -= WARP_HASH_DIGITS + 1;
    return arena_printf(arena, "%.*s%s", STR_ARG(name),
                        str_ends_with(str_of(end), "backward") ? ".backward" : "");
}
