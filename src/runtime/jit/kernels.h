// The kernels that the program has looked up in its images. The runtime knows each by its address here.
#pragma once
#include "runtime/jit/images.h"

typedef struct {
    size_t count, end;
    size_t offsets[];
} ParameterLayout;

typedef struct JitKernel {
    Image *image;
    Handle handle; // a CUkernel if the image is a library; else a CUfunction
    _Atomic enum { KERNEL_UNSEEN, KERNEL_PLAIN, KERNEL_HAS_VARIANTS } state;
    ParameterLayout *parameters; // of one with variants, if the driver tells
    struct JitKernel *next;
    char name[];
} JitKernel;

// `handle` is what the driver gave for that name. NULL if memory runs out.
JitKernel *kernel_find_or_add(Image *image, const char *name, Handle handle);
// The first time that it is asked with a context, this gets the variants and loads them.
bool kernel_has_variants(JitKernel *kernel);
void kernels_free(Image *image);
