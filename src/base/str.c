#include "base/str.h"

#include "base/arena.h"

#include <ctype.h>
#include <stdlib.h>

bool str_starts_with(Str s, const char *prefix) {
    size_t size = strlen(prefix);
    return s.size >= size && str_is((Str){s.data, size}, prefix);
}

bool str_ends_with(Str s, const char *suffix) {
    size_t size = strlen(suffix);
    return s.size >= size && str_is(str_drop(s, s.size - size), suffix);
}

bool str_contains(Str s, const char *part) {
    return s.size ? memmem(s.data, s.size, part, strlen(part)) != NULL : !*part;
}

bool str_in(Str s, const char *words) {
    for (Str rest = str_of(words); rest.size;)
        if (str_equal(str_split(&rest, ' '), s)) return true;
    return false;
}

Str str_trim(Str s) {
    while (s.size && isspace((unsigned char)s.data[0])) s = str_drop(s, 1);
    while (s.size && isspace((unsigned char)s.data[s.size - 1])) s.size--;
    return s;
}

Str str_without_mark(Str s) {
    return str_starts_with(s, "\ufeff") ? str_drop(s, strlen("\ufeff")) : s;
}

Str str_split(Str *rest, char separator) {
    const char *found = rest->size ? memchr(rest->data, separator, rest->size) : NULL;
    Str head = found ? str_between(rest->data, found) : *rest;
    *rest = str_drop(*rest, head.size + 1);
    return head;
}

bool str_to_int(Str s, int64_t *value) {
    bool negative = str_starts_with(s, "-");
    s = str_drop(s, negative);
    int64_t sum = 0;
    for (size_t i = 0; i < s.size; i++) {
        if (!isdigit((unsigned char)s.data[i])) return false;
        if (__builtin_mul_overflow(sum, 10, &sum) || __builtin_add_overflow(sum, s.data[i] - '0', &sum))
            return false;
    }
    if (s.size) *value = negative ? -sum : sum;
    return s.size > 0;
}

size_t str_distance(Str a, Str b) {
    size_t *row = checked_realloc(NULL, (b.size + 1) * sizeof *row);
    for (size_t j = 0; j <= b.size; j++) row[j] = j;
    for (size_t i = 0; i < a.size; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 0; j < b.size; j++) {
            size_t replace = diagonal + (a.data[i] != b.data[j]);
            size_t shift = (row[j] < row[j + 1] ? row[j] : row[j + 1]) + 1;
            diagonal = row[j + 1];
            row[j + 1] = replace < shift ? replace : shift;
        }
    }
    size_t distance = row[b.size];
    free(row);
    return distance;
}

// FNV-1a.
uint64_t str_hash(Str s) {
    uint64_t hash = 14695981039346656037U;
    for (size_t i = 0; i < s.size; i++) hash = (hash ^ (unsigned char)s.data[i]) * 1099511628211U;
    return hash;
}
