"""One kernel with and without link-time optimisation, from Numba's disk cache. Prints checksums."""
import zlib

import numpy

if not hasattr(numpy, "row_stack"):  # some releases of numba-cuda still name it
    numpy.row_stack = numpy.vstack

from numba import cuda, float32  # noqa: E402


def decay(data):
    at = cuda.grid(1)
    bins = cuda.local.array(32, float32)
    for i in range(32):
        bins[i] = 0
    for i in range(100):
        value = data[at, i % 8]
        bins[int(value * 1000 + i) & 31] += value * float32(0.3)
    data[at, 0] = bins[at & 31]


for options in [{"lto": False}, {"cache": True}]:
    data = cuda.to_device(numpy.random.default_rng(1).random((1 << 16, 8), "f4"))
    cuda.jit(**options)(decay)[512, 128](data)
    print(options, zlib.crc32(data.copy_to_host()))
