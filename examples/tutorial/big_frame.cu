// Each thread sieves its own range of numbers, and counts the primes in it.
#include <cstdio>

constexpr int RANGE = 15000;

__global__ void count_primes(int *counts) {
    int first = 2 + threadIdx.x * RANGE;
    int factor_of[RANGE];
    for (int i = 0; i < RANGE; i++) factor_of[i] = 0;
    for (int factor = 2; factor * factor < first + RANGE; factor++)
        for (int n = max(factor, (first + factor - 1) / factor) * factor; n < first + RANGE; n += factor)
            factor_of[n - first] = factor;
    int count = 0;
    for (int i = 0; i < RANGE; i++) count += factor_of[i] == 0;
    counts[threadIdx.x] = count;
}

int main() {
    int *counts = nullptr, first_count = 0;
    cudaMalloc(&counts, 32 * sizeof *counts);
    count_primes<<<1, 32>>>(counts);
    cudaMemcpy(&first_count, counts, sizeof first_count, cudaMemcpyDeviceToHost);
    printf("%d primes in the first range\n", first_count);
}
