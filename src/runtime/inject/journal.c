#include "journal.h"

#include "table.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

enum { ROUTINE_IDS = INJECT_EVENT_IDS / 4 * 3, LONGEST_FILE_NAME = 32 };

static char folder[PATH_MAX - LONGEST_FILE_NAME];
static _Atomic uint64_t *counts;
static Table ids = TABLE_INIT;
static pthread_mutex_t writing = PTHREAD_MUTEX_INITIALIZER;
static EventId next_id = INJECT_FIRST_ID;

static int open_file(const char *name, int flags) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%.*s", folder, LONGEST_FILE_NAME - 1, name);
    return open(path, flags | O_CREAT | O_CLOEXEC, 0600);
}

// Going over `ulimit -f` would end the program with a signal.
static bool may_grow(int file, size_t more) {
    struct rlimit limit;
    return getrlimit(RLIMIT_FSIZE, &limit) != 0 || (rlim_t)lseek(file, 0, SEEK_END) + more <= limit.rlim_cur;
}

static bool append(const char *name, const char *bytes, size_t size) {
    int file = open_file(name, O_WRONLY | O_APPEND);
    if (file < 0) return false;
    for (bool going = may_grow(file, size); going && size;) {
        ssize_t written = write(file, bytes, size);
        going = written > 0 || (written < 0 && errno == EINTR);
        if (written > 0) bytes += written, size -= (size_t)written;
    }
    close(file);
    return size == 0;
}

bool journal_open(const char *records_folder) {
    // The time comes first, so that the names sort in the order in which the processes started CUDA.
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    int length = snprintf(folder, sizeof folder, "%s/%012lld%09ld-XXXXXX", records_folder,
                          (long long)now.tv_sec, now.tv_nsec);
    if (length < 0 || (size_t)length >= sizeof folder || !mkdtemp(folder)) return false;
    int file = open_file("counts", O_RDWR);
    if (file < 0) return false;
    // With its blocks allocated now, a disk that fills up later cannot turn a count into SIGBUS.
    size_t size = INJECT_EVENT_IDS * sizeof *counts;
    void *mapped = may_grow(file, size) && posix_fallocate(file, 0, (off_t)size) == 0
                       ? mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0)
                       : MAP_FAILED;
    close(file);
    if (mapped != MAP_FAILED) counts = mapped;
    return counts != NULL;
}

void event_begin(Event *event, const char *type) {
    *event = (Event){0};
    event->stream = open_memstream(&event->text, &event->size);
    // The newline goes first, so that a line which a full disk cut short spoils no other.
    if (event->stream) fprintf(event->stream, "\n{\"type\":\"%s\"", type);
}

void event_number(Event *event, const char *key, long long value) {
    if (event->stream) fprintf(event->stream, ",\"%s\":%lld", key, value);
}

void event_text(Event *event, const char *key, const char *value) {
    if (!event->stream || !value) return;
    fprintf(event->stream, ",\"%s\":\"", key);
    for (const unsigned char *byte = (const unsigned char *)value; *byte; byte++) {
        if (*byte < ' ' || *byte > '~' || *byte == '"' || *byte == '\\' || *byte == '%')
            fprintf(event->stream, "%%%02x", *byte);
        else
            fputc(*byte, event->stream);
    }
    fputc('"', event->stream);
}

void event_numbers(Event *event, const char *key, const long long *values, size_t count) {
    if (!event->stream) return;
    fprintf(event->stream, ",\"%s\":[", key);
    for (size_t i = 0; i < count; i++) fprintf(event->stream, "%s%lld", i ? "," : "", values[i]);
    fputc(']', event->stream);
}

uint64_t event_key(Event *event) {
    return event->stream && fflush(event->stream) == 0 ? hash_text(0, event->text) : 0;
}

void event_discard(Event *event) {
    if (event->stream) fclose(event->stream);
    free(event->text);
}

EventId event_finish(Event *event, uint64_t key) {
    pthread_mutex_lock(&writing);
    EventId id = journal_find(key);
    if (!id && event->stream && next_id < (event->is_routine ? ROUTINE_IDS : INJECT_EVENT_IDS)) {
        fprintf(event->stream, ",\"id\":%u}", next_id);
        if (fflush(event->stream) == 0 && append("events", event->text, event->size)) {
            id = next_id++;
            table_put(&ids, key, (TableValue){id});
        }
    }
    pthread_mutex_unlock(&writing);
    event_discard(event);
    return id;
}

EventId journal_find(uint64_t key) {
    return (EventId)table_get(&ids, key).number;
}

void journal_count(EventId id) {
    atomic_fetch_add_explicit(&counts[id], 1, memory_order_relaxed);
}

bool journal_save(const char *kind, uint32_t number, const void *bytes, size_t size) {
    char name[LONGEST_FILE_NAME];
    snprintf(name, sizeof name, "%s-%u", kind, number);
    return append(name, bytes, size);
}
