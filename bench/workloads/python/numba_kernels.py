"""Two Numba kernels of the kind that people write."""
from typing import Any

import numpy

if not hasattr(numpy, "row_stack"):  # some releases of numba-cuda still name it
    numpy.row_stack = numpy.vstack

from numba import cuda, float32, int32  # noqa: E402

from harness import measure  # noqa: E402


@cuda.jit
def nearest16(queries: Any, points: Any, out: Any) -> None:
    i = cuda.grid(1)
    best = cuda.local.array(16, float32)
    who = cuda.local.array(16, int32)
    for j in range(16):
        best[j] = 1e30
        who[j] = -1
    for j in range(points.shape[0]):
        distance = float32(0)
        for axis in range(3):
            gap = queries[i, axis] - points[j, axis]
            distance += gap * gap
        if distance < best[15]:
            at = 15
            while at > 0 and best[at - 1] > distance:
                best[at] = best[at - 1]
                who[at] = who[at - 1]
                at -= 1
            best[at] = distance
            who[at] = j
    for j in range(16):
        out[i, j] = who[j]


@cuda.jit
def mode9x9(image: Any, out: Any) -> None:
    height, width = image.shape
    y = cuda.grid(1) // width
    x = cuda.grid(1) - y * width
    bins = cuda.local.array(32, int32)
    for level in range(32):
        bins[level] = 0
    for dy in range(-4, 5):
        for dx in range(-4, 5):
            bins[image[min(max(y + dy, 0), height - 1), min(max(x + dx, 0), width - 1)] >> 3] += 1
    top = 0
    for level in range(32):
        if bins[level] > bins[top]:
            top = level
    out[y, x] = top


random, count, side = numpy.random.default_rng(1), 1 << 19, 4096
for kernel, threads, arrays in (
    (nearest16, count, [random.random((count, 3), "f4"), random.random((512, 3), "f4"),
                        numpy.zeros((count, 16), "i4")]),
    (mode9x9, side * side, [random.integers(0, 256, (side, side), "u1"), numpy.zeros((side, side), "u1")]),
):
    on_device = [cuda.to_device(array) for array in arrays]
    measure(kernel.__name__, lambda: kernel[threads // 128, 128](*on_device), cuda.synchronize,
            on_device[-1].copy_to_host)
