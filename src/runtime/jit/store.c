// A file is a Header, and then each part with one to eight NULs after it, up to a multiple of eight bytes.
#include "runtime/jit/store.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { WORD = sizeof(uint64_t) };

typedef struct {
    uint64_t checksum, count;
    uint64_t sizes[MOST_RECORD_PARTS];
} Header;

static uint64_t hash_parts(const Record *record, size_t count) {
    uint64_t hash = count;
    for (const Str *part = record->parts; part < record->parts + count; part++)
        hash = XXH3_64bits_withSeed(part->data, part->size, hash);
    return hash;
}

static size_t padding(size_t size) {
    return WORD - size % WORD;
}

Record source_key(Str cubin) {
    return (Record){.parts[KEY_IMAGE] = cubin, .count = KEY_PARTS};
}

static bool write_bytes(int fd, const void *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t written = write(fd, (const char *)bytes + done, size - done);
        if (written < 0 && errno != EINTR) return false;
        if (written > 0) done += (size_t)written;
    }
    return true;
}

// Passing the limit would end the program with SIGXFSZ.
static bool may_write(size_t bytes) {
    struct rlimit limit;
    return getrlimit(RLIMIT_FSIZE, &limit) == 0 && bytes <= limit.rlim_cur;
}

bool record_write(int fd, const Record *record) {
    static const char zeros[WORD];
    Header header = {.checksum = hash_parts(record, record->count), .count = record->count};
    size_t total = sizeof header;
    for (size_t i = 0; i < record->count; i++) {
        header.sizes[i] = record->parts[i].size;
        total += header.sizes[i] + padding(header.sizes[i]);
    }
    bool done = may_write(total) && write_bytes(fd, &header, sizeof header);
    for (const Str *part = record->parts; done && part < record->parts + record->count; part++)
        done = write_bytes(fd, part->data, part->size) && write_bytes(fd, zeros, padding(part->size));
    return done;
}

static bool read_bytes(int fd, char *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t count = pread(fd, bytes + done, size - done, (off_t)done);
        if (count == 0 || (count < 0 && errno != EINTR)) return false;
        if (count > 0) done += (size_t)count;
    }
    return true;
}

static bool split(Record *record, size_t size) {
    char *bytes = record->memory;
    const Header *header = record->memory;
    if (header->count < KEY_PARTS || header->count > MOST_RECORD_PARTS) return false;
    size_t at = sizeof *header;
    for (; record->count < header->count; record->count++) {
        uint64_t part = header->sizes[record->count];
        if (part >= size - at || padding(part) > size - at - part) return false;
        record->parts[record->count] = (Str){bytes + at, part};
        bytes[at + part] = '\0';
        at += part + padding(part);
    }
    return at == size && hash_parts(record, record->count) == header->checksum;
}

bool record_read(int fd, Record *record) {
    *record = (Record){0};
    struct stat status;
    if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size < (off_t)sizeof(Header))
        return false;
    size_t size = (size_t)status.st_size;
    record->memory = calloc(1, size);
    if (record->memory && read_bytes(fd, record->memory, size) && split(record, size)) return true;
    record_free(record);
    return false;
}

void record_free(Record *record) {
    free(record->memory);
    *record = (Record){0};
}

bool store_path(const char *folder, const Record *key, char path[PATH_MAX]) {
    return snprintf(path, PATH_MAX, "%s/%016" PRIx64 ".%s", folder, hash_parts(key, KEY_PARTS),
                    key->parts[KEY_FACTS].size ? "result" : "source") < PATH_MAX;
}

bool store_load(const char *folder, const Record *key, Record *record) {
    char path[PATH_MAX];
    *record = (Record){0};
    int fd = store_path(folder, key, path) ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
    if (fd < 0) return false;
    bool is_found = record_read(fd, record);
    for (size_t i = 0; is_found && i < KEY_PARTS; i++) is_found = str_equal(record->parts[i], key->parts[i]);
    if (is_found)
        futimens(fd, NULL);
    else
        record_free(record);
    close(fd);
    return is_found;
}

bool store_has(const char *folder, const Record *key) {
    Record record;
    bool is_found = store_load(folder, key, &record);
    record_free(&record);
    return is_found;
}

bool store_save(const char *folder, const Record *record) {
    char path[PATH_MAX], draft[PATH_MAX];
    if (!store_path(folder, record, path) || snprintf(draft, sizeof draft, "%s.XXXXXX", path) >= PATH_MAX)
        return false;
    int fd = mkostemp(draft, O_CLOEXEC);
    if (fd < 0) return false;
    bool is_written = record_write(fd, record);
    if (close(fd) == 0 && is_written && rename(draft, path) == 0) return true;
    unlink(draft);
    return false;
}
