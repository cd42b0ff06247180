"""The hook gives launches their memory, and changes nothing that a program can see."""
from concurrent.futures import ThreadPoolExecutor

import pytest

BUILDS = {
    "native": ["-arch={arch}"],
    "no-arch": [],
    "ptx-only": ["-gencode=arch=compute_80,code=compute_80"],
    "several": ["-gencode=arch=compute_75,code=sm_75", "-gencode=arch=compute_{number},code=sm_{number}", "-t2"],
    "rdc": ["-arch={arch}", "-rdc=true"],
    "per-thread-shared-runtime": ["-arch={arch}", "--default-stream=per-thread", "-cudart=shared"],
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory, root, run, nvcc, kernfit_path, gpu_arch):
    folder = tmp_path_factory.mktemp("hook")

    def build(name):
        flags = [flag.format(arch=gpu_arch, number=gpu_arch[3:]) for flag in BUILDS.get(name, BUILDS["native"])]
        wrapper = [] if name == "plain" else [kernfit_path, "--place", "shared"]
        run(*wrapper, nvcc, *flags, "--extended-lambda", root / "tests" / "gpu" / "launches.cu", "-o", folder / name)

    with ThreadPoolExecutor() as pool:
        list(pool.map(build, ["plain", *BUILDS]))
    return folder


@pytest.fixture(scope="module")
def expected(folder, run):
    output = run(folder / "plain").stdout
    assert "error pending: cudaErrorInvalidDevice" in output
    assert "graph: cudaSuccess cudaSuccess" in output
    return output


@pytest.mark.parametrize("name", BUILDS)
def test_the_program_sees_no_difference(folder, expected, run, name):
    done = run(folder / name, env={"KERNFIT_VERBOSE": 1})
    assert done.stdout == expected
    moved = [line for line in done.stderr.splitlines() if "moved body" in line]
    for kernel in ["templatedILi16E", "file_local", "unmangled", "anonymous", "apply", "templatedILi200E"]:
        assert any(kernel in line for line in moved), kernel


@pytest.mark.parametrize("name", ["native", "no-arch", "rdc"])
def test_the_moved_body_really_runs_unless_disabled(folder, run, name):
    assert "5a5a5a5a" in run(folder / name, "peek").stdout
    assert "5a5a5a5a" not in run(folder / name, "peek", env={"KERNFIT_DISABLE": 1}).stdout
