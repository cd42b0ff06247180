// What the generated kernels are made of.
#pragma once
#include "cases.h"

struct Packed { unsigned char a; short b; unsigned c; };
struct Wide { float f; double d; unsigned short s; };
struct Bytes3 { signed char a; unsigned char b, c; };
struct Half { unsigned short raw; };

#define HELPER static __device__ __forceinline__

HELPER unsigned fold(unsigned h, unsigned long long value) { return (h ^ (unsigned)value) * 0x9e3779b1u + (unsigned)(value >> 32) + (h >> 15); }
HELPER float unit(unsigned x) { return __uint_as_float(0x3e800000u | (x * 0x85ebca6bu) >> 8); }
// PTX does not define which NaN an operation gives.
HELPER unsigned long long bits(float x) { return x != x ? 1 : __float_as_uint(x); }
HELPER unsigned long long bits(double x) { return x != x ? 1 : __double_as_longlong(x); }
HELPER Packed packed(unsigned x) { return {(unsigned char)x, (short)(x >> 4), x * 3}; }
HELPER Wide wide(unsigned x) { return {unit(x), unit(~x), (unsigned short)x}; }
HELPER Bytes3 bytes3(unsigned x) { return {(signed char)x, (unsigned char)(x >> 8), (unsigned char)(x >> 16)}; }
HELPER float4 floats(unsigned x) { return make_float4(unit(x), unit(x + 1), unit(x + 2), unit(x + 3)); }

HELPER Half half_of(unsigned x) {
    Half half;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(half.raw) : "f"(unit(x)));
    return half;
}

HELPER unsigned half_bits(Half half) {
    asm("{ add.f16 %0, %0, %0; }" : "+h"(half.raw));
    return half.raw;
}

// Inline assembly with registers and a label of its own.
HELPER unsigned spin(unsigned h) {
    asm volatile("{ .reg .pred p; .reg .b32 t; mov.b32 t, 0;\nAGAIN: add.u32 %0, %0, t; add.u32 t, t, 1;\n"
                 "setp.lt.u32 p, t, 3; @p bra AGAIN; }" : "+r"(h));
    return h;
}

// In assembly, since nvcc 13.0 sometimes never finishes a kernel that subtracts pointers to a local array.
HELPER unsigned distance(const volatile void *to, const volatile void *from) {
    unsigned long long bytes;
    asm("sub.u64 %0, %1, %2;" : "=l"(bytes) : "l"(to), "l"(from));
    return bytes;
}

// Inlined twice, its array can share a slot.
HELPER unsigned scratch(unsigned h, unsigned n) {
    unsigned short seen[20] = {};
    for (unsigned i = 0; i < n % 7; i++) seen[(h >> i) % 20] += h;
    return h + seen[n % 20] + seen[h % 20];
}

static __device__ __noinline__ __attribute__((unused)) unsigned peek(const unsigned char *bytes, unsigned at) { return bytes[at]; }

#define PROLOGUE                                                                        \
    __shared__ unsigned tile[1024];                                                     \
    const unsigned threads = blockDim.x * blockDim.y * blockDim.z;                      \
    const unsigned rank = threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z); \
    const unsigned id = blockIdx.x * threads + rank;                                    \
    unsigned h = in[id & 1023] + id;                                                    \
    float f = unit(h);                                                                  \
    double d = unit(~h);

#define EPILOGUE out[id] = fold(fold(h, bits(f)), bits(d));

#define REGISTER(kernel, x, y, z)                                                       \
    static const Case case_##kernel(#kernel, [](const unsigned *in, unsigned *out, unsigned n) { \
        kernel<<<CASE_BLOCKS, dim3(x, y, z)>>>(in, out, n);                             \
    });
