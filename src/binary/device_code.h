// One piece of device code as it is stored in a file, and how to unpack it.
#pragma once
#include "base/error.h"
#include "base/str.h"
#include "binary/framework.h"
#include "gpu/image.h"

// The largest cubin in NVIDIA's own libraries is an eighth of this.
enum { LARGEST_UNPACKED_BYTES = 1 << 30 };

typedef enum { CODE_PTX, CODE_CUBIN, CODE_LTO } CodeKind;
typedef enum { PACKED_PLAIN, PACKED_LZ4, PACKED_ZSTD } Packing;

typedef struct {
    CodeKind kind;
    int arch; // for PTX, the virtual architecture
    char arch_suffix;
    bool is_debug;       // built with -G
    bool before_link;    // -rdc code that waits for the device link, or may do so
    bool superseded;     // ...and its file also holds the result of that link
    const char *file;    // "libx.a(y.o)"
    size_t fatbin;       // the same for all code from one fatbin, which is one translation unit
    Framework framework; // whose cache it is in
    Packing packing;
    Str stored;
    uint64_t unpacked_size;
    // Under `nvcc -concat` several pieces share `stored`, and each is a part of what that unpacks to.
    bool is_part;
    uint64_t part_offset, part_size;
} DeviceCode;

// Some neighbours in a list of codes, such as those of one fatbin.
typedef struct {
    const DeviceCode *first, *end;
} CodeRange;

// Whether a GPU that can run both takes `code`. `rival` may be NULL.
bool device_code_is_better(const DeviceCode *code, const DeviceCode *rival);
// The best of its kind that runs on `arch`, or of all if that is 0, among those that are `superseded` or not.
const DeviceCode *device_code_best(CodeRange codes, CodeKind kind, bool superseded, int arch);

// Memory that is reused from one unpacking to the next. Zero it to start; one thread and one file at a time.
typedef struct {
    char *buffer;
    size_t capacity;
    const char *source; // the stored bytes that `buffer` holds unpacked, or NULL
    struct ZSTD_DCtx_s *zstd;
} Unpacker;

// `bytes` lasts until the unpacker is used again. PTX comes without its final NULs.
bool device_code_unpack(const DeviceCode *code, Unpacker *unpacker, Str *bytes, Error *error);
// Saves growing step by step. Room that is never used costs no memory.
void unpacker_reserve(Unpacker *unpacker, size_t size);
void unpacker_free(Unpacker *unpacker);

// The architecture in the text's .target line; false if the text is not PTX.
bool ptx_target(Str text, Image *target);
