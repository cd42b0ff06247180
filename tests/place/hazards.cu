// One kernel for each rule. Above each: the forced placement, then for each object
// its placement, or the reason_code for which it must stay.
#include "rules.cuh"

#include <cooperative_groups.h>

// Asking for the lanes keeps it from being inlined.
__device__ __noinline__ int first_of(const int *cells, int n) { return cells[n] + __activemask(); }
__device__ __noinline__ int from_dynamic(int n) { extern __shared__ int staged[]; return staged[n]; }
__device__ __noinline__ int descend(const int *data, int n) { return n ? descend(data, data[n]) * 3 + descend(data, n - 1) : 1; }
__device__ __noinline__ int peek_flag(volatile int *flag) { return *flag; }
__device__ __noinline__ void wait_for(volatile int *flag) { while (!*flag) {} }
__device__ __noinline__ void relax() { __threadfence(); }
__device__ int twice(int n) { return 2 * n; }
__device__ int thrice(int n) { return 3 * n; }
__device__ int (*operations[])(int) = {twice, thrice};

// shared: shared
KERNEL(plain) { ARRAY; }

// shared: shared
KERNEL(beside_static_shared) { __shared__ int tile[64]; tile[threadIdx.x] = n; __syncthreads(); ARRAY; data[1] = tile[n]; }

// shared: shared
KERNEL(counts_with_atomics) { ARRAY; int at = atomicAdd(data, 1); if (at < n) real[at] = 1; }

// shared: shared
KERNEL(selects_between_two) { int a[100], b[100]; FILL(a, 100); FILL(b, 99); int *p = data[7] ? a : b; p[n % 100]++; USE(a, 100); USE(b, 100); }

// shared: passed-to-function | shared
KERNEL(one_of_two_escapes) { int passed[100]; FILL(passed, 100); data[9] = first_of(passed, n); ARRAY; USE(passed, 100); }

// shared: address-stored
KERNEL(address_is_stored) { ARRAY; *(int **)real = cells; }

// shared: address-as-number
KERNEL(address_is_data) { ARRAY; data[1] = (int)((size_t)cells >> 4); }

// shared: mixed-pointer
KERNEL(local_or_global) { ARRAY; int *p = n > 5 ? cells : data; ROLLED for (int i = 0; i < n; i++) p[i] += i; USE(cells, 300); }

// shared: unknown-use
KERNEL(address_is_prefetched) { ARRAY; asm volatile("prefetch.L1 [%0];" ::"l"(cells + n)); }

// shared: does-not-fit
KERNEL(too_large) { int cells[15000]; FILL(cells, 15000); USE(cells, 15000); }

// shared: shared
KERNEL(own_dynamic_shared) { extern __shared__ int staged[]; ARRAY; data[1] = staged[n]; }

// shared: shared
KERNEL(callee_has_dynamic_shared) { ARRAY; data[1] = from_dynamic(n); }

// shared: reads-shared-size
KERNEL(asks_dynamic_size) { ARRAY; asm volatile("mov.u32 %0, %%dynamic_smem_size;" : "=r"(data[1])); }

// shared: reads-shared-size
KERNEL(asks_total_size) { ARRAY; asm volatile("mov.u32 %0, %%total_smem_size;" : "=r"(data[1])); }

// shared: shared
KERNEL(calls_indirectly) { ARRAY; data[1] = operations[n & 1](n); }

__device__ void (*waiters[])(volatile int *) = {wait_for};
// shared: wait-loop
KERNEL(waits_through_pointer) { ARRAY; waiters[n](data); }

// shared: indirect-call
KERNEL(calls_foreign_pointer) { ARRAY; (*(void (**)(int, int, int, int, int))data)(n, n, n, n, n); }

__device__ int (*again)(int, int, int);
__device__ int call_again(int a, int b, int c) { return a ? again(a - 1, b, c) * c + 1 : b; }
// shared: recursion
KERNEL(recurses_through_pointer) { ARRAY; if (n) again = call_again; data[1] = again(n, n, data[2]); }

// shared: recursion
KERNEL(recurses) { ARRAY; data[1] = descend(data, n); }

// shared: wait-loop
KERNEL(spins_on_volatile) { ARRAY; while (*(volatile int *)real < n) {} }

// shared: wait-loop
KERNEL(spins_on_atomic) { ARRAY; while (atomicCAS(data, 0, 1)) {} }

// shared: shared
KERNEL(retries_a_maximum) { ARRAY; int seen = *data, expected; do { expected = seen; seen = atomicCAS(data, expected, max(n, expected) * 3); } while (seen != expected); }

// shared: wait-loop
KERNEL(retries_until_a_value_comes) { ARRAY; int seen = *data, expected; do { expected = seen; seen = atomicCAS(data, expected, expected); } while (seen != expected || seen < n); }

// shared: wait-loop
KERNEL(retries_until_it_changes) { ARRAY; int seen = *data, expected; do { expected = seen; seen = atomicCAS(data, expected, n); } while (seen == expected); }

// shared: wait-loop
KERNEL(retries_with_a_mask) { ARRAY; int seen = *data, expected; do { expected = seen & ~1; seen = atomicCAS(data, expected, n); } while (seen != expected); }

