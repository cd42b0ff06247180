// The driver's functions that the library calls. None changes what the program can see: the error that
// cudaGetLastError returns is the runtime's own.
#pragma once
#include "abi.h"

// Each returns 0 or the driver's error. One that this driver lacks always fails.
#define DRIVER_FUNCTIONS(X)                                                                                  \
    X(cuDriverGetVersion, (int *))                                                                           \
    X(cuDeviceGetCount, (int *))                                                                             \
    X(cuDeviceGetName, (char *, int, int))                                                                   \
    X(cuDeviceGetAttribute, (int *, int, int))                                                               \
    X(cuDeviceTotalMem_v2, (size_t *, int))                                                                  \
    X(cuCtxGetDevice, (int *))                                                                               \
    X(cuCtxGetLimit, (size_t *, int))                                                                        \
    X(cuCtxPushCurrent_v2, (Handle))                                                                         \
    X(cuCtxPopCurrent_v2, (Handle *))                                                                        \
    X(cuMemGetInfo_v2, (size_t *, size_t *))                                                                 \
    X(cuFuncGetAttribute, (int *, int, Handle))                                                              \
    X(cuFuncGetName, (const char **, Handle))                                                                \
    X(cuFuncGetModule, (Handle *, Handle))                                                                   \
    X(cuFuncGetParamInfo, (Handle, size_t, size_t *, size_t *))                                              \
    X(cuModuleGetFunction, (Handle *, Handle, const char *))                                                 \
    X(cuKernelGetFunction, (Handle *, Handle))                                                               \
    X(cuStreamIsCapturing, (Handle, int *))                                                                  \
    X(cuStreamSynchronize, (Handle))                                                                         \
    X(cuLaunchHostFunc, (Handle, void (*)(void *), void *))                                                  \
    X(cuPointerGetAttributes, (unsigned, int *, void **, const void *))                                      \
    X(cuStreamQuery, (Handle))                                                                               \
    X(cuThreadExchangeStreamCaptureMode, (int *))                                                            \
    X(cuEventCreate, (Handle *, unsigned))                                                                   \
    X(cuEventRecord, (Handle, Handle))                                                                       \
    X(cuEventElapsedTime, (float *, Handle, Handle))                                                         \
    X(cuEventDestroy_v2, (Handle))                                                                           \
    X(cuGraphGetNodes, (Handle, Handle *, size_t *))                                                         \
    X(cuGraphNodeGetType, (Handle, int *))                                                                   \
    X(cuGraphChildGraphNodeGetGraph, (Handle, Handle *))                                                     \
    X(cuGraphKernelNodeGetParams_v2, (Handle, KernelNode *))

typedef struct {
#define DECLARE(name, parameters) int(*name) parameters; // NOLINT(bugprone-macro-parentheses): a declarator
    DRIVER_FUNCTIONS(DECLARE)
#undef DECLARE
} Driver;

extern Driver driver;

void driver_bind(void);

// Stores the address of a library's function in the function pointer at `pointer`; 0 if there is none.
int bind_function(void *library, const char *name, void *pointer);
