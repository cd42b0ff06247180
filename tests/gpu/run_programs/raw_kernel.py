"""A CuPy raw kernel, launched once properly and once with grid and block swapped."""
import cupy

twice = cupy.RawKernel('extern "C" __global__ void twice(float *x) { x[threadIdx.x] *= 2; }', "twice")
values = cupy.ones(8192, dtype=cupy.float32)
twice((32,), (256,), (values,))
try:
    twice((4,), (2048,), (values,))
except cupy.cuda.driver.CUDADriverError:
    print("refused")
