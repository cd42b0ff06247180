#include "optimize/decisions_file.h"

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *text_at(const json_t *object, const char *key) {
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

static int compare_at(const json_t *a, const json_t *b, const char *key) {
    return strcmp(text_at(a, key), text_at(b, key));
}

// Whether one of `compiles` has replaced the file that an older kernel or compile went into.
static bool is_outdated(const json_t *item, const json_t *compiles) {
    bool is_discarded = strcmp(text_at(item, "output"), "/dev/null") == 0;
    size_t index = 0;
    json_t *compile = NULL;
    json_array_foreach (compiles, index, compile)
        if (compare_at(item, compile, "output") == 0 &&
            (!is_discarded || compare_at(item, compile, "source") == 0))
            return true;
    return false;
}

typedef struct {
    json_t *value;
    size_t place;
} Item;

// The order does not depend on which compile ended first.
static int by_unit(const void *left, const void *right) {
    const Item *a = left, *b = right;
    int order = compare_at(a->value, b->value, "output");
    if (!order) order = compare_at(a->value, b->value, "source");
    return order ? order : (a->place > b->place) - (a->place < b->place);
}

static void merge_list(Arena *arena, json_t *document, const json_t *old, const char *key) {
    VEC(Item) items = {0};
    size_t index = 0;
    json_t *value = NULL, *merged = json_array();
    json_array_foreach (json_object_get(old, key), index, value)
        if (*text_at(value, "output") && !is_outdated(value, json_object_get(document, "compiles")))
            VEC_PUSH(arena, &items, (Item){value, items.count});
    json_array_foreach (json_object_get(document, key), index, value)
        VEC_PUSH(arena, &items, (Item){value, items.count});
    if (items.count) qsort(items.items, items.count, sizeof(Item), by_unit);
    VEC_EACH (item, &items) json_array_append(merged, item->value);
    json_object_set_new(document, key, merged);
}

static void merge(Arena *arena, json_t *document, Str old_text) {
    json_t *old = json_loadb(old_text.data, old_text.size, 0, NULL), *compile = NULL;
    merge_list(arena, document, old, "kernels");
    merge_list(arena, document, old, "compiles"); // last, since the new ones say what is outdated
    json_decref(old);
    size_t index = 0;
    json_array_foreach (json_object_get(document, "compiles"), index, compile)
        if (!*text_at(compile, "passed_through")) json_set_text(document, "passed_through", NULL);
}

// A writer replaces the file, so one that waited may hold the lock of a file that is gone. -1 on failure.
static int open_locked(const char *path) {
    for (;;) {
        int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
        if (fd < 0) return -1;
        struct stat held, named;
        bool is_locked = flock(fd, LOCK_EX) == 0;
        if (is_locked && fstat(fd, &held) == 0 && stat(path, &named) == 0 && held.st_ino == named.st_ino)
            return fd;
        int cause = errno;
        close(fd);
        errno = cause;
        if (!is_locked && cause != EINTR) return -1;
    }
}

bool decisions_save(Arena *arena, json_t *document, const char *path, Error *error) {
    struct stat status;
    if (file_standard_stream(path) >= 0 || (stat(path, &status) == 0 && !S_ISREG(status.st_mode)))
        return json_save(document, path, error);
    int lock = open_locked(path);
    Str old_text;
    bool done = lock < 0 ? FAIL(error, "cannot write %s: %s", path, strerror(errno))
                         : file_read_as(arena, path, FILE_JSON, &old_text, error);
    if (done) {
        merge(arena, document, old_text);
        done = json_save(document, path, error);
    } else {
        json_decref(document);
    }
    if (lock >= 0) close(lock);
    return done;
}
