// Doubles an array. It works for up to 1,024 x 256 elements, and above that silently does nothing.
#include <cstdio>
#include <cstdlib>
#include <vector>

__global__ void twice(float *values, int count) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count) values[i] *= 2;
}

int main(int argc, char **argv) {
    int count = argc > 1 ? atoi(argv[1]) : 524288;
    if (count < 1) return fputs("give a number of elements\n", stderr), 2;
    int threads = 256, blocks = (count + threads - 1) / threads;
    std::vector<float> values(count, 1);
    float *device_values = nullptr;
    cudaMalloc(&device_values, count * sizeof(float));
    cudaMemcpy(device_values, values.data(), count * sizeof(float), cudaMemcpyHostToDevice);
    twice<<<threads, blocks>>>(device_values, count);
    cudaMemcpy(values.data(), device_values, count * sizeof(float), cudaMemcpyDeviceToHost);
    printf("twice 1 is %g\n", values.back());
}
