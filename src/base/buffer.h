// Text or bytes built up piece by piece. A zeroed Buffer is empty; free it with buffer_free.
#pragma once
#include "base/arena.h"
#include "base/str.h"

typedef struct {
    char *data; // NUL-terminated once anything was added
    size_t size, capacity;
} Buffer;

void buffer_add(Buffer *buffer, Str text);
void buffer_puts(Buffer *buffer, const char *text);
void buffer_printf(Buffer *buffer, const char *format, ...) __attribute__((format(printf, 2, 3)));
void buffer_vprintf(Buffer *buffer, const char *format, va_list arguments)
    __attribute__((format(printf, 2, 0)));
Str buffer_view(const Buffer *buffer);
// Moves the contents into the arena, NUL-terminated, and frees the buffer.
Str buffer_finish(Buffer *buffer, Arena *arena);
void buffer_free(Buffer *buffer);

// A copy in the arena, NUL-terminated.
Str text_replace_all(Arena *arena, Str text, const char *old, const char *replacement);
