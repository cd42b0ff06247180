#include "toolchain/cupti_paths.h"

#include "base/file.h"
#include "base/process.h"

#include <glob.h>
#include <stdlib.h>

static const char *const layouts[] = {
    "{lib,lib64,local/lib}/python3*/{site,dist}-packages/nvidia/*/lib", // pip
    "{lib64,lib,targets/*/lib,extras/CUPTI/lib64}",                     // a toolkit, or conda
};

static const char *glob_quoted(Arena *arena, const char *text) {
    char *quoted = ARENA_ARRAY(arena, char, 2 * strlen(text) + 1);
    for (char *end = quoted; *text; *end++ = *text++)
        if (strchr("\\*?[]{},", *text)) *end++ = '\\';
    return quoted;
}

static void search_pattern(Arena *arena, const char *roots, StringVec *paths) {
    for (size_t i = 0; i < COUNT_OF(layouts); i++) {
        glob_t found = {0};
        glob(arena_printf(arena, "%s/%s/libcupti.so.[1-9][0-9]", roots, layouts[i]), GLOB_BRACE, NULL,
             &found);
        for (size_t k = 0; k < found.gl_pathc; k++) {
            // The program may change folder, and the list that it is given has colons between.
            char *folder = realpath(path_folder(arena, found.gl_pathv[k]), NULL);
            const char *path =
                arena_printf(arena, "%s/%s", folder ? folder : "", path_name(found.gl_pathv[k]));
            if (folder && !strchr(path, ':')) strings_add_once(arena, paths, path);
            free(folder);
        }
        globfree(&found);
    }
}

static void search(Arena *arena, const char *root, const char *below, StringVec *paths) {
    if (root && *root)
        search_pattern(arena, arena_printf(arena, "%s%s", glob_quoted(arena, root), below), paths);
}

// A virtual environment's python is a link out of it, and an nvcc in PATH often a link into a toolkit.
static void search_above(Arena *arena, const char *program, StringVec *paths) {
    const char *path = process_find(arena, program);
    char *target = path ? realpath(path, NULL) : NULL;
    if (!target) return;
    search(arena, path_folder(arena, path), "/..", paths);
    search(arena, path_folder(arena, target), "/..", paths);
    free(target);
}

StringVec cupti_paths(Arena *arena, const char *program) {
    static const char *const roots[] = {"VIRTUAL_ENV", "CONDA_PREFIX", "CUDA_HOME", "CUDA_PATH"};
    StringVec paths = {0};
    search_above(arena, program, &paths);
    for (size_t i = 0; i < COUNT_OF(roots); i++) search(arena, getenv(roots[i]), "", &paths);
    search_above(arena, "nvcc", &paths);
    search_above(arena, "python3", &paths);
    search(arena, getenv("HOME"), "/.local", &paths);
    search_pattern(arena, "{/usr/local/cuda,/usr/local/cuda-*,/opt/cuda,/usr/local}", &paths);
    return paths;
}
