"""What moves, what stays, and why."""
import json
import re
from pathlib import Path

import pytest

import random_kernels

SOURCES = sorted((Path(__file__).parent.parent / "place").glob("*.cu"))
RULES = re.findall(r"^// (shared|table|registers):(.*)\n(?:KERNEL\(|.*\) )(\w+)",
                   "".join(source.read_text() for source in SOURCES), re.MULTILINE)
PLACEMENTS = ["shared", "table", "registers"]


def objects_by_kernel(path):
    return {kernel["mangled"]: kernel["objects"] for kernel in json.loads(path.read_text())["kernels"]}


@pytest.fixture(scope="module")
def decisions(tmp_path_factory, kernfit, nvcc):
    folder = tmp_path_factory.mktemp("hazards")
    for placement in PLACEMENTS:
        kernfit("--place", placement, "--json-out", placement, nvcc, "-arch=sm_90", "-w", "-c", *SOURCES, cwd=folder)
    return {placement: objects_by_kernel(folder / placement) for placement in PLACEMENTS}


@pytest.fixture(scope="module")
def random_ptx(tmp_path_factory, run, nvcc, root):
    folder = tmp_path_factory.mktemp("random")
    (folder / "a.cu").write_text(random_kernels.source(7000, 24))
    run(nvcc, "-arch=sm_90", "-w", "-lineinfo", "-I", root / "tests" / "random", "-ptx", "a.cu", cwd=folder)
    return folder / "a.ptx"


def test_every_kernel_has_a_rule(decisions):
    assert {name for _, _, name in RULES} == set(decisions["shared"])


@pytest.mark.parametrize("forced, expected, name", RULES, ids=[name for _, _, name in RULES])
def test_rule(decisions, forced, expected, name):
    found = [item["reason"] if item["placement"] == "local" else item["placement"] for item in decisions[forced][name]]
    wanted = [part.strip() for part in expected.split("|") if part.strip()]
    assert len(found) == len(wanted), found
    for part in wanted:
        assert any(part == text if part in PLACEMENTS else part in text for text in found), found


@pytest.mark.parametrize("name, placements", [
    ("ring_histogram", ["shared"]), ("nearest_heap", ["shared", "shared"]), ("tap_window", ["registers"]),
    ("twister_paths", ["shared"]), ("ray_segments", ["shared"])])
def test_the_cost_model_chooses(kernfit, nvcc, root, tmp_path, name, placements):
    source = root / "bench" / "workloads" / f"{name}.cu"
    kernfit("--json-out", "out.json", nvcc, "-arch=sm_90", "-c", source, cwd=tmp_path)
    [objects] = objects_by_kernel(tmp_path / "out.json").values()
    assert [item["placement"] for item in objects] == placements


@pytest.mark.parametrize("count, races", [(8, True), (17, False)])
def test_selects_race_for_an_array_of_a_few_elements(kernfit, nvcc, tmp_path, count, races):
    (tmp_path / "a.cu").write_text(f"""extern "C" __global__ void k(unsigned *x, int n) {{
        unsigned sums[{count}] = {{}}, h = x[threadIdx.x];
        for (int i = 0; i < n; i++) sums[(h = h * 69069 + 1) % {count}] += i;
        x[threadIdx.x] = sums[h % {count}];
    }}""")
    kernfit("--json-out", "out.json", nvcc, "-arch=sm_90", "-c", "a.cu", cwd=tmp_path)
    [kernel] = json.loads((tmp_path / "out.json").read_text())["kernels"]
    found = [(variant["shared_bytes_per_warp"], variant["start_warps"]) for variant in kernel["variants"]
             if variant["placements"] == ["selects"]]
    assert found == [(0, None)] * races


def test_a_cold_array_beside_a_hot_loop_stays(kernfit, nvcc, tmp_path):
    (tmp_path / "a.cu").write_text("""extern "C" __global__ void k(float *x, int n) {
        float rare[200], v = x[threadIdx.x];
        for (int i = 0; i < 100000; i++) v = fmaf(v, v, 0.1f);
        for (int i = 0; i < n; i++) rare[i] = v + i;
        x[threadIdx.x] = rare[n / 2];
    }""")
    kernfit("--json-out", "out.json", nvcc, "-arch=sm_90", "-c", "a.cu", cwd=tmp_path)
    [item] = objects_by_kernel(tmp_path / "out.json")["k"]
    assert item["placement"] == "local" and "too little" in item["reason"]


def test_a_callee_in_another_file_keeps_the_kernel_as_it_is(kernfit, nvcc, tmp_path):
    (tmp_path / "a.cu").write_text("""__device__ int elsewhere(int);
    extern "C" __global__ void k(int *x, int n) {
        int a[300]; for (int i = 0; i < n; i++) a[i] = elsewhere(i); *x = a[*x];
    }""")
    kernfit("--place", "shared", "--json-out", "out.json", nvcc, "-arch=sm_90", "-dc", "a.cu", cwd=tmp_path)
    [item] = objects_by_kernel(tmp_path / "out.json")["k"]
    assert item["reason"] == "the kernel calls elsewhere(int), which is defined elsewhere"


@pytest.mark.parametrize("placement", [*PLACEMENTS, "prefix"])
def test_a_sample_of_random_kernels_assembles(kernfit, random_ptx, tmp_path, placement):
    kernfit("opt", random_ptx, "-o", "b.ptx", "--dynamic", "--place", placement, "--json-out", "out.json", cwd=tmp_path)
    objects = sum(objects_by_kernel(tmp_path / "out.json").values(), [])
    assert [item for item in objects if item["reason_code"] in ("invalid-ptx", "did-not-assemble")] == []
    assert sum(item["placement"] != "local" for item in objects) >= 3
