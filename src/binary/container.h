// Lists the device code in an executable, library, object, archive, fatbin or cubin, or in a wheel of those.
#pragma once
#include "base/map.h"
#include "binary/fatbin.h"
#include "binary/manifest_reader.h"
#include "binary/mapping.h"

enum {
    DEEPEST_ARCHIVE_NESTING = 8,
    // A file may unpack to LARGEST_UNPACKED_BYTES plus this many times its size. NVIDIA's reach 7.
    LARGEST_UNPACKED_RATIO = 100,
    LARGEST_UNZIPPED_GIB = 8, // they are held in memory
};

typedef struct {
    DeviceCodeVec codes;
    Manifest manifest;  // of the files that `kernfit nvcc` built
    StringVec problems; // "FILE: truncated: ...". What could still be found is in `codes`
    size_t fatbin_count;

    Arena *arena;
    VEC(Mapping) members; // of thin archives
    VEC(char *) unzipped;
    Map members_seen;
    uint64_t stored_bytes;
    const char *partly_read; // the last file that had an entry of an unknown kind
} Container;

// Whether the bytes start as one of those files does, on Linux or on Windows. A wheel does not.
bool container_has_magic(Str bytes);
bool container_has_built_name(const char *path);

// `path` names the file in results, and locates a thin archive's members. The codes point into `bytes`.
// Data of an unknown format is searched for fatbins.
Container container_read(Arena *arena, const char *path, Str bytes);
void container_close(Container *container);

// Why a file that was read without problems has no device code, as "host-only: ...".
const char *container_why_empty(Str bytes);
