"""kernfit why: its advice works, and reads well."""
import re
import shutil

import pytest
import why_support
from facts import assert_names
from why_support import fix_of, flowing, objects_of

why = why_support.why

MECHANICAL = {"dense_layer": "constant-bound", "companded_decode": "static-const", "colour_grade": "grid-constant",
              "particle_step": "forceinline", "column_totals": "remove-volatile", "moment_matrix": "launch-bounds"}

WRAPPER_FIX = "fix: build with 'kernfit nvcc'"

SUMS = """
__global__ void sums(const float *in, int n, float *out) {
    float sums[48] = {};
    for (int s = 0; s < n; s++)
        for (int i = 0; i < 48; i++) sums[i] += in[s * 48 + i] * in[threadIdx.x + s];
    for (int i = 0; i < 48; i++) out[threadIdx.x * 48 + i] = sums[i];
}
"""

WINDOW = """#pragma once
template <int N> __device__ float filtered(const float *in, int rounds) {
    float window[N], carry = 0;
#pragma unroll
    for (int i = 0; i < N; i++) window[i] = in[threadIdx.x * N + i];
    for (int round = 0; round < rounds; round++) {
#pragma unroll 1
        for (int i = 0; i < N; i++) window[i] = carry = carry * in[i] + window[i];
    }
    return carry;
}
"""


@pytest.fixture(scope="module")
def tried(why, root, tmp_path_factory):
    folder = tmp_path_factory.mktemp("tried")
    for name in MECHANICAL:
        shutil.copy(root / "tests" / "why" / f"{name}.cu", folder)
    before = {path: path.read_bytes() for path in folder.iterdir()}
    answer = why("--try", *before)
    assert {path: path.read_bytes() for path in folder.iterdir()} == before
    return answer


@pytest.mark.parametrize("kernel", MECHANICAL)
def test_a_mechanical_fix_removes_its_finding(tried, kernel):
    (item,) = objects_of(tried, kernel)
    trial = fix_of(item, MECHANICAL[kernel])["trial"]
    assert (trial["error"], trial["removes_finding"], trial["stack_bytes"]) == (None, True, 0)


def test_a_header_is_tried_for_each_instance_and_can_backfire(kernfit, nvcc, tmp_path):
    (tmp_path / "my include").mkdir()
    (tmp_path / "my include" / "window.h").write_text(WINDOW, newline="\r\n")
    (tmp_path / "a.cu").write_text("""#include <window.h>
template <int N> __global__ void __launch_bounds__(1024, 2) run(float *p, int n) { p[0] = filtered<N>(p, n); }
template __global__ void run<10>(float *, int);
template __global__ void run<40>(float *, int);
""")
    (tmp_path / "temporary").mkdir()
    done = kernfit("why", "-a", "sm_90", "--try", "--all", "a.cu", "--", "-Imy include", cwd=tmp_path,
                   env={"TMPDIR": tmp_path / "temporary"})
    # The text, since no other test sees how it shows a trial.
    large, small = done.stdout.split("run<10> (sm_90)")
    assert "BACKFIRES" in large and "BACKFIRES" not in small
    assert_names(small, "works", "stack 40 B -> 0 B", "occupancy 100%", "1024-thread", "harms")
    assert not list((tmp_path / "temporary").iterdir())


def test_spills_vanish_at_the_count_that_is_given(why, run, nvcc, tmp_path):
    (tmp_path / "a.cu").write_text(SUMS)
    (spill,) = objects_of(why("--try", tmp_path / "a.cu", "--", "-maxrregcount", "40"), "sums")
    assert (spill["cap_source"], spill["register_cap"]) == ("maxrregcount", 40)
    assert fix_of(spill, "maxrregcount")["trial"]["spill_store_bytes"] == 0
    trial = fix_of(spill, "maxrregcount")["trial"]
    blocks = 65536 // (-(-trial["registers"] // 8) * 8 * 128)
    assert (trial["occupancy_before"], trial["occupancy"]) == (0.75, blocks / 16)
    fewer = (spill["vanishes_at_registers"] - 1) // 8 * 8
    log = run(nvcc, "-arch=sm_90", "-cubin", f"-maxrregcount={fewer}", "-Xptxas=-v", "a.cu", cwd=tmp_path).stderr
    assert " 0 bytes spill stores" not in log


@pytest.fixture(scope="module")
def workloads(kernfit, nvcc, root):
    names = ["ray_segments", "twister_paths", "tap_window", "ring_histogram"]
    text = kernfit("why", "--gpu", "h100", *(f"{name}.cu" for name in names), cwd=root / "bench" / "workloads").stdout
    starts = sorted((text.index(f"{name} (sm_90)"), name) for name in names) + [(len(text), "")]
    return {name: text[start:end] for (start, name), (end, _) in zip(starts, starts[1:])}


@pytest.mark.parametrize("name, facts", [
    ("ray_segments", ["'crossed' (int[15000], 58.6 KiB)", "14.8 GiB", "workspace", "dead code", "line 16 (atomicAdd",
                      "'kernfit nvcc', which would leave"]),
    ("twister_paths", ["'state' (uint32_t[624]", "on threadIdx;", "inlined into twister_paths", WRAPPER_FIX]),
    ("tap_window", ["'window' (float[24], 96 B)", "with a count", "'#pragma unroll'"]),
    ("ring_histogram", [WRAPPER_FIX, "8 KiB", "128-thread", "not spills", "__shared__ int bins[16][128];",
                        "bins[i][threadIdx.x]", "write at line 17"]),
])
def test_a_workload_gets_an_answer_to_act_on(workloads, name, facts):
    assert_names(workloads[name], *facts)


def test_the_caret_is_under_the_access(workloads):
    assert ("   12 |         if (bin < 16) bins[bin]++;\n"
            "      |                       ^~~~~~~~~\n") in workloads["ring_histogram"]
    assert "\033" not in workloads["ring_histogram"]


@pytest.fixture(scope="module")
def many_findings(kernfit, nvcc, root):
    return kernfit("why", "-a", "sm_90", root / "tests/why/varied/objects.cu").stdout


def test_template_instances_are_folded(many_findings):
    assert re.findall(r"^nudge<\d+>", many_findings, re.MULTILINE) == ["nudge<130>"]
    assert re.search(r"^ +360 B +nudge<90>$", many_findings, re.MULTILINE)


def test_a_general_note_is_given_once(many_findings):
    text = flowing(many_findings)
    assert text.count("is in local memory") > 5
    for words in ["registers cannot be indexed", "these are not spills", "dead code", "would be a race",
                  "with no change to the code", "would still not be a constant"]:
        assert text.count(words) == 1, words
