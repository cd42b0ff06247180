#include "toolchain/installed.h"

#include "base/file.h"
#include "base/process.h"

#include <glob.h>
#include <stdlib.h>

// This runs before every watched program, often on a network file system, so it searches no root twice.
typedef struct {
    Arena *arena;
    const char *name;                  // these three are patterns for glob
    const char *in_wheel, *in_toolkit; // the folders that may hold it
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

static void add_files(Search *search, const char *parent, const char *folders) {
    Arena *arena = search->arena;
    StringVec files = matches_in(arena, parent, arena_printf(arena, "%s/%s", folders, search->name));
    VEC_EACH (file, &files) {
        // The user's program may change folder.
        char *folder = realpath(path_folder(arena, *file), NULL);
        if (folder)
            strings_add_once(arena, &search->paths, arena_printf(arena, "%s/%s", folder, path_name(*file)));
        free(folder);
    }
}

static void search_wheels(Search *search, const char *parent, const char *packages) {
    add_files(search, parent, arena_printf(search->arena, "%s/nvidia/*/%s", packages, search->in_wheel));
}

static void search_root(Search *search, const char *root, const char *below) {
    Arena *arena = search->arena;
    char *real = root && *root ? realpath(arena_printf(arena, "%s%s", root, below), NULL) : NULL;
    if (real && !strings_contain(&search->roots, real)) {
        VEC_PUSH(arena, &search->roots, arena_strdup(arena, real));
        // With more of the path after "python3*", glob would follow every link in these large folders.
        StringVec pythons = matches_in(arena, real, "{lib,lib64,local/lib}/python3*");
        VEC_EACH (python, &pythons) search_wheels(search, *python, "{site,dist}-packages");
        search_wheels(search, real, "."); // after `pip install --target`
        add_files(search, real, search->in_toolkit);
    }
    free(real);
}

// A virtual environment's python is a link out of it, and an nvcc in PATH often a link into a toolkit.
static void search_above(Search *search, const char *program) {
    const char *path = program ? process_find(search->arena, program) : NULL;
    char *target = path ? realpath(path, NULL) : NULL;
    if (!target) return;
    search_root(search, path_folder(search->arena, path), "/..");
    search_root(search, path_folder(search->arena, target), "/..");
    free(target);
}

static void search_python_path(Search *search) {
    const char *variable = getenv("PYTHONPATH");
    for (Str rest = str_of(variable ? variable : ""); rest.size;) {
        Str folder = str_split(&rest, ':');
        if (folder.size) search_wheels(search, arena_copy(search->arena, folder.data, folder.size), ".");
    }
}

static StringVec search_everywhere(Search search, const char *program) {
    static const char *const variables[] = {"VIRTUAL_ENV", "CONDA_PREFIX", "CUDA_HOME", "CUDA_PATH"};
    Arena *arena = search.arena;
    search_python_path(&search);
    search_above(&search, program);
    for (size_t i = 0; i < COUNT_OF(variables); i++) search_root(&search, getenv(variables[i]), "");
    search_above(&search, "nvcc");
    search_root(&search, path_folder(arena, path_resolved(arena, "/proc/self/exe")), "/..");
    search_above(&search, "python3");
    search_root(&search, getenv("HOME"), "/.local");
    StringVec usual = matches_in(arena, "", "{usr/local/cuda,usr/local/cuda-*,opt/cuda,usr/local}");
    VEC_EACH (root, &usual) search_root(&search, *root, "");
    return search.paths;
}

StringVec installed_programs(Arena *arena, const char *program, const char *name) {
    Search search = {
        .arena = arena, .name = glob_quoted(arena, name), .in_wheel = "bin", .in_toolkit = "bin"};
    StringVec files = search_everywhere(search, program), programs = {0};
    VEC_EACH (file, &files)
        if (process_find(arena, *file)) VEC_PUSH(arena, &programs, *file);
    return programs;
}

StringVec installed_libraries(Arena *arena, const char *program, const char *name) {
    Search search = {.arena = arena,
                     .name = arena_printf(arena, "%s.so.[1-9][0-9]", glob_quoted(arena, name)),
                     .in_wheel = "lib",
                     .in_toolkit = "{lib64,lib,targets/*/lib,extras/CUPTI/lib64}"};
    return search_everywhere(search, program);
}
