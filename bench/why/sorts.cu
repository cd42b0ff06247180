// Template-heavy library code: Thrust's and CUB's sorts, on items that are too large for registers.
#include <cub/cub.cuh>
#include <thrust/device_vector.h>
#include <thrust/sort.h>

struct Record {
    double key;
    int payload[30];
};

struct ByField {
    int field;
    __host__ __device__ bool operator()(Record a, Record b) const {
        return a.payload[field] < b.payload[field];
    }
};

void sort_all(thrust::device_vector<Record> &records, thrust::device_vector<double> &keys, int field) {
    thrust::sort(records.begin(), records.end(), ByField{field});
    thrust::sort(keys.begin(), keys.end());
}

__global__ void __launch_bounds__(256, 8) sort_tile(double *keys) {
    using Sort = cub::BlockRadixSort<double, 256, 12>;
    __shared__ Sort::TempStorage storage;
    double items[12];
    cub::LoadDirectBlocked(threadIdx.x, keys, items);
    Sort(storage).Sort(items);
    cub::StoreDirectBlocked(threadIdx.x, keys, items);
}

__global__ void sort_in_thread(float *rows) {
    float row[50];
    for (int i = 0; i < 50; i++) row[i] = rows[threadIdx.x * 50 + i];
    thrust::sort(thrust::seq, row, row + 50, [](float a, float b) { return fabsf(a) < fabsf(b); });
    rows[threadIdx.x] = row[25];
}
