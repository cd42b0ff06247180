#include "describe.h"

#include "driver.h"
#include "table.h"

typedef struct {
    const char *key;
    int attribute;
} Figure;

static const Figure device_figures[] = {
    {"major", DEVICE_MAJOR},
    {"minor", DEVICE_MINOR},
    {"sm_count", DEVICE_SM_COUNT},
    {"watchdog", DEVICE_WATCHDOG},
    {"threads_per_sm", DEVICE_THREADS_PER_SM},
    {"blocks_per_sm", DEVICE_BLOCKS_PER_SM},
    {"registers_per_block", DEVICE_REGISTERS_PER_BLOCK},
    {"shared_per_sm", DEVICE_SHARED_PER_SM},
    {"shared_opt_in", DEVICE_SHARED_OPT_IN},
    {0},
};

static const Figure kernel_figures[] = {
    {"registers", FUNCTION_REGISTERS},
    {"shared", FUNCTION_SHARED},
    {"frame", FUNCTION_LOCAL},
    {"largest_block", FUNCTION_MAX_THREADS},
    {"dynamic_limit", FUNCTION_DYNAMIC_LIMIT},
    {"large_clusters", FUNCTION_LARGE_CLUSTERS},
    {0},
};

// An older driver would put the failed query in the program's CUDA_LOG_FILE.
static bool has_shared_modes(void) {
    int version = 0;
    return driver.cuDriverGetVersion(&version) == 0 && version >= FIRST_DRIVER_WITH_SHARED_MODE;
}

EventId describe_device(bool *has_watchdog) {
    int device = 0, value = 0;
    if (driver.cuCtxGetDevice(&device) != 0) device = 0;
    char name[256] = "";
    size_t memory = 0;
    Event event;
    event_begin(&event, "device");
    if (driver.cuDeviceGetName(name, sizeof name - 1, device) == 0) event_text(&event, "name", name);
    if (driver.cuDeviceTotalMem_v2(&memory, device) == 0) event_number(&event, "memory", (long long)memory);
    for (const Figure *figure = device_figures; figure->key; figure++)
        if (driver.cuDeviceGetAttribute(&value, figure->attribute, device) == 0)
            event_number(&event, figure->key, value);
    if (has_shared_modes() && driver.cuDeviceGetAttribute(&value, DEVICE_SHARED_OVERSIZED, device) == 0)
        event_number(&event, "shared_oversized", value);
    *has_watchdog = driver.cuDeviceGetAttribute(&value, DEVICE_WATCHDOG, device) == 0 && value;
    return event_finish(&event, event_key(&event));
}

static Table library_kernels = TABLE_INIT;

void remember_library_kernel(Handle kernel) {
    table_put(&library_kernels, hash_pointer(0, kernel), (TableValue){1});
}

// A wrong guess does no harm, except that it shows in the program's CUDA_LOG_FILE.
Handle as_function(Handle handle) {
    int registers = 0;
    Handle function = NULL;
    if (table_get(&library_kernels, hash_pointer(0, handle)).number &&
        driver.cuKernelGetFunction(&function, handle) == 0)
        return function;
    if (!handle || driver.cuFuncGetAttribute(&registers, FUNCTION_REGISTERS, handle) == 0) return handle;
    return driver.cuKernelGetFunction(&function, handle) == 0 ? function : NULL;
}

static int attribute_or_zero(Handle function, int attribute) {
    int value = 0;
    return function && driver.cuFuncGetAttribute(&value, attribute, function) == 0 ? value : 0;
}

EventId describe_kernel(Handle function, const char *name, EventId device) {
    function = as_function(function);
    if (function && !name && driver.cuFuncGetName(&name, function) != 0) name = NULL;
    Event event;
    event_begin(&event, "kernel");
    event_text(&event, "name", name);
    event_number(&event, "device", device);
    int value = 0;
    for (const Figure *figure = kernel_figures; function && figure->key; figure++)
        if (driver.cuFuncGetAttribute(&value, figure->attribute, function) == 0)
            event_number(&event, figure->key, value);
    if (has_shared_modes())
        event_number(&event, "shared_mode", attribute_or_zero(function, FUNCTION_SHARED_MODE));
    long long cluster[3];
    for (int axis = 0; axis < 3; axis++)
        cluster[axis] = attribute_or_zero(function, FUNCTION_CLUSTER_X + axis);
    if (cluster[0]) event_numbers(&event, "cluster", cluster, 3);
    return event_finish(&event, event_key(&event));
}

int kernel_frame_bytes(Handle function) {
    return attribute_or_zero(as_function(function), FUNCTION_LOCAL);
}

const char *kernel_symbol(Handle function) {
    const char *name = NULL;
    function = as_function(function);
    return function && driver.cuFuncGetName(&name, function) == 0 ? name : NULL;
}
