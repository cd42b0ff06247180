// A driver without a GPU, for `kernfit jit`. It prints each launch, and what is loaded and unloaded if
// FAKE_TRACE is set. Like the real one, it gives out the same addresses again.
//
// Every kernel takes a pointer and an int. One whose name starts with "flat" has no local memory. A variant
// takes half its original's time. FAKE_COMPILER is a shell command that turns in.ptx into out.cubin, for the
// cache.
#include <dlfcn.h>
#include <elf.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#pragma GCC diagnostic ignored "-Wmissing-prototypes"
#pragma GCC diagnostic ignored "-Wunused-parameter"
// NOLINTBEGIN(misc-unused-parameters): the signatures are the driver's

enum { MOST = 64, INVALID = 1, NO_CONTEXT = 201, BAD_HANDLE = 400, NOT_FOUND = 500 };

typedef struct {
    char *code;
    size_t size;
    char as_module; // its address is a library's CUmodule
} Module;

typedef struct {
    char name[512];
    Module *module;
    int attributes[32], preference;
    char as_kernel; // its address is the CUkernel
} Function;

typedef struct {
    unsigned grid[3], block[3], shared;
    void *stream;
    struct {
        int id, padding, value[16];
    } * attributes;
    unsigned attribute_count;
} Config;

static Module modules[MOST];
static Function functions[MOST];
static unsigned long long context, contexts;
static double now;
static int events;

static void trace(const char *what) {
    if (getenv("FAKE_TRACE")) printf("%s\n", what);
    fflush(stdout);
}

static Module *module_of(void *handle) {
    return &modules[((char *)handle - (char *)modules) / sizeof(Module)];
}

static Function *function_of(void *handle) {
    Function *function = &functions[((char *)handle - (char *)functions) / sizeof(Function)];
    if (!function->module) abort();
    return function;
}

static size_t size_of(const void *code) {
    const Elf64_Ehdr *elf = code;
    if (strncmp(code, ELFMAG, SELFMAG) != 0) return strlen(code);
    return elf->e_phnum ? elf->e_phoff + (size_t)elf->e_phnum * elf->e_phentsize : elf->e_shoff;
}

static void compile_into_cache(const char *ptx) {
    FILE *file = fopen("in.ptx", "w");
    fputs(ptx, file);
    fclose(file);
    if (system("sh -c \"$FAKE_COMPILER\" && mkdir -p $CUDA_CACHE_PATH/a/b && "
               "cat in.ptx out.cubin > $CUDA_CACHE_PATH/a/b/entry"))
        abort();
}

static int load(void **handle, const void *code) {
    if (!code || !size_of(code)) return INVALID;
    Module *module = modules;
    while (module->code) module++;
    module->size = size_of(code);
    module->code = memcpy(malloc(module->size), code, module->size);
    if (getenv("CUDA_CACHE_PATH") && getenv("FAKE_COMPILER")) compile_into_cache(code);
    trace(memmem(code, module->size, "__kernfit_", 10) ? "load variants" : "load");
    *handle = module;
    return 0;
}

static int load_file(void **handle, const char *path) {
    static char code[1 << 20];
    FILE *file = fopen(path, "rb");
    if (!file) return NOT_FOUND;
    code[fread(code, 1, sizeof code - 1, file)] = 0;
    fclose(file);
    return load(handle, code);
}

static int unload(Module *module) {
    trace(memmem(module->code, module->size, "__kernfit_", 10) ? "unload variants" : "unload");
    for (int i = 0; i < MOST; i++)
        if (functions[i].module == module) functions[i].module = NULL;
    free(module->code);
    module->code = NULL;
    return 0;
}

static int find(Function **found, void *handle, const char *name) {
    Module *module = module_of(handle);
    if (!memmem(module->code, module->size, name, strlen(name))) return NOT_FOUND;
    for (*found = functions; *found < functions + MOST; ++*found)
        if ((*found)->module == module && strcmp((*found)->name, name) == 0) return 0;
    for (*found = functions; (*found)->module;) ++*found;
    **found = (Function){
        .module = module,
        .attributes = {[0] = 1024, [3] = strncmp(name, "flat", 4) ? 128 : 0, [8] = 48 << 10, [9] = -1}};
    snprintf((*found)->name, sizeof(*found)->name, "%s", name);
    return 0;
}

