// Functions of libraries that are opened at run time.
#pragma once
#include <dlfcn.h>
#include <stdbool.h>
#include <string.h>

// ISO C has no conversion from dlsym's result to a function pointer, so the bytes are copied.
static inline bool library_bind(void *library, const char *name, void *function_pointer) {
    void *address = dlsym(library, name);
    memcpy(function_pointer, &address, sizeof address);
    return address != NULL;
}
