// No call returns the code of a loaded module, and the driver's linker compiles in another way. But the
// driver keeps what it compiles in a cache on disk. So the PTX is loaded once more, with an empty cache of
// our own.
#include "commands/jit/driver_compiler.h"

#include "base/file.h"
#include "base/library.h"
#include "binary/elf_view.h"

#include <dlfcn.h>
#include <glob.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    int (*init)(unsigned flags);
    int (*retain)(void **context, int device);
    int (*make_current)(void *context);
    int (*load)(void **module, const void *code, unsigned count, int *options, void **values);
    int (*release)(int device);
} Driver;

static bool load_ptx(const JitJob *job, Error *error) {
    void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL), *context = NULL, *module = NULL;
    Driver driver;
    if (!library || !library_bind(library, "cuInit", &driver.init) ||
        !library_bind(library, "cuDevicePrimaryCtxRetain", &driver.retain) ||
        !library_bind(library, "cuCtxSetCurrent", &driver.make_current) ||
        !library_bind(library, "cuModuleLoadDataEx", &driver.load) ||
        !library_bind(library, "cuDevicePrimaryCtxRelease_v2", &driver.release))
        return FAIL(error, "%s", dlerror());
    int options[MOST_JIT_OPTIONS], count = 0;
    void *values[MOST_JIT_OPTIONS];
    for (; count < job->facts.option_count && count < MOST_JIT_OPTIONS; count++) {
        options[count] = job->facts.options[count].id;
        // NOLINTNEXTLINE(performance-no-int-to-ptr): the driver takes numbers so
        values[count] = (void *)(uintptr_t)job->facts.options[count].value;
    }
    int status = driver.init(0);
    if (!status) status = driver.retain(&context, job->device);
    if (!status) status = driver.make_current(context);
    if (!status)
        status = driver.load(&module, job->request->parts[KEY_IMAGE].data, (unsigned)count, options, values);
    if (context) driver.release(job->device);
    return !status || FAIL(error, "it could not be asked, for its error %d", status);
}

// An entry holds the PTX and then the cubin. PTX is text, so the first ELF header is the cubin's.
static Str cubin_in(Arena *arena, const char *path) {
    Str bytes = {0};
    const char *start =
        file_read(arena, path, &bytes, &(Error){0}) ? memmem(bytes.data, bytes.size, ELFMAG, SELFMAG) : NULL;
    size_t size = start ? (size_t)(bytes.data + bytes.size - start) : 0;
    return (Str){start ? arena_copy(arena, start, size) : NULL, size};
}

bool driver_compile(Arena *arena, const JitJob *job, Str *cubin, Error *error) {
    const char *folder = arena_printf(arena, "%s/driver", job->folder);
    // The folder is entered, so that its name needs no escaping in a pattern.
    if (mkdir(folder, S_IRWXU) != 0 || chdir(folder) != 0) return FAIL(error, "cannot make %s", folder);
    setenv("CUDA_CACHE_PATH", folder, 1);
    setenv("CUDA_MODULE_LOADING", "EAGER", 1);
    unsetenv("CUDA_CACHE_DISABLE");
    unsetenv("CUDA_CACHE_MAXSIZE");
    unsetenv("CUDA_INJECTION64_PATH");
    if (!load_ptx(job, error)) return false;
    glob_t entries = {0};
    glob("*/*/*", 0, NULL, &entries);
    *cubin = entries.gl_pathc == 1 ? cubin_in(arena, entries.gl_pathv[0]) : (Str){0};
    globfree(&entries);
    return elf_view_is_cubin(*cubin) || FAIL(error, "it does not show what it compiles");
}