static int launch(const Config *config, void *handle, void **arguments, void **extra) {
    const Function *function = function_of(handle);
    if (!context) return NO_CONTEXT;
    if (!config->grid[0] || config->shared > (unsigned)function->attributes[8] || !arguments == !extra)
        return INVALID;
    now += strstr(function->name, "__kernfit_") ? 500 : 1000;
    if (getenv("FAKE_QUIET")) return 0;
    const char *buffer = extra ? extra[1] : NULL;
    int carveout = -1;
    for (unsigned i = 0; i < config->attribute_count; i++)
        if (config->attributes[i].id == 14) carveout = config->attributes[i].value[0];
    printf("launch %s pointer=%lu number=%d stream=%lu shared=%u carveout=%d preference=%d\n", function->name,
           *(const unsigned long *)(extra ? buffer : arguments[0]),
           *(const int *)(extra ? buffer + 8 : arguments[1]), (unsigned long)config->stream, config->shared,
           carveout, function->preference);
    fflush(stdout);
    return 0;
}

int cuInit(unsigned flags) {
    return 0;
}
int cuGetExportTable(const void **table, const void *id) {
    return NOT_FOUND;
} // NVRTC asks, for its own cache
int cuDriverGetVersion(int *version) {
    *version = 13000;
    return 0;
}
int cuDevicePrimaryCtxRetain(void **handle, int device) {
    *handle = &context;
    return getenv("FAKE_EXCLUSIVE") ? 46 : 0;
}
int cuDevicePrimaryCtxRelease_v2(int device) {
    return 0;
}
int cuCtxSetCurrent(void *handle) {
    context = handle ? ++contexts : 0;
    return 0;
}
int cuCtxGetCurrent(void **handle) {
    *handle = context ? &context : NULL;
    return 0;
}
int cuCtxGetId(void *handle, unsigned long long *id) {
    *id = context;
    return context ? 0 : NO_CONTEXT;
}
int cuCtxGetDevice(int *device) {
    *device = 0;
    return context ? 0 : NO_CONTEXT;
}

// The program's modules go with it, and nobody is told.
int cuCtxDestroy_v2(void *handle) {
    for (Module *module = modules; module < modules + MOST; module++)
        if (module->code && !memmem(module->code, module->size, "__kernfit_", 10)) unload(module);
    context = 0;
    return 0;
}

int cuDeviceGetAttribute(int *value, int attribute, int device) {
    static const int values[200] = {[16] = 132, [75] = 9, [81] = 228 << 10, [97] = 227 << 10, [111] = 1024};
    *value = values[attribute];
    return 0;
}

int cuModuleLoad(void **module, const char *path) {
    return load_file(module, path);
}
int cuModuleLoadData(void **module, const void *code) {
    return load(module, code);
}
int cuModuleLoadDataEx(void **module, const void *code, unsigned count, int *options, void **values) {
    return load(module, code);
}
int cuModuleUnload(void *module) {
    return unload(module);
}
int cuModuleGetFunction(Function **function, void *module, const char *name) {
    return find(function, module, name);
}
int cuModuleGetGlobal_v2(uint64_t *address, size_t *bytes, void *module, const char *name) {
    return 0;
}
int cuLibraryLoadData(void **library, const void *code) {
    return load(library, code);
}
int cuLibraryLoadFromFile(void **library, const char *path) {
    return load_file(library, path);
}
int cuLibraryUnload(void *library) {
    return unload(library);
}
int cuLibraryGetModule(void **module, Module *library) {
    *module = &library->as_module;
    return 0;
}
int cuLibraryGetGlobal(uint64_t *address, size_t *bytes, void *library, const char *name) {
    return 0;
}

int cuLibraryGetKernel(void **kernel, void *library, const char *name) {
    Function *function = NULL;
    int status = find(&function, library, name);
    if (!status) *kernel = &function->as_kernel;
    return status;
}

// Stands for the ways to a kernel that kernfit does not see, as the CUDA runtime's.
int fakeLoadUnseen(Function **function, const void *code, const char *name) {
    void *module = NULL;
    return load(&module, code) || find(function, module, name);
}

static char *linked;
int cuLinkCreate_v2(unsigned count, int *options, void **values, void **link) {
    *link = &linked;
    return 0;
}
int cuLinkAddData_v2(void *link, int kind, void *data, size_t size) {
    return 0;
}
int cuLinkDestroy(void *link) {
    free(linked);
    return 0;
}

int cuLinkComplete(void *link, void **cubin, size_t *size) {
    FILE *file = fopen(getenv("FAKE_LINKED"), "rb");
    *cubin = linked = malloc(1 << 20);
    *size = fread(linked, 1, 1 << 20, file);
    return fclose(file);
}

