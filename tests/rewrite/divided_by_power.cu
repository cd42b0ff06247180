// Where a division is the only use of a power, ptxas negates the exponent and multiplies.
static __device__ float power(float x) {
    asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(x) : "f"(x));
    return x;
}

static __device__ float quotient(float x, float y) {
    asm("div.approx.ftz.f32 %0, %1, %2;" : "=f"(x) : "f"(x), "f"(y));
    return x;
}

// Unrolled, the one use would become four.
__global__ void gains_uses(const float *in, float *out) {
    float a[4], divisor = power(in[threadIdx.x]);
#pragma unroll 1
    for (int i = 0; i < 4; i++) a[i] = quotient(in[threadIdx.x + 32 * i + 32], divisor);
#pragma unroll 1
    for (int i = 0; i < 4; i++) out[threadIdx.x + 32 * i] = a[3 - i];
}

// In registers, the stores of the last two elements would go.
__global__ void loses_a_use(const float *in, float *out) {
    float a[4];
#pragma unroll 1
    for (int i = 0; i < 4; i++)
        out[threadIdx.x + 32 * i] = quotient(in[0], a[i] = power(in[threadIdx.x + 32 * i]));
#pragma unroll 1
    for (int i = 0; i < 2; i++) out[threadIdx.x + 32 * i + 128] = a[i];
}
