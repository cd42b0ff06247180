// The commonest value in each column of a table of bytes, as a PyTorch operator.
#include <ATen/ATen.h>
#include <c10/cuda/CUDAException.h>
#include <c10/cuda/CUDAGuard.h>
#include <c10/cuda/CUDAStream.h>
#include <torch/library.h>

constexpr int VALUES = 32, BLOCK = 128;

__global__ void column_mode_kernel(const uint8_t *table, int64_t rows, int64_t columns, int64_t *modes) {
    int64_t column = int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
    if (column >= columns) return;
    int counts[VALUES] = {};
    for (int64_t row = 0; row < rows; row++) counts[table[row * columns + column] % VALUES]++;
    int best = 0;
    for (int value = 1; value < VALUES; value++)
        if (counts[value] > counts[best]) best = value;
    modes[column] = best;
}

at::Tensor column_mode(const at::Tensor &table) {
    TORCH_CHECK(table.is_cuda() && table.dim() == 2 && table.is_contiguous() && table.numel() > 0,
                "the table must be a contiguous matrix on a GPU");
    c10::cuda::CUDAGuard guard(table.device());
    int64_t columns = table.size(1);
    at::Tensor modes = at::empty({columns}, table.options().dtype(at::kLong));
    column_mode_kernel<<<(columns + BLOCK - 1) / BLOCK, BLOCK, 0, c10::cuda::getCurrentCUDAStream()>>>(
        table.data_ptr<uint8_t>(), table.size(0), columns, modes.data_ptr<int64_t>());
    C10_CUDA_KERNEL_LAUNCH_CHECK();
    return modes;
}

TORCH_LIBRARY(example, library) { library.def("column_mode", column_mode); }