int cuKernelGetFunction(Function **function, void *kernel) {
    *function = function_of(kernel);
    return context ? 0 : NO_CONTEXT;
}
int cuKernelSetCacheConfig(void *kernel, int preference, int device) {
    function_of(kernel)->preference = preference;
    return 0;
}
int cuFuncGetModule(void **module, Function *function) {
    *module = function->module;
    return 0;
}
int cuFuncSetCacheConfig(Function *function, int preference) {
    function->preference = preference;
    return 0;
}
int cuFuncGetAttribute(int *value, int attribute, Function *function) {
    *value = function->attributes[attribute];
    return function == function_of(function) ? 0 : BAD_HANDLE;
}
int cuFuncSetAttribute(Function *function, int attribute, int value) {
    function->attributes[attribute] = value;
    return 0;
}
int cuFuncGetParamInfo(Function *function, size_t index, size_t *offset, size_t *size) {
    *offset = 8 * index;
    *size = index ? 4 : 8;
    return index < 2 ? 0 : INVALID;
}
int cuOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, Function *function, int threads, size_t shared) {
    *blocks = 2048 / threads;
    return 0;
}
int cuStreamIsCapturing(void *stream, int *status) {
    *status = (uintptr_t)stream == 99;
    return 0;
}
int cuThreadExchangeStreamCaptureMode(int *mode) {
    return 0;
}
int cuEventCreate(double **event, unsigned flags) {
    *event = malloc(sizeof **event);
    events++;
    return 0;
}
int cuEventDestroy_v2(double *event) {
    free(event);
    events--;
    return 0;
}
int cuEventRecord(double *event, void *stream) {
    *event = now;
    return 0;
}
int cuEventQuery(double *event) {
    return 0;
}
int cuEventElapsedTime(float *milliseconds, const double *start, const double *stop) {
    *milliseconds = (float)((*stop - *start) / 1000);
    return 0;
}
int fakeEventCount(void) {
    return events;
}

#define DEFINE_LAUNCHES(suffix, default_stream)                                                              \
    int cuLaunchKernelEx##suffix(const Config *config, void *function, void **arguments, void **extra) {     \
        if (!config) return INVALID;                                                                         \
        Config own = *config;                                                                                \
        if (!own.stream) own.stream = default_stream;                                                        \
        return launch(&own, function, arguments, extra);                                                     \
    }                                                                                                        \
    int cuLaunchKernel##suffix(void *function, unsigned gx, unsigned gy, unsigned gz, unsigned bx,           \
                               unsigned by, unsigned bz, unsigned shared, void *stream, void **arguments,    \
                               void **extra) {                                                               \
        return launch(                                                                                       \
            &(Config){{gx, gy, gz}, {bx, by, bz}, shared, stream ? stream : (default_stream), NULL, 0},      \
            function, arguments, extra);                                                                     \
    }

DEFINE_LAUNCHES(, NULL)
DEFINE_LAUNCHES(_ptsz, (void *)2)

int cuGetProcAddress_v2(const char *name, void **address, int version, uint64_t flags, int *outcome);

// The same functions at other addresses, for FAKE_OTHER_ADDRESSES.
#define DEFINE_OTHER(name)                                                                                   \
    int other_##name(long a, long b, long c, long d, long e, long f, long g, long h, long i, long j,         \
                     long k) {                                                                               \
        return ((int (*)(long, ...))(void (*)(void))(name))(a, b, c, d, e, f, g, h, i, j, k);                \
    }

DEFINE_OTHER(cuGetProcAddress_v2)
DEFINE_OTHER(cuModuleLoad)
DEFINE_OTHER(cuModuleGetFunction)
DEFINE_OTHER(cuModuleGetGlobal_v2)
DEFINE_OTHER(cuLaunchKernel)
DEFINE_OTHER(cuLaunchKernelEx_ptsz)

// The real driver does not ask dlsym, for which kernfit stands in.
static void *own_symbol(void *driver, const char *name) {
    char other[256];
    snprintf(other, sizeof other, "other_%s", name);
    void *address = getenv("FAKE_OTHER_ADDRESSES") ? dlvsym(driver, other, "libcuda.so.1") : NULL;
    return address ? address : dlvsym(driver, name, "libcuda.so.1");
}

int cuGetProcAddress_v2(const char *name, void **address, int version, uint64_t flags, int *outcome) {
    static void *driver;
    if (!driver) driver = dlopen("libcuda.so.1", RTLD_LAZY);
    char full[200];
    snprintf(full, sizeof full, "%s%s", name, flags == 2 ? "_ptsz" : version < 12000 ? "" : "_v2");
    *address = own_symbol(driver, full);
    if (!*address) *address = own_symbol(driver, name);
    return *address ? 0 : NOT_FOUND;
}
// NOLINTEND(misc-unused-parameters)
