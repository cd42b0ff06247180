// Growable arrays in an arena. A zeroed one is empty. Growing moves the items.
#pragma once
#include "base/arena.h"

#include <stdbool.h>

#define VEC(Type)                                                                                            \
    struct {                                                                                                 \
        Type *items; /* NOLINT(bugprone-macro-parentheses): a type */                                        \
        size_t count, capacity;                                                                              \
    }

void *vec_make_room(Arena *arena, void *items, size_t count, size_t *capacity, size_t item_size)
    __attribute__((returns_nonnull));

#define VEC_PUSH(arena, vec, ...)                                                                            \
    do {                                                                                                     \
        (vec)->items =                                                                                       \
            vec_make_room(arena, (vec)->items, (vec)->count, &(vec)->capacity, sizeof *(vec)->items);        \
        (vec)->items[(vec)->count] = __VA_ARGS__;                                                            \
        (vec)->count++;                                                                                      \
    } while (0)

// Runs the next statement with `item` pointing at each element in turn.
// NOLINTBEGIN(bugprone-macro-parentheses): declares a name
#define VEC_EACH(item, vec)                                                                                  \
    for (__typeof__(*(vec)->items) *item = (vec)->items; item && item != (vec)->items + (vec)->count; item++)
// NOLINTEND(bugprone-macro-parentheses)

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

typedef VEC(const char *) StringVec;
typedef VEC(int) IntVec;

bool ints_contain(const IntVec *ints, int value);
bool strings_contain(const StringVec *strings, const char *text);
// Adds the text, without copying it, unless the list has it already.
void strings_add_once(Arena *arena, StringVec *strings, const char *text);
