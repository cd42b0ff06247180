// One kernel for each thing that a report must show. Each is launched, so that a linker keeps it.
#include <initializer_list>

template <int Count> __device__ __forceinline__ double churn(const double *values, int steps) {
    double state[Count], sum = 0;
#pragma unroll
    for (int i = 0; i < Count; i++) state[i] = values[i * steps + threadIdx.x];
#pragma unroll 1
    while (steps--)
#pragma unroll
        for (int i = 0; i < Count; i++) state[i] *= state[(i + 5) % Count];
#pragma unroll
    for (int i = 0; i < Count; i++) sum += state[i];
    return sum;
}

__device__ __noinline__ double helper(const double *values, int steps) { return churn<36>(values, steps); }

__device__ __noinline__ int descend(int *values, int depth) {
    volatile int frame[8];
    frame[depth & 7] = values[depth];
    return depth ? descend(values, depth - 1) * 3 + frame[depth & 7] : 0;
}

extern "C" __global__ void plain(int *values) { values[threadIdx.x]++; }
extern "C" __global__ void hungry(double *values, int steps) { values[0] = churn<40>(values, steps); }
extern "C" __global__ void __launch_bounds__(1024) squeezed(double *values, int steps) { values[0] = churn<40>(values, steps); }
extern "C" __global__ void __launch_bounds__(1024) caller(double *values, int steps) { values[0] = helper(values, steps); }
extern "C" __global__ void recursive(int *values, int depth) { values[0] = descend(values, depth); }

extern "C" __global__ void __launch_bounds__(128) tiled(int *values) {
    __shared__ int tile[1000];
    tile[threadIdx.x] = values[threadIdx.x];
    __syncthreads();
    values[threadIdx.x] = tile[values[0]];
}

extern "C" __global__ void staged(int *values) {
    extern __shared__ int stage[];
    stage[threadIdx.x] = values[threadIdx.x];
    values[threadIdx.x] = stage[values[0]];
}

#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 900
#define IN_FOURS __cluster_dims__(4, 1, 1)
#else
#define IN_FOURS
#endif
extern "C" __global__ void IN_FOURS clustered(int *values) { values[threadIdx.x] = 1; }

namespace {
template <int Words> __global__ void scratch(int *values, int count) {
    int cells[Words];
#pragma unroll 1
    for (int i = 0; i < count; i++) cells[i] = values[i];
    values[0] = cells[values[1]];
}
} // namespace

int main() {
    for (auto kernel : {plain, tiled, staged, clustered}) kernel<<<4, 1>>>(nullptr);
    for (auto kernel : {hungry, squeezed, caller}) kernel<<<1, 1>>>(nullptr, 0);
    recursive<<<1, 1>>>(nullptr, 0);
    scratch<16><<<1, 1>>>(nullptr, 0);
    scratch<15000><<<1, 1>>>(nullptr, 0);
}
