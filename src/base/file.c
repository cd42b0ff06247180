#include "base/file.h"

#include "base/buffer.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static const struct {
    uint64_t mebibytes;
    const char *what;
} limits[] = {
    [FILE_BUILT] = {32 << 10, "a built file"},
    [FILE_PIPED] = {1 << 10, "a pipe or a device; a larger built file is read by its name"},
    [FILE_TEXT] = {1 << 10, "PTX or a log"},
    [FILE_JSON] = {512, "JSON"},
    [FILE_SOURCE] = {256, "a source file"},
    [FILE_SETTINGS] = {64, "a plan, or a file of rules or options"},
};

bool file_check_size(const char *name, FileKind kind, uint64_t bytes, Error *error) {
    uint64_t limit = limits[kind].mebibytes;
    return bytes <= limit << 20U ||
           FAIL(error, "%s: too large: the limit is %d %s for %s", name,
                (int)(limit < 1024 ? limit : limit / 1024), limit < 1024 ? "MiB" : "GiB", limits[kind].what);
}

static bool read_all(int fd, const char *name, FileKind kind, Buffer *buffer, Error *error) {
    struct stat status;
    bool is_regular = fstat(fd, &status) == 0 && S_ISREG(status.st_mode);
    if (is_regular && !file_check_size(name, kind, (uint64_t)status.st_size, error)) return false;
    // Files in /proc claim to be empty, and some have no end.
    if ((!is_regular || !status.st_size) && limits[FILE_PIPED].mebibytes < limits[kind].mebibytes)
        kind = FILE_PIPED;
    char chunk[1 << 16];
    for (ssize_t got; (got = read(fd, chunk, sizeof chunk)) != 0;) {
        if (got < 0 && errno == EINTR) continue;
        if (got < 0) return FAIL(error, "cannot read %s: %s", name, strerror(errno));
        if (!file_check_size(name, kind, buffer->size + (size_t)got, error)) return false;
        buffer_add(buffer, (Str){chunk, (size_t)got});
    }
    return true;
}

bool file_read_as(Arena *arena, const char *path, FileKind kind, Str *contents, Error *error) {
    bool is_stdin = strcmp(path, "-") == 0;
    int fd = is_stdin ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) return FAIL(error, "cannot read %s: %s", path, strerror(errno));
    Buffer buffer = {0};
    bool is_read = read_all(fd, is_stdin ? "(standard input)" : path, kind, &buffer, error);
    if (!is_stdin) close(fd);
    if (!is_read) buffer_free(&buffer);
    *contents = buffer_finish(&buffer, arena);
    return is_read;
}

bool file_read(Arena *arena, const char *path, Str *contents, Error *error) {
    return file_read_as(arena, path, FILE_BUILT, contents, error);
}

static bool write_all(int fd, Str contents) {
    while (contents.size) {
        ssize_t written = write(fd, contents.data, contents.size);
        if (written < 0 && errno != EINTR) return false;
        if (written > 0) contents = str_drop(contents, (size_t)written);
    }
    return true;
}

static bool write_and_close(int fd, Str contents) {
    if (fd < 0) return false;
    bool written = write_all(fd, contents);
    return close(fd) == 0 && written;
}

static bool replace_file(const char *path, const struct stat *old, Str contents) {
    char target[PATH_MAX], draft[PATH_MAX + 32];
    if (old && realpath(path, target)) path = target;
    snprintf(draft, sizeof draft, "%s.%d.tmp", path, (int)gettid());
    int fd = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (fd < 0) return false;
    if (old) fchmod(fd, old->st_mode & 0777);
    if (write_and_close(fd, contents) && rename(draft, path) == 0) return true;
    int cause = errno;
    unlink(draft);
    errno = cause;
    return false;
}

bool file_write(const char *path, Str contents, Error *error) {
    struct stat old;
    bool written = false;
    // Replacing what /dev/stderr leads to would wipe a build's log.
    int stream = file_standard_stream(path);
    if (stream >= 0)
        written = fflush(stdout) == 0 && write_all(stream, contents);
    else if (stat(path, &old) != 0)
        written = replace_file(path, NULL, contents);
    else if (S_ISREG(old.st_mode))
        written = replace_file(path, &old, contents);
    else
        written = write_and_close(open(path, O_WRONLY | O_CLOEXEC), contents);
    return written || FAIL(error, "cannot write %s: %s", path, strerror(errno));
}

bool file_exists(const char *path) {
    return access(path, F_OK) == 0;
}

int file_standard_stream(const char *path) {
    if (strcmp(path, "-") == 0) return STDOUT_FILENO;
    struct stat named, stream;
    if (stat(path, &named) != 0) return -1;
    for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++)
        if (fstat(fd, &stream) == 0 && stream.st_dev == named.st_dev && stream.st_ino == named.st_ino)
            return fd;
    return -1;
}

const char *path_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *path_folder(Arena *arena, const char *path) {
    const char *slash = strrchr(path, '/');
    if (!slash) return ".";
    return slash == path ? "/" : arena_copy(arena, path, (size_t)(slash - path));
}

const char *path_resolved(Arena *arena, const char *path) {
    char real[PATH_MAX];
    if (realpath(path, real)) return arena_strdup(arena, real);
    return realpath(path_folder(arena, path), real) ? arena_printf(arena, "%s/%s", real, path_name(path))
                                                    : path;
}

bool path_has_extension(const char *path, const char *extensions) {
    const char *dot = strrchr(path_name(path), '.');
    return dot && str_in(str_of(dot), extensions);
}

bool temp_folder_create(Arena *arena, const char **path, Error *error) {
    const char *parent = getenv("TMPDIR");
    if (!parent || !*parent) parent = "/tmp";
    char absolute[PATH_MAX];
    char *pattern = realpath(parent, absolute) ? arena_printf(arena, "%s/kernfit-XXXXXX", absolute) : NULL;
    if (!pattern || !mkdtemp(pattern))
        return FAIL(error, "cannot make a temporary folder in %s: %s", parent, strerror(errno));
    *path = pattern;
    return true;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    (void)status, (void)kind, (void)walk;
    remove(path);
    return 0;
}

void folder_remove(const char *path) {
    nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

bool path_is_library_header(Arena *arena, const char *path) {
    if (str_starts_with(str_of(path), "/usr/include/") || str_starts_with(str_of(path), "/usr/lib/"))
        return true;
    if (strstr(path, "/warp/native/") || strstr(path, "/numba/cuda/") || strstr(path, "/cupy/_core/include/"))
        return true;
    // The toolkit may be anywhere, but its headers are all under the folder that holds cuda_runtime.h.
    for (const char *at = path; (at = strstr(at, "/include/")); at++)
        if (file_exists(arena_printf(arena, "%.*s/include/cuda_runtime.h", (int)(at - path), path)))
            return true;
    return false;
}
