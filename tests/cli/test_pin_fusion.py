"""Pinning, with the real ptxas. The rules for reading its answer are in unit/test_pin_fusion.c."""
import json
import re
import shutil
from collections import Counter

import pytest

# Each loop has a sum with two products to choose from, which holds an unpinned kernel back.
KERNEL = """
extern "C" __global__ void NAME(TYPE *data, int n) {
    TYPE a[40], x = data[threadIdx.x], y = data[threadIdx.x + 64];
    for (int i = 0; i < n; i++) a[i] = data[i];
    for (int i = 0; i < n; i++) { x = x * y - a[i] * a[i]; a[i] = y - x * x; EXTRA }
    data[threadIdx.x] = a[threadIdx.x % n] + x;
}
"""


def kernel(name, extra="", element="float"):
    return KERNEL.replace("NAME", name).replace("EXTRA", extra).replace("TYPE", element)


@pytest.fixture
def build(kernfit, nvcc, tmp_path):
    """Gives each kernel's entry in the manifest. The passes' output is left in the folder."""
    def compile_source(text, *flags, arch="sm_90"):
        (tmp_path / "a.cu").write_text(text)
        kernfit("--place", "shared", "--json-out", "out.json", nvcc, f"-arch={arch}", *flags, "-c", "a.cu",
                cwd=tmp_path, env={"KERNFIT_DUMP": tmp_path})
        return {entry["name"]: entry for entry in json.loads((tmp_path / "out.json").read_text())["kernels"]}
    return compile_source


def reasons(kernels):
    return {name: entry["objects"][0]["reason_code"] for name, entry in kernels.items()}


def test_what_can_be_read_is_pinned_and_the_rest_declined(build, tmp_path):
    kernels = build("#include <cuda_fp16.h>\n"
                    "__device__ __noinline__ float callee(float x) { return 1 - x * x; }\n"
                    + kernel("floats") + kernel("doubles", element="double")
                    + kernel("quotient", "x += __fdividef(y, a[i]);")
                    + kernel("scaled", "y = y * x * 4;")
                    + kernel("halves", "y = __hmul(__float2half(x), __float2half(y));")
                    + kernel("calls", "y = callee(x);")
                    + kernel("uneven", "} float p = y; for (int i = 0; i < n; i++) { x = p + a[i]; p = x * y;")
                    + kernel("integers", element="int"), "-lineinfo")
    assert reasons(kernels) == {
        "floats": "asked-to-move", "doubles": "asked-to-move", "quotient": "asked-to-move", "integers": "asked-to-move",
        "scaled": "scaling-merged", "halves": "type-not-decoded", "calls": "callee-fuses", "uneven": "fused-unevenly"}
    pinned = {path.name.split(".")[0]: path.read_text() for path in tmp_path.glob("*-pin_fusion.ptx")}
    assert {name: set(re.findall(r"\b(?:add|sub|mul)\.f\d\d", text)) for name, text in pinned.items()} == {
        "floats": set(), "doubles": set(), "quotient": {"add.f32"}}
    assert [name for name, entry in kernels.items() for variant in entry["variants"] if variant["in_ptx"]] == [
        "integers"]


def test_a_first_iteration_that_ptxas_folds_is_declined(build):
    loop = ('}} {{ asm("{{ .reg .f32 x, y; .reg .pred p; mov.f32 x, {}; L: mul.f32 y, x, x; sub.f32 %0, y, 0f3db851ec;"'
            '"setp.lt.f32 p, %0, %1; @p bra E; add.f32 x, x, %1; bra L; E: }}" : "=&f"(y) : "f"(x)); x = y;')
    kernels = build(kernel("constant", loop.format("0f3e99999a")) + kernel("loaded", loop.format("%1")))
    assert reasons(kernels) == {"constant": "fused-unevenly", "loaded": "asked-to-move"}


def test_a_guess_is_taken_if_it_assembles_to_the_originals_code(build):
    # All three operands may be constants, but ptxas has no copy of the loop's body that it could fold.
    loop = ('} { asm("{ .reg .f32 y; .reg .pred p; mov.f32 %0, 0f3e99999a; L: mul.f32 y, %0, %0;"'
            '"sub.f32 %0, y, 0f3db851ec; setp.lt.f32 p, %0, %1; @p bra L; }" : "=&f"(y) : "f"(x)); x = y;')
    assert reasons(build(kernel("k", loop))) == {"k": "asked-to-move"}


def test_nothing_is_pinned_without_a_line_table(build):
    assert reasons(build(kernel("k"), "-Xptxas", "-suppress-debug-info")) != {"k": "asked-to-move"}


def test_ptx_for_an_unknown_gpu_is_not_pinned(build, tmp_path):
    assert not build(kernel("k"), arch="compute_80")["k"]["variants"]
    assert not list(tmp_path.glob("*-pin_fusion.ptx"))


BOTH_TYPES = kernel("floats") + kernel("doubles", element="double")


@pytest.fixture(scope="module")
def ptx(run, nvcc, tmp_path_factory):
    folder = tmp_path_factory.mktemp("ptx")
    (folder / "a.cu").write_text(BOTH_TYPES)
    run(nvcc, "-arch=compute_75", "-ptx", "a.cu", cwd=folder)
    return (folder / "a.ptx").read_text()


def test_opt_does_not_pin(kernfit, ptx):
    assert kernfit("opt", "-", "-o", "-", "--place", "shared", "--block", "64", input=ptx).stdout == ptx


@pytest.mark.parametrize("arch", ["sm_75", "sm_120"])
def test_a_pinned_kernel_has_the_originals_arithmetic(build, run, nvcc, ptxas, ptx, tmp_path, arch):
    def arithmetic(text):
        (tmp_path / "b.ptx").write_text(text)
        run(ptxas, f"-arch={arch}", "b.ptx", "-o", "b.cubin", cwd=tmp_path)
        return Counter(re.findall(r"\bU?[FD](?:FMA|MUL|ADD)\S*", run(nvdisasm, tmp_path / "b.cubin").stdout))

    nvdisasm = shutil.which("nvdisasm") or pytest.skip("needs nvdisasm")
    if arch not in run(nvcc, "--list-gpu-code").stdout:
        pytest.skip(f"needs an nvcc that knows {arch}")
    build(BOTH_TYPES, f"-code={arch}", arch="compute_75")
    pinned = [path.read_text() for path in tmp_path.glob("*-pin_fusion.ptx")]
    assert len(pinned) == 2
    assert arithmetic(ptx[:ptx.index(".visible .entry")] + "".join(pinned)) == arithmetic(ptx)
