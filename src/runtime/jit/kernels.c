#include "runtime/jit/kernels.h"

#include "runtime/driver.h"
#include "runtime/intercept.h"
#include "runtime/jit/handles.h"
#include "runtime/jit/hooks.h"
#include "runtime/origin.h"
#include "runtime/settings.h"
#include "runtime/shape.h"

#include <stdlib.h>

JitKernel *kernel_find_or_add(Image *image, const char *name, Handle handle) {
    pthread_mutex_lock(&image->lock);
    JitKernel *kernel = image->kernels;
    while (kernel && strcmp(kernel->name, name) != 0) kernel = kernel->next;
    if (!kernel && (kernel = calloc(1, sizeof *kernel + strlen(name) + 1))) {
        kernel->image = image;
        kernel->handle = handle;
        kernel->next = image->kernels;
        memcpy(kernel->name, name, strlen(name));
        image->kernels = kernel;
    }
    pthread_mutex_unlock(&image->lock);
    return kernel;
}

static bool find_function(const JitKernel *kernel, Handle *function) {
    unsigned long long id = 0;
    if (!current_context(&id)) return false;
    if (kernel->image->is_library) return REAL(cuKernelGetFunction)(function, kernel->handle) == 0;
    *function = kernel->handle;
    return id == kernel->image->context_id;
}

bool origin_function(const RegisteredKernel *kernel, Handle *original) {
    return find_function(kernel->host_function, original);
}

bool origin_module(const RegisteredKernel *kernel, Handle original, Handle *module) {
    (void)original;
    Image *image = ((const JitKernel *)kernel->host_function)->image;
    pthread_mutex_lock(&image->lock);
    bool is_loaded = image_variants_module(image, module);
    pthread_mutex_unlock(&image->lock);
    return is_loaded;
}

static ParameterLayout *layout_of(Handle function, size_t count) {
    ParameterLayout *layout =
        count <= MOST_PARAMETERS ? calloc(1, sizeof *layout + count * sizeof(size_t)) : NULL;
    for (; layout && layout->count < count; layout->count++) {
        size_t size = 0, *offset = &layout->offsets[layout->count];
        if (REAL(cuFuncGetParamInfo)(function, layout->count, offset, &size) != 0) {
            free(layout);
            return NULL;
        }
        layout->end = *offset + size;
    }
    return layout;
}

// A kernel without local memory costs no more than this question to the driver.
static bool register_variants(JitKernel *kernel, Handle function) {
    const VariantTable *table =
        function_attribute(function, CU_FUNCTION_LOCAL_BYTES) > 0 ? image_table(kernel->image) : NULL;
    if (table) registry_add(table, NULL, kernel, kernel->name);
    const RegisteredKernel *registered = table ? registry_find(kernel) : NULL;
    if (!registered || !registered->sources) return false;
    kernel->parameters = layout_of(function, (size_t)registered->sources->records->parameter_count);
    return true;
}

static void look_at(JitKernel *kernel) {
    if (!driver_open()) return;
    Handle function = NULL;
    int mode = driver_relax_capture();
    pthread_mutex_lock(&kernel->image->lock);
    if (kernel->state == KERNEL_UNSEEN && find_function(kernel, &function))
        kernel->state = register_variants(kernel, function) ? KERNEL_HAS_VARIANTS : KERNEL_PLAIN;
    pthread_mutex_unlock(&kernel->image->lock);
    driver_restore_capture(mode);
    if (kernel->state == KERNEL_HAS_VARIANTS) intercept_preload(kernel);
}

bool kernel_has_variants(JitKernel *kernel) {
    if (kernel->state == KERNEL_UNSEEN && !settings_get()->is_disabled) look_at(kernel);
    return kernel->state == KERNEL_HAS_VARIANTS && !kernel->image->is_retired;
}

// Another context may be gone, and its events with it.
static void free_binding(Binding *binding) {
    unsigned long long id = 0;
    bool is_current = current_context(&id) && id == binding->context_id;
    for (const Sample *sample = binding->timer.samples;
         is_current && sample < binding->timer.samples + MOST_SAMPLES; sample++) {
        if (sample->start) REAL(cuEventDestroy_v2)(sample->start);
        if (sample->stop) REAL(cuEventDestroy_v2)(sample->stop);
    }
    shapes_free(binding);
    free(binding->variants);
    free(binding);
}

static void unregister(const JitKernel *kernel) {
    RegisteredKernel *registered = registry_remove(kernel);
    if (!registered) return;
    for (Binding *binding = registered->bindings, *next = NULL; binding; binding = next) {
        next = binding->next;
        free_binding(binding);
    }
    pthread_mutex_destroy(&registered->lock);
    free(registered->sources);
    free(registered);
}

void kernels_free(Image *image) {
    while (image->kernels) {
        JitKernel *kernel = image->kernels;
        image->kernels = kernel->next;
        unregister(kernel);
        free(kernel->parameters);
        free(kernel);
    }
}
