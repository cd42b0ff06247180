#include "driver.h"

#include <dlfcn.h>
#include <string.h>

Driver driver;

int bind_function(void *library, const char *name, void *pointer) {
    void *address = dlsym(library, name);
    if (address) memcpy(pointer, &address, sizeof address);
    return address != NULL;
}

static int missing(void) {
    return RESULT_NOT_FOUND;
}

void driver_bind(void) {
    void *library = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
    int (*fallback)(void) = missing;
#define BIND(name, parameters)                                                                               \
    if (!bind_function(library, #name, &driver.name)) memcpy(&driver.name, &fallback, sizeof fallback);
    DRIVER_FUNCTIONS(BIND)
#undef BIND
}
