#include "toolchain/cupti_paths.h"

#include "base/file.h"
#include "base/process.h"

#include <glob.h>
#include <stdlib.h>

// This runs before every watched program, often on a network file system, so it searches no root twice.
typedef struct {
    Arena *arena;
    StringVec roots, paths;
} Search;

static const char *glob_quoted(Arena *arena, const char *text) {
    char *quoted = ARENA_ARRAY(arena, char, 2 * strlen(text) + 1);
    for (char *end = quoted; *text; *end++ = *text++)
        if (strchr("\\*?[]{},", *text)) *end++ = '\\';
    return quoted;
}

static StringVec matches_in(Arena *arena, const char *folder, const char *pattern) {
    StringVec matches = {0};
    glob_t found = {0};
    glob(arena_printf(arena, "%s/%s", glob_quoted(arena, folder), pattern), GLOB_BRACE, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++)
        VEC_PUSH(arena, &matches, arena_strdup(arena, found.gl_pathv[i]));
    globfree(&found);
    return matches;
}

static void add_libraries(Search *search, const char *parent, const char *folders) {
    Arena *arena = search->arena;
    StringVec libraries =
        matches_in(arena, parent, arena_printf(arena, "%s/libcupti.so.[1-9][0-9]", folders));
    VEC_EACH (library, &libraries) {
        // The program may change folder, and the list that it is given has colons between.
        char *folder = realpath(path_folder(arena, *library), NULL);
        if (folder && !strchr(folder, ':'))
            strings_add_once(arena, &search->paths,
                             arena_printf(arena, "%s/%s", folder, path_name(*library)));
        free(folder);
    }
}

static void search_root(Search *search, const char *root, const char *below) {
    Arena *arena = search->arena;
    char *real = root && *root ? realpath(arena_printf(arena, "%s%s", root, below), NULL) : NULL;
    if (real && !strings_contain(&search->roots, real)) {
        VEC_PUSH(arena, &search->roots, arena_strdup(arena, real));
        // With more of the path after "python3*", glob would follow every link in these large folders.
        StringVec pythons = matches_in(arena, real, "{lib,lib64,local/lib}/python3*");
        VEC_EACH (python, &pythons) add_libraries(search, *python, "{site,dist}-packages/nvidia/*/lib");
        add_libraries(search, real, "{lib64,lib,targets/*/lib,extras/CUPTI/lib64}"); // a toolkit, or conda
    }
    free(real);
}

// A virtual environment's python is a link out of it, and an nvcc in PATH often a link into a toolkit.
static void search_above(Search *search, const char *program) {
    const char *path = process_find(search->arena, program);
    char *target = path ? realpath(path, NULL) : NULL;
    if (!target) return;
    search_root(search, path_folder(search->arena, path), "/..");
    search_root(search, path_folder(search->arena, target), "/..");
    free(target);
}

StringVec cupti_paths(Arena *arena, const char *program) {
    static const char *const variables[] = {"VIRTUAL_ENV", "CONDA_PREFIX", "CUDA_HOME", "CUDA_PATH"};
    Search search = {.arena = arena};
    search_above(&search, program);
    for (size_t i = 0; i < COUNT_OF(variables); i++) search_root(&search, getenv(variables[i]), "");
    search_above(&search, "nvcc");
    search_above(&search, "python3");
    search_root(&search, getenv("HOME"), "/.local");
    StringVec usual = matches_in(arena, "", "{usr/local/cuda,usr/local/cuda-*,opt/cuda,usr/local}");
    VEC_EACH (root, &usual) search_root(&search, *root, "");
    return search.paths;
}
