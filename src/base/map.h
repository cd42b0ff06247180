// A hash table from text to an int, in an arena. A zeroed Map is empty. Keys are not copied.
#pragma once
#include "base/arena.h"
#include "base/str.h"

typedef struct MapSlot MapSlot;

typedef struct {
    MapSlot *slots;
    size_t count, capacity;
} Map;

// The value stored under `key`, or -1.
int map_get(const Map *map, Str key);
void map_put(Arena *arena, Map *map, Str key, int value);
