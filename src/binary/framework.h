// The Python libraries that compile kernels at run time, and how their users ask for what nvcc's flags give.
#pragma once
#include <stdbool.h>

typedef enum { FRAMEWORK_NONE, FRAMEWORK_NUMBA, FRAMEWORK_WARP, FRAMEWORK_CUPY } Framework;

typedef struct {
    const char *name;
    const char *for_lines, *for_ptx; // what to do to get source lines, and PTX
    const char *debug;               // the setting that turns optimisation off
    // What caps registers. Each is followed by its arguments in brackets, unless it ends in '='.
    const char *bounds, *max_registers;
} FrameworkWords;

#define PYTHON_IS_NO_INPUT                                                                                   \
    "it is Python, which kernfit does not compile; name the PTX or the cache that Numba, Warp or CuPy "      \
    "makes of it"

// CuPy's own kernels show it in their names. A user's raw kernel does not.
Framework framework_of_symbol(const char *symbol);

// For FRAMEWORK_NONE, the words of CUDA C++.
const FrameworkWords *framework_words(Framework framework);

// Whether its kernels are written in Python. CuPy's are C++.
static inline bool framework_compiles_python(Framework framework) {
    return framework == FRAMEWORK_NUMBA || framework == FRAMEWORK_WARP;
}
