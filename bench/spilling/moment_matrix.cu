// A kernel whose launch bounds make it spill.
#include "../../tests/why/moment_matrix.cu"
#include "../workloads/harness.h"

int main() {
    const int threads = 1 << 18, steps = 32;
    float *a = input<float>((size_t)threads * steps * 8, [](uint32_t i) { return unit(i); });
    float *b = input<float>(steps * 8, [](uint32_t i) { return unit(~i); });
    float *out = output<float>(threads * 64);
    measure(out, threads * 64, [&] { moment_matrix<<<threads / 1024, 1024>>>(a, b, steps, out); });
}
