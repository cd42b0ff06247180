"""Programs print the same under `kernfit jit` as without it, cold and warm, and their variants do run."""
import importlib.util
import re
import sys
from pathlib import Path

import pytest

PROGRAMS = Path(__file__).parent / "jit_programs"


def variants_run(run, kernfit, folder, *command):
    """The kernel of each kind of launch that ran a variant."""
    variables = {"KERNFIT_CACHE_DIR": folder, "KERNFIT_VERBOSE": 1, "KERNFIT_FORCE": 1,
                 **{name: folder / name for name in ["CUPY_CACHE_DIR", "NUMBA_CACHE_DIR", "WARP_CACHE_PATH"]}}
    expected, seen = run(*command, env=variables).stdout, []
    for _ in range(2):
        done = kernfit("jit", "--remarks", "--", *command, env=variables)
        print(done.stderr)
        assert done.stdout == expected and "cannot run" not in done.stderr
        seen.append(re.findall(r"^kernfit: (\S+), \d+ blocks of \d+ threads: runs variant", done.stderr, re.MULTILINE))
    assert seen[0] == seen[1]
    return seen[0]


def script(package):
    if not importlib.util.find_spec(package):
        pytest.skip(f"needs {package}")
    return sys.executable, PROGRAMS / f"with_{package}.py"


@pytest.mark.parametrize("flags", [[], ["-DCUDA_API_PER_THREAD_DEFAULT_STREAM"]])
def test_the_driver_api(run, kernfit, nvcc, root, tmp_path, flags):
    run(nvcc, "-ptx", "-DFUSING", "-DVARIABLES", root / "tests/jit/kernels.cu", "-o", tmp_path / "a.ptx")
    run(nvcc, "-std=c++17", *flags, PROGRAMS / "driver_api.cpp", "-lcuda", "-o", tmp_path / "app")
    names = variants_run(run, kernfit, tmp_path, tmp_path / "app", tmp_path / "a.ptx")
    assert names[:7] == ["prints", "votes", "votes", "fusing", "reads_preset", "fusing", "votes"]
    assert names[-1] == "reads_preset" and "reads_weights" not in names


def test_cupy(run, kernfit, tmp_path):
    *raw, median = variants_run(run, kernfit, tmp_path, *script("cupy"))
    assert raw == ["votes", "fusing", "reads_preset"] and "rank" in median


def test_numba(run, kernfit, tmp_path):
    assert ["decay" in name for name in variants_run(run, kernfit, tmp_path, *script("numba"))] == [True, True]


def test_warp(run, kernfit, tmp_path):
    assert ["decay" in name for name in variants_run(run, kernfit, tmp_path, *script("warp"))] == [True]
