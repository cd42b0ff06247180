"""Warp kernels for the tests of why and report. Running this writes their PTX; it needs no GPU."""
import re
import tempfile
from pathlib import Path

import warp as wp

wp.config.enable_backward = False
wp.config.lineinfo = True
vec16i = wp.types.vector(16, wp.int32)


@wp.kernel
def sine(a: wp.array(dtype=float), b: wp.array(dtype=wp.float64)):
    i = wp.tid()
    a[i] = wp.sin(a[i])
    b[i] = wp.cos(b[i])


@wp.kernel
def vote(a: wp.array2d(dtype=int), out: wp.array(dtype=int)):
    i = wp.tid()
    bins = vec16i()
    for j in range(a.shape[0]):
        level = a[j, i] & 15
        bins[level] = bins[level] + 1
    out[i] = bins[i & 15]


@wp.kernel
def window(a: wp.array2d(dtype=float), out: wp.array(dtype=float)):
    i = wp.tid()
    taps = wp.zeros(shape=40, dtype=float)
    for j in range(40):
        taps[j] = a[j, i]
    total = float(0)
    for j in range(40):
        total += taps[j] * taps[39 - j]
    out[i] = total


@wp.func
def entry_of(m: wp.mat44, at: int):
    return m[at // 4, at % 4]


@wp.kernel
def pick(a: wp.array(dtype=wp.mat44), at: wp.array(dtype=int), out: wp.array(dtype=float)):
    i = wp.tid()
    product = a[i] * a[i]
    out[i] = entry_of(product, at[i])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        ptx = Path(wp.compile_aot_module(__name__, arch=90, module_dir=folder, use_ptx=True)[0]).read_text()
    Path("warp.ptx").write_text(re.sub(r'"/.*/(?=warp/native/|warp_kernels)', '"./', ptx.rstrip("\0")))
