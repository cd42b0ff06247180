#include "binary/zip.h"

#include <unzip.h>

struct Zip {
    Str bytes;
    uint64_t position;
    unzFile file;
    unz_file_info64 info;
    bool has_started, is_damaged;
    char name[UINT16_MAX + 1];
};

// minizip reads through these.
static void *open_bytes(void *opaque, const void *path, int mode) {
    (void)path, (void)mode;
    return opaque;
}

static unsigned long read_bytes(void *opaque, void *stream, void *into, unsigned long size) {
    (void)opaque;
    Zip *zip = stream;
    size_t left = zip->bytes.size - zip->position, count = size < left ? size : left;
    memcpy(into, zip->bytes.data + zip->position, count);
    zip->position += count;
    return count;
}

static ZPOS64_T tell_bytes(void *opaque, void *stream) {
    (void)opaque;
    return ((Zip *)stream)->position;
}

static long seek_bytes(void *opaque, void *stream, ZPOS64_T offset, int origin) {
    (void)opaque;
    Zip *zip = stream;
    uint64_t from = origin == ZLIB_FILEFUNC_SEEK_END   ? zip->bytes.size
                    : origin == ZLIB_FILEFUNC_SEEK_CUR ? zip->position
                                                       : 0;
    if (from + offset > zip->bytes.size) return -1;
    zip->position = from + offset;
    return 0;
}

static int succeed(void *opaque, void *stream) {
    (void)opaque, (void)stream;
    return 0;
}

bool zip_has_magic(Str bytes) {
    return str_starts_with(bytes, "PK\3\4");
}

Zip *zip_open(Arena *arena, Str bytes, Error *error) {
    Zip *zip = ARENA_NEW(arena, Zip);
    zip->bytes = bytes;
    zlib_filefunc64_def functions = {.zopen64_file = open_bytes,
                                     .zread_file = read_bytes,
                                     .ztell64_file = tell_bytes,
                                     .zseek64_file = seek_bytes,
                                     .zclose_file = succeed,
                                     .zerror_file = succeed,
                                     .opaque = zip};
    zip->file = unzOpen2_64("", &functions);
    if (zip->file) return zip;
    error_set(
        error,
        "truncated: a zip file ends with a directory of its members, and this has none that can be read");
    return NULL;
}

void zip_close(Zip *zip) {
    unzClose(zip->file);
}

bool zip_next(Zip *zip, ZipMember *member) {
    int status = zip->has_started ? unzGoToNextFile(zip->file) : unzGoToFirstFile(zip->file);
    zip->has_started = true;
    if (status == UNZ_OK)
        status =
            unzGetCurrentFileInfo64(zip->file, &zip->info, zip->name, sizeof zip->name, NULL, 0, NULL, 0);
    zip->is_damaged = status != UNZ_OK && status != UNZ_END_OF_LIST_OF_FILE;
    *member = (ZipMember){str_of(zip->name), zip->info.uncompressed_size};
    return status == UNZ_OK;
}

bool zip_is_damaged(const Zip *zip) {
    return zip->is_damaged;
}

bool zip_read(Zip *zip, char *into, size_t size, Error *error) {
    enum { STORED = 0, ENCRYPTED = 1, LARGEST_READ = 1 << 30 };
    if (zip->info.flag & ENCRYPTED) return FAIL(error, "unsupported: it is encrypted");
    if (zip->info.compression_method != STORED && zip->info.compression_method != Z_DEFLATED)
        return FAIL(error,
                    "unsupported: it is compressed by zip's method %u, not by deflate; unpack it first",
                    (unsigned)zip->info.compression_method);
    if (unzOpenCurrentFile(zip->file) != UNZ_OK)
        return FAIL(error, "corrupt: its header does not match the zip file's directory");
    size_t done = 0;
    for (int got = 1; got > 0 && done < size;) {
        got = unzReadCurrentFile(zip->file, into + done,
                                 size - done < LARGEST_READ ? (unsigned)(size - done) : LARGEST_READ);
        if (got > 0) done += (size_t)got;
    }
    int status = unzCloseCurrentFile(zip->file);
    if (done < size) return FAIL(error, "corrupt: its data does not unpack to the size that it claims");
    return status == UNZ_OK || FAIL(error, "corrupt: its checksum is wrong");
}
