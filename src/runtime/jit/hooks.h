// The driver's functions that the library stands in for. A program that links the driver finds ours first.
// One that looks them up gets ours from dlsym and cuGetProcAddress.
#pragma once
#include "runtime/cuda_abi.h"

#include <stdbool.h>
#include <stdint.h>

#define EXPORTED __attribute__((visibility("default")))

#define LAUNCH_PARAMETERS                                                                                    \
    (Handle function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x, unsigned block_y, \
     unsigned block_z, unsigned shared, Handle stream, void **arguments, void **extra)
#define LAUNCH_EX_PARAMETERS                                                                                 \
    (const DriverLaunchConfig *config, Handle function, void **arguments, void **extra)

#define DRIVER_HOOKS(X)                                                                                      \
    X(cuGetProcAddress, (const char *name, void **address, int version, uint64_t flags))                     \
    X(cuGetProcAddress_v2, (const char *name, void **address, int version, uint64_t flags, int *outcome))    \
    X(cuModuleLoad, (Handle * module, const char *path))                                                     \
    X(cuModuleLoadData, (Handle * module, const void *code))                                                 \
    X(cuModuleLoadDataEx, (Handle * module, const void *code, unsigned count, int *options, void **values))  \
    X(cuModuleUnload, (Handle module))                                                                       \
    X(cuModuleGetFunction, (Handle * function, Handle module, const char *name))                             \
    X(cuModuleGetGlobal_v2, (uint64_t * address, size_t * bytes, Handle module, const char *name))           \
    X(cuLibraryLoadData, (Handle * library, const void *code, int *options, void **values, unsigned count,   \
                          int *own_options, void **own_values, unsigned own_count))                          \
    X(cuLibraryLoadFromFile, (Handle * library, const char *path, int *options, void **values,               \
                              unsigned count, int *own_options, void **own_values, unsigned own_count))      \
    X(cuLibraryUnload, (Handle library))                                                                     \
    X(cuLibraryGetKernel, (Handle * kernel, Handle library, const char *name))                               \
    X(cuLibraryGetModule, (Handle * module, Handle library))                                                 \
    X(cuLibraryGetGlobal, (uint64_t * address, size_t * bytes, Handle library, const char *name))            \
    X(cuKernelGetFunction, (Handle * function, Handle kernel))                                               \
    X(cuFuncSetCacheConfig, (Handle function, int preference))                                               \
    X(cuKernelSetCacheConfig, (Handle kernel, int preference, int device))                                   \
    X(cuLinkCreate_v2, (unsigned count, int *options, void **values, Handle *link))                          \
    X(cuLinkAddData_v2, (Handle link, int kind, void *data, size_t size, const char *name, unsigned count,   \
                         int *options, void **values))                                                       \
    X(cuLinkAddFile_v2,                                                                                      \
      (Handle link, int kind, const char *path, unsigned count, int *options, void **values))                \
    X(cuLinkComplete, (Handle link, void **cubin, size_t *size))                                             \
    X(cuLinkDestroy, (Handle link))                                                                          \
    X(cuLaunchKernel, LAUNCH_PARAMETERS)                                                                     \
    X(cuLaunchKernel_ptsz, LAUNCH_PARAMETERS)                                                                \
    X(cuLaunchKernelEx, LAUNCH_EX_PARAMETERS)                                                                \
    X(cuLaunchKernelEx_ptsz, LAUNCH_EX_PARAMETERS)

// Those that it only calls, beyond the runtime's.
#define DRIVER_EXTRAS(X)                                                                                     \
    X(cuFuncGetParamInfo, (Handle function, size_t index, size_t * offset, size_t * size))                   \
    X(cuEventDestroy_v2, (Handle event))

// NOLINTBEGIN(bugprone-macro-parentheses): declarators
#define DECLARE_HOOK(name, parameters) EXPORTED int name parameters;
#define DECLARE_TYPE(name, parameters) typedef int name##_type parameters;
// NOLINTEND(bugprone-macro-parentheses)
#define DECLARE_INDEX(name, parameters) INDEX_##name,
DRIVER_HOOKS(DECLARE_HOOK)
DRIVER_HOOKS(DECLARE_TYPE)
DRIVER_EXTRAS(DECLARE_TYPE)
enum { DRIVER_HOOKS(DECLARE_INDEX) DRIVER_EXTRAS(DECLARE_INDEX) DRIVER_FUNCTION_COUNT };

typedef void (*AnyFunction)(void);

// ISO C has no conversion between these, so the bytes are copied.
AnyFunction as_function(void *address);
void *as_address(AnyFunction function);

// The driver's own. If it is not loaded or lacks the function, one that only returns an error.
AnyFunction real_function(int index);
#define REAL(name) ((name##_type *)real_function(INDEX_##name))

// Whether the name is that of a hook; it does not call the C library.
bool is_driver_hook(const char *name);
// Our stand-in if the address is the driver's own for a hook; else the address.
void *driver_hook_for(void *address);
