// Runs one kernel on seeded input, for several values of n, and prints a digest of all that it wrote.
#pragma once
#include "cases.h"

#include <cstdio>
#include <cstdlib>
#include <vector>

inline void check(cudaError_t status, const char *name) {
    if (status == cudaSuccess) return;
    printf("%s %s\n", name, cudaGetErrorName(status));
    exit(1);
}

template <class Launch> void print_digest(const char *name, Launch launch) {
    static unsigned *in, *out;
    std::vector<unsigned> host(CASE_OUTPUTS);
    if (!in) {
        unsigned state = 12345;
        for (unsigned &word : host) word = (state = state * 1664525u + 1013904223u) >> 3;
        check(cudaMalloc(&in, CASE_INPUTS * sizeof *in), name);
        check(cudaMalloc(&out, CASE_OUTPUTS * sizeof *out), name);
        check(cudaMemcpy(in, host.data(), CASE_INPUTS * sizeof *in, cudaMemcpyHostToDevice), name);
    }
    unsigned long long digest = 1469598103934665603ull;
    for (unsigned n : {3u, 38u, 1001u}) {
        check(cudaMemset(out, 0xA5, CASE_OUTPUTS * sizeof *out), name);
        launch(in, out, n);
        check(cudaGetLastError(), name);
        check(cudaMemcpy(host.data(), out, CASE_OUTPUTS * sizeof *out, cudaMemcpyDeviceToHost), name);
        for (unsigned word : host) digest = (digest ^ word) * 1099511628211ull;
    }
    printf("%s %016llx\n", name, digest);
}
