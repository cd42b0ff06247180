// What the generated kernels with callees and by-value tables need besides.
#pragma once
#include "random_kernels.cuh"

struct State { float f; signed char c; short s; double d; unsigned h; };
template <class Pointer> struct Span { unsigned char salt; Pointer start; };
template <class Head, class Element, int N> struct Table { Head head; Element cells[N]; };

struct Sizes { unsigned a; short b; unsigned char c; signed char d; unsigned long long e; uint2 pair; };

template <class T> static T seeded(unsigned seed) {
    T value;
    for (unsigned i = 0; i < sizeof value; i++) ((unsigned char *)&value)[i] = (seed = seed * 1664525u + 1013904223u) >> 24;
    return value;
}

#define REGISTER_WITH(kernel, x, y, z, ...)                                             \
    static const Case case_##kernel(#kernel, [](const unsigned *in, unsigned *out, unsigned n) { \
        kernel<<<CASE_BLOCKS, dim3(x, y, z)>>>(in, out, __VA_ARGS__);                   \
    });
