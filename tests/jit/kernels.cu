// Each takes a pointer and an int, as the fake driver expects. The pointer is to 1,024 words for each block.
#define KERNEL(name) extern "C" __global__ void name(unsigned *data, int count)

template <typename T, typename Step>
__device__ __forceinline__ void tally(unsigned *data, int count, Step step) {
    T bins[32] = {};
    unsigned at = blockIdx.x * blockDim.x + threadIdx.x, state = data[at];
    for (int i = 0; i < count; i++) {
        state = state * 1664525 + 1013904223;
        bins[state >> 27] = step(bins[state >> 27], state);
    }
    T picked = bins[at % 32];
    data[at] = *(unsigned *)&picked;
}

KERNEL(votes) {
    tally<unsigned>(data, count, [](unsigned old, unsigned) { return old + 1; });
}

KERNEL(flat) {
    data[blockIdx.x * blockDim.x + threadIdx.x] += count;
}

#ifdef FUSING
// ptxas decides whether this product and sum become one FMA.
KERNEL(fusing) {
    tally<float>(data, count, [](float old, unsigned state) {
        float product, sum;
        asm("mul.f32 %0, %1, %2;" : "=f"(product) : "f"(old), "f"(__uint_as_float(0x3f000000 | state >> 9)));
        asm("add.f32 %0, %1, %2;" : "=f"(sum) : "f"(product), "f"(0.3f));
        return sum;
    });
}
#endif

#ifdef VARIABLES
__constant__ unsigned weights[4], preset[4] = {3, 5, 7, 11};
__device__ unsigned counter = 1, aimed_at[2] = {1, 2}, *aim = aimed_at, stored[2] = {1, 2};

KERNEL(reads_preset) {
    tally<unsigned>(data, count, [](unsigned old, unsigned state) { return old + preset[state & 3]; });
}

KERNEL(reads_weights) {
    tally<unsigned>(data, count, [](unsigned old, unsigned state) { return old + weights[state & 3]; });
}

KERNEL(flat_bump) {
    counter += count;
    *(unsigned **)data = stored;
}

__device__ __noinline__ unsigned read_counter(unsigned old) {
    return old + counter;
}

KERNEL(reads_counter) {
    tally<unsigned>(data, count, [](unsigned old, unsigned) { return read_counter(old); });
}

KERNEL(reads_aimed_at) {
    tally<unsigned>(data, count, [](unsigned old, unsigned state) { return old + aimed_at[state & 1]; });
}

KERNEL(reads_aim) {
    tally<unsigned>(data, count, [](unsigned old, unsigned state) { return old + aim[state & 1]; });
}

KERNEL(reads_stored) {
    tally<unsigned>(data, count, [](unsigned old, unsigned state) { return old + stored[state & 1]; });
}

__device__ __noinline__ unsigned take_ticket() {
    unsigned ticket;
    asm volatile("{ .global .u32 tickets; atom.global.add.u32 %0, [tickets], 1; }" : "=r"(ticket));
    return ticket;
}

KERNEL(reads_callees_own) {
    tally<unsigned>(data, count, [](unsigned old, unsigned) { return old + take_ticket(); });
}

__device__ __noinline__ unsigned twice(unsigned old) {
    return 2 * old;
}

KERNEL(hands_out_function) {
    tally<unsigned>(data, count, [](unsigned old, unsigned) { return old + 1; });
    if (count < 0) *(void **)data = (void *)twice;
}

extern "C" __device__ int printf(const char *, ...);

KERNEL(prints) {
    tally<unsigned>(data, count, [](unsigned old, unsigned) { return old + 1; });
    if (count < 0) printf("negative\n");
}
#endif
