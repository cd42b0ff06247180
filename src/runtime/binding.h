// One kernel in one context: the driver's handles for its original and its variants.
// The kernel's lock guards all of it.
#pragma once
#include "runtime/registry.h"
#include "runtime/requirements.h"
#include "runtime/timer.h"

typedef struct {
    const Source *source;
    const VariantRecord *record;
    RequirementSet requirement; // of a specialised variant
    bool is_looked_up;
    Handle function; // NULL if the loaded code does not have it
    int static_shared, largest_block;
} LoadedVariant;

typedef struct {
    int arch, sm_count;
    int shared_per_sm, shared_per_block;
    int shared_start; // the address of a block's first byte of shared memory
} Device;

typedef struct Binding {
    RegisteredKernel *kernel;
    Handle context;
    unsigned long long context_id;
    Handle original, module; // NULL if they could not be had, and then only the original runs
    int largest_block, local_bytes;
    bool has_run_original, has_cache_preference;
    Device device;
    LoadedVariant *variants; // of every architecture and object
    int variant_count;
    Requirements requirements;
    struct Shape *shapes;
    int shape_count;
    Timer timer;
    struct Binding *next;
} Binding;

// The binding for this thread's context, or NULL if there is none yet.
Binding *binding_find(const RegisteredKernel *kernel);
// Loads the original, as its launch would. That starts CUDA in this thread if need be. NULL if it fails.
Binding *binding_open(RegisteredKernel *kernel);

// Looks the variant up, once. False if the loaded code does not have it.
bool binding_load(Binding *binding, LoadedVariant *variant);

// Gives the loaded variants a cudaFuncCache. If one refuses it, only the original runs.
void binding_prefer_cache(Binding *binding, int preference);

static inline const char *variant_symbol(const LoadedVariant *variant) {
    return table_text(variant->source->table, variant->record->symbol);
}
