// A kernel in double precision whose time grows with its grid. It is the same in every other way.
#include <cstdio>
#include <cstdlib>

__global__ void orbit(double *ends, int steps) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    double x = 0.25 + 1e-9 * i;
    for (int step = 0; step < steps; step++) x = 3.9 * x * (1 - x);
    ends[i] = x;
}

int main(int argc, char **argv) {
    int blocks = argc > 1 ? atoi(argv[1]) : 60000;
    double *ends = nullptr;
    cudaMalloc(&ends, blocks * sizeof(double) * 256);
    orbit<<<blocks, 256>>>(ends, 1 << 20);
    puts(cudaGetErrorString(cudaDeviceSynchronize()));
}
