#include "base/vec.h"

#include <string.h>

void *vec_make_room(Arena *arena, void *items, size_t count, size_t *capacity, size_t item_size) {
    if (items && count < *capacity) return items;
    *capacity = count ? 2 * count : 2;
    void *grown = arena_alloc(arena, *capacity, item_size);
    if (items) memcpy(grown, items, count * item_size);
    return grown;
}
