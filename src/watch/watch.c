#include "watch/watch.h"

#include "base/buffer.h"
#include "base/file.h"
#include "runtime/inject/protocol.h"
#include "watch/cupti_paths.h"
#include "watch/gather.h"
#include "watch/supervise.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdlib.h>

#define INJECTION_VARIABLE "CUDA_INJECTION64_PATH"

static bool find_library(Arena *arena, const char **path, Error *error) {
    char self[PATH_MAX];
    if (!realpath("/proc/self/exe", self))
        return FAIL(error, "cannot tell where kernfit is: /proc is missing");
    const char *folder = path_folder(arena, self);
    *path = arena_printf(arena, "%s/" INJECT_LIBRARY, folder);
    if (!file_exists(*path)) *path = arena_printf(arena, "%s/../lib/kernfit/" INJECT_LIBRARY, folder);
    return file_exists(*path) ||
           FAIL(error, "cannot find " INJECT_LIBRARY ", which belongs in %s or in %s/../lib/kernfit", folder,
                folder);
}

static bool check_environment(Error *error) {
    const char *other = getenv(INJECTION_VARIABLE), *chosen = getenv(INJECT_ONLY_CUPTI_VARIABLE);
    if (other && *other)
        return FAIL(error,
                    "another profiler is already attached (" INJECTION_VARIABLE
                    " is %s), and CUDA takes only one; "
                    "run kernfit outside it, or unset that variable",
                    other);
    return !chosen || !*chosen || (*chosen == '/' && file_exists(chosen)) ||
           FAIL(error, INJECT_ONLY_CUPTI_VARIABLE " must be the full path of a libcupti.so, and '%s' is not",
                chosen);
}

static const char *cupti_variable(Arena *arena, const char *program) {
    Buffer text = {0};
    buffer_puts(&text, INJECT_CUPTI_VARIABLE "=");
    StringVec paths = cupti_paths(arena, program);
    VEC_EACH (path, &paths) buffer_printf(&text, "%s%s", path == paths.items ? "" : ":", *path);
    return buffer_finish(&text, arena).data;
}

static bool has_driver(void) {
    void *library = dlopen("libcuda.so.1", RTLD_LAZY);
    if (library) dlclose(library);
    return library != NULL;
}

bool watch_program(Arena *arena, const WatchOptions *options, json_t **recording, ProcessResult *ending,
                   Error *error) {
    const char *library = NULL, *folder = NULL;
    if (!check_environment(error) || !find_library(arena, &library, error)) return false;
    Process process = {.arguments = options->command};
    VEC_PUSH(arena, &process.variables, cupti_variable(arena, options->command.items[0]));
    if (!temp_folder_create(arena, &folder, error)) return false;
    VEC_PUSH(arena, &process.variables, arena_printf(arena, INJECTION_VARIABLE "=%s", library));
    VEC_PUSH(arena, &process.variables, arena_printf(arena, INJECT_RECORDS_VARIABLE "=%s", folder));
    if (options->watchdog_ms) VEC_PUSH(arena, &process.variables, INJECT_WATCHDOG_VARIABLE "=1");

    bool has_run = supervise(arena, &process, ending, error);
    if (has_run) {
        json_t *processes = gather_processes(folder);
        *recording = json_document();
        json_set_text(*recording, "program", path_name(options->command.items[0]));
        json_set_figure(*recording, "status", ending->status);
        json_set_figure(*recording, "signal", ending->signal);
        if (options->watchdog_ms) json_set_figure(*recording, "watchdog_ms", options->watchdog_ms);
        if (!json_array_size(processes) && !has_driver()) json_set_figure(*recording, "no_driver", 1);
        if (!file_exists(folder)) json_set_figure(*recording, "records_removed", 1);
        json_object_set_new(*recording, "processes", processes);
    }
    folder_remove(folder);
    return has_run;
}
