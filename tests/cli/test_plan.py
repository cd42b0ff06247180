"""The wrapper follows a plan file."""
import json
import re

import pytest
from facts import assert_names

SOURCE = """#include <cstdio>
extern "C" __global__ void two(const int *in, int *out, int n) {
    int a[40] = {}, b[40] = {};
    for (int i = 0; i < n; i++) a[in[i * 128 + threadIdx.x] % 40]++, b[in[i + threadIdx.x] % 40] += i;
    out[threadIdx.x] = a[n % 40] * b[n % 39];
}
extern "C" __global__ void prints(int *x) {
    int held[40];
    _Pragma("unroll") for (int i = 0; i < 40; i++) held[i] = x[i + threadIdx.x];
    printf("%d", *x);
    _Pragma("unroll") for (int i = 0; i < 40; i++) x[i] = held[i];
}
extern "C" __global__ void escapes(int **out, int n) {
    int a[99]; a[n] = n; *out = a; __syncthreads(); out[1][0] = a[n / 2];
}
"""


def variant_figures(kernfit, folder):
    """By the kernel's name, from the kept cubin. `report` lists variants only once they lose their mark."""
    (folder / "all.cubin").write_bytes((folder / "a.sm_90.cubin").read_bytes().replace(b"__kernfit_", b"__variant_"))
    kernels = json.loads(kernfit("report", "--json", "all.cubin", cwd=folder).stdout)["kernels"]
    return {kernel["mangled"].split("__variant_")[0]: kernel for kernel in kernels if "__variant_" in kernel["mangled"]}


@pytest.fixture(scope="module")
def project(tmp_path_factory, root, kernfit, nvcc):
    """A folder with a.cu, and the start of a matching entry for each of its kernels."""
    folder = tmp_path_factory.mktemp("plan")
    (folder / "a.cu").write_text(SOURCE + (root / "tests" / "why" / "moment_matrix.cu").read_text())
    kernfit("--json-out", "out.json", nvcc, "-arch=sm_90", "-c", "a.cu", cwd=folder)
    kernels = json.loads((folder / "out.json").read_text())["kernels"]
    return folder, {kernel["mangled"]: kernel["plan_entry"].split(" arrays=")[0] for kernel in kernels}


@pytest.fixture
def build(project, kernfit, nvcc):
    """Returns stderr, what was applied to each kernel, and the figures of its variant."""
    def build_with(text, *flags):
        folder = project[0]
        (folder / "my: plan").write_bytes(("\ufeffkernfit-plan 1\n" + text).replace("\n", "\r\n").encode())
        done = kernfit("--json-out", "out.json", nvcc, "-arch=sm_90", *flags, "--keep", "-c", "a.cu", cwd=folder,
                       env={"KERNFIT_PLAN": "my: plan"})
        applied = {kernel["mangled"]: kernel["plan_entry"].split(" arrays=")[1]
                   for kernel in json.loads((folder / "out.json").read_text())["kernels"]}
        return done.stderr, applied, variant_figures(kernfit, folder)
    return build_with


def test_a_plan_is_followed_within_the_safety_rules(project, build):
    folder, heads = project
    notes, applied, figures = build(f"{heads['two']} block=128 arrays=local,shared carveout=57 # why\n"
                                    f"{heads['escapes']} arrays=shared\n{heads['moment_matrix']} registers=200\n",
                                    "-MD", "-MP", "-lineinfo")
    assert notes == ""
    assert applied == {"two": "local,shared", "escapes": "local", "prints": "local",
                       "moment_matrix": "local registers=64"}
    assert (figures["moment_matrix"]["registers"], figures["moment_matrix"]["max_block"]) == (64, 1024)
    rule, *others = (folder / "a.d").read_text().replace("\\\n", "").splitlines()
    assert rule.endswith(f"{folder}/my\\:\\ plan") and f"{folder}/my\\:\\ plan:" in others


def test_choosing_the_original_builds_no_variant_and_spills_can_go_to_shared_memory(project, build):
    heads = project[1]
    _, applied, figures = build(f"{heads['two']} arrays=local\n{heads['moment_matrix']} spills=shared\n")
    assert applied["two"] == "local" and "two" not in figures
    assert figures["moment_matrix"]["shared_bytes"] > 0


def test_a_kernel_that_cannot_spill_to_shared_memory_costs_the_others_nothing(project, build):
    heads = project[1]
    _, applied, _ = build(f"{heads['prints']} registers=32 spills=shared\n{heads['moment_matrix']} spills=shared\n")
    assert applied == {"two": "shared,shared", "escapes": "local", "prints": "local registers=32",
                       "moment_matrix": "local spills=shared"}


