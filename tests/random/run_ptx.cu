// Runs kernels from PTX files through the driver API.
// Each line of standard input is: FILE KERNEL X Y Z DYNAMIC_SHARED_BYTES
#include "digest.h"

#include <cuda.h>
#include <map>
#include <string>

static void check_driver(CUresult status, const char *name) { check((cudaError_t)status, name); }

int main() {
    check(cudaFree(nullptr), "start");
    std::map<std::string, CUmodule> modules;
    char file[4096], name[256];
    unsigned x, y, z, shared;
    while (scanf("%4095s %255s %u %u %u %u", file, name, &x, &y, &z, &shared) == 6) {
        if (!modules.count(file)) check_driver(cuModuleLoad(&modules[file], file), file);
        CUfunction kernel;
        check_driver(cuModuleGetFunction(&kernel, modules[file], name), name);
        if (shared) check_driver(cuFuncSetAttribute(kernel, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, shared), name);
        print_digest(name, [&](const unsigned *in, unsigned *out, unsigned n) {
            void *arguments[] = {&in, &out, &n};
            check_driver(cuLaunchKernel(kernel, CASE_BLOCKS, 1, 1, x, y, z, shared, nullptr, arguments, nullptr), name);
        });
    }
}
