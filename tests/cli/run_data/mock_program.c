// A CUDA program for the stand-in driver. Each argument is a step, and they run in order.
#include "mock_cuda.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define VARIANT(original, form) original "__kernfit_" form "_sm90_0000abcd_12345678"

static MockKernel fill = {"_Z4fillPi", 16, 0, 0, NULL, 1}, stray = {"_Z5strayPi", 16, 0, 0, NULL, 1},
                  slow = {"_Z4slowv", 22, 0, 1500, NULL, 0},
                  odd = {"odd\"\\%41\033[2J\377", 8, 0, 0, NULL, 0};
static MockKernel fill_shared = {VARIANT("_Z4fillPi", "ls"), 40, 0, 0, &fill, 2},
                  fill_prefix = {VARIANT("_Z4fillPi", "p"), 40, 0, 0, &fill, 2},
                  fill_capped = {VARIANT("_Z4fillPi", "lc24x"), 24, 64, 0, &fill, 1},
                  slow_shared = {VARIANT("_Z4slowv", "s"), 40, 0, 1500, &slow, 1},
                  lookalike = {"my__kernfit_s_sm90_1_2", 16, 0, 0, NULL, 1};
static int streams[2];

static inline __attribute__((always_inline)) void launch_badly(void) {
    errno = EDOM;
    if (mock_launch(&fill, 4, 2048, NULL) != 1 || errno != EDOM) abort(); // the bad launch
}

static void *launch_in_thread(void *unused) {
    for (int i = 0; i < 1000; i++) mock_launch(&fill, 1, i % 2 ? 2048 : 64, NULL);
    return unused;
}

static void threads(void) {
    pthread_t ids[4];
    for (int i = 0; i < 4; i++) pthread_create(&ids[i], NULL, launch_in_thread, NULL);
    for (int i = 0; i < 4; i++) pthread_join(ids[i], NULL);
}

static void replay_graph(const char *beginning) {
    mock_capture(beginning, streams);
    mock_launch(&fill, 1, 64, streams);
    mock_launch(&fill, 1, 64, streams);
    mock_capture("cuStreamEndCapture", NULL);
    KernelNode node = {.function = &fill, .geometry = {{1, 1, 1}, {64, 1, 1}}};
    MockGraph graph = {2, {node, node}};
    Handle executable = &graph.nodes[3];
    mock_call("cuGraphInstantiateWithFlags", (void *[]){&executable, &graph}, NULL, 0);
    for (int i = 0; i < 5; i++) mock_call("cuGraphLaunch", (void *[]){executable, NULL}, NULL, 0);
    mock_call("cuGraphExecDestroy", &executable, NULL, 0);
}

static void reuse_handle(void) {
    MockKernel kernel = fill;
    mock_launch(&kernel, 1, 64, NULL);
    mock_resource(RESOURCE_MODULE_UNLOADING, NULL);
    kernel = stray;
    mock_launch(&kernel, 1, 64, NULL);
}

static void use_old_runtime(void) {
    Handle function = &fill;
    mock_call("cuModuleGetFunction", (const void *[]){&function, NULL, fill.name}, NULL, 0);
    for (int i = 0; i < 2000; i++) mock_runtime_launch(&fill, streams, 64);
    mock_runtime_launch(&fill, streams, 2048);
}

static void use_two_streams(void) {
    mock_launch(&fill, 1, 64, &streams[0]);
    mock_launch(&stray, 1, 64, &streams[1]);
    mock_call("cuStreamSynchronize", (void *[]){&streams[0]}, NULL, 0);
}

static void load(const char *path, int result) {
    static char bytes[1 << 20];
    FILE *file = fopen(path, "rb");
    if (!file) abort();
    LoadedModule module = {1, fread(bytes, 1, sizeof bytes, file), bytes};
    fclose(file);
    if (!result) mock_resource(RESOURCE_MODULE_LOADED, &module);
    mock_call("cuModuleLoadData", (void *[]){NULL, bytes}, NULL, result);
}

static void fork_and_wait(void) {
    if (fork() == 0) exit(mock_launch(&fill, 1, 64, NULL));
    wait(NULL);
}

static void close_files(void) {
    for (int file = 3; file < 256; file++) close(file);
}

static void launch_many(int count) {
    for (int i = 0; i < count; i++) mock_launch(&fill, (unsigned)i + 1, 256, NULL);
    for (int i = 0; i < count / 100; i++) mock_launch(&fill, (unsigned)i + 1, 2048, NULL);
}

static void launch_every_shape(void) {
    for (unsigned i = 0; i < 70000; i++) {
        DriverLaunch launch = {&fill, {{1, 1, 1}, {1 + i % 1000, 1, 1}}, .shared = i / 1000};
        mock_call("cuLaunchKernel", &launch, fill.name, 0);
    }
}

// What the runtime of `kernfit nvcc` does, for a launch with 100 dynamic bytes of the program's own.
static void kernfit_launch(MockKernel *variant, unsigned threads, int result) {
    uint32_t slab[2] = {1152, 100};
    uint64_t pointer = UINT64_MAX;
    void *parameters[] = {&pointer, &pointer};
    bool has_slab = variant->parameters > variant->neighbour->parameters;
    if (has_slab) parameters[variant->parameters - 1] = slab;
    mock_call("cuEventQuery", NULL, NULL, RESULT_NOT_READY);
    if (mock_launch_ex(variant, threads, has_slab ? 40000 : 100, parameters, result) != 0)
        mock_launch_ex(variant->neighbour, threads, 100, NULL, threads > 1024);
}

