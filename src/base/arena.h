// Memory that is freed all at once. Running out of memory ends the process with exit status 2.
#pragma once
#include <stdarg.h>
#include <stddef.h>

typedef struct ArenaChunk ArenaChunk;

// A zeroed Arena is empty and ready. It belongs to one thread at a time.
typedef struct {
    ArenaChunk *chunks;
} Arena;

// Zeroed room for `count` items of `size` bytes.
void *arena_alloc(Arena *arena, size_t count, size_t size) __attribute__((returns_nonnull));
#define ARENA_NEW(arena, Type) ((Type *)arena_alloc(arena, 1, sizeof(Type)))
#define ARENA_ARRAY(arena, Type, count) ((Type *)arena_alloc(arena, count, sizeof(Type)))

// A copy of `size` bytes with a NUL after them.
char *arena_copy(Arena *arena, const void *data, size_t size) __attribute__((returns_nonnull));
char *arena_strdup(Arena *arena, const char *text) __attribute__((returns_nonnull));
char *arena_printf(Arena *arena, const char *format, ...)
    __attribute__((format(printf, 2, 3), returns_nonnull));
char *arena_vprintf(Arena *arena, const char *format, va_list arguments)
    __attribute__((format(printf, 2, 0), returns_nonnull));

// Makes `into` the owner of everything in `from`, which becomes empty.
void arena_adopt(Arena *into, Arena *from);
void arena_free(Arena *arena);

// realloc that never returns NULL.
void *checked_realloc(void *memory, size_t size) __attribute__((returns_nonnull));
