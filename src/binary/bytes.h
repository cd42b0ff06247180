// Checked reads from untrusted little-endian data.
#pragma once
#include "base/str.h"

// The `size` bytes at `offset`, if all of them are there.
static inline bool bytes_slice(Str bytes, uint64_t offset, uint64_t size, Str *slice) {
    if (offset > bytes.size || size > bytes.size - offset) return false;
    *slice = (Str){str_drop(bytes, offset).data, size};
    return true;
}

// Copies `size` bytes, or zeroes `into` and returns false if they are not all there.
static inline bool bytes_copy(Str bytes, uint64_t offset, void *into, size_t size) {
    bool present = offset < bytes.size && size <= bytes.size - offset;
    if (present)
        memcpy(into, bytes.data + offset, size);
    else
        memset(into, 0, size);
    return present;
}

// Each of these gives 0 past the end.
static inline uint16_t bytes_u16(Str bytes, uint64_t offset) {
    uint16_t value;
    bytes_copy(bytes, offset, &value, sizeof value);
    return value;
}

static inline uint32_t bytes_u32(Str bytes, uint64_t offset) {
    uint32_t value;
    bytes_copy(bytes, offset, &value, sizeof value);
    return value;
}

static inline uint64_t bytes_u64(Str bytes, uint64_t offset) {
    uint64_t value;
    bytes_copy(bytes, offset, &value, sizeof value);
    return value;
}

// What comes before the first NUL.
static inline Str bytes_text(Str bytes) {
    return str_split(&bytes, '\0');
}
