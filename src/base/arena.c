#include "base/arena.h"

#include <stdalign.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#if defined(__SANITIZE_ADDRESS__)
// One chunk for each allocation, so that the sanitizer sees every overrun.
enum { CHUNK_BYTES = 0 };
#else
enum { CHUNK_BYTES = 64 * 1024 };
#endif

struct ArenaChunk {
    ArenaChunk *next;
    size_t used, capacity;
    alignas(max_align_t) unsigned char bytes[];
};

static _Noreturn void out_of_memory(void) {
    fputs("kernfit: out of memory\n", stderr);
    _Exit(2);
}

void *checked_realloc(void *memory, size_t size) {
    void *resized = realloc(memory, size ? size : 1);
    if (!resized) out_of_memory();
    return resized;
}

static ArenaChunk *add_chunk(Arena *arena, size_t needed) {
    size_t capacity = needed > CHUNK_BYTES / 4 ? needed : CHUNK_BYTES;
    ArenaChunk *chunk = calloc(1, sizeof *chunk + capacity);
    if (!chunk) out_of_memory();
    chunk->capacity = capacity;
    // A chunk that is full at once goes behind the one that still has room.
    ArenaChunk **link = capacity == needed && arena->chunks ? &arena->chunks->next : &arena->chunks;
    chunk->next = *link;
    *link = chunk;
    return chunk;
}

void *arena_alloc(Arena *arena, size_t count, size_t size) {
    if (size && count > SIZE_MAX / 2 / size) out_of_memory();
    size_t needed = count * size;
    ArenaChunk *chunk = arena->chunks;
    if (!chunk || chunk->used + needed > chunk->capacity) chunk = add_chunk(arena, needed);
    void *memory = chunk->bytes + chunk->used;
    chunk->used += (needed + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
    return memory;
}

char *arena_copy(Arena *arena, const void *data, size_t size) {
    char *copy = arena_alloc(arena, size + 1, 1);
    if (size) memcpy(copy, data, size);
    return copy;
}

char *arena_strdup(Arena *arena, const char *text) {
    return arena_copy(arena, text, strlen(text));
}

char *arena_vprintf(Arena *arena, const char *format, va_list arguments) {
    char *formatted = NULL;
    int size = vasprintf(&formatted, format, arguments);
    if (size < 0) out_of_memory();
    char *copy = arena_copy(arena, formatted, (size_t)size);
    free(formatted);
    return copy;
}

char *arena_printf(Arena *arena, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = arena_vprintf(arena, format, arguments);
    va_end(arguments);
    return text;
}

void arena_adopt(Arena *into, Arena *from) {
    ArenaChunk **tail = &from->chunks;
    while (*tail) tail = &(*tail)->next;
    *tail = into->chunks;
    into->chunks = from->chunks;
    from->chunks = NULL;
}

void arena_free(Arena *arena) {
    while (arena->chunks) {
        ArenaChunk *next = arena->chunks->next;
        free(arena->chunks);
        arena->chunks = next;
    }
}
