// Small kernels that between them give the fuzzers frames, spills, calls, loops, bounds and shared memory.
__device__ __noinline__ int pick(const int *from, int index) { return from[index & 7]; }

__global__ void __launch_bounds__(128) gather(int *values, int count) {
    __shared__ int staged[64];
    int cells[8], other[4] = {1, 2, 3, 4};
#pragma unroll 1
    for (int i = 0; i < count; i++) cells[i & 7] = values[i] + other[values[i] & 3];
    staged[threadIdx.x & 63] = pick(cells, values[threadIdx.x]);
    __syncthreads();
    values[threadIdx.x] = staged[count & 63];
}

__global__ void __launch_bounds__(1024, 2) squeezed(double *values, int steps) {
    double state[14];
#pragma unroll
    for (int i = 0; i < 14; i++) state[i] = values[i + threadIdx.x];
#pragma unroll 1
    while (steps--)
#pragma unroll
        for (int i = 0; i < 14; i++) state[i] *= state[(i + 5) % 14];
#pragma unroll
    for (int i = 0; i < 14; i++) values[i + threadIdx.x] = state[i];
}
