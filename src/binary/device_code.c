#include "binary/device_code.h"

#include "base/arena.h"
#include "binary/bytes.h"
#include "gpu/image.h"

#include <inttypes.h>
#include <lz4.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <zstd.h>

enum { HUGE_PAGE_BYTES = 2 << 20 };

bool device_code_is_better(const DeviceCode *code, const DeviceCode *rival) {
    return !rival || code->arch > rival->arch ||
           (code->arch == rival->arch && code->arch_suffix && !rival->arch_suffix);
}

const DeviceCode *device_code_best(CodeRange codes, CodeKind kind, bool superseded, int arch) {
    const DeviceCode *best = NULL;
    for (const DeviceCode *code = codes.first; code != codes.end; code++)
        if (code->kind == kind && code->superseded == superseded && device_code_is_better(code, best) &&
            (!arch || image_runs_on((Image){code->arch, code->arch_suffix, kind == CODE_PTX}, arch)))
            best = code;
    return best;
}

void unpacker_reserve(Unpacker *unpacker, size_t size) {
    if (unpacker->buffer && size <= unpacker->capacity) return;
    free(unpacker->buffer);
    unpacker->buffer = checked_realloc(NULL, size);
    unpacker->capacity = size;
    unpacker->source = NULL;
    // Faulting a large buffer in page by page is slow.
    size_t skipped = -(uintptr_t)unpacker->buffer % HUGE_PAGE_BYTES;
    if (size > skipped + HUGE_PAGE_BYTES) madvise(unpacker->buffer + skipped, size - skipped, MADV_HUGEPAGE);
}

static bool unpack_lz4(Str stored, char *into, size_t size, Error *error) {
    bool unpacked = stored.size <= INT32_MAX &&
                    LZ4_decompress_safe(stored.data, into, (int)stored.size, (int)size) == (int)size;
    return unpacked || FAIL(error, "corrupt: its LZ4 data does not unpack to the %zu bytes stated", size);
}

static bool unpack_zstd(Unpacker *unpacker, Str stored, char *into, size_t size, Error *error) {
    if (!unpacker->zstd) unpacker->zstd = ZSTD_createDCtx();
    if (!unpacker->zstd) return FAIL(error, "out of memory");
    size_t result = ZSTD_decompressDCtx(unpacker->zstd, into, size, stored.data, stored.size);
    if (ZSTD_isError(result))
        return FAIL(error, "corrupt: its zstd data does not unpack (%s)", ZSTD_getErrorName(result));
    return result == size ||
           FAIL(error, "corrupt: its zstd data unpacks to %zu bytes, not the %zu stated", result, size);
}

static bool unpack(const DeviceCode *code, Unpacker *unpacker, Error *error) {
    if (code->unpacked_size > LARGEST_UNPACKED_BYTES)
        return FAIL(error, "too large: it would unpack to %" PRIu64 " bytes, and the limit is 1 GiB",
                    code->unpacked_size);
    unpacker_reserve(unpacker, code->unpacked_size);
    if (code->is_part && unpacker->source == code->stored.data) return true;
    bool unpacked = code->packing == PACKED_LZ4
                        ? unpack_lz4(code->stored, unpacker->buffer, code->unpacked_size, error)
                        : unpack_zstd(unpacker, code->stored, unpacker->buffer, code->unpacked_size, error);
    unpacker->source = unpacked ? code->stored.data : NULL;
    return unpacked;
}

bool device_code_unpack(const DeviceCode *code, Unpacker *unpacker, Str *bytes, Error *error) {
    *bytes = code->stored;
    if (code->packing != PACKED_PLAIN) {
        if (!unpack(code, unpacker, error)) return false;
        *bytes = (Str){unpacker->buffer, code->unpacked_size};
    }
    if (code->is_part) *bytes = (Str){bytes->data + code->part_offset, code->part_size};
    if (code->kind == CODE_PTX) *bytes = bytes_text(*bytes);
    return true;
}

void unpacker_free(Unpacker *unpacker) {
    free(unpacker->buffer);
    ZSTD_freeDCtx(unpacker->zstd);
    *unpacker = (Unpacker){0};
}

bool ptx_target(Str text, Image *target) {
    bool has_version = false;
    for (Str rest = text; rest.size;) {
        Str line = str_trim(str_split(&rest, '\n'));
        has_version |= str_starts_with(line, ".version");
        if (!has_version || !str_starts_with(line, ".target")) continue;
        Str targets = str_trim(str_drop(line, strlen(".target"))), first = {targets.data, 0};
        while (first.size < targets.size && !strchr(", \t/", targets.data[first.size])) first.size++;
        *target = (Image){.is_ptx = true};
        return arch_parse_name(first, &target->arch, &target->suffix);
    }
    return false;
}
