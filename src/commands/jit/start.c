#include "commands/jit/start.h"

#include "base/buffer.h"
#include "base/file.h"
#include "base/map.h"
#include "base/process.h"
#include "commands/jit/cache.h"
#include "commands/jit/decisions.h"
#include "runtime/jit/protocol.h"
#include "toolchain/injection.h"
#include "toolchain/installed.h"
#include "toolchain/locate.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static void set(Arena *arena, Process *process, const char *name, const char *value) {
    VEC_PUSH(arena, &process->variables, arena_printf(arena, "%s=%s", name, value ? value : ""));
}

static void add_stamp(Buffer *stamps, const char *path) {
    struct stat status = {0};
    stat(path, &status);
    buffer_printf(stamps, " %lld@%lld.%ld", (long long)status.st_size, (long long)status.st_mtim.tv_sec,
                  status.st_mtim.tv_nsec);
}

// The optimiser tries each ptxas until one makes the code that was loaded. Sizes and times stand for their
// versions, since asking them would slow every start.
static void set_tools(Arena *arena, Process *process) {
    StringVec found = installed_programs(arena, process->arguments.items[0], "ptxas");
    const char *self = path_resolved(arena, "/proc/self/exe"), *located = NULL;
    if (locate_tool(arena, "ptxas", &located, &(Error){0})) VEC_PUSH(arena, &found, located);
    Buffer paths = {0}, stamps = {0};
    Map seen = {0};
    buffer_puts(&stamps, KERNFIT_VERSION);
    add_stamp(&stamps, self);
    VEC_EACH (path, &found) {
        const char *real = path_resolved(arena, *path);
        if (map_get(&seen, str_of(real)) >= 0) continue;
        map_put(arena, &seen, str_of(real), 1);
        buffer_printf(&paths, "%s\n", real);
        add_stamp(&stamps, real);
    }
    set(arena, process, JIT_PROGRAM_VARIABLE, self);
    set(arena, process, JIT_PTXAS_VARIABLE, buffer_finish(&paths, arena).data);
    set(arena, process, JIT_TOOLS_VARIABLE, buffer_finish(&stamps, arena).data);
}

// The loader splits its list at spaces and colons, so such a path is given through a link in the cache.
static bool make_loadable(Arena *arena, const char *cache, const char **library, Error *error) {
    if (!strpbrk(*library, " :$")) return true;
    const char *link =
        arena_printf(arena, "%s/%016llx.so", cache, (unsigned long long)str_hash(str_of(*library)));
    if (strpbrk(link, " :$") || (symlink(*library, link) != 0 && !file_exists(link)))
        return FAIL(error,
                    "%s cannot be preloaded from a path with a space, a colon or a dollar sign; set "
                    "KERNFIT_CACHE_DIR to a folder without one",
                    *library);
    *library = link;
    return true;
}

// Ours goes last, so that the user's own come first as before. AddressSanitizer refuses to come after it.
static void set_preload(Arena *arena, Process *process, const char *library) {
    const char *others = getenv("LD_PRELOAD"), *sanitizer = getenv("ASAN_OPTIONS");
    set(arena, process, "LD_PRELOAD",
        others && *others ? arena_printf(arena, "%s:%s", others, library) : library);
    set(arena, process, "ASAN_OPTIONS",
        arena_printf(arena, "verify_asan_link_order=0:%s", sanitizer ? sanitizer : ""));
}

void jit_start(Arena *arena, const JitStart *start, Error *error) {
    Process process = {.arguments = start->command};
    const char *library = NULL, *cache = NULL, *json_path = start->json_path;
    if (!injection_find_library(arena, JIT_LIBRARY, &library, error) || !cache_open(arena, &cache, error) ||
        !make_loadable(arena, cache, &library, error) ||
        (json_path && !decisions_start(arena, &start->command, &json_path, error)))
        return;
    cache_trim_now_and_then(arena, cache);
    set_tools(arena, &process);
    set_preload(arena, &process, library);
    set(arena, &process, JIT_CACHE_VARIABLE, cache);
    set(arena, &process, JIT_REMARKS_VARIABLE, start->prints_remarks ? "1" : NULL);
    set(arena, &process, JIT_JSON_VARIABLE, json_path);
    cache_add_framework_variables(arena, cache, &process.variables);
    process_replace(arena, &process, error);
}
