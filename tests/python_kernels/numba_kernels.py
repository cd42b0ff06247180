"""Numba kernels for the tests of why and report. Running this writes the PTX of each; it needs no GPU."""
import math
import re
from types import SimpleNamespace

import numba
from numba import cuda, float32, float64, int32, uint8
from numba.cuda import dispatcher

dispatcher.get_current_device = lambda: SimpleNamespace(compute_capability=(9, 0))  # device functions ask for it
LEVELS = 24
ROWS = 2 * (LEVELS + 1)


def hist(a, out):
    i = cuda.grid(1)
    top = 0
    bins = cuda.local.array(32, int32)
    for b in range(32):
        bins[b] = 0
    for j in range(a.shape[0]):
        bins[a[j, i] & 31] += 1
    for b in range(32):
        # bins = cuda.local.array(32, int32) is no declaration here
        if bins[b] > bins[top]:
            top = b
    out[i] = top


def topk(a, out):
    i = cuda.grid(1)
    best = cuda.local.array(8, float32)
    who = cuda.local.array(8, int32)
    for j in range(8):
        best[j] = 1e30
        who[j] = -1
    for j in range(a.shape[0]):
        d = a[j, i]
        if d < best[7]:
            p = 7
            while p > 0 and best[p - 1] > d:
                best[p] = best[p - 1]
                who[p] = who[p - 1]
                p -= 1
            best[p] = d
            who[p] = j
    for j in range(8):
        out[j, i] = who[j]


def same_lines(a, out):
    i = cuda.grid(1)
    order = cuda.local.array(shape=LEVELS, dtype=uint8)
    grid = cuda.local.array(
        (4, 6),
        dtype=numba.float64)
    sums = cuda.local.array(LEVELS, float32)
    for j in range(LEVELS):
        order[j], grid[j // 6, j % 6], sums[j] = a[j, i], j, 0
    for j in range(a.shape[0]):
        sums[order[a[j, i]]] += grid[a[j, i] // 6, order[j % LEVELS] % 6]
    out[i] = sums[a[0, i]]


def twins(a, out):
    i = cuda.grid(1)
    left = cuda.local.array(16, int32)
    right = cuda.local.array(16, int32)
    for j in range(16):
        left[j], right[j] = a[j, i], a[j + 16, i]
    for j in range(a.shape[0]):
        left[a[j, i] & 15] += right[a[j, i] >> 4 & 15]
    out[i] = left[i & 15]


@cuda.jit(device=True)
def bump(counts, at):
    counts[at & 15] += 1


@cuda.jit(device=True)
def median(a, i):
    window = cuda.local.array(21, int32)
    for j in range(21):
        window[j] = a[j, i]
    return window[a[0, i] % 21]


def helpers(a, out):
    i = cuda.grid(1)
    votes = cuda.local.array(16, int32)
    votes[:] = 0
    for j in range(a.shape[0]):
        bump(votes, a[j, i])
    out[i] = votes[3] + median(a, i)


def rolled(a, out):
    i = cuda.grid(1)
    taps = cuda.local.array(40, int32)
    for j in range(a.shape[0]):
        taps[j] = a[j, i]
    total = 0
    for j in range(a.shape[0]): total = 3 * total + taps[j]  # noqa: E701
    out[i] = total


def searching(a, out):
    i = cuda.grid(1)
    stack = cuda.local.array(48, int32)
    stack[0], depth = i, 1
    while depth > 0:
        depth -= 1
        node = stack[depth]
        if a[0, node] > 0:
            stack[depth], stack[depth + 1] = a[0, node], a[1, node]
            depth += 2
        out[i] += node


def either(a, out):
    i = cuda.grid(1)
    old = cuda.local.array(12, int32)
    new = cuda.local.array(12, int32)
    for j in range(12):
        old[j] = a[j, i]
    for step in range(a.shape[0]):
        for j in range(12):
            new[j] = old[j] + old[(j + 1) % 12]
        old, new = new, old
    out[i] = old[0]


def table(a, out):
    i = cuda.grid(1)
    costs = cuda.local.array((ROWS, 8), float32)
    for j in range(a.shape[0]):
        row = costs[a[j, i]]
        row[j & 7] = j
    out[i] = costs[a[0, i], a[1, i]]


def harmless(a, out):
    i = cuda.grid(1)
    out[i] = 100 * math.sin(float64(a[0, i]))
    print(i, out[i])


def make_crowded():
    def crowded(a, out):
        i = cuda.grid(1)
        sums = cuda.local.array(48, int32)
        for k in range(48):
            sums[k] = k
        for j in range(a.shape[0]):
            for k in range(48):
                sums[k] = sums[k] * a[j, i + k] + 1
        for k in range(48):
            out[i + k] = sums[k]
    return crowded


if __name__ == "__main__":
    for kernel in hist, topk, same_lines, twins, helpers, rolled, searching, either, table, harmless, make_crowded():
        types = (float32[:, ::1], int32[:, ::1]) if kernel is topk else (int32[:, ::1], int32[::1])
        bounds = {"launch_bounds": (1024, 2)} if kernel.__name__ == "crowded" else {}
        ptx, _ = cuda.compile_ptx(kernel, types, cc=(9, 0), lineinfo=True, **bounds)
        with open(f"{kernel.__name__}.ptx", "w") as file:
            file.write(re.sub(r'"/.*/', '"', ptx.rstrip("\0")))