static void kernfit_prepare_in_vain(void) {
    Handle function = NULL;
    mock_call("cuModuleGetFunction", (const void *[]){&function, NULL, fill_shared.name}, NULL, 500);
    mock_call("cuModuleGetFunction", (const void *[]){&function, NULL, fill_prefix.name}, NULL, 209);
    mock_call("cuFuncSetAttribute", &(FunctionSetting){&fill_shared, FUNCTION_DYNAMIC_LIMIT, 1 << 20}, NULL,
              1);
}

static void use_variants(void) {
    kernfit_launch(&fill_shared, 256, 0);
    kernfit_launch(&fill_prefix, 256, 0);
    kernfit_launch(&fill_capped, 256, 0);
}

static void reuse_variant_handle(void) {
    MockKernel variant = fill_shared;
    kernfit_launch(&variant, 64, 0);
    mock_resource(RESOURCE_MODULE_UNLOADING, NULL);
    variant = slow_shared;
    kernfit_launch(&variant, 64, 0);
}

static void add_bad_nodes(void) {
    AnyNode node = {NODE_KERNEL, .kernel = {.function = &fill, .geometry = {{1, 1, 1}, {2048, 1, 1}}}};
    mock_call("cuGraphAddNode_v3", (void *[]){NULL, NULL, NULL, NULL, NULL, &node}, NULL, 1);
    mock_call("cuGraphNodeSetParams_v2", (void *[]){NULL, &node}, NULL, 1);
}

// The words are: shared KiB, shared-memory mode, blocks in a cluster, cluster mode, result.
static char **launch_in_modes(char **word) {
    LaunchAttribute attributes[] = {{LAUNCH_SHARED_MODE, .value.mode = atoi(word[2])},
                                    {LAUNCH_CLUSTER, .value.cluster = {(unsigned)atoi(word[3]), 1, 1}},
                                    {LAUNCH_CLUSTER_MODE, .value.mode = atoi(word[4])}};
    mock_launch_with(&fill, (unsigned)atoi(word[1]) << 10, attributes, 3, atoi(word[5]));
    return word + 5;
}

int main(int argc, char **argv) {
    mock_start();
    for (char **step = argv + 1; step < argv + argc; step++) {
#define IS(name) (strcmp(*step, name) == 0)
        if (IS("good")) mock_launch(&fill, 4, 256, NULL);
        if (IS("bad")) launch_badly();
        if (IS("stray")) mock_launch(&stray, 1, 32, NULL);
        if (IS("slow")) mock_launch(&slow, 1, 256, NULL);
        if (IS("odd")) mock_launch(&odd, 1, 2048, NULL);
        if (IS("sync")) mock_call("cuCtxSynchronize", NULL, NULL, 0);
        if (IS("copy")) mock_call("cuMemcpyHtoD_v2", NULL, NULL, 0);
        if (IS("threads")) threads();
        if (IS("graph")) replay_graph("cuStreamBeginCapture_v2");
        if (IS("recapture")) replay_graph("cuStreamBeginRecaptureToGraph_ptsz");
        if (IS("reuse")) reuse_handle();
        if (IS("old-runtime")) use_old_runtime();
        if (IS("unloadable")) mock_runtime_launch(NULL, (void *)close_files, 64);
        if (IS("streams")) use_two_streams();
        if (IS("fork")) fork_and_wait();
        if (IS("close")) close_files();
        if (IS("shapes")) launch_every_shape();
        if (IS("variants")) use_variants();
        if (IS("reuse-variant")) reuse_variant_handle();
        if (IS("prepare")) kernfit_prepare_in_vain();
        if (IS("refused-variant")) kernfit_launch(&fill_shared, 256, 1);
        if (IS("stale-variant")) kernfit_launch(&fill_shared, 256, RESULT_BAD_HANDLE);
        if (IS("bad-variant")) kernfit_launch(&fill_shared, 2048, 1); // the bad variant
        if (IS("slow-variant")) kernfit_launch(&slow_shared, 256, atoi(*++step));
        if (IS("lookalike")) mock_launch_ex(&lookalike, 2048, 0, NULL, 1);
        if (IS("host-function")) printf("%d\n", mock_runtime_launch_unnamed((void *)close_files, 0));
        if (IS("stack-address")) printf("%d\n", mock_runtime_launch_unnamed(&step, 0));
        if (IS("function-handle")) mock_runtime_launch_unnamed(&fill, 1);
        if (IS("nodes")) add_bad_nodes();
        if (IS("timed")) mock_activity(&fill, 5000, 0);
        if (IS("unfinished")) mock_activity(&fill, 0, 0);
        if (IS("dropped")) mock_activity(NULL, 0, 7);
        if (IS("modes")) step = launch_in_modes(step);
        for (int i = 0; IS("new-runtime") && i < 5000; i++) mock_runtime_launch(&fill, NULL, 64);
        if (IS("exit")) return atoi(*++step);
        if (IS("many")) launch_many(atoi(*++step));
        if (IS("fault")) mock_fault(atoi(*++step));
        if (IS("raise")) raise(atoi(*++step));
        if (IS("cannot-load")) load(*++step, 209);
        if (IS("load")) load(*++step, 0);
    }
}
