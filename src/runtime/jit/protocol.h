// What `kernfit jit`, its library and the optimiser's process agree on.
#pragma once
#include <stdint.h>

#define JIT_LIBRARY "libkernfit-jit.so"
// The optimiser is kernfit under this name. It reads a request from its standard input, and its one argument
// is the number of the GPU.
#define JIT_OPTIMIZER "kernfit-jit-optimizer"

#define JIT_PROGRAM_VARIABLE "KERNFIT_JIT_PROGRAM" // kernfit itself
#define JIT_CACHE_VARIABLE "KERNFIT_JIT_CACHE"
#define JIT_TOOLS_VARIABLE "KERNFIT_JIT_TOOLS" // changes when kernfit or a ptxas does
#define JIT_PTXAS_VARIABLE "KERNFIT_JIT_PTXAS" // paths, a line each
#define JIT_REMARKS_VARIABLE "KERNFIT_JIT_REMARKS"
#define JIT_JSON_VARIABLE "KERNFIT_JIT_JSON"

// The cache holds two kinds of record, both filed under the code that the program loads. A request is the key
// of a result.
enum { KEY_TOOLS, KEY_FACTS, KEY_IMAGE, KEY_PARTS };

// A source says how a cubin was made. Its key has nothing but the cubin.
enum {
    SOURCE_MAKER = KEY_PARTS, // one of the words below
    SOURCE_LIBRARY,           // nvJitLink's path
    SOURCE_OPTIONS,           // nvJitLink's, each with a NUL
    SOURCE_INPUTS, // pairs of an int32_t, the maker's own code for the kind of input, and its bytes
};
#define MAKER_NVRTC "NVRTC"
#define MAKER_WARP "Warp's NVRTC"
#define MAKER_NVJITLINK "nvJitLink"
#define MAKER_DRIVER "the driver's linker"
enum { CU_INPUT_PTX = 1, NVJITLINK_INPUT_PTX = 2 };

enum {
    RESULT_MANIFEST = KEY_PARTS,
    RESULT_TABLE,     // a VariantTable; empty if there is no variant
    RESULT_CUBIN,     // with the variants
    RESULT_VARIABLES, // those that the variants take never to change, each with a NUL
    RESULT_PARTS,
};

enum { MOST_JIT_OPTIONS = 8 };

// What a result depends on besides the image and the tools. It has no padding, as its bytes are compared.
typedef struct {
    int32_t arch;
    int32_t driver_version;
    int32_t lacks_source;
    int32_t option_count; // of the CUjit_options that can change code; it may pass the room for them
    struct {
        int32_t id, value;
    } options[MOST_JIT_OPTIONS];
} JitFacts;
