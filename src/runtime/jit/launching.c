// Hands the launches of kernels with variants to the runtime.
#include "runtime/intercept.h"
#include "runtime/jit/handles.h"
#include "runtime/jit/hooks.h"
#include "runtime/jit/kernels.h"

#include <errno.h>

// The program's call, to be made as it stands if the original is to run.
typedef struct {
    Config config; // first, since the runtime hands this back
    AnyFunction real;
    bool is_ex;
    const DriverLaunchConfig *launch;
    Handle function;
    void **arguments, **extra;
} Call;

static int launch_original(const Config *config, const void *kernel, void **arguments) {
    (void)kernel, (void)arguments;
    const Call *call = (const Call *)config;
    const DriverLaunchConfig *launch = call->launch;
    if (call->is_ex)
        return ((cuLaunchKernelEx_type *)call->real)(launch, call->function, call->arguments, call->extra);
    return ((cuLaunchKernel_type *)call->real)(call->function, launch->grid.x, launch->grid.y, launch->grid.z,
                                               launch->block.x, launch->block.y, launch->block.z,
                                               launch->shared, launch->stream, call->arguments, call->extra);
}

// `extra` gives the arguments as one buffer. False unless it says just that, and the buffer is the kernel's
// size.
static bool unpack(void **extra, const ParameterLayout *layout, void **arguments) {
    enum { EXTRA_BUFFER = 1, EXTRA_SIZE = 2 };
    char *buffer = NULL;
    const size_t *size = NULL;
    for (; *extra; extra += 2) {
        if ((uintptr_t)extra[0] == EXTRA_BUFFER)
            buffer = extra[1];
        else if ((uintptr_t)extra[0] == EXTRA_SIZE)
            size = extra[1];
        else
            return false;
    }
    if (!layout || !buffer || !size || *size != layout->end) return false;
    for (size_t i = 0; i < layout->count; i++) arguments[i] = buffer + layout->offsets[i];
    return true;
}

static int serve(Call *call, bool is_per_thread) {
    int programs_errno = errno;
    const DriverLaunchConfig *launch = call->launch;
    JitKernel *kernel = launch ? handles_get(call->function).kernel : NULL;
    void *unpacked[MOST_PARAMETERS];
    bool is_served =
        kernel && kernel_has_variants(kernel) &&
        (!call->extra || (!call->arguments && unpack(call->extra, kernel->parameters, unpacked)));
    errno = programs_errno;
    if (!is_served) return launch_original(&call->config, NULL, NULL);
    call->config = (Config){launch->grid,   launch->block,      launch->shared,
                            launch->stream, launch->attributes, launch->attribute_count};
    return intercept_launch_ex(launch_original, is_per_thread, &call->config, kernel,
                               call->extra ? unpacked : call->arguments);
}

#define DEFINE_LAUNCHES(suffix, is_per_thread)                                                               \
    int cuLaunchKernel##suffix LAUNCH_PARAMETERS {                                                           \
        DriverLaunchConfig launch = {                                                                        \
            {grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, shared, stream, NULL, 0};                 \
        return serve(&(Call){.real = real_function(INDEX_cuLaunchKernel##suffix),                            \
                             false,                                                                          \
                             &launch,                                                                        \
                             function,                                                                       \
                             arguments,                                                                      \
                             extra},                                                                         \
                     is_per_thread);                                                                         \
    }                                                                                                        \
    int cuLaunchKernelEx##suffix LAUNCH_EX_PARAMETERS {                                                      \
        return serve(&(Call){.real = real_function(INDEX_cuLaunchKernelEx##suffix),                          \
                             true,                                                                           \
                             config,                                                                         \
                             function,                                                                       \
                             arguments,                                                                      \
                             extra},                                                                         \
                     is_per_thread);                                                                         \
    }

DEFINE_LAUNCHES(, false)
DEFINE_LAUNCHES(_ptsz, true)
