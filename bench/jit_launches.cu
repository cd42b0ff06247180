// Loads its own PTX through the driver API, and prints the host's microseconds for a settled launch.
// Usage: jit_launches PTX KERNEL BLOCKS THROWS
extern "C" __global__ void dice(unsigned *out, int throws) {
    unsigned faces[32] = {}, at = blockIdx.x * blockDim.x + threadIdx.x, state = at;
    for (int i = 0; i < throws; i++) faces[(state = state * 1664525 + 1013904223) >> 27]++;
    out[at] = faces[at % 32];
}

extern "C" __global__ void plain(unsigned *out, int throws) {
    out[blockIdx.x * blockDim.x + threadIdx.x] = throws;
}

#ifndef __CUDA_ARCH__
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cuda.h>
#include <vector>

int main(int argc, char **argv) {
    enum { THREADS = 128, BATCH = 200, BATCHES = 40 };
    CUcontext context;
    CUmodule module;
    CUfunction kernel;
    CUdeviceptr out;
    if (argc != 5) return 2;
    int blocks = atoi(argv[3]), throws = atoi(argv[4]);
    if (cuInit(0) || cuDevicePrimaryCtxRetain(&context, 0) || cuCtxSetCurrent(context) ||
        cuModuleLoad(&module, argv[1]) || cuModuleGetFunction(&kernel, module, argv[2]) ||
        cuMemAlloc(&out, sizeof(unsigned) * blocks * THREADS))
        return 1;
    void *arguments[] = {&out, &throws};
    std::vector<double> times;
    // A batch fits in the queue, so no launch waits for the GPU.
    for (int batch = 0; batch < BATCHES; batch++) {
        auto start = std::chrono::steady_clock::now();
        for (int i = 0; i < BATCH; i++)
            if (cuLaunchKernel(kernel, blocks, 1, 1, THREADS, 1, 1, 0, nullptr, arguments, nullptr)) return 1;
        times.push_back(
            std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count());
        if (cuCtxSynchronize()) return 1;
    }
    std::sort(times.begin(), times.end());
    printf("%.3f\n", times[BATCHES / 2] / BATCH);
}
#endif
