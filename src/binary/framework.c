#include "binary/framework.h"

#include "base/python_name.h"
#include "base/str.h"

Framework framework_of_symbol(const char *symbol) {
    if (str_starts_with(str_of(symbol), "cupy_") || str_starts_with(str_of(symbol), "cupyx_"))
        return FRAMEWORK_CUPY;
    Arena scratch = {0};
    Framework framework = numba_name(&scratch, symbol)  ? FRAMEWORK_NUMBA
                          : warp_name(&scratch, symbol) ? FRAMEWORK_WARP
                                                        : FRAMEWORK_NONE;
    arena_free(&scratch);
    return framework;
}

const FrameworkWords *framework_words(Framework framework) {
    static const FrameworkWords words[] = {
        [FRAMEWORK_NONE] = {.debug = "-G", .bounds = "__launch_bounds__", .max_registers = "__maxnreg__"},
        [FRAMEWORK_NUMBA] = {.name = "Numba",
                             .for_lines = "give lineinfo=True to cuda.jit or cuda.compile_ptx",
                             .for_ptx = "save what cuda.compile_ptx or the kernel's inspect_asm returns",
                             .debug = "debug=True",
                             .bounds = "launch_bounds=",
                             .max_registers = "max_registers="},
        [FRAMEWORK_WARP] = {.name = "Warp",
                            .for_lines = "set wp.config.lineinfo = True",
                            .for_ptx = "set wp.config.cuda_output = \"ptx\"",
                            .debug = "wp.config.mode = \"debug\"",
                            .bounds = "launch_bounds=",
                            .max_registers = "cuda_max_registers="},
        [FRAMEWORK_CUPY] =
            {.name = "CuPy",
             .for_lines = "add \"-lineinfo\" to the kernel's options, and set CUPY_CACHE_SAVE_CUDA_SOURCE=1",
             .for_ptx = "set CUPY_COMPILE_WITH_PTX=1",
             .debug = "-G or CUPY_CUDA_COMPILE_WITH_DEBUG",
             .bounds = "__launch_bounds__",
             .max_registers = "__maxnreg__"},
    };
    return &words[framework];
}
