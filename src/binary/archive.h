// The members of an `ar` archive: GNU, BSD or thin.
#pragma once
#include "base/error.h"
#include "base/str.h"

typedef struct {
    Str bytes, long_names;
    size_t next;
    uint64_t last_indexed; // where the symbol index says that the last member starts
    bool is_thin;          // its members are files of their own, named relative to it
    bool is_damaged;
} Archive;

typedef struct {
    Str name, contents;
} ArchiveMember;

bool archive_has_magic(Str bytes);
Archive archive_open(Str bytes);

// False at the end, or at a fault. A fault sets `is_damaged` and `error`; if it is that the member is
// cut short, the member is still returned with what there is of it.
bool archive_next(Archive *archive, ArchiveMember *member, Error *error);
