"""Fixtures for the tests of what users install. They need the packages: run them with `make test-packages`."""
import json
import re
import shutil
import sys

import pytest

RUNTIME_MARK = b"KERNFIT_DISABLE"
# Reports times as the injected library would, and says which library it was given.
TIMED_PROGRAM = """import os
line = "k 128 9" if os.environ["KERNFIT_DISABLE"] == "1" else "k__kernfit_s_sm90_0000abcd_00000001 128 5"
print(line, file=open(os.environ["KERNFIT_TUNE"] + "/1.times", "w"))
print(os.path.realpath(os.environ["CUDA_INJECTION64_PATH"]), file=open("injected", "w"))
"""


@pytest.fixture(scope="session")
def has_runtime():
    return lambda path: RUNTIME_MARK in path.read_bytes()


@pytest.fixture(scope="session")
def installed(tmp_path_factory, run, kernfit_path):
    """The prefix of a `cmake --install`."""
    prefix = tmp_path_factory.mktemp("prefix")
    run("cmake", "--install", kernfit_path.parent, "--prefix", prefix)
    return prefix


@pytest.fixture
def check_bundled(run):
    """An installation holds every library but the C library, each with its licence."""
    def check(home):
        libraries = dict(re.findall(r"(\S+) => (.*) \(0x", run("ldd", home / "bin" / "kernfit").stdout))
        bundled = {name for name, path in libraries.items() if path.startswith(str(home))}
        assert all(re.match(r"lib(c|m|dl|pthread|rt|gcc_s)\.so", name) for name in libraries.keys() - bundled)
        notices = home / "share" / "doc" / "kernfit" / "bundled"
        assert {path.stem for path in notices.iterdir()} == bundled
        assert "GNU LESSER GENERAL PUBLIC LICENSE" in (notices / "libdw.so.1.txt").read_text()
    return check


@pytest.fixture
def project(root, tmp_path):
    return shutil.copytree(root / "examples" / "project", tmp_path / "my project", ignore=lambda *_: ["build"])


@pytest.fixture
def use_every_command(run, nvcc, root, has_runtime, tmp_path):
    """`program` must find its shims, and its library under `home`. The driver is a stand-in."""
    folder, data = tmp_path / "empty", root / "tests" / "cli" / "run_data"

    def use(program, home):
        def kernfit(*arguments, **options):
            return run(program, *arguments, cwd=folder, **options)

        folder.mkdir()
        source = root / "bench" / "workloads" / "ring_histogram.cu"
        kernfit("nvcc", "-arch=sm_90", source, "-o", "app")
        assert has_runtime(folder / "app")
        kernfit("opt", root / "examples" / "ring_histogram.ptx", "--block", "128", "-o", "fast.ptx")
        assert "st.shared" in (folder / "fast.ptx").read_text()
        assert "'bins' (int[16], 64 B)" in kernfit("why", "--arch", "sm_90", source).stdout
        assert [kernel["stack_bytes"] for kernel in json.loads(kernfit("report", "--json", "app").stdout)["kernels"]
                ] == [64]
        assert "block-too-large" in kernfit("launch", "app", "--block", "2048", status=1).stdout
        assert "no regressions" in kernfit("diff", "app", "app").stdout

        driver = folder / "libcuda.so.1"
        run("cc", "-shared", "-fPIC", "-Wl,-soname,libcuda.so.1", data / "mock_cuda.c", "-ldl", "-o", driver)
        run("cc", "-g", "-pthread", data / "mock_program.c", driver, "-o", folder / "mock")
        told = kernfit("run", "./mock", "bad", status=1, env={"LD_LIBRARY_PATH": folder, "KERNFIT_CUPTI": driver})
        assert "block-too-large" in told.stderr and "mock_program.c:" in told.stderr
        assert "helped" in kernfit("tune", "--", sys.executable, "-S", "-c", TIMED_PROGRAM).stdout
        assert (folder / "injected").read_text().startswith(f"{home.resolve()}/")

        jit = root / "tests" / "jit"
        run("cc", "-D_GNU_SOURCE", "-shared", "-fPIC", "-Wl,-soname,libcuda.so.1,-Bsymbolic", jit / "fake_libcuda.c",
            "-ldl", "-o", driver)
        run(nvcc, "-ptx", jit / "kernels.cu", "-o", folder / "a.ptx")
        told = kernfit("jit", "--", sys.executable, "-SBc", "from framework import *; launch(function(load('a.ptx')))",
                       env={"LD_LIBRARY_PATH": folder, "PYTHONPATH": jit, "KERNFIT_CACHE_DIR": folder / "cache",
                            "KERNFIT_FORCE": 1})
        assert "votes__kernfit_" in told.stdout
    return use
