#include "commands/jit/cache.h"

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define FOLDER_VARIABLE "KERNFIT_CACHE_DIR"
#define LIMIT_VARIABLE "KERNFIT_CACHE_MIB"
// The number changes with the format of the files.
#define FOLDER_NAME "jit-1"
#define TRIM_STAMP "trimmed"

enum { DEFAULT_MIB = 512, LARGEST_MIB = 1 << 30, MIB = 1 << 20 };

static const struct {
    const char *variable, *folder;
} frameworks[] = {{"CUPY_CACHE_DIR", "cupy"}, {"NUMBA_CACHE_DIR", "numba"}, {"WARP_CACHE_PATH", "warp"}};

static const char *variable(const char *name) {
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

static bool read_limit(int64_t *bytes, Error *error) {
    const char *text = variable(LIMIT_VARIABLE);
    int64_t mib = DEFAULT_MIB;
    if (text && (!str_to_int(str_of(text), &mib) || mib < 1 || mib > LARGEST_MIB))
        return FAIL(error, LIMIT_VARIABLE " must be a number of MiB, from 1 up, not '%s'", text);
    *bytes = mib * MIB;
    return true;
}

// The cache holds code that will run, so whoever can write there can run code as the user.
static bool make_private(Arena *arena, const char *path, Error *error) {
    char *parents = arena_strdup(arena, path);
    for (char *slash = parents; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(parents, S_IRWXU);
    }
    struct stat status;
    if ((mkdir(path, S_IRWXU) != 0 && errno != EEXIST) || lstat(path, &status) != 0)
        return FAIL(error, "cannot make the cache %s: %s; set " FOLDER_VARIABLE, path, strerror(errno));
    if (!S_ISDIR(status.st_mode) || status.st_uid != geteuid())
        return FAIL(error, "the cache %s is not a folder of yours; set " FOLDER_VARIABLE, path);
    if (status.st_mode & (S_IWGRP | S_IWOTH))
        return FAIL(error, "other users can write to the cache %s; remove it, or set " FOLDER_VARIABLE, path);
    if ((status.st_mode & (S_IRWXG | S_IRWXO) && chmod(path, S_IRWXU) != 0) || access(path, W_OK) != 0)
        return FAIL(error, "cannot write to the cache %s: %s; set " FOLDER_VARIABLE, path, strerror(errno));
    return true;
}

// Whoever can write to a folder above it can swap it for another, unless that folder is sticky, as /tmp is.
static bool check_parents(Arena *arena, const char *folder, Error *error) {
    for (const char *path = folder; strrchr(path, '/') > path;) {
        path = path_folder(arena, path);
        struct stat status;
        if (stat(path, &status) == 0 && status.st_mode & S_IWOTH && !(status.st_mode & S_ISVTX))
            return FAIL(error, "any user can write to %s, and so replace the cache; set " FOLDER_VARIABLE,
                        path);
    }
    return true;
}

static bool open_at(Arena *arena, const char *path, const char **folder, Error *error) {
    if (!make_private(arena, path, error)) return false;
    *folder = path_resolved(arena, path);
    return check_parents(arena, *folder, error);
}

bool cache_open(Arena *arena, const char **folder, Error *error) {
    if (!read_limit(&(int64_t){0}, error)) return false;
    const char *chosen = variable(FOLDER_VARIABLE), *caches = variable("XDG_CACHE_HOME"),
               *home = variable("HOME"), *temporary = variable("TMPDIR");
    if (chosen) return open_at(arena, arena_printf(arena, "%s/" FOLDER_NAME, chosen), folder, error);
    if (!caches && home) caches = arena_printf(arena, "%s/.cache", home);
    // A container often has no home that can be written to.
    return (caches &&
            open_at(arena, arena_printf(arena, "%s/kernfit/" FOLDER_NAME, caches), folder, error)) ||
           open_at(arena,
                   arena_printf(arena, "%s/kernfit-" FOLDER_NAME "-%u", temporary ? temporary : "/tmp",
                                geteuid()),
                   folder, error);
}

void cache_add_framework_variables(Arena *arena, const char *folder, StringVec *variables) {
    for (size_t i = 0; i < COUNT_OF(frameworks); i++)
        VEC_PUSH(arena, variables,
                 arena_printf(arena, "%s=%s/%s", frameworks[i].variable, folder, frameworks[i].folder));
}

typedef struct {
    const char *path;
    int64_t bytes;
    double used;
    bool is_frameworks;
} CachedFile;

typedef VEC(CachedFile) CachedFiles;

static CachedFiles list_files(Arena *arena, const char *folder) {
    // A framework writes its file just after the source. It must go first, or it would stay without one.
    enum { FRAMEWORKS_HEAD_START = 600 };
    CachedFiles files = {0};
    FTS *walk = fts_open((char *[]){arena_strdup(arena, folder), NULL}, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
    for (const FTSENT *entry; walk && (entry = fts_read(walk));) {
        if (entry->fts_info != FTS_F) continue;
        const struct stat *status = entry->fts_statp;
        bool is_frameworks = entry->fts_level > 1;
        VEC_PUSH(arena, &files,
                 (CachedFile){arena_strdup(arena, entry->fts_path), status->st_size,
                              (double)status->st_mtim.tv_sec + 1e-9 * (double)status->st_mtim.tv_nsec -
                                  (is_frameworks ? FRAMEWORKS_HEAD_START : 0),
                              is_frameworks});
    }
    if (walk) fts_close(walk);
    return files;
}

static int newest_first(const void *left, const void *right) {
    const CachedFile *a = left, *b = right;
    return (a->used < b->used) - (a->used > b->used);
}

void cache_trim(Arena *arena, const char *folder) {
    int64_t room = 0;
    if (!read_limit(&room, &(Error){0})) return;
    CachedFiles files = list_files(arena, folder);
    if (files.count) qsort(files.items, files.count, sizeof *files.items, newest_first);
    VEC_EACH (file, &files)
        if ((room -= file->bytes) < 0) unlink(file->path);
    int stamp = open(arena_printf(arena, "%s/" TRIM_STAMP, folder), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC,
                     S_IRUSR | S_IWUSR);
    if (stamp >= 0) close(stamp);
}

void cache_trim_now_and_then(Arena *arena, const char *folder) {
    enum { HOUR = 3600 };
    struct stat status;
    if (stat(arena_printf(arena, "%s/" TRIM_STAMP, folder), &status) != 0 ||
        llabs((long long)(time(NULL) - status.st_mtime)) > HOUR)
        cache_trim(arena, folder);
}

bool cache_forget_cubin(Arena *arena, const char *folder, Str cubin) {
    bool was_there = false;
    // CuPy drops the last byte, which is a NUL.
    if (cubin.size > 1) cubin.size--;
    CachedFiles files = list_files(arena, folder);
    VEC_EACH (file, &files) {
        if (!file->is_frameworks || file->bytes < (int64_t)cubin.size) continue;
        Arena scratch = {0};
        Str bytes;
        if (file_read(&scratch, file->path, &bytes, &(Error){0}) &&
            memmem(bytes.data, bytes.size, cubin.data, cubin.size))
            was_there |= unlink(file->path) == 0;
        arena_free(&scratch);
    }
    return was_there;
}
