// Finds the commonest value in each column of a table, and checks the answer on the CPU.
#include <cstdio>
#include <vector>

constexpr int VALUES = 32, ROWS = 512, COLUMNS = 1 << 17, BLOCK = 128;

__host__ __device__ inline int commonest(const unsigned char *table, int column) {
    int counts[VALUES] = {};
    for (int row = 0; row < ROWS; row++) counts[table[row * COLUMNS + column] % VALUES]++;
    int best = 0;
    for (int value = 1; value < VALUES; value++)
        if (counts[value] > counts[best]) best = value;
    return best;
}

__global__ void column_mode(const unsigned char *table, int *modes) {
    int column = blockIdx.x * blockDim.x + threadIdx.x;
    modes[column] = commonest(table, column);
}

int main() {
    std::vector<unsigned char> table(ROWS * COLUMNS);
    unsigned state = 1;
    for (unsigned char &cell : table) cell = (state = state * 1664525 + 1013904223) >> 24;

    std::vector<int> modes(COLUMNS);
    unsigned char *device_table = nullptr;
    int *device_modes = nullptr;
    cudaMalloc(&device_table, table.size());
    cudaMalloc(&device_modes, COLUMNS * sizeof(int));
    cudaMemcpy(device_table, table.data(), table.size(), cudaMemcpyHostToDevice);
    column_mode<<<COLUMNS / BLOCK, BLOCK>>>(device_table, device_modes);
    cudaMemcpy(modes.data(), device_modes, COLUMNS * sizeof(int), cudaMemcpyDeviceToHost);
    if (cudaError_t error = cudaGetLastError()) {
        fprintf(stderr, "%s\n", cudaGetErrorString(error));
        return 1;
    }

    int wrong = 0;
    for (int column = 0; column < COLUMNS; column++) wrong += modes[column] != commonest(table.data(), column);
    printf("%d of %d columns are wrong\n", wrong, COLUMNS);
    return wrong != 0;
}
