// The little of the machine code that has to be decoded: loads from and stores to local memory.
#pragma once
#include "base/str.h"

typedef struct {
    uint32_t offset; // in the text section
    uint8_t bytes;
    bool is_store;
} LocalAccess;

// False if the instruction at `offset` is neither an LDL nor an STL.
bool sass_local_access(int arch, Str code, uint32_t offset, LocalAccess *access);

size_t sass_count_local_accesses(int arch, Str code);
