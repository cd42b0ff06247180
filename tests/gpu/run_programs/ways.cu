// Every way to launch a kernel, going right and going wrong. Usage: ways CASE
// It prints what CUDA said, so that a watched run can be compared with a plain one.
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <cuda.h>
#include <sys/resource.h>
#include <thread>
#include <vector>

__global__ void fill(int *values) { values[threadIdx.x] = 1; }
__global__ void finished_long_ago(int *values) { values[threadIdx.x] = 2; }
__global__ void stray(int *values) { values[size_t(1) << 40] = 3; }
__global__ void spin(long long cycles) {
    for (long long start = clock64(); clock64() - start < cycles;) {}
}
__global__ void deep(int *values, int count) {
    int cells[15000];
    for (int i = 0; i < count; i++) cells[i] = values[i] + i;
    values[threadIdx.x] = cells[values[0] % count];
}
__global__ void staged(int *values) {
    extern __shared__ int tile[];
    values[threadIdx.x] = tile[threadIdx.x ^ 1];
}

static const char exact_ptx[] = ".version 7.0\n.target sm_75\n.address_size 64\n"
                                ".visible .entry exact() .reqntid 64, 1, 1 { ret; }\n";

static void say(int result) { printf("%d\n", result); }

static CUfunction load_exact() {
    CUmodule module;
    CUfunction function;
    cuModuleLoadData(&module, exact_ptx);
    cuModuleGetFunction(&function, module, "exact");
    return function;
}

static void launch_with(cudaLaunchAttribute attribute, int grid, int *values) {
    cudaLaunchConfig_t config = {dim3(grid), dim3(256), 0, nullptr, &attribute, 1};
    say(cudaLaunchKernelEx(&config, fill, values));
}

template <class Work> static void capture_and_replay(int replays, Work work) {
    cudaStream_t stream;
    cudaGraph_t graph;
    cudaGraphExec_t runnable;
    cudaStreamCreate(&stream);
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    work(stream);
    say(cudaStreamEndCapture(stream, &graph));
    cudaError_t made = cudaGraphInstantiate(&runnable, graph, 0);
    say(made);
    cudaGraphDestroy(graph);
    for (int i = 0; made == cudaSuccess && i < replays; i++) say(cudaGraphLaunch(runnable, stream));
}

