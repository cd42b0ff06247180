"""kernfit diff on what nvcc builds: lost moves and plans, PTX, debug builds, and stacks without a bound."""
import json

import pytest
from facts import assert_names
from report_files import by_name, kernels_of, save

TALLY = """__device__ int *volatile leaked;
extern "C" __global__ void tally(const int *in, int *out, int n) {
#ifdef NO_ARRAY
    out[threadIdx.x] = in[n];
#else
    int seen[16] = {};
    for (int i = 0; i < n; i++) seen[in[i * 128 + threadIdx.x] & 15]++;
#ifdef ESCAPES
    leaked = seen;
#endif
    out[threadIdx.x] = seen[in[threadIdx.x] & 15];
#endif
}
"""
BOTH = ["-gencode=arch=compute_80,code=sm_80", "-gencode=arch=compute_90,code=compute_90"]


@pytest.fixture(scope="module")
def built(tmp_path_factory, run, kernfit, nvcc):
    folder = tmp_path_factory.mktemp("gate")
    save(folder, "tally.cu", TALLY)
    for name, flags in {"plain": [], "no_array": ["-DNO_ARRAY"]}.items():
        run(nvcc, "-arch=sm_90", "-cubin", *flags, "tally.cu", "-o", name, cwd=folder)
    kernfit("--json-out", "moved.json", nvcc, "-arch=sm_90", "-c", "tally.cu", "-o", "moved", cwd=folder)
    kernfit(nvcc, "-arch=sm_90", "-cubin", "-DESCAPES", "tally.cu", "-o", "escapes", cwd=folder)
    return folder


@pytest.fixture
def failing(kernfit, built):
    def compare(*arguments):
        done = kernfit("diff", "--json", *arguments, cwd=built, status=None)
        metrics = [reason["metric"] for kernel in json.loads(done.stdout)["kernels"] for reason in kernel["reasons"]]
        assert done.returncode == bool(metrics), done.stderr
        return metrics
    return compare


@pytest.mark.parametrize("old", ["moved", "baseline.json"])
def test_a_lost_move_fails(kernfit, built, failing, old):
    kernfit("diff", "--update", "baseline.json", "moved", cwd=built)
    assert failing(old, "plain") == failing(old, "escapes") == ["moved"]
    assert failing(old, "moved") == failing(old, "no_array") == failing(old, "plain", "--tolerance", "moved=64") == []


def test_a_move_helps(kernfit, built):
    assert json.loads(kernfit("diff", "--json", "plain", "moved", cwd=built).stdout)["counts"]["helped"] == 1


def test_a_log_cannot_show_that_a_move_was_kept(kernfit, built):
    [kernel] = kernels_of(kernfit, built / "moved")
    text = f"Compiling entry function 'tally' for 'sm_90'\n64 bytes stack frame\nUsed {kernel['registers']} registers\n"
    assert_names(kernfit("diff", "moved", "-", input=text, cwd=built, status=2).stderr, "tally", "variants")


def test_a_plan_that_no_longer_applies_fails(kernfit, nvcc, built, failing):
    [kernel] = json.loads((built / "moved.json").read_text())["kernels"]
    save(built, "plan", f"kernfit-plan 1\n{kernel['plan_entry']}\n")
    kernfit("--plan", "plan", nvcc, "-arch=sm_90", "-c", "tally.cu", "-o", "planned", cwd=built)
    assert failing("planned", "moved") == ["planned"]


def test_a_regression_in_ptx_alone(kernfit, run, nvcc, built, failing):
    save(built, "newer.cu", "#if !defined(SLOW) || __CUDA_ARCH__ < 900\n#define NO_ARRAY\n#endif\n" + TALLY)
    for name, flags in {"fast": [], "slow": ["-DSLOW"]}.items():
        run(nvcc, *BOTH, "-fatbin", *flags, "newer.cu", "-o", name, cwd=built)
    assert failing("--jit", "fast", "slow") == failing("--jit", "--arch", "sm_90", "fast", "slow") == ["stack"]
    done = kernfit("diff", "fast", "slow", cwd=built)
    assert "not compared" in done.stdout and "PTX for sm_90" in done.stderr
    kernfit("diff", "--update", "--jit", "jit.json", "fast", cwd=built)
    assert "--jit" in kernfit("diff", "jit.json", "slow", cwd=built, status=2).stderr


def test_a_debug_build_is_named_only_if_it_is_new(kernfit, run, nvcc, built):
    run(nvcc, "-arch=sm_90", "-cubin", "-G", "tally.cu", "-o", "debug", cwd=built)
    [kernel] = json.loads(kernfit("diff", "--json", "no_array", "debug", cwd=built, status=1).stdout)["kernels"]
    assert kernel["became_debug"] and "-G" in kernel["remark"]
    for view in [], ["--markdown"], ["--sarif"]:
        assert "-G" in kernfit("diff", *view, "no_array", "debug", cwd=built, status=1).stdout
    assert "-G" in kernfit("diff", "plain", "debug", cwd=built, status=None).stdout
    for old, new in ("debug", "debug"), ("debug", "plain"), ("no_array", "plain"):
        assert "-G" not in kernfit("diff", old, new, cwd=built, status=None).stdout


def test_code_that_awaits_its_link_cannot_stand_for_linked_code(kernfit, run, nvcc, built):
    log = run(nvcc, "-arch=sm_90", "-cubin", "-rdc=true", "-Xptxas=-v", "tally.cu", "-o", "unlinked", cwd=built).stderr
    assert "device link" in kernfit("diff", "plain", "unlinked", cwd=built, status=2).stderr
    kernfit("diff", "-", "unlinked", input=log, cwd=built)


CALLS = """#include <alloca.h>
#define FRAME int a[16]; for (int i = 0; i < n; i++) a[p[i]] = i;
#define KERNEL(name, value) extern "C" __global__ void name(int *p, int n) { FRAME *p = value + a[n]; }
__device__ __noinline__ int descend(int *p, int n) { return n < 2 ? p[n] : descend(p, n - 1) * descend(p, n - 2); }
__device__ __noinline__ int one(int *p, int n) { FRAME return a[n]; }
__device__ __noinline__ int two(int *p, int n) { FRAME return a[n] * 3; }
__device__ int (*table[])(int *, int) = {one, two};
__device__ int grow(int *p, int n) { int *a = (int *)alloca(n * 4); while (n--) a[p[n]] = n; return a[3]; }
KERNEL(recursive, descend(p, n)) KERNEL(allocating, grow(p, n)) KERNEL(direct, one(p, n))
KERNEL(indirect, table[n & 1](p, n))
"""


@pytest.mark.parametrize("arch", ["sm_75", "sm_90", "sm_120"])
def test_a_frame_does_not_hide_that_a_stack_has_no_bound(kernfit, nvcc, tmp_path, arch):
    kernels = by_name(kernels_of(kernfit, "--arch", arch, save(tmp_path, "calls.cu", CALLS)))
    assert {name for name in kernels if kernels[name]["stack_unbounded"]} == {"recursive", "allocating"}
    assert kernels["direct"]["stack_bytes"] >= 128 and kernels["indirect"]["stack_bytes"] >= 128
