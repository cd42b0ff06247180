#include "base/buffer.h"

#include <stdio.h>
#include <stdlib.h>

static char *reserve(Buffer *buffer, size_t extra) {
    if (!buffer->data || buffer->size + extra >= buffer->capacity) {
        buffer->capacity = 2 * (buffer->size + extra) + 64;
        buffer->data = checked_realloc(buffer->data, buffer->capacity);
    }
    return buffer->data + buffer->size;
}

void buffer_add(Buffer *buffer, Str text) {
    char *end = reserve(buffer, text.size);
    if (text.size) memcpy(end, text.data, text.size);
    end[text.size] = '\0';
    buffer->size += text.size;
}

void buffer_puts(Buffer *buffer, const char *text) {
    buffer_add(buffer, str_of(text));
}

void buffer_vprintf(Buffer *buffer, const char *format, va_list arguments) {
    va_list again;
    va_copy(again, arguments);
    int size = vsnprintf(NULL, 0, format, again);
    va_end(again);
    if (size < 0) return;
    vsnprintf(reserve(buffer, (size_t)size), (size_t)size + 1, format, arguments);
    buffer->size += (size_t)size;
}

void buffer_printf(Buffer *buffer, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(buffer, format, arguments);
    va_end(arguments);
}

Str buffer_view(const Buffer *buffer) {
    return (Str){buffer->data ? buffer->data : "", buffer->size};
}

Str buffer_finish(Buffer *buffer, Arena *arena) {
    Str text = {arena_copy(arena, buffer->data, buffer->size), buffer->size};
    buffer_free(buffer);
    return text;
}

void buffer_free(Buffer *buffer) {
    free(buffer->data);
    *buffer = (Buffer){0};
}

Str text_replace_all(Arena *arena, Str text, const char *old, const char *replacement) {
    Buffer result = {0};
    for (const char *found; text.size && (found = memmem(text.data, text.size, old, strlen(old)));) {
        buffer_printf(&result, "%.*s%s", (int)(found - text.data), text.data, replacement);
        text = str_drop(text, (size_t)(found - text.data) + strlen(old));
    }
    buffer_add(&result, text);
    return buffer_finish(&result, arena);
}
