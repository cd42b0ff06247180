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

// The answer is compared by address, since a name stands for other functions under other versions and flags.
static int pass_on(int status, void **address) {
    if (status == 0 && address) *address = driver_hook_for(*address);
    return status;
}

int cuGetProcAddress(const char *name, void **address, int version, uint64_t flags) {
    return pass_on(REAL(cuGetProcAddress)(name, address, version, flags), address);
}

int cuGetProcAddress_v2(const char *name, void **address, int version, uint64_t flags, int *outcome) {
    return pass_on(REAL(cuGetProcAddress_v2)(name, address, version, flags, outcome), address);
}
