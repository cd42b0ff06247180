#include "runtime/origin.h"

#include "runtime/driver.h"

bool origin_function(const RegisteredKernel *kernel, Handle *original) {
    bool had_error = cudaPeekAtLastError() != 0;
    if (cudaGetFuncBySymbol(original, kernel->host_function) == 0) return true;
    // The launch is about to fail in the same way, and to leave its own error.
    if (!had_error) cudaGetLastError();
    return false;
}

bool origin_module(const RegisteredKernel *kernel, Handle original, Handle *module) {
    (void)kernel;
    return cuda.cuFuncGetModule(module, original) == 0;
}
