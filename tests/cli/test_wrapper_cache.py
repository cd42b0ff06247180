"""A compiler cache never serves an object that was built under other settings."""
import json
import os
import re
import shutil

import pytest
from test_wrapper import RUNTIME_MARK, script

# It is not unrolled, so that nvcc makes the same PTX each time and the plan applies.
SOURCE = """__global__ void count(const int *in, int *out, int n) {
    int bins[16] = {};
#pragma unroll 1
    for (int i = 0; i < n; i++) bins[in[i * blockDim.x + threadIdx.x] & 15]++;
    out[threadIdx.x] = bins[n & 15];
}
"""
COMPILE = ["-arch=sm_90", "-c", "a.cu", "-o", "a.o"]


@pytest.fixture
def ccache():
    return shutil.which("ccache") or pytest.skip("needs ccache")


@pytest.fixture
def build(run, ccache, nvcc, tmp_path):
    """Compiles, and tells whether the object has a variant and whether it came from the cache."""
    (tmp_path / "a.cu").write_text(SOURCE)
    log = tmp_path / "stats.log"

    def compile_with(*command, **variables):
        log.write_text("")
        done = run(*command, *COMPILE, cwd=tmp_path,
                   env={"CCACHE_DIR": tmp_path / "cache", "CCACHE_STATSLOG": log, **variables})
        compile_with.stderr = done.stderr
        return RUNTIME_MARK in (tmp_path / "a.o").read_bytes(), "cache_hit" in log.read_text()
    return compile_with


def plan_that_moves_nothing(folder):
    entry = re.search(rb'"plan_entry":"(kernel [^"]*) arrays=', (folder / "a.o").read_bytes())[1].decode()
    return f"kernfit-plan 1\n{entry} arrays=local\n"


def test_where_ccache_poses_as_nvcc(build, ccache, kernfit_path, tmp_path):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin" / "nvcc").symlink_to(ccache)
    path = {"PATH": f"{tmp_path / 'bin'}:{os.environ['PATH']}"}
    assert build(kernfit_path, "nvcc", **path) == (True, False)
    assert build(kernfit_path, "nvcc", **path) == (True, True)
    assert build(kernfit_path, "--remarks", "--json-out", "out.json", "nvcc", **path) == (True, False)
    [kernel] = json.loads((tmp_path / "out.json").read_text())["kernels"]
    assert kernel["objects"][0]["reason"] in build.stderr
    assert build(kernfit_path, "--place", "local", "nvcc", **path) == (False, False)
    assert build(tmp_path / "bin" / "nvcc", **path) == (False, False)


def test_the_key_has_the_plan_kernfit_and_the_users_own_files(build, kernfit_path, tmp_path):
    extra, plan, newer = tmp_path / "extra", tmp_path / "a.plan", tmp_path / "kernfit"
    extra.write_text("one")
    (tmp_path / "ccache.conf").write_text(f"extra_files_to_hash = {extra}\n")
    settings = {"KERNFIT_PLAN": plan, "CCACHE_CONFIGPATH": tmp_path / "ccache.conf"}
    plan.write_text("kernfit-plan 1\n")
    assert build(kernfit_path, "ccache", "nvcc", **settings) == (True, False)
    assert build(kernfit_path, "ccache", "nvcc", **settings) == (True, True)
    plan.write_text(plan_that_moves_nothing(tmp_path))
    assert build(kernfit_path, "ccache", "nvcc", **settings) == (False, False)
    extra.write_text("two")
    assert build(kernfit_path, "ccache", "nvcc", **settings) == (False, False)
    newer.write_bytes(kernfit_path.read_bytes() + b"\0")
    newer.chmod(0o755)
    assert build(newer, "ccache", "nvcc", **settings) == (False, False)


def test_ccache_in_front_does_not_cache(build, ccache, kernfit_path, tmp_path):
    assert build(ccache, kernfit_path, "nvcc") == (True, False) and build.stderr == ""
    (tmp_path / "a.plan").write_text(plan_that_moves_nothing(tmp_path))
    assert build(ccache, kernfit_path, "nvcc", KERNFIT_PLAN="a.plan") == (False, False)


def test_as_a_prefix_it_must_be_in_the_key(build, run, ccache, kernfit_path, tmp_path):
    plan = tmp_path / "a.plan"
    plan.write_text("kernfit-plan 1\n")
    prefix = {"CCACHE_PREFIX": kernfit_path, "CCACHE_DIR": tmp_path / "cache"}
    for more in [{}, {"CCACHE_EXTRAFILES": kernfit_path, "KERNFIT_PLAN": plan}]:
        assert "CCACHE_EXTRAFILES" in run(ccache, "nvcc", *COMPILE, cwd=tmp_path, env=prefix | more, status=2).stderr
    (tmp_path / "link").symlink_to(kernfit_path)
    assert build(ccache, "nvcc") == (False, False)  # a plain object, which must not be served
    for is_hit in [False, True]:
        assert build(ccache, "nvcc", **prefix, CCACHE_EXTRAFILES="link:a.plan", KERNFIT_PLAN=plan) == (True, is_hit)


def test_ccache_in_front_is_refused_where_it_would_cache(build, run, ccache, kernfit_path, tmp_path):
    done = run(ccache, kernfit_path, "nvcc", *COMPILE, "-MD", "-MF", "a.d", cwd=tmp_path, status=2,
               env={"CCACHE_DIR": tmp_path / "cache", "CCACHE_DEPEND": 1})
    assert "kernfit ccache nvcc" in done.stderr


def test_flags_from_a_variable_bypass_the_cache_when_passing_through(kernfit, nvcc, tmp_path):
    script(tmp_path / "ccache", 'echo "$CCACHE_DISABLE"')
    (tmp_path / "a.cu").touch()
    for flags, variables, said in [(["-G"], {}, "\n"), ([], {"NVCC_APPEND_FLAGS": "-G"}, "1\n")]:
        assert kernfit(tmp_path / "ccache", nvcc, *flags, *COMPILE, cwd=tmp_path, env=variables).stdout == said


def test_sccache_is_run_and_answered_with_the_recipe(kernfit, nvcc, tmp_path):
    script(tmp_path / "sccache", 'echo "$@"')
    done = kernfit("sccache", nvcc, *COMPILE, env={"PATH": f"{tmp_path}:{os.environ['PATH']}"})
    assert done.stdout.split() == [str(nvcc), *COMPILE] and "kernfit ccache nvcc" in done.stderr


def test_a_cache_that_cannot_be_bypassed_is_not_taken_for_a_file_without_kernels(kernfit, nvcc, tmp_path):
    (tmp_path / "a.cu").write_text(SOURCE)
    cache = script(tmp_path / "nvcc", f'[ "$1" = --dryrun ] && exec {nvcc} "$@"; touch a.o')
    done = kernfit("--remarks", "--json-out=-", cache, *COMPILE, cwd=tmp_path)
    assert json.loads(done.stdout)["passed_through"] in done.stderr
