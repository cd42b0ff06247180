"""Reaches the driver, NVRTC and nvJitLink as Python's frameworks do, by dlopen and dlsym."""
import ctypes
import os
from ctypes import byref, c_char_p, c_int, c_size_t, c_uint, c_uint64, c_void_p
from pathlib import Path

SOURCE = (Path(__file__).parent / "kernels.cu").read_bytes()
cuda = ctypes.CDLL("libcuda.so.1")
cuda.cuCtxSetCurrent(c_void_p(1))


class Config(ctypes.Structure):
    _fields_ = [("sides", c_uint * 6), ("shared", c_uint), ("stream", c_void_p), ("attributes", c_void_p),
                ("attribute_count", c_uint)]


def made(function, *arguments):
    """The handle that a call gives in its first parameter."""
    handle = c_void_p()
    assert function(byref(handle), *arguments) == 0
    return handle


def asked(name, flags=0):
    """A function from cuGetProcAddress."""
    address = c_void_p()
    assert cuda.cuGetProcAddress_v2(name.encode(), byref(address), 13000, c_uint64(flags), None) == 0
    return ctypes.CFUNCTYPE(c_int)(address.value)


def texts(words):
    return (c_char_p * len(words))(*(word.encode() for word in words))


def fetched(library, name, handle):
    size = c_size_t()
    assert library[name + "Size"](handle, byref(size)) == 0
    data = ctypes.create_string_buffer(size.value)
    assert library[name](handle, data) == 0
    return data.raw


def nvrtc(*options, product="CUBIN", source=SOURCE):
    library = ctypes.CDLL(os.environ["NVRTC"])
    program = made(library.nvrtcCreateProgram, source, b"kernels.cu", 0, None, None)
    assert library.nvrtcCompileProgram(program, len(options), texts(options)) == 0
    return fetched(library, "nvrtcGet" + product, program)


def nvjitlink(kind, inputs, *options):
    library = ctypes.CDLL(os.environ["NVJITLINK"])
    link = made(library.nvJitLinkCreate, len(options), texts(options))
    for data in inputs:
        assert library.nvJitLinkAddData(link, kind, data, c_size_t(len(data)), b"input") == 0
    assert library.nvJitLinkComplete(link) == 0
    cubin = fetched(library, "nvJitLinkGetLinkedCubin", link)
    library.nvJitLinkDestroy(byref(link))
    return cubin


def load(code):
    return made(cuda.cuModuleLoadData, code if isinstance(code, bytes) else Path(code).read_bytes())


def function(module, name="votes"):
    return made(cuda.cuModuleGetFunction, module, name.encode())


def arguments():
    return (c_char_p * 2)((64).to_bytes(8, "little"), (7).to_bytes(4, "little"))


def launch(kernel, call=None, stream=0, shared=0, blocks=1000, extra=None):
    return (call or cuda.cuLaunchKernel)(kernel, blocks, 1, 1, 128, 1, 1, shared, c_void_p(stream),
                                         None if extra else arguments(), extra)


def launch_ex(kernel, call):
    return call(byref(Config((1000, 1, 1, 128, 1, 1))), kernel, arguments(), None)