int main(int argc, char **argv) {
    if (argc < 2) return 2;
    auto is = [&](const char *name) { return strcmp(argv[1], name) == 0; };
    int *values;
    cudaMalloc(&values, 1 << 20);
    cudaMemset(values, 0, 1 << 20);
    void *arguments[] = {&values};

    if (is("driver")) {
        say(cuLaunchKernel(load_exact(), 1, 70000, 1, 64, 1, 1, 0, nullptr, nullptr, nullptr));
    } else if (is("required-block")) {
        say(cuLaunchKernel(load_exact(), 1, 1, 1, 32, 1, 1, 0, nullptr, nullptr, nullptr));
    } else if (is("no-function")) {
        say(cuLaunchKernel(nullptr, 1, 1, 1, 32, 1, 1, 0, nullptr, nullptr, nullptr));
    } else if (is("ex-cluster")) {
        cudaLaunchAttribute attribute = {cudaLaunchAttributeClusterDimension};
        attribute.val.clusterDim = {4, 1, 1};
        launch_with(attribute, 8, values);
        launch_with(attribute, 6, values);
    } else if (is("ex-cooperative")) {
        cudaLaunchAttribute attribute = {cudaLaunchAttributeCooperative};
        attribute.val.cooperative = 1;
        launch_with(attribute, 100000, values);
    } else if (is("node")) {
        cudaGraph_t graph;
        cudaGraphNode_t node;
        cudaGraphCreate(&graph, 0);
        cudaKernelNodeParams parameters = {(void *)fill, dim3(1), dim3(2048), 0, arguments, nullptr};
        say(cudaGraphAddKernelNode(&node, graph, nullptr, 0, &parameters));
    } else if (is("node-update")) {
        cudaGraph_t graph;
        cudaGraphNode_t node;
        cudaGraphExec_t runnable = nullptr;
        cudaGraphCreate(&graph, 0);
        cudaKernelNodeParams parameters = {(void *)fill, dim3(1), dim3(64), 0, arguments, nullptr};
        say(cudaGraphAddKernelNode(&node, graph, nullptr, 0, &parameters));
        say(cudaGraphInstantiate(&runnable, graph, 0));
        say(cudaGraphLaunch(runnable, nullptr));
        parameters.gridDim = dim3(1, 70000);
        say(cudaGraphExecKernelNodeSetParams(runnable, node, &parameters));
    } else if (is("replay")) {
        capture_and_replay(5, [&](cudaStream_t stream) {
            fill<<<1, 64, 0, stream>>>(values);
            fill<<<1, 64, 0, stream>>>(values);
        });
    } else if (is("replay-frame")) {
        capture_and_replay(1, [&](cudaStream_t stream) { deep<<<1, 32, 0, stream>>>(values, 100); });
    } else if (is("replay-no-memory")) {
        size_t available, total;
        void *most_of_the_card;
        cudaMemGetInfo(&available, &total);
        cudaMalloc(&most_of_the_card, available - (size_t(1) << 30));
        capture_and_replay(1, [&](cudaStream_t stream) { deep<<<1, 32, 0, stream>>>(values, 100); });
    } else if (is("replay-fault")) {
        capture_and_replay(1, [&](cudaStream_t stream) { stray<<<1, 1, 0, stream>>>(values); });
    } else if (is("fault")) {
        int first;
        finished_long_ago<<<1, 32>>>(values);
        cudaDeviceSynchronize();
        fill<<<1, 32>>>(values);
        stray<<<1, 1>>>(values);
        say(cudaMemcpy(&first, values, sizeof first, cudaMemcpyDeviceToHost));
        finished_long_ago<<<1, 32>>>(values);
    } else if (is("fault-unseen")) {
        stray<<<1, 1>>>(values);
        std::this_thread::sleep_for(std::chrono::milliseconds(500));
        return 0;
    } else if (is("threads")) {
        std::vector<std::thread> threads;
        for (int t = 0; t < 4; t++)
            threads.emplace_back([=] {
                for (int i = 0; i < 50; i++) fill<<<1, i % 2 ? 2048 : 64>>>(values);
            });
        for (auto &thread : threads) thread.join();
    } else if (is("killed")) {
        fill<<<1, 2048>>>(values);
        raise(SIGKILL);
    } else if (is("no-arguments")) {
        say(cudaLaunchKernel((void *)fill, 1, 32, nullptr));
    } else if (is("opted-in")) {
        say(cudaFuncSetAttribute(staged, cudaFuncAttributeMaxDynamicSharedMemorySize, 100 << 10));
        staged<<<1, 64, 100 << 10>>>(values);
        staged<<<1, 2048, 100 << 10>>>(values);
    } else if (is("negative-shared")) {
        for (int i = 0; i < 5000; i++) staged<<<1, 64, 256>>>(values);
        int bytes = -64;
        staged<<<1, 64, bytes>>>(values);
    } else if (is("late")) {
        for (int i = 0; i < 5000; i++) fill<<<1, 64>>>(values);
        fill<<<1, 2048>>>(values);
    } else if (is("reset")) {
        fill<<<1, 64>>>(values);
        cudaDeviceReset();
        cudaMalloc(&values, 1 << 20);
        fill<<<1, 64>>>(values);
        fill<<<1, 2048>>>(values);
    } else if (is("spin")) {
        fill<<<1, 64>>>(values);
        spin<<<1, 1>>>(1000000000);
    } else if (is("growing") && argc > 2) {
        for (int i = atoi(argv[2]); i > 0; i--) fill<<<1 + i % 1000, 32>>>(values);
        rusage usage;
        getrusage(RUSAGE_SELF, &usage);
        printf("peak_kib %ld\n", usage.ru_maxrss);
    } else return 2;

    say(cudaGetLastError());
    say(cudaDeviceSynchronize());
}
