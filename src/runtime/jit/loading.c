// Follows the program as it loads code, looks things up in it, and unloads it. Each call is made first as the
// program made it, and its status is what the program gets.
#include "runtime/driver.h"
#include "runtime/intercept.h"
#include "runtime/jit/code.h"
#include "runtime/jit/handles.h"
#include "runtime/jit/hooks.h"
#include "runtime/jit/kernels.h"
#include "runtime/jit/session.h"

#include <errno.h>
#include <stdlib.h>

// The image that the handle is the module or library of, which is then known no more; or NULL.
static Image *take_image(Handle handle) {
    Image *image = handles_get_anywhere(handle).image;
    if (!image || image->handle != handle) return NULL;
    handles_remove_image(image);
    return image;
}

static void discard(Image *image) {
    if (!image) return;
    int programs_errno = errno, mode = driver_open() ? driver_relax_capture() : -1;
    kernels_free(image);
    image_free(image);
    driver_restore_capture(mode);
    errno = programs_errno;
}

static void note_load(Handle handle, bool is_library, const void *code, JitOptions options) {
    int programs_errno = errno;
    discard(take_image(handle));
    handles_remove(handle);
    Image *image = session.is_active ? image_new(code, options) : NULL;
    if (image && (is_library || current_context(&image->context_id))) {
        image->handle = handle;
        image->is_library = is_library;
        handles_put(handle, (Meaning){image, NULL}, is_library);
    } else {
        discard(image);
    }
    errno = programs_errno;
}

static void note_file(Handle handle, bool is_library, const char *path, JitOptions options) {
    int programs_errno = errno;
    char *code = code_read_image(path);
    note_load(handle, is_library, code, options);
    free(code);
    errno = programs_errno;
}

int cuModuleLoad(Handle *module, const char *path) {
    int status = REAL(cuModuleLoad)(module, path);
    if (status == 0) note_file(*module, false, path, (JitOptions){0});
    return status;
}

int cuModuleLoadData(Handle *module, const void *code) {
    int status = REAL(cuModuleLoadData)(module, code);
    if (status == 0) note_load(*module, false, code, (JitOptions){0});
    return status;
}

int cuModuleLoadDataEx(Handle *module, const void *code, unsigned count, int *options, void **values) {
    int status = REAL(cuModuleLoadDataEx)(module, code, count, options, values);
    if (status == 0) note_load(*module, false, code, (JitOptions){count, options, values});
    return status;
}

int cuLibraryLoadData(Handle *library, const void *code, int *options, void **values, unsigned count,
                      int *own_options, void **own_values, unsigned own_count) {
    int status =
        REAL(cuLibraryLoadData)(library, code, options, values, count, own_options, own_values, own_count);
    if (status == 0) note_load(*library, true, code, (JitOptions){count, options, values});
    return status;
}

int cuLibraryLoadFromFile(Handle *library, const char *path, int *options, void **values, unsigned count,
                          int *own_options, void **own_values, unsigned own_count) {
    int status = REAL(cuLibraryLoadFromFile)(library, path, options, values, count, own_options, own_values,
                                             own_count);
    if (status == 0) note_file(*library, true, path, (JitOptions){count, options, values});
    return status;
}

// The handles are forgotten first, since another thread may get the same ones at once.
static int unload(int (*real)(Handle), Handle handle) {
    Image *image = take_image(handle);
    int status = real(handle);
    discard(image);
    return status;
}

int cuModuleUnload(Handle module) {
    return unload(REAL(cuModuleUnload), module);
}

int cuLibraryUnload(Handle library) {
    return unload(REAL(cuLibraryUnload), library);
}

// Looking a kernel up is how a program loads it early, so its variants are got and loaded now.
static void note_kernel(Handle handle, JitKernel *kernel, bool is_for_any_context) {
    if (kernel && (kernel_has_variants(kernel) || kernel->state == KERNEL_UNSEEN))
        handles_put(handle, (Meaning){kernel->image, kernel}, is_for_any_context);
    else
        handles_remove(handle);
}

int cuModuleGetFunction(Handle *function, Handle module, const char *name) {
    int status = REAL(cuModuleGetFunction)(function, module, name), programs_errno = errno;
    if (status != 0) return status;
    Image *image = handles_get(module).image;
    Handle handle = *function;
    if (image && image->is_library && REAL(cuLibraryGetKernel)(&handle, image->handle, name) != 0)
        image = NULL;
    note_kernel(*function, image ? kernel_find_or_add(image, name, handle) : NULL, false);
    errno = programs_errno;
    return status;
}

int cuLibraryGetKernel(Handle *kernel, Handle library, const char *name) {
    int status = REAL(cuLibraryGetKernel)(kernel, library, name), programs_errno = errno;
    if (status != 0) return status;
    Image *image = handles_get(library).image;
    note_kernel(*kernel, image ? kernel_find_or_add(image, name, *kernel) : NULL, true);
    errno = programs_errno;
    return status;
}

int cuKernelGetFunction(Handle *function, Handle kernel) {
    int status = REAL(cuKernelGetFunction)(function, kernel), programs_errno = errno;
    if (status == 0) note_kernel(*function, handles_get(kernel).kernel, false);
    errno = programs_errno;
    return status;
}

int cuLibraryGetModule(Handle *module, Handle library) {
    int status = REAL(cuLibraryGetModule)(module, library), programs_errno = errno;
    if (status != 0) return status;
    discard(take_image(*module));
    Image *image = handles_get(library).image;
    if (image)
        handles_put(*module, (Meaning){image, NULL}, false);
    else
        handles_remove(*module);
    errno = programs_errno;
    return status;
}

// Without the address, the program only learns the size.
static int note_variable(int status, const uint64_t *address, const char *name) {
    int programs_errno = errno;
    if (status == 0 && address) images_expose_variable(name);
    errno = programs_errno;
    return status;
}

int cuModuleGetGlobal_v2(uint64_t *address, size_t *bytes, Handle module, const char *name) {
    return note_variable(REAL(cuModuleGetGlobal_v2)(address, bytes, module, name), address, name);
}

int cuLibraryGetGlobal(uint64_t *address, size_t *bytes, Handle library, const char *name) {
    return note_variable(REAL(cuLibraryGetGlobal)(address, bytes, library, name), address, name);
}

// The runtime reads other attributes from the original, but the driver does not tell this one.
static void note_preference(Handle handle, int preference) {
    int programs_errno = errno;
    JitKernel *kernel = handles_get(handle).kernel;
    if (kernel && kernel_has_variants(kernel)) intercept_cache_preference(kernel, preference);
    errno = programs_errno;
}

int cuFuncSetCacheConfig(Handle function, int preference) {
    int status = REAL(cuFuncSetCacheConfig)(function, preference);
    if (status == 0) note_preference(function, preference);
    return status;
}

int cuKernelSetCacheConfig(Handle kernel, int preference, int device) {
    int status = REAL(cuKernelSetCacheConfig)(kernel, preference, device), current = 0;
    JitKernel *known = status == 0 ? handles_get(kernel).kernel : NULL;
    if (!known) return status;
    if (driver_open() && cuda.cuCtxGetDevice(&current) == 0 && current == device)
        note_preference(kernel, preference);
    else
        known->state = KERNEL_PLAIN; // the variants in that device's contexts cannot be reached from here
    return status;
}
