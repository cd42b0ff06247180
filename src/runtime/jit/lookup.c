#include "runtime/jit/lookup.h"

#include "runtime/jit/compilers.h"
#include "runtime/jit/hooks.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdatomic.h>

typedef void *Dlsym(void *library, const char *name);

static Dlsym *real_dlsym(void) {
    // From glibc 2.34 on; before that on x86-64, and on AArch64.
    static const char *const versions[] = {"GLIBC_2.34", "GLIBC_2.2.5", "GLIBC_2.17"};
    static void *_Atomic real;
    for (size_t i = 0; !real && i < sizeof versions / sizeof *versions; i++)
        real = dlvsym(RTLD_NEXT, "dlsym", versions[i]);
    return (Dlsym *)as_function(real);
}

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's name for it
void *__wrap_dlsym(void *library, const char *name);
void *__wrap_dlsym(void *library, const char *name) {
    return real_dlsym()(library, name);
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

void *symbol_beside(const void *address, const char *name) {
    Dl_info owner;
    void *library = dladdr(address, &owner) ? dlopen(owner.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    void *found = library ? real_dlsym()(library, name) : NULL;
    if (library) dlclose(library);
    dlerror();
    return found;
}

static bool is_ours(const void *address) {
    static const char here = 0;
    Dl_info its, ours;
    return dladdr(address, &its) && dladdr(&here, &ours) && its.dli_fbase == ours.dli_fbase;
}

// What the caller would have found without this library. A program may ask so whether the driver is loaded.
static void *find_without_us(void *library, const char *name, const void *caller) {
    void *found = real_dlsym()(library, name);
    if (found ? !is_ours(found) : library != RTLD_DEFAULT) return found;
    void *local = library == RTLD_DEFAULT ? symbol_beside(caller, name) : NULL;
    found = real_dlsym()(RTLD_NEXT, name);
    if (found || !local || is_ours(local)) return found;
    dlerror();
    return local;
}

__attribute__((noinline)) static void *find_hooked(void *library, const char *name, const void *caller) {
    void *found = find_without_us(library, name, caller);
    if (!found) return NULL;
    return is_driver_hook(name) ? driver_hook_for(found) : compiler_hook_for(name, found);
}

// The real one answers RTLD_NEXT and RTLD_DEFAULT for whoever it returns to, so it must be reached by a jump.
EXPORTED void *dlsym(void *restrict handle, const char *restrict name) {
    if (handle != RTLD_NEXT && (is_driver_hook(name) || is_compiler_hook(name)))
        return find_hooked(handle, name, __builtin_return_address(0));
    return real_dlsym()(handle, name);
}
