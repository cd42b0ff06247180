"""What moves, what stays, and why."""
import json
import re
from pathlib import Path

import pytest

import random_kernels

RULES_BY_SOURCE = {
    source: re.findall(r"^// (shared|table|registers):(.*)\n(?:KERNEL\(|.*\) )(\w+)", source.read_text(), re.MULTILINE)
    for source in sorted((Path(__file__).parent.parent / "place").glob("*.cu"))}
RULES = sum(RULES_BY_SOURCE.values(), [])
PLACEMENTS = ["shared", "table", "registers"]


def objects_by_kernel(path):
    return {kernel["mangled"]: kernel["objects"] for kernel in json.loads(path.read_text())["kernels"]}


@pytest.fixture(scope="module")
def decisions(tmp_path_factory, kernfit, nvcc):
    folder = tmp_path_factory.mktemp("hazards")
    for placement in PLACEMENTS:
        sources = [source for source, rules in RULES_BY_SOURCE.items() if any(rule[0] == placement for rule in rules)]
        kernfit("--place", placement, "--json-out", placement, nvcc, "-arch=sm_90", "-w", "-c", *sources, cwd=folder)
    return {placement: objects_by_kernel(folder / placement) for placement in PLACEMENTS}


@pytest.fixture(scope="module")
def random_ptx(tmp_path_factory, run, nvcc, root):
    folder = tmp_path_factory.mktemp("random")
    (folder / "a.cu").write_text(random_kernels.source(7000, 24))
    run(nvcc, "-arch=sm_90", "-w", "-lineinfo", "-I", root / "tests" / "random", "-ptx", "a.cu", cwd=folder)
    return folder / "a.ptx"


def test_every_kernel_has_a_rule(decisions):
    assert all(RULES_BY_SOURCE.values())
    assert {name for _, _, name in RULES} == {name for kernels in decisions.values() for name in kernels}


@pytest.mark.parametrize("forced, expected, name", RULES, ids=[name for _, _, name in RULES])
def test_rule(decisions, forced, expected, name):
    found = [item["reason_code" if item["placement"] == "local" else "placement"] for item in decisions[forced][name]]
    assert sorted(found) == sorted(expected.replace("|", " ").split())


@pytest.mark.parametrize("name, placements", [
    ("ring_histogram", ["shared"]), ("nearest_heap", ["shared", "shared"]), ("tap_window", ["registers"]),
    ("twister_paths", ["shared"]), ("ray_segments", ["shared"])])
def test_the_cost_model_chooses(kernfit, nvcc, root, tmp_path, name, placements):
    source = root / "bench" / "workloads" / f"{name}.cu"
    kernfit("--json-out", "out.json", nvcc, "-arch=sm_90", "-c", source, cwd=tmp_path)
    [objects] = objects_by_kernel(tmp_path / "out.json").values()
    assert [item["placement"] for item in objects] == placements


FEW_SUMS = """extern "C" __global__ void sums_COUNT(unsigned *x, int n) {
    unsigned sums[COUNT] = {}, h = x[threadIdx.x];
    for (int i = 0; i < n; i++) sums[(h = h * 69069 + 1) % COUNT] += i;
    x[threadIdx.x] = sums[h % COUNT];
}
"""
COLD = """extern "C" __global__ void cold(float *x, int n) {
    float rare[200], v = x[threadIdx.x];
    for (int i = 0; i < 100000; i++) v = fmaf(v, v, 0.1f);
    for (int i = 0; i < n; i++) rare[i] = v + i;
    x[threadIdx.x] = rare[n / 2];
}
"""


@pytest.fixture(scope="module")
def unforced(tmp_path_factory, kernfit, nvcc):
    folder = tmp_path_factory.mktemp("unforced")
    (folder / "a.cu").write_text(FEW_SUMS.replace("COUNT", "8") + FEW_SUMS.replace("COUNT", "17") + COLD)
    kernfit("--json-out", "out.json", nvcc, "-arch=sm_90", "-c", "a.cu", cwd=folder)
    return {kernel["mangled"]: kernel for kernel in json.loads((folder / "out.json").read_text())["kernels"]}


@pytest.mark.parametrize("name, races", [("sums_8", True), ("sums_17", False)])
def test_selects_race_for_an_array_of_a_few_elements(unforced, name, races):
    found = [(variant["shared_bytes_per_warp"], variant["start_warps"]) for variant in unforced[name]["variants"]
             if variant["placements"] == ["selects"]]
    assert found == [(0, None)] * races


def test_a_cold_array_beside_a_hot_loop_stays(unforced):
    [item] = unforced["cold"]["objects"]
    assert (item["placement"], item["reason_code"]) == ("local", "gains-too-little")


def test_a_callee_in_another_file_keeps_the_kernel_as_it_is(kernfit, nvcc, tmp_path):
    (tmp_path / "a.cu").write_text("""__device__ int elsewhere(int);
    extern "C" __global__ void k(int *x, int n) {
        int a[300]; for (int i = 0; i < n; i++) a[i] = elsewhere(i); *x = a[*x];
    }""")
    kernfit("--place", "shared", "--json-out", "out.json", nvcc, "-arch=sm_90", "-dc", "a.cu", cwd=tmp_path)
    [item] = objects_by_kernel(tmp_path / "out.json")["k"]
    assert item["reason_code"] == "external-call" and "elsewhere(int)" in item["reason"]


@pytest.mark.parametrize("placement", [*PLACEMENTS, "prefix"])
def test_a_sample_of_random_kernels_assembles(kernfit, random_ptx, tmp_path, placement):
    kernfit("opt", random_ptx, "-o", "b.ptx", "--dynamic", "--place", placement, "--json-out", "out.json", cwd=tmp_path)
    objects = sum(objects_by_kernel(tmp_path / "out.json").values(), [])
    assert [item for item in objects if item["reason_code"] in ("invalid-ptx", "did-not-assemble")] == []
    assert sum(item["placement"] != "local" for item in objects) >= 3
