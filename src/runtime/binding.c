#include "runtime/binding.h"

#include "runtime/driver.h"
#include "runtime/linked_code.h"
#include "runtime/origin.h"
#include "runtime/shape.h"
#include "runtime/verbose.h"

#include <stdlib.h>

enum { MOST_CONTEXTS = 256 };

// A context keeps its handle through a device reset, but not its id.
static Binding *binding_with_id(const RegisteredKernel *kernel, unsigned long long id) {
    Binding *binding = kernel->bindings;
    while (binding && binding->context_id != id) binding = binding->next;
    return binding;
}

Binding *binding_find(const RegisteredKernel *kernel) {
    unsigned long long id = 0;
    return kernel->bindings && cuda.cuCtxGetId(NULL, &id) == 0 ? binding_with_id(kernel, id) : NULL;
}

static bool describe_device(Device *device) {
    int number = 0, major = 0, minor = 0, reserved = 0;
    if (cuda.cuCtxGetDevice(&number) || cuda.cuDeviceGetAttribute(&major, CU_DEVICE_MAJOR, number) ||
        cuda.cuDeviceGetAttribute(&minor, CU_DEVICE_MINOR, number) ||
        cuda.cuDeviceGetAttribute(&device->sm_count, CU_DEVICE_SM_COUNT, number) ||
        cuda.cuDeviceGetAttribute(&device->shared_per_sm, CU_DEVICE_SHARED_PER_SM, number) ||
        cuda.cuDeviceGetAttribute(&device->shared_per_block, CU_DEVICE_SHARED_OPT_IN, number) ||
        cuda.cuDeviceGetAttribute(&reserved, CU_DEVICE_SHARED_RESERVED, number))
        return false;
    device->arch = 10 * major + minor;
    // sm_8x has a reserve too, but its code puts the first variable at 0.
    device->shared_start = major >= 9 ? reserved : 0;
    return device->sm_count > 0;
}

static bool list_variants(Binding *binding) {
    size_t count = 0;
    for (const Source *source = binding->kernel->sources; source; source = source->next)
        count += (size_t)source->count;
    binding->variants = count ? calloc(count, sizeof(LoadedVariant)) : NULL;
    for (const Source *source = binding->kernel->sources; source && binding->variants; source = source->next)
        for (const VariantRecord *record = source->records; record < source->records + source->count;
             record++) {
            if (record->arch > binding->device.arch) continue;
            LoadedVariant *variant = &binding->variants[binding->variant_count++];
            *variant = (LoadedVariant){.source = source, .record = record};
            if (record_is_specialised(record))
                variant->requirement = requirements_add(&binding->requirements, source->table, record);
        }
    return binding->variant_count > 0;
}

// One whose context has the same handle and another id is dead, and is used again.
static Binding *make_binding(RegisteredKernel *kernel, Handle context, unsigned long long id) {
    int count = 0;
    Binding **link = &kernel->bindings;
    for (; *link && (*link)->context != context; link = &(*link)->next) count++;
    if (!*link && count < MOST_CONTEXTS) *link = calloc(1, sizeof(Binding));
    Binding *binding = *link;
    if (!binding) return NULL;
    shapes_free(binding);
    free(binding->variants);
    *binding = (Binding){.kernel = kernel, .context = context, .context_id = id, .next = binding->next};
    return binding;
}

Binding *binding_open(RegisteredKernel *kernel) {
    Handle original = NULL, context = NULL;
    unsigned long long id = 0;
    if (!origin_function(kernel, &original)) return NULL;
    if (cuda.cuCtxGetCurrent(&context) != 0 || cuda.cuCtxGetId(NULL, &id) != 0) return NULL;
    Binding *binding = binding_with_id(kernel, id);
    if (binding) return binding;
    binding = make_binding(kernel, context, id);
    if (!binding) return NULL;
    binding->largest_block = function_attribute(original, CU_FUNCTION_LARGEST_BLOCK);
    binding->local_bytes = function_attribute(original, CU_FUNCTION_LOCAL_BYTES);
    if (binding->local_bytes >= 0 && describe_device(&binding->device) && list_variants(binding) &&
        origin_module(kernel, original, &binding->module))
        binding->original = original;
    else
        verbose_kernel(kernel, "runs the original: it has no variant for this GPU");
    return binding;
}

// Several objects that hold a template name the same variants.
static bool is_loaded_already(const Binding *binding, Handle function) {
    for (int i = 0; i < binding->variant_count; i++)
        if (binding->variants[i].function == function) return true;
    return false;
}

bool binding_load(Binding *binding, LoadedVariant *variant) {
    if (variant->is_looked_up) return variant->function != NULL;
    variant->is_looked_up = true;
    Handle function = NULL;
    const char *symbol = variant_symbol(variant);
    if (cuda.cuModuleGetFunction(&function, binding->module, symbol) != 0) {
        verbose_kernel(binding->kernel, "cannot run %s: the code that was loaded does not have it", symbol);
        return false;
    }
    if (is_loaded_already(binding, function)) return false;
    if (variant->record->code_bytes && !linked_original_matches(variant->source, variant->record)) {
        verbose_kernel(binding->kernel,
                       "cannot run %s: the device link may have kept another copy of the kernel", symbol);
        return false;
    }
    // A device link can change these, so they are asked for.
    variant->static_shared = function_attribute(function, CU_FUNCTION_STATIC_SHARED);
    variant->largest_block = function_attribute(function, CU_FUNCTION_LARGEST_BLOCK);
    int room = binding->device.shared_per_block - variant->static_shared;
    int status =
        variant->static_shared < 0 ? -1 : cuda.cuFuncSetAttribute(function, CU_FUNCTION_DYNAMIC_LIMIT, room);
    if (status != 0) {
        verbose_kernel(binding->kernel, "cannot run %s: setting it up gave error %d", symbol, status);
        return false;
    }
    variant->function = function;
    return true;
}

void binding_prefer_cache(Binding *binding, int preference) {
    binding->has_cache_preference = preference != 0;
    for (int i = 0; i < binding->variant_count; i++) {
        Handle function = binding->variants[i].function;
        if (function && cuda.cuFuncSetCacheConfig(function, preference) != 0) binding->original = NULL;
    }
}
