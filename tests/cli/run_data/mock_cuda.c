// MOCK_SUBSCRIBE is what cuptiSubscribe returns, MOCK_WATCHDOG turns the watchdog on, and MOCK_NO_GPU hides
// the GPU. MOCK_NO_SYMBOL leaves cuLaunchKernelEx unnamed, and MOCK_OLD_DRIVER fails the newer queries.
// MOCK_DRIVER is the driver's version. Built with CUPTI_13 it has cuptiSubscribe_v2, and with CUPTI_SHARES it
// can share with the tool that MOCK_RIVAL names.
#include "mock_cuda.h"

#include <dlfcn.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

static const char *const names[] = {NULL,
                                    "cuLaunchKernel",
                                    "cuCtxSynchronize",
                                    "cuStreamSynchronize",
                                    "cuMemcpyHtoD_v2",
                                    "cuModuleGetFunction",
                                    "cuModuleLoadData",
                                    "cuStreamBeginCapture_v2",
                                    "cuStreamEndCapture",
                                    "cuGraphInstantiateWithFlags",
                                    "cuGraphLaunch",
                                    "cuGraphExecDestroy",
                                    "cuLaunchKernelEx",
                                    "cuFuncSetAttribute",
                                    "cuEventQuery",
                                    "cuStreamBeginRecaptureToGraph_ptsz",
                                    "cuGraphAddNode_v3",
                                    "cuGraphNodeSetParams_v2",
                                    "cuMemcpyDtoH_v2",
                                    "cuMemcpy_ptds",
                                    "cuMemcpyAtoH_v2",
                                    "cuMemcpyDtoHAsync_v2",
                                    "cuMemcpyAsync_ptsz",
                                    "cuMemcpyBatchAsync_v2",
                                    "cuMemcpy2DUnaligned_v2",
                                    "cuMemcpy3D_v2",
                                    "cuMemFreeHost",
                                    "cudaLaunchKernel_v7000"};
enum { NAME_COUNT = sizeof names / sizeof *names, LAUNCH_ID = 1, RUNTIME_ID = NAME_COUNT - 1 };

static void (*subscriber)(void *, int, uint32_t, const void *);
static atomic_int enabled[NAME_COUNT], fault;
static atomic_uint correlation;
static Handle capturing;
static int context;
static _Thread_local float clock_ms;

static int variable(const char *name) {
    const char *value = getenv(name);
    return value ? atoi(value) : 0;
}

void mock_start(void) {
    const char *path = getenv("CUDA_INJECTION64_PATH");
    void *library = path ? dlopen(path, RTLD_NOW) : NULL;
    if (!library) return;
    int (*initialize)(void) = NULL;
    void *address = dlsym(library, "InitializeInjection");
    memcpy(&initialize, &address, sizeof address);
    initialize();
}

static void report(uint32_t id, ApiCall *call, int site) {
    call->site = site;
    subscriber(NULL, id == RUNTIME_ID ? DOMAIN_RUNTIME : DOMAIN_DRIVER, id, call);
}

int mock_call(const char *name, const void *arguments, const char *symbol, int result) {
    uint32_t id = 1;
    while (strcmp(names[id], name) != 0) id++;
    uint64_t kept = 0;
    if (fault) result = fault;
    ApiCall call = {0, name, arguments, &result, symbol, &context, 1, &kept, ++correlation};
    if (enabled[id]) report(id, &call, SITE_ENTER);
    int kernel_at = strcmp(name, "cuLaunchKernelEx") == 0;
    if (symbol && !result) clock_ms += ((MockKernel *const *)arguments)[kernel_at]->ms;
    if (enabled[id]) report(id, &call, SITE_EXIT);
    return result;
}

int mock_launch(MockKernel *kernel, unsigned blocks, unsigned threads, Handle stream) {
    DriverLaunch launch = {kernel, {{blocks, 1, 1}, {threads, 1, 1}}, .stream = stream};
    return mock_call("cuLaunchKernel", &launch, kernel->name, threads > 1024);
}

