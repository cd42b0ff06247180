// Several objects in one kernel, structs, lambdas and shared slots. A comment on the line that must be blamed
// gives the kernel, the variables, their cause, the index and why a loop stayed rolled; "-" is none and "*" any.
// "also" marks another line that may be blamed.
#include <cstdio>

#define THREAD (blockIdx.x * blockDim.x + threadIdx.x)

extern "C" __global__ void twin_tables(const int *keys, int n, float *out) {
    float sums[40] = {}, counts[40] = {};
    for (int i = 0; i < n; i++) {
        sums[keys[THREAD * n + i]] += out[i]; // expect twin_tables sums dynamic-index divergent
        counts[keys[i]] += 1;                 // expect twin_tables counts dynamic-index uniform
    }
    float total = 0;
#pragma unroll
    for (int k = 0; k < 40; k++) total += sums[k] / counts[k];
    out[THREAD] = total;
}

struct Walker {
    int depth;
    int pending[32];
    float best;
    __device__ void push(int node) {
        pending[depth++] = node; // also walk_tree walker
    }
    __device__ int pop() {
        return pending[--depth]; // expect walk_tree walker dynamic-index divergent
    }
};

extern "C" __global__ void walk_tree(const int2 *children, const float *value, float *out) {
    Walker walker;
    walker.depth = 0;
    walker.best = 0;
    walker.push(THREAD);
    while (walker.depth) {
        int node = walker.pop();
        walker.best = fmaxf(walker.best, value[node]);
        if (children[node].x) walker.push(children[node].x);
        if (children[node].y) walker.push(children[node].y);
    }
    out[THREAD] = walker.best;
}

extern "C" __global__ void captured(const unsigned char *text, int n, int *out) {
    short seen[64] = {};
    auto count = [&](unsigned char c) {
        return ++seen[c & 63]; // expect captured seen dynamic-index divergent
    };
    int most = 0;
    for (int i = 0; i < n; i++) most = max(most, count(text[THREAD * n + i]));
    out[THREAD] = most;
}

extern "C" __global__ void inside_lambda(const int *in, int n, int *out) {
    auto mode = [=](int row) {
        int votes[48] = {};
        int most = 0;
        for (int i = 0; i < n; i++)
            most = max(most, ++votes[in[row * n + i]]); // expect inside_lambda votes dynamic-index divergent
        return most;
    };
    out[THREAD] = mode(THREAD);
}

extern "C" __global__ void one_after_another(const int *in, int n, int *out) {
    int result = 0;
    {
        int first[50] = {};
        for (int i = 0; i < n; i++)
            result += first[in[i]]++; // expect one_after_another first dynamic-index uniform
    }
    {
        float second[70] = {};
        for (int i = 0; i < n; i++)
            result += second[in[THREAD + i]]++; // expect one_after_another second dynamic-index divergent
    }
    out[THREAD] = result;
}

extern "C" __global__ void mixed_frame(const float *in, int n, float *out) {
    float history[36];
    for (int i = 0; i < n; i++) // expect mixed_frame history not-unrolled uniform
        history[i] = in[THREAD * n + i];
    float sum = 0;
    for (int i = 0; i < n; i++) // also mixed_frame history
        sum = sum * 0.5f + history[n - 1 - i];
    if (sum < 0) printf("%d: %f\n", n, sum); // expect mixed_frame - printf -
    out[THREAD] = tanf(sum);                 // expect mixed_frame - math-slow-path -
}

extern "C" __global__ void same_line(const int *in, int n, int *out) {
    int left[30] = {};
    int right[30] = {};
    for (int i = 0; i < n; i++) {
        left[in[i]] = i;                             // expect same_line left dynamic-index uniform
        right[in[THREAD + i]] += left[in[i + 1] + 1]; // expect same_line right dynamic-index divergent
    }
    out[THREAD] = right[3] + left[in[0]];
}

extern "C" __global__ void compact(const float *in, float *out) {
    float kept[64];
    int count = 0;
    for (int i = 0; i < 64; i++) {
        float v = in[THREAD * 64 + i];
        if (v > 0) kept[count++] = v; // expect compact kept dynamic-index divergent
    }
    out[THREAD] = kept[count / 2]; // also compact kept
}

extern "C" __global__ void ring(const float *in, int n, float *out) {
    float delay[64] = {};
    for (int i = 0; i < n; i++) {
        out[THREAD * n + i] = delay[i % 64]; // expect ring delay dynamic-index uniform
        delay[i % 64] = in[THREAD * n + i];  // also ring delay
    }
}

extern "C" __global__ void insertion_sort(float *rows) {
    float row[40];
#pragma unroll
    for (int i = 0; i < 40; i++) row[i] = rows[THREAD * 40 + i];
    for (int i = 1; i < 40; i++) {
        float moving = row[i];
        int j = i;
        for (; j > 0 && row[j - 1] > moving; j--) row[j] = row[j - 1]; // also insertion_sort row
        row[j] = moving; // expect insertion_sort row dynamic-index divergent
    }
    rows[THREAD] = row[20];
}

template <int N> struct Vec {
    float v[N];
    __device__ float &operator[](int i) { return v[i]; }
};

template <int N> __global__ void nudge(const float *in, const int *axis, float *out) {
    Vec<N> point;
#pragma unroll
    for (int i = 0; i < N; i++) point[i] = in[THREAD * N + i];
    for (int step = 0; step < axis[0]; step++)
        point[axis[THREAD + step]] += 1; // expect nudge point dynamic-index divergent
    float sum = 0;
#pragma unroll
    for (int i = 0; i < N; i++) sum = sum * 3 + point[i];
    out[THREAD] = sum;
}
template __global__ void nudge<90>(const float *, const int *, float *);
template __global__ void nudge<130>(const float *, const int *, float *);

#define BUMP(i) marks[(i) % 50]++
namespace {
__global__ void hidden(const unsigned *in, int n, int *out) {
    char marks[50] = {};
    int sum = 0;
    for (int i = 0; i < n; i++) sum += BUMP(in[THREAD + i]); // expect hidden marks dynamic-index divergent
    out[THREAD] = sum;
}
} // namespace
void launch() {
    hidden<<<1, 1>>>(nullptr, 0, nullptr);
}

template <int N> __device__ float shuffled(const float *in, const int *moves, int n) {
    float deck[N];
#pragma unroll
    for (int i = 0; i < N; i++) deck[i] = in[i];
    for (int i = 0; i < n; i++) deck[moves[i]] += deck[moves[i + 1]]; // expect shared_slot deck dynamic-index divergent
    return deck[moves[0]];
}

__device__ int tallied(const int *in, int n) {
    int tally[40] = {};
    for (int i = 0; i < n; i++) tally[in[i]]++; // expect shared_slot tally dynamic-index divergent
    return tally[in[n]];
}

extern "C" __global__ void shared_slot(const float *in, const int *moves, int n, float *out) {
    out[THREAD] = shuffled<70>(in, moves + THREAD, n) + tallied(moves + THREAD, n);
}
