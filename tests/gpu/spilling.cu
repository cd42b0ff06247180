// Kernels that spill under a register cap, in the situations where spills in shared memory could go astray.
// Prints a digest of each launch.
#include <cstdio>
#include <cstdint>

enum { BLOCKS = 600, INPUTS = 1 << 16, OUTPUTS = BLOCKS * 1024, ROUNDS = 9 };

__device__ __forceinline__ unsigned rank() {
    return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
}
__device__ __forceinline__ unsigned size() { return blockDim.x * blockDim.y * blockDim.z; }
__device__ __forceinline__ unsigned id() { return blockIdx.x * size() + rank(); }

struct Nothing {
    __device__ unsigned operator()(unsigned x) const { return x; }
};
// N values stay live across `between`, which is called once a round.
template <int N, class V = unsigned, class F = Nothing>
__device__ __forceinline__ unsigned work(const unsigned *in, unsigned seed, int n, F between = F()) {
    V v[N];
#pragma unroll
    for (int i = 0; i < N; i++) v[i] = (V)in[(seed + i * 37) % INPUTS] * (V)0x9e3779b97f4a7c15ull + seed;
#pragma unroll 1
    for (int k = 0; k < n; k++) {
        v[0] += between((unsigned)v[N - 1]);
#pragma unroll
        for (int i = 0; i < N; i++) v[i] = v[i] * (v[(i + 1) % N] | 1) + (v[(i + 7) % N] >> 3);
    }
    V r = 0;
#pragma unroll
    for (int i = 0; i < N; i++) r = r * 31 + v[i];
    return (unsigned)r ^ (unsigned)((uint64_t)r >> 32);
}
// Fill and read every element, so that a spill on top of any of them shows.
template <class E> __device__ __forceinline__ void fill(E *s, unsigned count, const unsigned *in, unsigned salt) {
#pragma unroll 1
    for (unsigned i = rank(); i < count; i += size()) s[i] = (E)in[(i + salt + blockIdx.x) % INPUTS];
    __syncthreads();
}
template <class E> __device__ __forceinline__ unsigned digest(const E *s, unsigned count) {
    unsigned r = 0;
    __syncthreads();
#pragma unroll 1
    for (unsigned i = rank(); i < count; i += size()) r = r * 33 + s[count - 1 - i];
    return r;
}

__shared__ unsigned module_words[333];
extern __shared__ unsigned dynamic_words[];
__device__ __noinline__ unsigned callee(const unsigned *in, unsigned seed, int n) { return work<40>(in, seed, n); }
__device__ __noinline__ unsigned callee_with_shared(const unsigned *in, unsigned seed, int n) {
    __shared__ unsigned short own[131];
    fill(own, 131, in, 5);
    unsigned r = work<40>(in, seed, n);
    return r + digest(own, 131) + digest(module_words, 333);
}

