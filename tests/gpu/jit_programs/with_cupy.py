"""Raw kernels and a filter of CuPy's own. Prints checksums."""
import zlib
from pathlib import Path

import cupy
import numpy
from cupyx.scipy import ndimage

source = (Path(__file__).parents[2] / "jit" / "kernels.cu").read_text()
module = cupy.RawModule(code=source, options=("-DFUSING", "-DVARIABLES"))
cupy.ndarray(4, "u4", module.get_global("weights"))[:] = cupy.arange(4, dtype="u4")
for name in ["votes", "fusing", "reads_preset", "reads_weights"]:
    data = cupy.arange(1 << 16, dtype="u4")
    module.get_function(name)((512,), (128,), (data, numpy.int32(100)))
    print(name, zlib.crc32(data.get()))
image = cupy.asarray(numpy.random.default_rng(1).random((300, 300)))
print("median", zlib.crc32(ndimage.median_filter(image, size=5).get()))
