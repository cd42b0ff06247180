// A view of text that need not end in NUL.
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

typedef struct {
    const char *data;
    size_t size;
} Str;

// The arguments for a "%.*s" conversion.
#define STR_ARG(s) (int)(s).size, (s).data ? (s).data : ""

static inline Str str_of(const char *text) {
    return (Str){text, strlen(text)};
}

static inline Str str_between(const char *start, const char *end) {
    return (Str){start, (size_t)(end - start)};
}

static inline bool str_equal(Str a, Str b) {
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

static inline bool str_is(Str s, const char *text) {
    return str_equal(s, str_of(text));
}

static inline Str str_drop(Str s, size_t count) {
    if (count > s.size) count = s.size;
    return count ? (Str){s.data + count, s.size - count} : s;
}

bool str_starts_with(Str s, const char *prefix);
bool str_ends_with(Str s, const char *suffix);
bool str_contains(Str s, const char *part);
// Whether `s` is one of the space-separated `words`.
bool str_in(Str s, const char *words);
Str str_trim(Str s);
// Without the UTF-8 byte-order mark that some editors put first.
Str str_without_mark(Str s);
// Returns the text before the first `separator` (all of it if there is none) and leaves what follows.
Str str_split(Str *rest, char separator);
// Accepts only a whole decimal number, with an optional minus sign, that fits.
bool str_to_int(Str s, int64_t *value);
// The fewest insertions, deletions and replacements that turn one text into the other.
size_t str_distance(Str a, Str b);
uint64_t str_hash(Str s);
