#include "commands/jit/nvjitlink.h"

#include "base/library.h"
#include "base/vec.h"
#include "binary/bytes.h"

#include <dlfcn.h>

typedef struct {
    int (*create)(void **link, uint32_t count, const char **options);
    int (*add)(void *link, int kind, const void *data, size_t size, const char *name);
    int (*complete)(void *link);
    int (*get_size)(void *link, size_t *size);
    int (*get)(void *link, void *bytes);
    int (*destroy)(void **link);
} Linker;

static StringVec options_of(Arena *arena, const Record *source) {
    StringVec options = {0};
    for (Str rest = source->parts[SOURCE_OPTIONS]; rest.size;)
        VEC_PUSH(arena, &options, str_split(&rest, '\0').data);
    return options;
}

bool nvjitlink_optimizes(const Record *source) {
    for (Str rest = source->parts[SOURCE_OPTIONS]; rest.size;)
        if (str_in(str_split(&rest, '\0'), "-lto -dlto")) return true;
    return false;
}

// `product` is "Ptx" or "Cubin".
static bool open_linker(Arena *arena, const char *path, const char *product, Linker *linker, Error *error) {
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    bool is_whole =
        library && library_bind(library, "nvJitLinkCreate", &linker->create) &&
        library_bind(library, "nvJitLinkAddData", &linker->add) &&
        library_bind(library, "nvJitLinkComplete", &linker->complete) &&
        library_bind(library, arena_printf(arena, "nvJitLinkGetLinked%sSize", product), &linker->get_size) &&
        library_bind(library, arena_printf(arena, "nvJitLinkGetLinked%s", product), &linker->get) &&
        library_bind(library, "nvJitLinkDestroy", &linker->destroy);
    return is_whole || FAIL(error, "%s", dlerror());
}

static bool run_link(Arena *arena, const Record *source, bool wants_ptx, Str *product, Error *error) {
    Linker linker;
    if (!open_linker(arena, source->parts[SOURCE_LIBRARY].data, wants_ptx ? "Ptx" : "Cubin", &linker, error))
        return false;
    StringVec options = options_of(arena, source);
    if (wants_ptx) VEC_PUSH(arena, &options, "-ptx");
    void *link = NULL;
    int status = linker.create(&link, (uint32_t)options.count, options.items);
    for (const Str *input = source->parts + SOURCE_INPUTS;
         !status && input + 1 < source->parts + source->count; input += 2)
        status = linker.add(link, (int)bytes_u32(input[0], 0), input[1].data, input[1].size, "input");
    size_t size = 0;
    if (!status) status = linker.complete(link);
    if (!status) status = linker.get_size(link, &size);
    char *bytes = arena_alloc(arena, size + 1, 1);
    if (!status) status = linker.get(link, bytes);
    if (link) linker.destroy(&link);
    *product = (Str){bytes, size};
    return !status || FAIL(error, "a second run of nvJitLink gave error %d", status);
}

bool nvjitlink_ptx(Arena *arena, const Record *source, Str *ptx, Error *error) {
    return run_link(arena, source, true, ptx, error);
}

bool nvjitlink_cubin(Arena *arena, const Record *source, Str cubin, Str *linked, Error *error) {
    static const int32_t kind = 1;
    Record other = *source;
    other.parts[SOURCE_INPUTS] = (Str){(const char *)&kind, sizeof kind};
    other.parts[SOURCE_INPUTS + 1] = cubin;
    other.count = SOURCE_INPUTS + 2;
    return run_link(arena, &other, false, linked, error);
}