#define KERNEL(name, ...) extern "C" __global__ void __VA_ARGS__ name(const unsigned *in, unsigned *out, int n)
KERNEL(no_bound) { out[id()] = work<36>(in, id(), n); }
KERNEL(many_registers, __maxnreg__(72)) { out[id()] = work<90>(in, id(), n); }
KERNEL(min_blocks, __launch_bounds__(96, 8)) { out[id()] = work<24, uint64_t>(in, id(), n); }
KERNEL(callee_small, __launch_bounds__(64)) {
    out[id()] = work<36>(in, id(), n, [=](unsigned x) { return callee(in, x, 2); });
}
KERNEL(callee_large, __launch_bounds__(512)) { out[id()] = callee(in, id(), n) + callee(in, ~id(), n); }
KERNEL(shared_in_callee, __launch_bounds__(160)) {
    __shared__ unsigned char own[1001];
    fill(own, 1001, in, 1);
    fill(module_words, 333, in, 2);
    unsigned r = work<36>(in, id(), n);
    r += callee_with_shared(in, r, n);
    out[id()] = r + digest(own, 1001);
}
KERNEL(aligned_shared, __launch_bounds__(1024)) {
    __shared__ unsigned char a[3];
    __shared__ __align__(1024) unsigned char b[1001], c[101];
    fill(a, 3, in, 1), fill(b, 1001, in, 2), fill(c, 101, in, 3);
    unsigned r = work<40>(in, id(), n);
    out[id()] = r + digest(a, 3) + digest(b, 1001) + digest(c, 101);
}
KERNEL(nearly_48k, __launch_bounds__(1024)) {
    __shared__ unsigned char s[27647];
    fill(s, 27647, in, 1);
    unsigned r = work<40>(in, id(), n);
    out[id()] = r + digest(s, 27647);
}
KERNEL(divergent, __launch_bounds__(256)) {
    if (rank() % 7 == 3) return;
    out[id()] = work<40>(in, id(), 1 + in[id() % INPUTS] % n,
                         [=](unsigned x) { return x & 4 ? x / (in[x % INPUTS] | 1) : x; });
}
KERNEL(local_array, __launch_bounds__(128)) {
    unsigned a[64];
    for (int i = 0; i < 64; i++) a[i] = in[(id() + i) % INPUTS];
    unsigned r = work<40>(in, id(), n, [&](unsigned x) { return a[x >> 26] += x; });
    out[id()] = r + a[r % 64];
}
// Launched with dynamic memory that it never names: the hook must cut it.
KERNEL(unused_dynamic) { out[id()] = work<40>(in, id(), n); }
// Spilling must be declined for the rest. The last shares a callee with a kernel that spills.
KERNEL(part_of_a_warp, __launch_bounds__(35)) { out[id()] = work<40>(in, id(), n); }
KERNEL(sixteen_threads, __launch_bounds__(16)) { out[id()] = work<40>(in, id(), n); }
KERNEL(uses_dynamic, __launch_bounds__(256)) {
    fill(dynamic_words, 10000, in, 1);
    fill(module_words, 333, in, 2);
    unsigned r = callee_with_shared(in, id(), n);
    out[id()] = r + digest(dynamic_words, 10000);
}

static unsigned *in, *out, host[OUTPUTS];
static int report(const char *name, dim3 b, int dynamic) {
    cudaError_t status = cudaGetLastError();
    if (!status) status = cudaMemcpy(host, out, sizeof host, cudaMemcpyDeviceToHost);
    unsigned long long hash = 14695981039346656037ull;
    for (int i = 0; !status && i < OUTPUTS; i++) hash = (hash ^ host[i]) * 1099511628211ull;
    printf("%-17s %4ux%ux%u dynamic=%d %s %016llx\n", name, b.x, b.y, b.z, dynamic,
           cudaGetErrorName(status), hash);
    return status != cudaSuccess;
}
#define RUN(kernel, largest, odd, dynamic)                \
    for (int i = 0; i < 2; i++) {                         \
        dim3 b = i ? odd : dim3(largest);                 \
        cudaMemset(out, 0, sizeof host);                  \
        kernel<<<BLOCKS, b, dynamic>>>(in, out, ROUNDS);  \
        failed |= report(#kernel, b, dynamic);            \
    }
int main() {
    int failed = 0;
    unsigned x = 1;
    for (int i = 0; i < INPUTS; i++) x ^= x << 13, x ^= x >> 17, x ^= x << 5, host[i] = x;
    cudaMalloc(&in, INPUTS * sizeof(unsigned));
    cudaMalloc(&out, sizeof host);
    cudaMemcpy(in, host, INPUTS * sizeof(unsigned), cudaMemcpyHostToDevice);
    RUN(no_bound, 1024, dim3(11, 3, 31), 0)
    RUN(many_registers, 896, dim3(9, 9, 11), 0)
    RUN(min_blocks, 96, dim3(3, 3, 9), 0)
    RUN(callee_small, 64, dim3(3, 7, 3), 0)
    RUN(callee_large, 512, dim3(13, 13, 3), 0)
    RUN(shared_in_callee, 160, dim3(3, 17, 3), 0)
    RUN(aligned_shared, 1024, dim3(3, 11, 31), 0)
    RUN(nearly_48k, 1024, dim3(31, 3, 11), 0)
    RUN(divergent, 256, dim3(5, 17, 3), 0)
    RUN(local_array, 128, dim3(5, 5, 5), 0)
    RUN(unused_dynamic, 1024, dim3(31, 11, 3), 40000)
    RUN(part_of_a_warp, 35, dim3(5, 7, 1), 0)
    RUN(sixteen_threads, 16, dim3(3, 1, 5), 0)
    RUN(uses_dynamic, 256, dim3(3, 5, 17), 40000)
    return failed;
}
