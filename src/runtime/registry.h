// The program's kernels that have variants, by the pointers with which launches name them.
#pragma once
#include "runtime/variant_table.h"

#include <pthread.h>
#include <stdbool.h>

// One object's records for a kernel. Several objects can hold the same template.
typedef struct Source {
    const VariantTable *table;
    const VariantRecord *records;
    int count;
    void **fatbin; // the CUDA runtime's handle for the code
    struct Source *next;
} Source;

typedef struct {
    const void *host_function;
    const char *name;
    pthread_mutex_t lock; // guards what follows, and all that hangs from it
    Source *sources;
    struct Binding *bindings;
    bool has_noted_plan;
} RegisteredKernel;

// Does nothing if the table has no variant of that name, or memory runs out.
void registry_add(const VariantTable *table, void **fatbin, const void *host_function, const char *name);
// Lets a cudaKernel_t name the same kernel as its host function.
void registry_add_alias(const void *handle, const void *host_function);

// Hands over a kernel that has no alias and is launched no more, for the caller to free; or NULL.
RegisteredKernel *registry_remove(const void *host_function);

// NULL for a kernel without variants, and for any once the program unloads its code. It takes no lock.
RegisteredKernel *registry_find(const void *pointer);
