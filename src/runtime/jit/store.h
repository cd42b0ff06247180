// The cache's files. A record is a list of byte strings, of which the first KEY_PARTS are its key. The file
// holds the key whole, so two keys with one hash cannot be confused, and a checksum.
#pragma once
#include "base/str.h"
#include "runtime/jit/protocol.h"

#include <limits.h>

enum { MOST_RECORD_PARTS = 64 };

typedef struct {
    Str parts[MOST_RECORD_PARTS];
    size_t count;
    void *memory; // of one that was read. Its parts are aligned for any integer, and a NUL follows each
} Record;

Record source_key(Str cubin);

bool record_write(int fd, const Record *record);
// Reads a whole regular file. False if it is damaged.
bool record_read(int fd, Record *record);
void record_free(Record *record);

// False if the path is too long.
bool store_path(const char *folder, const Record *key, char path[PATH_MAX]);
// False if there is none, or it is damaged. One that is found counts as used just now.
bool store_load(const char *folder, const Record *key, Record *record);
bool store_has(const char *folder, const Record *key);
// Atomically, and for the user's eyes only.
bool store_save(const char *folder, const Record *record);
