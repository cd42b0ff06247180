#include "toolchain/locate.h"

#include "base/file.h"
#include "base/library.h"
#include "base/process.h"
#include "ptx/parse.h"
#include "toolchain/installed.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdlib.h>

static const char *find_in(Arena *arena, const char *folder, const char *below, const char *name) {
    return folder && *folder ? process_find(arena, arena_printf(arena, "%s/%s%s", folder, below, name))
                             : NULL;
}

// The compiler may be a link into the toolkit from somewhere else.
static const char *find_beside(Arena *arena, const char *compiler, const char *name) {
    char real[PATH_MAX];
    const char *path = compiler && *compiler ? process_find(arena, compiler) : NULL;
    return path && realpath(path, real) ? find_in(arena, path_folder(arena, real), "", name) : NULL;
}

bool locate_tool(Arena *arena, const char *name, const char **path, Error *error) {
    const char *found = process_find(arena, name);
    if (!found) found = find_in(arena, getenv("CUDA_HOME"), "bin/", name);
    if (!found) found = find_in(arena, getenv("CUDA_PATH"), "bin/", name);
    if (!found) found = find_beside(arena, getenv("CUDACXX"), name);
    if (!found) found = find_beside(arena, "nvcc", name);
    if (!found) found = find_in(arena, "/usr/local/cuda", "bin/", name);
    StringVec others = found ? (StringVec){0} : installed_programs(arena, NULL, name);
    *path = others.count ? others.items[0] : found;
    return *path ||
           FAIL(error,
                "cannot find %s in PATH, $CUDA_HOME, $CUDA_PATH, beside $CUDACXX, in /usr/local/cuda or in a "
                "Python environment; run 'pip install nvidia-cuda-nvcc', or install the CUDA toolkit "
                "(https://developer.nvidia.com/cuda-downloads, no GPU needed), or set CUDA_HOME to where it "
                "is",
                name);
}

// With no .target it stops after the first line, and writes nothing.
static bool reads_version(Arena *arena, const char *ptxas, int version) {
    const char *const words[] = {ptxas, "--input-as-string",
                                 arena_printf(arena, ".version %d.%d", version / 10, version % 10)};
    Process process = {.capture = true};
    for (size_t i = 0; i < COUNT_OF(words); i++) VEC_PUSH(arena, &process.arguments, words[i]);
    ProcessResult result;
    return process_run(arena, &process, &result, &(Error){0}) &&
           !str_contains(result.errors, "Unsupported .version");
}

bool locate_ptxas(Arena *arena, Str ptx, const char **path, Error *error) {
    if (!locate_tool(arena, "ptxas", path, error)) return false;
    int version = ptx_version(ptx);
    if (!version || reads_version(arena, *path, version)) return true;
    StringVec others = installed_programs(arena, NULL, "ptxas");
    VEC_EACH (other, &others)
        if (reads_version(arena, *other, version)) {
            *path = *other;
            break;
        }
    return true;
}

// The few driver calls that are needed, declared here so that building needs no CUDA headers.
typedef struct {
    int (*init)(unsigned flags);
    int (*get_device)(int *device, int ordinal);
    int (*get_attribute)(int *value, int attribute, int device);
    int (*get_name)(char *name, int size, int device);
    int (*get_memory)(size_t *bytes, int device);
} Driver;

enum { DEVICE_SM_COUNT = 16, DEVICE_MAJOR = 75, DEVICE_MINOR = 76 };

bool locate_gpu(LocalGpu *gpu) {
    // Never closed: the driver has threads of its own once it has started.
    void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
    Driver driver;
    if (!library || !library_bind(library, "cuInit", &driver.init) ||
        !library_bind(library, "cuDeviceGet", &driver.get_device) ||
        !library_bind(library, "cuDeviceGetAttribute", &driver.get_attribute) ||
        !library_bind(library, "cuDeviceGetName", &driver.get_name) ||
        !library_bind(library, "cuDeviceTotalMem_v2", &driver.get_memory))
        return false;
    *gpu = (LocalGpu){0};
    int device = 0, major = 0, minor = 0;
    bool failed = driver.init(0) || driver.get_device(&device, 0) ||
                  driver.get_attribute(&major, DEVICE_MAJOR, device) ||
                  driver.get_attribute(&minor, DEVICE_MINOR, device) ||
                  driver.get_attribute(&gpu->sm_count, DEVICE_SM_COUNT, device) ||
                  driver.get_name(gpu->name, sizeof gpu->name - 1, device) ||
                  driver.get_memory(&gpu->memory_bytes, device);
    gpu->arch = 10 * major + minor;
    return !failed;
}
