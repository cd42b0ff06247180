#include "runtime/jit/compilers.h"

#include "runtime/jit/hooks.h"
#include "runtime/jit/lookup.h"
#include "runtime/jit/sources.h"
#include "runtime/jit/warp.h"

#include <dlfcn.h>
#include <stdatomic.h>

static int get_cubin(void *real, Handle program, char *cubin) {
    int status = ((int (*)(Handle, char *))as_function(real))(program, cubin);
    if (status == 0) source_from_nvrtc(real, program, cubin);
    return status;
}

static int create(void *real, Handle *link, uint32_t count, const char **options) {
    int status = ((int (*)(Handle *, uint32_t, const char **))as_function(real))(link, count, options);
    if (status == 0) link_start(*link, real, count, options);
    return status;
}

static int add_data(void *real, Handle link, int kind, const void *data, size_t size, const char *name) {
    int status = ((int (*)(Handle, int, const void *, size_t, const char *))as_function(real))(
        link, kind, data, size, name);
    if (status == 0) link_add(link, kind, (Str){data, size});
    return status;
}

static int add_file(void *real, Handle link, int kind, const char *path) {
    int status = ((int (*)(Handle, int, const char *))as_function(real))(link, kind, path);
    if (status == 0) link_add_file(link, kind, path);
    return status;
}

static int get_linked(void *real, Handle link, void *cubin) {
    int status = ((int (*)(Handle, void *))as_function(real))(link, cubin);
    if (status == 0) link_finish(link, cubin);
    return status;
}

static int destroy(void *real, Handle *link) {
    if (link) link_forget(*link);
    return ((int (*)(Handle *))as_function(real))(link);
}

enum { GET_CUBIN, CREATE, ADD_DATA, ADD_FILE, GET_LINKED, DESTROY, COMPILE_WARP, HOOK_COUNT };
static const char *const names[HOOK_COUNT] = {
    "nvrtcGetCUBIN",           "nvJitLinkCreate",  "nvJitLinkAddData", "nvJitLinkAddFile",
    "nvJitLinkGetLinkedCubin", "nvJitLinkDestroy", WARP_COMPILE};

// One program can hold several releases of a library, and each needs its own set of stand-ins.
enum { COPY_COUNT = 4 };
static void *_Atomic reals[COPY_COUNT][HOOK_COUNT];

#define DEFINE_COPY(n)                                                                                       \
    static int get_cubin_##n(Handle program, char *cubin) {                                                  \
        return get_cubin(reals[n][GET_CUBIN], program, cubin);                                               \
    }                                                                                                        \
    static int create_##n(Handle *link, uint32_t count, const char **options) {                              \
        return create(reals[n][CREATE], link, count, options);                                               \
    }                                                                                                        \
    static int add_data_##n(Handle link, int kind, const void *data, size_t size, const char *name) {        \
        return add_data(reals[n][ADD_DATA], link, kind, data, size, name);                                   \
    }                                                                                                        \
    static int add_file_##n(Handle link, int kind, const char *path) {                                       \
        return add_file(reals[n][ADD_FILE], link, kind, path);                                               \
    }                                                                                                        \
    static int get_linked_##n(Handle link, void *cubin) {                                                    \
        return get_linked(reals[n][GET_LINKED], link, cubin);                                                \
    }                                                                                                        \
    static int destroy_##n(Handle *link) {                                                                   \
        return destroy(reals[n][DESTROY], link);                                                             \
    }                                                                                                        \
    static size_t compile_warp_##n(WARP_PARAMETERS) {                                                        \
        return warp_compile(reals[n][COMPILE_WARP], (void *[]){WARP_WORDS});                                 \
    }
#define COPY(n)                                                                                              \
    {                                                                                                        \
        (AnyFunction) get_cubin_##n, (AnyFunction)create_##n, (AnyFunction)add_data_##n,                     \
            (AnyFunction)add_file_##n, (AnyFunction)get_linked_##n, (AnyFunction)destroy_##n,                \
            (AnyFunction)compile_warp_##n                                                                    \
    }

DEFINE_COPY(0)
DEFINE_COPY(1)
DEFINE_COPY(2)
DEFINE_COPY(3)
static const AnyFunction hooks[COPY_COUNT][HOOK_COUNT] = {COPY(0), COPY(1), COPY(2), COPY(3)};

static int hook_named(const char *name) {
    for (int hook = 0; hook < HOOK_COUNT; hook++)
        if (is_same_name(name, names[hook])) return hook;
    return -1;
}

bool is_compiler_hook(const char *name) {
    return hook_named(name) >= 0;
}

void *compiler_hook_for(const char *name, void *real) {
    int hook = hook_named(name);
    for (int copy = 0; hook >= 0 && copy < COPY_COUNT; copy++) {
        void *held = NULL;
        if (atomic_compare_exchange_strong(&reals[copy][hook], &held, real) || held == real)
            return as_address(hooks[copy][hook]);
    }
    return real;
}

// A program that links NVRTC asks for the symbol with a version, which names the library that it means.
static int get_cubin_of(const char *library_name, Handle program, char *cubin) {
    enum { NVRTC_INTERNAL_ERROR = 11 };
    void *library = dlopen(library_name, RTLD_LAZY | RTLD_NOLOAD);
    void *real = library ? dlsym(library, names[GET_CUBIN]) : NULL;
    int status = real ? get_cubin(real, program, cubin) : NVRTC_INTERNAL_ERROR;
    if (library) dlclose(library);
    return status;
}

#define DEFINE_LINKED(major)                                                                                 \
    EXPORTED int get_cubin_of_##major(Handle program, char *cubin);                                          \
    int get_cubin_of_##major(Handle program, char *cubin) {                                                  \
        return get_cubin_of("libnvrtc.so." #major, program, cubin);                                          \
    }                                                                                                        \
    __asm__(".symver get_cubin_of_" #major ", nvrtcGetCUBIN@libnvrtc.so." #major)

DEFINE_LINKED(12);
DEFINE_LINKED(13);

// Its options can ask for other code, as -maxrregcount does. That shows when the code is not made again.
int cuLinkCreate_v2(unsigned count, int *options, void **values, Handle *link) {
    int status = REAL(cuLinkCreate_v2)(count, options, values, link);
    if (status == 0) link_start(*link, NULL, 0, NULL);
    return status;
}

int cuLinkAddData_v2(Handle link, int kind, void *data, size_t size, const char *name, unsigned count,
                     int *options, void **values) {
    int status = REAL(cuLinkAddData_v2)(link, kind, data, size, name, count, options, values);
    if (status == 0) link_add(link, kind, (Str){data, size});
    return status;
}

int cuLinkAddFile_v2(Handle link, int kind, const char *path, unsigned count, int *options, void **values) {
    int status = REAL(cuLinkAddFile_v2)(link, kind, path, count, options, values);
    if (status == 0) link_add_file(link, kind, path);
    return status;
}

int cuLinkComplete(Handle link, void **cubin, size_t *size) {
    int status = REAL(cuLinkComplete)(link, cubin, size);
    if (status == 0 && cubin) link_finish(link, *cubin);
    return status;
}

int cuLinkDestroy(Handle link) {
    link_forget(link);
    return REAL(cuLinkDestroy)(link);
}
