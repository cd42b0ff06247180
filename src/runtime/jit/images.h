// The code that the program has loaded, and the variants that were made for it. Those live in a library of
// their own, so the program's module is all the framework's.
#pragma once
#include "runtime/cuda_abi.h"
#include "runtime/jit/store.h"
#include "runtime/variant_table.h"

#include <pthread.h>
#include <stdatomic.h>

typedef struct Image {
    Handle handle;                 // a CUmodule or a CUlibrary
    unsigned long long context_id; // of a module
    bool is_library;
    atomic_bool is_retired; // the program may have changed a variable that the variants have a copy of
    struct Image *next;

    pthread_mutex_t lock; // guards what follows
    struct JitKernel *kernels;
    char *code; // a copy, until the optimiser has been asked
    size_t size;
    JitFacts facts;
    Record result;
    Handle variants; // their CUlibrary, once it is loaded
} Image;

typedef struct {
    unsigned count;
    const int *ids;
    void *const *values;
} JitOptions;

// NULL for code that cannot have variants, such as a fatbin, or code without local memory.
Image *image_new(const void *code, JitOptions options);
// Unloads the variants. Its kernels must be gone.
void image_free(Image *image);

// Each needs the image's lock, and a context.
// The image's variants, or NULL. The first call gets them, for the current GPU.
const VariantTable *image_table(Image *image);
// False on a GPU of another architecture.
bool image_variants_module(Image *image, Handle *module);

// The program has asked for the address of a variable with this name, in whichever module.
void images_expose_variable(const char *name);
