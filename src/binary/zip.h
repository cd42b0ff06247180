// Reads the members of a zip file, such as a Python wheel, from memory.
#pragma once
#include "base/arena.h"
#include "base/error.h"
#include "base/str.h"

typedef struct Zip Zip;

typedef struct {
    Str name;      // valid until the next member
    uint64_t size; // unpacked, as the directory claims
} ZipMember;

bool zip_has_magic(Str bytes);

// NULL if it has no directory of members.
Zip *zip_open(Arena *arena, Str bytes, Error *error);
void zip_close(Zip *zip);

// False after the last member, or if zip_is_damaged.
bool zip_next(Zip *zip, ZipMember *member);
bool zip_is_damaged(const Zip *zip);

// Unpacks the first `size` bytes of the current member. If that is all of it, the checksum is compared.
bool zip_read(Zip *zip, char *into, size_t size, Error *error);
