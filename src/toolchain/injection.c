#include "toolchain/injection.h"

#include "base/buffer.h"
#include "base/file.h"
#include "runtime/inject/protocol.h"
#include "toolchain/installed.h"

#include <limits.h>
#include <stdlib.h>

#define INJECTION_VARIABLE "CUDA_INJECTION64_PATH"

bool injection_find_library(Arena *arena, const char *name, const char **path, Error *error) {
    char self[PATH_MAX];
    if (!realpath("/proc/self/exe", self))
        return FAIL(error, "cannot tell where kernfit is: /proc is missing");
    const char *folder = path_folder(arena, self);
    *path = arena_printf(arena, "%s/%s", folder, name);
    if (!file_exists(*path)) *path = arena_printf(arena, "%s/" KERNFIT_LIBRARY_FOLDER "/%s", folder, name);
    return file_exists(*path) ||
           FAIL(error, "cannot find %s, which belongs in %s or in %s/" KERNFIT_LIBRARY_FOLDER, name, folder,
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
    StringVec paths = installed_libraries(arena, program, "libcupti");
    VEC_EACH (path, &paths)
        if (!strchr(*path, ':')) buffer_printf(&text, "%s%s", text.size ? ":" : "", *path);
    return arena_printf(arena, INJECT_CUPTI_VARIABLE "=%s", buffer_finish(&text, arena).data);
}

bool injection_variables(Arena *arena, const char *program, const char *folder, StringVec *variables,
                         Error *error) {
    const char *library = NULL;
    if (!check_environment(error) || !injection_find_library(arena, INJECT_LIBRARY, &library, error))
        return false;
    VEC_PUSH(arena, variables, cupti_variable(arena, program));
    VEC_PUSH(arena, variables, arena_printf(arena, INJECTION_VARIABLE "=%s", library));
    VEC_PUSH(arena, variables, arena_printf(arena, INJECT_RECORDS_VARIABLE "=%s", folder));
    return true;
}
