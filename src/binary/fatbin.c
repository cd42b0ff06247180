#include "binary/fatbin.h"

#include "binary/bytes.h"

#include <inttypes.h>

typedef struct {
    uint32_t magic;
    uint16_t version, header_size;
    uint64_t entries_size;
} FatbinHeader;

typedef struct {
    uint16_t kind, version;
    uint32_t header_size;
    uint64_t payload_size; // padded
    uint32_t packed_size, options_offset;
    uint16_t code_minor, code_major;
    uint32_t arch, name_offset, name_size;
    uint64_t flags, reserved, unpacked_size;
} EntryHeader;

_Static_assert(sizeof(FatbinHeader) == 16 && sizeof(EntryHeader) == 64, "laid out as in the file");

enum { KIND_PTX = 1, KIND_CUBIN = 2, KIND_LTO = 8, LARGEST_ARCH = 999 };
enum {
    FLAG_DEBUG = 0x2,
    FLAG_LZ4 = 0x2000,
    FLAG_ZSTD = 0x8000,
    FLAG_SUFFIX_A = 0x100000,
    FLAG_SUFFIX_F = 0x200000,
};

// The magic number, version 1 and a header of 16 bytes.
static const char signature[8] = "\x50\xed\x55\xba\x01\x00\x10";

bool fatbin_has_magic(Str bytes) {
    return bytes.size >= 4 && memcmp(bytes.data, signature, 4) == 0;
}

Str fatbin_find(Str bytes) {
    // memchr is several times as fast as memmem, and the byte it looks for is a rare one.
    const char *found = NULL;
    while (bytes.size >= sizeof signature &&
           (found = memchr(bytes.data + 1, signature[1], bytes.size - sizeof signature + 1))) {
        bytes = str_drop(bytes, (size_t)(found - 1 - bytes.data));
        if (memcmp(bytes.data, signature, sizeof signature) == 0) return bytes;
        bytes = str_drop(bytes, 1);
    }
    return (Str){0};
}

static DeviceCode describe(const EntryHeader *header, Str entry, const DeviceCode *pattern) {
    DeviceCode code = *pattern;
    code.kind = header->kind == KIND_PTX ? CODE_PTX : header->kind == KIND_CUBIN ? CODE_CUBIN : CODE_LTO;
    code.arch = (int)header->arch;
    code.arch_suffix = (char)(header->flags & FLAG_SUFFIX_A ? 'a' : header->flags & FLAG_SUFFIX_F ? 'f' : 0);
    code.is_debug = header->flags & FLAG_DEBUG;
    bytes_slice(entry, header->name_offset, header->name_size, &code.source_name);
    code.packing = header->flags & FLAG_ZSTD  ? PACKED_ZSTD
                   : header->flags & FLAG_LZ4 ? PACKED_LZ4
                                              : PACKED_PLAIN;
    code.stored = str_drop(entry, header->header_size);
    if (code.packing != PACKED_PLAIN) code.stored.size = header->packed_size;
    code.unpacked_size = code.packing == PACKED_PLAIN ? code.stored.size : header->unpacked_size;
    return code;
}

static bool is_plausible(const EntryHeader *header) {
    return header->kind && header->header_size >= sizeof *header &&
           header->packed_size <= header->payload_size && header->payload_size <= UINT32_MAX &&
           header->arch <= LARGEST_ARCH;
}

bool fatbin_read(Arena *arena, Str *rest, const DeviceCode *pattern, DeviceCodeVec *codes, Error *error) {
    FatbinHeader fatbin;
    bool has_header = bytes_copy(*rest, 0, &fatbin, sizeof fatbin);
    *rest = str_drop(*rest, sizeof fatbin);
    if (!has_header) return FAIL(error, "truncated: it ends inside a fatbin's header");
    if (memcmp(&fatbin, signature, sizeof signature) != 0 || fatbin.entries_size >> 40U)
        return FAIL(error, "corrupt: a fatbin's header makes no sense");

    size_t present = rest->size;
    for (uint64_t left = fatbin.entries_size, number = 1; left; number++) {
        EntryHeader header;
        Str entry;
        bool has_entry_header = bytes_copy(*rest, 0, &header, sizeof header);
        uint64_t size = header.header_size + header.payload_size;
        if (left < sizeof header || (has_entry_header && (!is_plausible(&header) || size > left)))
            return FAIL(error, "corrupt: the header of a fatbin's entry %" PRIu64 " makes no sense", number);
        if (!has_entry_header || !bytes_slice(*rest, 0, size, &entry))
            return FAIL(error, "truncated: a fatbin needs %" PRIu64 " bytes and has %zu", fatbin.entries_size,
                        present);
        if (header.kind == KIND_PTX || header.kind == KIND_CUBIN || header.kind == KIND_LTO)
            VEC_PUSH(arena, codes, describe(&header, entry, pattern));
        *rest = str_drop(*rest, size);
        left -= size;
    }
    return true;
}