// shared: wait-loop
KERNEL(retries_inside_a_wait) { ARRAY; int seen = *data, expected; do { do { expected = seen; seen = atomicCAS(data, expected, expected * 3); } while (seen != expected); __nanosleep(9); } while (seen < n); }

// shared: wait-loop
KERNEL(spins_on_acquire) { ARRAY; for (int seen = 0; seen < n;) asm volatile("ld.acquire.gpu.s32 %0, [%1];" : "=r"(seen) : "l"(real)); }

// shared: wait-loop
KERNEL(spins_with_fence) { ARRAY; while (data[5] < n) __threadfence(); }

// shared: wait-loop
KERNEL(spins_through_shared_flag) {
    __shared__ int done;
    ARRAY;
    do {
        __syncthreads();
        if (threadIdx.x == 0) done = atomicAdd(data, 0) >= n;
        __syncthreads();
    } while (!done);
}

// shared: wait-loop
KERNEL(callee_spins) { ARRAY; wait_for(data); }

// shared: wait-loop
KERNEL(spins_on_callee) { ARRAY; while (!peek_flag(data)) {} }

// shared: wait-loop
KERNEL(spins_through_shared_atomic) {
    __shared__ int done;
    ARRAY;
    if (threadIdx.x == 32) done = atomicAdd(data, 0) >= n;
    else while (!atomicAdd(&done, 0)) {}
}

// shared: wait-loop
KERNEL(spins_through_global_word) {
    ARRAY;
    do {
        __syncthreads();
        if (threadIdx.x == 0) real[blockIdx.x] = atomicAdd(data, 0);
        __syncthreads();
    } while (real[blockIdx.x] < n);
}

// shared: wait-loop
KERNEL(callee_fences) { ARRAY; while (data[5] < n) relax(); }

// shared: address-as-number
KERNEL(aligns_its_pointer) { int cells[300]; int *p = (int *)(((size_t)cells | 63) + 1); FILL(p, 200); USE(p, 200); }

// shared: grid-sync
KERNEL(synchronises_grid) { ARRAY; cooperative_groups::this_grid().sync(); }

// shared: clusters
extern "C" __global__ void __cluster_dims__(2, 1, 1) clustered(int *data, float *real, int n)
{ ARRAY; }

// shared: own-variable
KERNEL(nested_shared) { ARRAY; asm volatile("{ .shared .u32 box; st.shared.u32 [box], %0; }" ::"r"(n)); }

// shared: shared
KERNEL(assembly_with_label) { ARRAY; asm volatile("{ .reg .pred p;\nAGAIN: sub.s32 %0, %0, 1; setp.gt.s32 p, %0, 0; @p bra AGAIN; }" : "+r"(n)); data[1] = n; }

// shared: spills-to-shared
KERNEL(spills_to_shared) { ARRAY; asm volatile(".pragma \"enable_smem_spilling\";"); }

// shared: fused-unevenly
KERNEL(product_crosses_back_edge) {
    float cells[300], carried = real[0];
    ROLLED for (int i = 0; i < n; i++) cells[i] = real[i];
    for (int i = 0; i < n; i++) { float sum = carried + cells[i]; cells[i] = sum; carried = sum * real[1]; }
    real[2] = carried; real[3] = cells[data[0]];
}

// shared: fused-unevenly
KERNEL(product_outlives_loop) {
    float cells[300], sum = real[0], p = 0;
    ROLLED for (int i = 0; i < n; i++) cells[i] = real[i];
    for (int i = 0; i < n; i++) { p = cells[i] * real[1]; sum -= p; }
    real[2] = sum; real[3] = p;
}

// shared: shared
KERNEL(sum_takes_two_products) {
    float cells[300];
    ROLLED for (int i = 0; i < n; i++) cells[i] = real[i];
    for (int i = 0; i < n; i++) real[i] = real[1] * i - cells[i] * real[2];
}

// shared: shared
KERNEL(product_is_stored_and_added) {
    float cells[300], sum = real[0];
    for (int i = 0; i < n; i++) { float p; asm("mul.f32 %0, %1, %1;" : "=f"(p) : "f"(real[i])); cells[i] = p; sum -= p; }
    real[2] = sum; real[3] = cells[data[0]];
}

// shared: shared
KERNEL(product_from_before_the_loop) {
    float cells[300], centre = real[0] * 0.3f;
    for (int i = 0; i < n; i++) cells[i] = real[i] - centre;
    real[2] = cells[data[0]];
}

// shared: shared
KERNEL(product_feeds_one_sum) {
    float cells[300], sum = real[0];
    ROLLED for (int i = 0; i < n; i++) cells[i] = real[i];
    for (int i = 0; i < n; i++) sum -= cells[i] * real[i];
    real[2] = sum;
}

// shared: shared
KERNEL(product_passes_through_array) {
    float cells[300], sum = 0;
    for (int i = 0; i < n; i++) cells[i] = real[i] * real[i + 1];
    for (int i = 0; i < n; i++) sum += cells[data[i]];
    real[0] = sum;
}

// shared: shared | math-scratch
KERNEL(math_scratch) { int cells[300]; FILL(cells, 300); real[0] = sinf(real[1]); USE(cells, 300); }

// shared:
KERNEL(frame_removed_by_ptxas) { float cells[12]; for (int i = 0; i < 12; i++) cells[i] = real[i]; cells[n] *= 2; for (int i = 0; i < 12; i++) real[i] = cells[i]; }