int mock_launch_ex(MockKernel *kernel, unsigned threads, unsigned shared, void **parameters, int result) {
    DriverConfig config = {.geometry = {{1, 1, 1}, {threads, 1, 1}}, .shared = shared};
    return mock_call("cuLaunchKernelEx", (void *[]){&config, kernel, parameters, NULL},
                     variable("MOCK_NO_SYMBOL") ? NULL : kernel->name, result);
}

int mock_runtime_launch(MockKernel *kernel, void *stub, unsigned threads) {
    RuntimeLaunch launch = {.function = stub ? stub : kernel, .geometry = {{1, 1, 1}, {threads, 1, 1}}};
    int result = 0, is_heard = enabled[RUNTIME_ID];
    uint64_t kept = 0;
    ApiCall call = {
        0, "cudaLaunchKernel", &launch, &result, kernel ? kernel->name : (const char *)8, &context,
        1, .kept = &kept};
    if (is_heard) report(RUNTIME_ID, &call, SITE_ENTER);
    result = !kernel ? 209 : stub && threads > 1024 ? 9 : mock_launch(kernel, 1, threads, NULL);
    if (is_heard) report(RUNTIME_ID, &call, SITE_EXIT);
    return result;
}

int mock_runtime_launch_unnamed(void *address, int is_function) {
    RuntimeLaunch launch = {.function = address, .geometry = {{1, 1, 1}, {32, 1, 1}}};
    int result = 0, is_heard = enabled[RUNTIME_ID];
    uint64_t kept = 0;
    ApiCall call = {0, "cudaLaunchKernel", &launch, &result, NULL, &context, 1, .kept = &kept};
    if (is_heard) report(RUNTIME_ID, &call, SITE_ENTER);
    // The driver reads the kernel's name for its report before it checks the handle.
    if (!is_function && enabled[LAUNCH_ID]) raise(SIGSEGV);
    result = is_function ? mock_launch(address, 1, 32, NULL) : RESULT_BAD_HANDLE;
    if (is_heard) report(RUNTIME_ID, &call, SITE_EXIT);
    return result;
}

int mock_launch_with(MockKernel *kernel, unsigned shared, const LaunchAttribute *attributes, unsigned count,
                     int result) {
    DriverConfig config = {{{16, 1, 1}, {32, 1, 1}}, shared, NULL, attributes, count};
    return mock_call("cuLaunchKernelEx", (void *[]){&config, kernel, NULL, NULL}, kernel->name, result);
}

void mock_fault(int result) {
    fault = result;
}

void mock_capture(const char *call, Handle stream) {
    capturing = stream;
    mock_call(call, &stream, NULL, 0);
}

void mock_resource(uint32_t id, const LoadedModule *module) {
    if (subscriber) subscriber(NULL, DOMAIN_RESOURCE, id, &(ResourceChange){&context, NULL, module});
}

static KernelActivity records[8];
static size_t record_count, dropped;
static void (*provide_buffer)(uint8_t **, size_t *, size_t *);
static void (*take_buffer)(Handle, uint32_t, uint8_t *, size_t, size_t);

void mock_activity(const MockKernel *kernel, uint64_t end, size_t lost) {
    if (kernel)
        records[record_count++] = (KernelActivity){
            ACTIVITY_KERNEL,     .start = 1000, .end = end, .block = {64, 1, 1}, .correlation = correlation,
            .name = kernel->name};
    dropped += lost;
}

static void flush_records(void) {
    uint8_t *buffer = NULL;
    size_t size = 0, most = 0;
    if (!record_count) return;
    provide_buffer(&buffer, &size, &most);
    memcpy(buffer, records, record_count * sizeof *records);
    take_buffer(NULL, 0, buffer, size, record_count * sizeof *records);
}

static char *regions[MOCK_REGIONS];

