"""kernfit why promises only what the wrapper will do, and knows what it has done."""
import json

import pytest
import why_support
from facts import assert_names
from why_support import fix_of, kernels_named, objects_of

why = why_support.why

CASES = ["move_cannot_fit", "scheduler_no_dynamic", "lost_move", "written_table", "bound_truncates"]


@pytest.fixture(scope="module")
def folder(kernfit, nvcc, root, tmp_path_factory):
    """All the cases as one source, which the wrapper has built."""
    folder = tmp_path_factory.mktemp("wrapper")
    (folder / "all.cu").write_text("".join(f'#include "{root}/tests/why/fixes/{name}.cu"\n' for name in CASES) + """
__device__ __noinline__ int commonest(const int *in, int n) {
    int counts[20] = {};
    for (int i = 0; i < n; i++) counts[in[i] % 20]++;
    return counts[in[0] % 20];
}
__global__ void calls(const int *in, int *out, int n) { out[threadIdx.x] = commonest(in + threadIdx.x * n, n); }
__global__ void waits(volatile int *flag, const int *in, int *out) {
    int held[64] = {};
    for (int i = 0; !*flag; i++) held[in[threadIdx.x + i] & 63]++;
    out[threadIdx.x] = held[in[0] & 63];
}""")
    kernfit("--json-out", "moved.json", "nvcc", "-arch=sm_90", "-lineinfo", "-c", "all.cu", cwd=folder)
    return folder


@pytest.fixture(scope="module")
def answer(why, folder):
    return why(folder / "all.cu")


def stated_reason(folder, name, code):
    """The wrapper's words for a kernel's first object, without its place. `why` must pass them on."""
    [item] = [kernel["objects"][0] for kernel in json.loads((folder / "moved.json").read_text())["kernels"]
              if kernel["name"].startswith(f"{name}(")]
    assert item["reason_code"] == code
    return item["reason"].split(" (")[0]


def test_a_move_is_offered_if_the_wrapper_makes_it_and_it_fits(answer, folder):
    moved = {kernel["name"].split("(")[0] for kernel in json.loads((folder / "moved.json").read_text())["kernels"]
             if kernel["objects"][0]["placement"] != "local"}
    offered = {kernel["name"].split("(")[0] for kernel in answer["kernels"] if fix_of(kernel["objects"][0], "wrapper")}
    assert {"tally", "twovals", "buckets", "calls"} <= moved and offered == moved - {"order", "dispatcher"}
    assert stated_reason(folder, "waits", "wait-loop") in " ".join(objects_of(answer, "waits")[0]["will_not_help"])


def test_the_block_is_the_one_that_the_file_launches(answer):
    (item,) = objects_of(answer, "order")
    assert [fix["kind"] for fix in item["fixes"]] == ["workspace"]
    assert kernels_named(answer, "order")[0]["block"] == 64
    assert_names(item["will_not_help"][0], 64, "not fit")


@pytest.mark.parametrize("kilobytes, fits", [(8, True), (224, False)])
def test_the_dynamic_shared_memory_of_a_launch_counts(why, tmp_path, kilobytes, fits):
    (tmp_path / "staged.cu").write_text("""
__global__ void staged(const int *in, int *out, int n) {
    extern __shared__ int tile[];
    int counts[16] = {};
    tile[threadIdx.x] = in[threadIdx.x];
    __syncthreads();
    for (int i = 0; i < n; i++) counts[tile[i] & 15]++;
    out[threadIdx.x] = counts[in[0] & 15];
}
void launch(const int *in, int *out, int n) { staged<<<1, 128, %d * 1024>>>(in, out, n); }
""" % kilobytes)
    (item,) = objects_of(why(tmp_path / "staged.cu"), "staged")
    assert bool(fix_of(item, "wrapper")) == fits
    assert any("not fit" in text for text in item["will_not_help"]) != fits


def test_an_array_of_one_thread_is_one_array(answer):
    (item,) = objects_of(answer, "dispatcher")
    assert item["fixes"][0]["example"].startswith("__shared__ size_t next_slot[2 * kMaxWorkers];")


def test_an_edit_is_made_only_for_a_block_that_is_known(answer):
    assert fix_of(objects_of(answer, "dispatcher")[0], "shared")["edits"]
    assert not fix_of(objects_of(answer, "tally")[0], "shared")["edits"]


def test_a_built_file_says_what_was_moved(why, folder):
    built = why(folder / "all.o")
    (fix,) = objects_of(built, "tally")[0]["fixes"]
    assert fix["kind"] == "none"
    assert_names(fix["text"], "'seen'", "shared")
    inlined = objects_of(built, "calls")[0]["fixes"][0]
    assert inlined["kind"] == "none" and "'kernfit nvcc'" in inlined["text"]
    (too_large,) = objects_of(built, "order")
    assert "does not fit" in too_large["notes"][-1] and not fix_of(too_large, "none")
    (stays,) = objects_of(built, "waits")
    assert not fix_of(stays, "wrapper") and stated_reason(folder, "waits", "wait-loop") in " ".join(stays["notes"])


def test_a_plain_object_is_put_to_the_optimiser(why, run, nvcc, root, tmp_path):
    run(nvcc, "-arch=sm_90", "-maxrregcount=40", "-c", root / "tests/why/fixes/lost_move.cu", cwd=tmp_path)
    assert fix_of(objects_of(why(tmp_path / "lost_move.o"), "tally")[0], "wrapper")


def test_ptx_is_put_to_the_optimiser_too(why, root):
    kernels = why(root / "tests/ptx/forms.ptx")["kernels"]
    assert any(fix_of(item, "wrapper") for kernel in kernels for item in kernel["objects"])


def test_nothing_is_promised_for_link_time_optimisation(why, root):
    (item,) = objects_of(why(root / "tests/why/fixes/lost_move.cu", "--", "-dlto"), "tally")
    assert not fix_of(item, "wrapper") and "-dlto" in item["will_not_help"][0]
