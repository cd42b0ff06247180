"""Which kernels are taken to need their L1, so that a slab must be measured before it runs."""
import json

LOADS = {
    "steered_by_data": "data[data[at + i]]",
    "steered_in_a_stencil": "data[data[(at / width + i) * stride]]",
    "walks_its_own_row": "data[at * stride + i]",
    "stencil": "data[(at / width + i) * stride + (at - at / width * width) * step]",
    "own_record": "first + second + i",
    "coalesced": "data[at + i * stride]",
}
KERNEL = """extern "C" __global__ void NAME(const int *data, int *out, int width, int stride, int step) {
    int at = blockIdx.x * blockDim.x + threadIdx.x, bins[32] = {};
    int first = data[at * stride], second = data[at * stride + step];
    for (int i = 0; i < step; i++) bins[(LOAD) & 31]++;
    out[at] = bins[at & 31];
}
"""


def test_only_loads_that_come_back_to_scattered_lines_count(kernfit, nvcc, tmp_path):
    (tmp_path / "a.cu").write_text("".join(KERNEL.replace("NAME", name).replace("LOAD", load)
                                           for name, load in LOADS.items()))
    kernfit("--json-out", "a.json", "nvcc", "-arch=sm_90", "-c", "a.cu", cwd=tmp_path)
    whole = {kernel["name"]: next(variant for variant in kernel["variants"] if variant["placements"] == ["shared"])
             for kernel in json.loads((tmp_path / "a.json").read_text())["kernels"]}
    gathering = {name for name in LOADS if whole[name]["needs_cache"]}
    assert gathering == {"steered_by_data", "steered_in_a_stencil", "walks_its_own_row"}
    assert gathering == {name for name in LOADS if not whole[name]["start_warps"]}


def test_a_small_slab_is_measured_first_if_an_array_that_stays_needs_the_l1(kernfit, nvcc, tmp_path):
    reads = {"busy": "stays[(n * i) & 2047]++", "idle": "i"}
    (tmp_path / "a.cu").write_text("".join(f"""extern "C" __global__ void {name}(const int *data, int *out, int n) {{
        int bins[20] = {{}}, stays[2048], at = blockIdx.x * blockDim.x + threadIdx.x;
        for (int i = 0; i < n; i++) stays[i] = data[i];
        for (int i = 0; i < 500; i++) bins[(n + i) % 20] += {read} + data[at + i * n] / n;
        out[at] = bins[n % 20] + stays[n];
    }}""" for name, read in reads.items()))
    kernfit("--json-out", "a.json", nvcc, "-arch=sm_90", "-c", "a.cu", cwd=tmp_path)
    starts = {kernel["name"]: bool(variant["start_warps"])
              for kernel in json.loads((tmp_path / "a.json").read_text())["kernels"]
              for variant in kernel["variants"] if variant["placements"] == ["shared", "local"]}
    assert starts == {"busy": False, "idle": True}
