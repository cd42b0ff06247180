#include "runtime/jit/hooks.h"

#include "runtime/jit/lookup.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdatomic.h>
#include <string.h>

#define WITH_HOOK(name, parameters) {#name, (AnyFunction)(name)},
#define WITHOUT_HOOK(name, parameters) {#name, NULL},
static const struct {
    const char *name;
    AnyFunction hook;
} functions[] = {DRIVER_HOOKS(WITH_HOOK) DRIVER_EXTRAS(WITHOUT_HOOK)};

// No lock guards these: a thread may come here while it holds the dynamic loader's.
static void *_Atomic reals[DRIVER_FUNCTION_COUNT];
static atomic_bool are_found;

AnyFunction as_function(void *address) {
    AnyFunction function = NULL;
    memcpy(&function, &address, sizeof function);
    return function;
}

void *as_address(AnyFunction function) {
    void *address = NULL;
    memcpy(&address, &function, sizeof address);
    return address;
}

static void *real_address(int index) {
    if (are_found) return reals[index];
    int programs_errno = errno;
    // Never closed, so that the addresses hold.
    void *driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
    for (int i = 0; driver && i < DRIVER_FUNCTION_COUNT; i++) reals[i] = dlsym(driver, functions[i].name);
    if (driver) are_found = true;
    dlerror(); // or the program would find our message there
    errno = programs_errno;
    return reals[index];
}

static int refuse(void) {
    enum { CU_NOT_SUPPORTED = 801 };
    return CU_NOT_SUPPORTED;
}

AnyFunction real_function(int index) {
    void *address = real_address(index);
    return address ? as_function(address) : (AnyFunction)refuse;
}

bool is_driver_hook(const char *name) {
    for (int i = 0; functions[i].hook; i++)
        if (is_same_name(name, functions[i].name)) return true;
    return false;
}

void *driver_hook_for(void *address) {
    for (int i = 0; address && functions[i].hook; i++)
        if (address == real_address(i)) return as_address(functions[i].hook);
    return address;
}

// What the driver answers for the form of `name` that this hook has; NULL if the hook is not for that name.
// It need not be the address that the driver exports, as when libcuda.so.1 only passes calls on.
static void *answer_for(int index, const char *name) {
    enum { LEGACY_STREAM = 1, PER_THREAD_STREAM = 2, FIRST_VERSION = 11030, HOOKS_VERSION = 12000 };
    size_t length = strlen(name);
    if (strncmp(functions[index].name, name, length) != 0) return NULL;
    const char *suffix = functions[index].name + length;
    if (*suffix && *suffix != '_') return NULL;
    void *address = NULL;
    int status = REAL(cuGetProcAddress_v2)(
        name, &address, index == INDEX_cuGetProcAddress ? FIRST_VERSION : HOOKS_VERSION,
        strcmp(suffix, "_ptsz") == 0 ? PER_THREAD_STREAM : LEGACY_STREAM, NULL);
    return status == 0 ? address : NULL;
}

// The answer is compared by address, since a name stands for other functions under other versions and flags.
static int pass_on(int status, const char *name, void **address) {
    if (status != 0 || !address || !*address) return status;
    void *hook = driver_hook_for(*address);
    for (int i = 0; hook == *address && functions[i].hook; i++)
        if (answer_for(i, name) == *address) hook = as_address(functions[i].hook);
    *address = hook;
    return status;
}

int cuGetProcAddress(const char *name, void **address, int version, uint64_t flags) {
    return pass_on(REAL(cuGetProcAddress)(name, address, version, flags), name, address);
}

int cuGetProcAddress_v2(const char *name, void **address, int version, uint64_t flags, int *outcome) {
    return pass_on(REAL(cuGetProcAddress_v2)(name, address, version, flags, outcome), name, address);
}
