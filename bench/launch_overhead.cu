// Prints the host's microseconds for a settled launch of one kernel, as plain nvcc and as kernfit built it.
// The file is compiled once by each, with another LAUNCH, so that both are timed in turns in one process.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <vector>

struct Dice { unsigned start, step, factor; unsigned char shift; };

static __global__ void count(unsigned throws, unsigned *out, Dice dice) {
    unsigned bins[32] = {};
    for (unsigned i = dice.start; i < throws; i += dice.step) bins[(threadIdx.x * throws + i) * dice.factor >> dice.shift]++;
    out[threadIdx.x] = bins[throws % 32];
}

void LAUNCH(int blocks, int throws, unsigned *out) { count<<<blocks, 128>>>(throws, out, {0, 1, 2654435761u, 27}); }

#ifdef WITH_MAIN
void launch_plain(int blocks, int throws, unsigned *out);

// Arguments: BLOCKS THROWS
int main(int, char **words) {
    // A batch is short, so that the queue never fills and the host never waits.
    const int blocks = atoi(words[1]), throws = atoi(words[2]), warm_up = 40, batches = 400, batch = 20;
    unsigned *out;
    cudaMalloc(&out, 128 * sizeof *out);
    std::vector<double> times[2];
    for (int i = 0; i < 2 * (warm_up + batches); i++) {
        auto start = std::chrono::steady_clock::now();
        for (int j = 0; j < batch; j++) (i % 2 ? LAUNCH : launch_plain)(blocks, throws, out);
        std::chrono::duration<double, std::micro> taken = std::chrono::steady_clock::now() - start;
        if (i >= 2 * warm_up) times[i % 2].push_back(taken.count() / batch);
        if (cudaGetLastError() || cudaDeviceSynchronize()) return 1;
    }
    for (std::vector<double> &side : times) {
        std::sort(side.begin(), side.end());
        printf("%.3f\n", side[batches / 2]);
    }
}
#endif
