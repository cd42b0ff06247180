// Changes whole words and lines. Most changes to single bytes give text that the parser turns down.
#include "base/buffer.h"
#include "base/vec.h"

#include <ctype.h>
#include <stdlib.h>

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed);

// Each is tried with its neighbours, and negated.
static const uint64_t round_numbers[] = {
    1, 2, 4, 8, 16, 32, 64, 256, 1024, 4096, 65536, 1ULL << 31, 1ULL << 32, 1ULL << 62, 1ULL << 63};

static size_t below(size_t limit, unsigned *seed) {
    return (size_t)rand_r(seed) % limit;
}

static bool is_in_word(char c) {
    return isalnum((unsigned char)c) || c == '_' || c == '%' || c == '$';
}

static bool is_in_line(char c) {
    return c != '\n';
}

// A word comes with the dot before it, and a line with the line end before it.
static Str any_part(Str text, bool (*is_inside)(char), unsigned *seed) {
    size_t first = below(text.size, seed), end = first + 1;
    while (first && is_inside(text.data[first]) && is_inside(text.data[first - 1])) first--;
    while (end < text.size && is_inside(text.data[end])) end++;
    if (!is_inside(text.data[first])) first++;
    if (first && (text.data[first - 1] == '.' || is_inside == is_in_line)) first--;
    return (Str){text.data + first, end - first};
}

static Str without_number(Str word) {
    while (word.size && !isalpha((unsigned char)word.data[word.size - 1])) word.size--;
    return word;
}

// Mostly a register or label of the same family, since another would not have the right type.
static Str word_like(Str text, Str word, unsigned *seed) {
    enum { TRIES = 64 };
    bool keeps_family = without_number(word).size < word.size && below(8, seed);
    for (int i = 0; i < TRIES && word.size; i++) {
        Str other = any_part(text, is_in_word, seed);
        if (other.size && !str_equal(other, word) &&
            (keeps_family ? str_equal(without_number(other), without_number(word))
                          : *other.data == *word.data))
            return other;
    }
    return word;
}

// Gives the part to replace, and adds what replaces it to `with`.
static Str choose_edit(Str text, Buffer *with, unsigned *seed) {
    if (below(3, seed)) {
        Str word = any_part(text, is_in_word, seed);
        if (word.size && isdigit((unsigned char)word.data[0])) {
            uint64_t number = round_numbers[below(COUNT_OF(round_numbers), seed)] + below(3, seed) - 1;
            buffer_printf(with, "%s%ju", below(8, seed) ? "" : "-", (uintmax_t)number);
        } else {
            buffer_add(with, word_like(text, word, seed));
        }
        return word;
    }
    Str line = any_part(text, is_in_line, seed);
    if (below(2, seed)) buffer_add(with, any_part(text, is_in_line, seed));
    if (with->size && below(2, seed)) line.size = 0;
    return line;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed) {
    if (!size || !below(8, &seed)) return LLVMFuzzerMutate(data, size, room);
    Str text = {(const char *)data, size};
    Buffer with = {0};
    Str part = choose_edit(text, &with, &seed);
    size_t at = (size_t)(part.data - text.data);
    if (size - part.size + with.size <= room) {
        memmove(data + at + with.size, data + at + part.size, size - at - part.size);
        if (with.size) memcpy(data + at, with.data, with.size);
        size = size - part.size + with.size;
    }
    buffer_free(&with);
    return size;
}
