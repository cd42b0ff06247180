#include "base/vec.h"

#include <string.h>

void *vec_make_room(Arena *arena, void *items, size_t count, size_t *capacity, size_t item_size) {
    if (items && count < *capacity) return items;
    *capacity = count ? 2 * count : 2;
    void *grown = arena_alloc(arena, *capacity, item_size);
    if (items) memcpy(grown, items, count * item_size);
    return grown;
}

bool ints_contain(const IntVec *ints, int value) {
    VEC_EACH (item, ints)
        if (*item == value) return true;
    return false;
}

bool strings_contain(const StringVec *strings, const char *text) {
    VEC_EACH (item, strings)
        if (strcmp(*item, text) == 0) return true;
    return false;
}

void strings_add_once(Arena *arena, StringVec *strings, const char *text) {
    if (!strings_contain(strings, text)) VEC_PUSH(arena, strings, text);
}
