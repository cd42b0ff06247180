// cuRAND's device API, whose seeding and skipping keep matrices on the stack.
#include <curand_kernel.h>

template <typename State> __global__ void sample(unsigned long long seed, int count, float *out) {
    int id = blockIdx.x * blockDim.x + threadIdx.x;
    State state;
    curand_init(seed, id, count, &state);
    float sum = 0;
    for (int i = 0; i < count; i++) sum += curand_normal(&state) + curand_poisson(&state, 4.0);
    out[id] = sum;
}

template __global__ void sample<curandStateXORWOW>(unsigned long long, int, float *);
template __global__ void sample<curandStateMRG32k3a>(unsigned long long, int, float *);
template __global__ void sample<curandStatePhilox4_32_10>(unsigned long long, int, float *);

__global__ void quasi(curandDirectionVectors32_t *directions, int count, float *out) {
    curandStateSobol32 state;
    curand_init(directions[threadIdx.x], blockIdx.x, &state);
    for (int i = 0; i < count; i++) out[threadIdx.x] += curand_uniform(&state);
}