char *mock_region(int kind) {
    return regions[kind] =
               mmap(NULL, MOCK_REGION_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static void describe_pointer(const char *address, int attribute, void *answer) {
    for (int kind = 0; kind < MOCK_REGIONS; kind++) {
        if (!regions[kind] || address < regions[kind] || address >= regions[kind] + MOCK_REGION_BYTES)
            continue;
        if (attribute == POINTER_MEMORY_TYPE)
            *(int *)answer = kind == MOCK_PINNED ? MEMORY_HOST : MEMORY_DEVICE;
        if (attribute == POINTER_IS_MANAGED) *(int *)answer = kind == MOCK_MANAGED;
        if (attribute == POINTER_ALLOCATION) *(char **)answer = regions[kind];
    }
}

static _Thread_local struct {
    void (*work)(void *);
    void *data;
} queue[8];
static _Thread_local int queued;

void mock_enqueue(void (*work)(void *), void *data) {
    queue[queued].work = work;
    queue[queued++].data = data;
}

int mock_drain(void) {
    int count = queued;
    for (int i = 0; i < count; i++) queue[i].work(queue[i].data);
    queued = 0;
    return count;
}

#define ANSWERS(name, parameters, statement)                                                                 \
    int name parameters;                                                                                     \
    int name parameters {                                                                                    \
        statement;                                                                                           \
        return 0;                                                                                            \
    }

static int device_attribute(int attribute) {
    return attribute == DEVICE_MAJOR              ? 9
           : attribute == DEVICE_SM_COUNT         ? 132
           : attribute == DEVICE_SHARED_OVERSIZED ? 327 << 10
           : attribute == DEVICE_WATCHDOG         ? variable("MOCK_WATCHDOG")
                                                  : 0;
}

static int function_attribute(int attribute, const MockKernel *kernel) {
    return attribute == FUNCTION_REGISTERS       ? kernel->registers
           : attribute == FUNCTION_LOCAL         ? kernel->frame
           : attribute == FUNCTION_MAX_THREADS   ? 1024
           : attribute == FUNCTION_SHARED_MODE   ? variable("MOCK_SHARED_MODE")
           : attribute == FUNCTION_DYNAMIC_LIMIT ? 49152
                                                 : 0;
}

static void list_nodes(MockGraph *graph, Handle *nodes, size_t *count) {
    *count = graph->count;
    for (size_t i = 0; nodes && i < graph->count; i++) nodes[i] = &graph->nodes[i];
}

// clang-format off
ANSWERS(cuptiSubscribe, (Handle *handle, __typeof__(subscriber) callback, void *data),
        *handle = data; if (variable("MOCK_SUBSCRIBE")) return variable("MOCK_SUBSCRIBE");
        if (getenv("MOCK_RIVAL")) return PROFILER_IS_TAKEN; subscriber = callback)
#ifdef CUPTI_13
static int subscribe_beside_rival(const SubscriberOptions *options) {
#ifdef CUPTI_SHARES
    if (options->size == sizeof *options && options->allows_others && !variable("MOCK_RIVAL_IS_ALONE")) return 0;
#endif
    snprintf(options->rival, options->rival_size, "%s", getenv("MOCK_RIVAL"));
    return PROFILER_IS_TAKEN;
}
ANSWERS(cuptiSubscribe_v2, (Handle *handle, __typeof__(subscriber) callback, void *data, SubscriberOptions *options),
        *handle = data; if (getenv("MOCK_RIVAL") && subscribe_beside_rival(options)) return PROFILER_IS_TAKEN;
        subscriber = callback)
#endif
#ifdef CUPTI_SHARES
ANSWERS(cuptiActivityRegisterCallbacks_v2, (void), abort())
#endif
ANSWERS(cuptiActivityRegisterCallbacks, (__typeof__(provide_buffer) provide, __typeof__(take_buffer) take),
        provide_buffer = provide; take_buffer = take)
ANSWERS(cuptiActivityEnable, (void), (void)0)
ANSWERS(cuptiActivityFlushAll, (void), flush_records())
ANSWERS(cuptiActivityGetNextRecord, (const KernelActivity *all, size_t bytes, const KernelActivity **record),
        *record = *record ? *record + 1 : all; if (*record == all + bytes / sizeof *all) return 1)
ANSWERS(cuptiActivityGetNumDroppedRecords, (Handle in, uint32_t stream, size_t *count),
        (void)in; (void)stream; *count = dropped; dropped = 0)
ANSWERS(cuptiEnableCallback, (uint32_t on, Handle handle, int domain, uint32_t id),
        (void)handle; if (domain != DOMAIN_RESOURCE) enabled[id] = (int)on)
ANSWERS(cuptiGetCallbackName, (int domain, uint32_t id, const char **name),
        if (id >= NAME_COUNT || (domain == DOMAIN_RUNTIME) != (id == RUNTIME_ID)) return 1; *name = names[id])
ANSWERS(cuptiGetResultString, (int result, const char **name), *name = result ? "CUPTI_ERROR_MOCK" : "")
ANSWERS(cuDriverGetVersion, (int *version), *version = variable("MOCK_DRIVER") ? variable("MOCK_DRIVER") : 13000)
ANSWERS(cuDeviceGetCount, (int *count), *count = !variable("MOCK_NO_GPU"))
ANSWERS(cuDeviceGetAttribute, (int *value, int attribute), *value = device_attribute(attribute))
ANSWERS(cuCtxGetLimit, (size_t *limit), *limit = 1024)
ANSWERS(cuCtxPushCurrent_v2, (void), (void)0)
ANSWERS(cuFuncGetAttribute, (int *value, int attribute, const MockKernel *kernel),
        *value = function_attribute(attribute, kernel))
ANSWERS(cuFuncGetName, (const char **name, const MockKernel *kernel), *name = kernel->name)
ANSWERS(cuFuncGetModule, (Handle *module, MockKernel *kernel),
        if (variable("MOCK_OLD_DRIVER")) return RESULT_NOT_FOUND; *module = kernel->neighbour)
ANSWERS(cuModuleGetFunction, (Handle *function, MockKernel *module, const char *name),
        if (!module || strcmp(module->name, name) != 0) return RESULT_NOT_FOUND; *function = module)
ANSWERS(cuFuncGetParamInfo, (const MockKernel *kernel, size_t index, size_t *offset, size_t *size),
        if (variable("MOCK_OLD_DRIVER") || index >= kernel->parameters) return RESULT_BAD_VALUE;
        *offset = 8 * index; *size = 8)
ANSWERS(cuStreamIsCapturing, (Handle stream, int *status), *status = stream && stream == capturing)
ANSWERS(cuStreamQuery, (void), if (fault) return fault; if (queued) return RESULT_NOT_READY)
ANSWERS(cuStreamSynchronize, (void), mock_drain())
ANSWERS(cuLaunchHostFunc, (Handle stream, void (*work)(void *), void *data), (void)stream; mock_enqueue(work, data))
ANSWERS(cuPointerGetAttributes, (unsigned count, const int *attributes, void **answers, const char *address),
        while (count--) describe_pointer(address, attributes[count], answers[count]))
ANSWERS(cuThreadExchangeStreamCaptureMode, (void), (void)0)
ANSWERS(cuEventCreate, (float **event), *event = calloc(1, sizeof **event))
ANSWERS(cuEventRecord, (float *event), *event = clock_ms)
ANSWERS(cuEventElapsedTime, (float *ms, const float *start, const float *stop), *ms = *stop - *start)
ANSWERS(cuEventDestroy_v2, (float *event), free(event))
ANSWERS(cuGraphGetNodes, (MockGraph *graph, Handle *nodes, size_t *count), list_nodes(graph, nodes, count))
ANSWERS(cuGraphNodeGetType, (Handle node, int *type), (void)node; *type = NODE_KERNEL)
ANSWERS(cuGraphKernelNodeGetParams_v2, (const KernelNode *node, KernelNode *copy), *copy = *node)
// clang-format on
