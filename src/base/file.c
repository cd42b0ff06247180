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

bool file_read(Arena *arena, const char *path, Str *contents, Error *error) {
    bool is_stdin = strcmp(path, "-") == 0;
    int fd = is_stdin ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) return FAIL(error, "cannot read %s: %s", path, strerror(errno));
    Buffer buffer = {0};
    char chunk[1 << 16];
    ssize_t got = 0;
    while ((got = read(fd, chunk, sizeof chunk)) > 0 || (got < 0 && errno == EINTR))
        if (got > 0) buffer_add(&buffer, (Str){chunk, (size_t)got});
    int cause = errno;
    if (!is_stdin) close(fd);
    *contents = buffer_finish(&buffer, arena);
    return got == 0 || FAIL(error, "cannot read %s: %s", path, strerror(cause));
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
    if (strcmp(path, "-") == 0)
        written = fflush(stdout) == 0 && write_all(STDOUT_FILENO, contents);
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

const char *path_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *path_folder(Arena *arena, const char *path) {
    const char *slash = strrchr(path, '/');
    if (!slash) return ".";
    return slash == path ? "/" : arena_copy(arena, path, (size_t)(slash - path));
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