def test_a_cap_holds_where_the_cost_model_leaves_the_arrays(kernfit, project, build):
    _, applied, figures = build(f"{project[1]['prints']} registers=32\n")
    originals = json.loads(kernfit("report", "--json", "a.o", cwd=project[0]).stdout)["kernels"]
    assert [kernel["registers"] > 32 for kernel in originals if kernel["mangled"] == "prints"] == [True]
    assert (applied["prints"], figures["prints"]["registers"]) == ("local registers=32", 32)


@pytest.mark.parametrize("flag", ["-rdc=true", "-ewp"])
def test_code_that_awaits_a_device_link_gets_no_cap_or_spilling(project, build, flag):
    def plain_entry():
        build("", flag)
        kernels = json.loads((project[0] / "out.json").read_text())["kernels"]
        return next(kernel["plan_entry"] for kernel in kernels if kernel["name"] == "moment_matrix")

    notes, applied, _ = build(f"{plain_entry()} registers=64 spills=shared\n", flag)
    assert (notes, applied["moment_matrix"]) == ("", "local")


@pytest.mark.parametrize("bound, flags, is_safe", [
    ("__launch_bounds__(96)", [], True), ("", [], True), ("__launch_bounds__(100)", [], False),
    ("__launch_bounds__(16)", [], False), ("__block_size__((5, 7, 1))", [], False),
    ("", ["-Xptxas", "-maxntid=35"], False)])
def test_spilling_is_declined_unless_the_bound_is_whole_warps(kernfit, nvcc, root, tmp_path, bound, flags, is_safe):
    source = (root / "tests" / "why" / "moment_matrix.cu").read_text()
    (tmp_path / "a.cu").write_text(re.sub(r"__launch_bounds__\([^)]*\)", bound, source))

    def decide(*options):
        done = kernfit(*options, "--json-out", "out.json", nvcc, "-arch=sm_90", *flags, "--keep", "-c", "a.cu",
                       cwd=tmp_path)
        return json.loads((tmp_path / "out.json").read_text())["kernels"][0], done.stderr

    (tmp_path / "p").write_text(f"kernfit-plan 1\n{decide()[0]['plan_entry']} registers=32 spills=shared\n")
    kernel, remarks = decide("--plan", "p", "--remarks")
    assert any(figures["shared_bytes"] for figures in variant_figures(kernfit, tmp_path).values()) == is_safe
    reasons = {item["reason_code"]: item["reason"] for item in kernel["declined"] if item["field"] == "spills"}
    assert list(reasons) == ([] if is_safe else ["bound-not-whole-warps"])
    assert ("'spills'" in remarks) != is_safe and all(reason in remarks for reason in reasons.values())


def test_a_stale_entry_is_ignored_with_a_note(project, build):
    heads = project[1]
    notes, applied, _ = build("kernel two arch=sm_90 code=00000000 arrays=local\n"
                              f"{heads['moment_matrix'].replace('sm_90', 'sm_80')} registers=64\n"
                              "kernel elsewhere arch=sm_90 code=00000000\n")
    other_arch, other_code = sorted(notes.splitlines(), key=lambda note: "moment_matrix" not in note)
    assert_names(other_arch, "moment_matrix", "sm_80", "sm_90", "ignored")
    assert_names(other_code, " two ", "changed", "ignored")
    assert (applied["two"], applied["moment_matrix"]) == ("shared,shared", "local")


@pytest.mark.parametrize("text, facts", [
    ("", ["p:1:", "empty"]), ("kernfit-plan 2\n", ["p:1:", "version", 2]),
    ("kernfit-plan 1\n\nkernal k\n", ["p:3:", "'kernel NAME"]),
    ("kernfit-plan 1\nkernel k arch=sm_90\n", ["p:2:", "code"]),
    ("kernfit-plan 1\nkernel k arrays=fast\n", ["p:2:", "'fast'", "local"]),
    ("kernfit-plan 1\nkernel k carveout=101\n", ["p:2:", "carveout", 0, 100]),
    ("kernfit-plan 1\nkernel k speed=9\n", ["p:2:", "'speed'"]),
    ("kernfit-plan 1\n" + "kernel k arch=sm_90 code=00000000\n" * 2, ["p:3:", "already", "sm_90"])])
def test_a_malformed_plan_is_an_error_with_its_line(kernfit, tmp_path, text, facts):
    (tmp_path / "p").write_text(text)
    assert_names(kernfit("--plan", "p", "nvcc", "a.cu", status=2, cwd=tmp_path).stderr, *facts)
