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

enum {
    KIND_PTX = 1,
    KIND_CUBIN = 2,
    KIND_LTO = 8,
    KIND_TILE_IR = 0x80,
    KIND_CONCAT = 0x100,
    LARGEST_ARCH = 999
};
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

typedef struct {
    Arena *arena;
    DeviceCodeVec *codes;
    unsigned unknown_kind;
    bool has_cubin, has_tile_ir;
} Reading;

// `code` says how the entry is stored.
static void add_code(Reading *reading, const EntryHeader *header, DeviceCode code) {
    reading->has_cubin |= header->kind == KIND_CUBIN;
    reading->has_tile_ir |= header->kind == KIND_TILE_IR;
    if (header->kind != KIND_PTX && header->kind != KIND_CUBIN && header->kind != KIND_LTO) {
        if (header->kind != KIND_TILE_IR) reading->unknown_kind = header->kind;
        return;
    }
    code.kind = header->kind == KIND_PTX ? CODE_PTX : header->kind == KIND_CUBIN ? CODE_CUBIN : CODE_LTO;
    code.arch = (int)header->arch;
    code.arch_suffix = (char)(header->flags & FLAG_SUFFIX_A ? 'a' : header->flags & FLAG_SUFFIX_F ? 'f' : 0);
    code.is_debug = header->flags & FLAG_DEBUG;
    VEC_PUSH(reading->arena, reading->codes, code);
}

static DeviceCode with_storage(const EntryHeader *header, Str entry, DeviceCode code) {
    code.packing = header->flags & FLAG_ZSTD  ? PACKED_ZSTD
                   : header->flags & FLAG_LZ4 ? PACKED_LZ4
                                              : PACKED_PLAIN;
    code.stored = str_drop(entry, header->header_size);
    if (code.packing != PACKED_PLAIN) code.stored.size = header->packed_size;
    code.unpacked_size = code.packing == PACKED_PLAIN ? code.stored.size : header->unpacked_size;
    return code;
}

// A text ends in a NUL, and is padded to 8 bytes.
static uint64_t end_of_text(uint64_t offset, uint64_t size) {
    return offset + size / 8 * 8 + 8;
}

// A member's header is followed by its source's name and its options, if it has them.
static uint64_t member_length(const EntryHeader *member, Str bytes) {
    uint64_t options = member->options_offset;
    if (options) return end_of_text(bytes_u32(bytes, options), bytes_u32(bytes, options + 4));
    return member->name_offset ? end_of_text(member->name_offset, member->name_size) : sizeof *member;
}

// `nvcc -concat` packs several entries' payloads as one. The header is followed by a count, a size, and each
// member's own header, in which `header_size` is its offset in the unpacked payload.
static bool add_members(Reading *reading, Str header_bytes, DeviceCode code) {
    enum { COUNT_AND_SIZE = 8 };
    Str table = str_drop(header_bytes, sizeof(EntryHeader)), rest;
    uint32_t size = bytes_u32(table, 4);
    if (size < COUNT_AND_SIZE || !bytes_slice(table, COUNT_AND_SIZE, size - COUNT_AND_SIZE, &rest))
        return false;
    code.is_part = true;
    for (uint32_t left = bytes_u32(table, 0); left; left--) {
        EntryHeader member;
        if (!bytes_copy(rest, 0, &member, sizeof member)) return false;
        uint64_t length = member_length(&member, rest);
        if (length < sizeof member || length > rest.size || !member.kind || member.arch > LARGEST_ARCH ||
            member.header_size < code.part_offset + code.part_size || member.payload_size > UINT32_MAX ||
            member.header_size + member.payload_size > code.unpacked_size)
            return false;
        code.part_offset = member.header_size;
        code.part_size = member.payload_size;
        add_code(reading, &member, code);
        rest = str_drop(rest, length);
    }
    return !rest.size;
}

// Tile IR beside a cubin is that cubin's source, and adds no kernel.
static const char *what_is_unread(const Reading *reading) {
    if (reading->unknown_kind)
        return arena_printf(reading->arena, "an entry of kind 0x%x", reading->unknown_kind);
    return reading->has_tile_ir && !reading->has_cubin ? "Tile IR without machine code" : NULL;
}

static bool is_plausible(const EntryHeader *header) {
    return header->kind && header->header_size >= sizeof *header &&
           header->packed_size <= header->payload_size && header->payload_size <= UINT32_MAX &&
           header->arch <= LARGEST_ARCH;
}

bool fatbin_read(Arena *arena, Str *rest, const DeviceCode *pattern, DeviceCodeVec *codes,
                 const char **unread, Error *error) {
    *unread = NULL;
    FatbinHeader fatbin;
    bool has_header = bytes_copy(*rest, 0, &fatbin, sizeof fatbin);
    *rest = str_drop(*rest, sizeof fatbin);
    if (!has_header) return FAIL(error, "truncated: it ends inside a fatbin's header");
    if (memcmp(&fatbin, signature, sizeof signature) != 0 || fatbin.entries_size >> 40U)
        return FAIL(error, "corrupt: a fatbin's header makes no sense");

    Reading reading = {.arena = arena, .codes = codes};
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
        DeviceCode code = with_storage(&header, entry, *pattern);
        if (header.kind != KIND_CONCAT)
            add_code(&reading, &header, code);
        else if (!add_members(&reading, (Str){entry.data, header.header_size}, code))
            return FAIL(error, "corrupt: the members of a fatbin's entry %" PRIu64 " make no sense", number);
        *rest = str_drop(*rest, size);
        left -= size;
    }
    *unread = what_is_unread(&reading);
    return true;
}
