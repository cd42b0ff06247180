"""A vector that is indexed at run time, with arithmetic that can fuse. Prints a checksum."""
import zlib

import numpy
import warp

Bins = warp.types.vector(32, warp.float32)


@warp.kernel(enable_backward=False)
def decay(data: warp.array2d(dtype=warp.float32)):
    at = warp.tid()
    bins = Bins()
    for i in range(100):
        value = data[at, i % 8]
        place = (int(value * 1000.0) + i) % 32
        bins[place] = bins[place] + value * 0.3
    data[at, 0] = bins[at % 32]


warp.config.log_level = warp.LOG_WARNING
data = warp.array(numpy.random.default_rng(1).random((1 << 16, 8), "f4"), device="cuda")
warp.launch(decay, 1 << 16, [data], device="cuda")
print(zlib.crc32(data.numpy()))
