"""Fixtures for every command test. KERNFIT names the program under test; the default is build/kernfit."""
import os
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
SLOWEST_FILES = {"test_interpreted.py", "test_wrapper.py", "test_runtime.py"}


def pytest_collection_modifyitems(items):
    """Each file runs on one core, so a slow one that came last would leave the others idle."""
    items.sort(key=lambda item: item.path.name not in SLOWEST_FILES)


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(scope="session")
def kernfit_path():
    path = Path(os.environ.get("KERNFIT", ROOT / "build" / "kernfit")).resolve()
    assert path.exists(), f"{path} is not built"
    return path


@pytest.fixture(scope="session")
def run():
    """Runs a program and returns its CompletedProcess. `env` adds variables; `status=None` accepts any."""
    def run_program(*arguments, status=0, env=None, text=True, timeout=120, **options):
        done = subprocess.run([str(argument) for argument in arguments], capture_output=True, text=text,
                              env={**os.environ, **{name: str(value) for name, value in (env or {}).items()}},
                              timeout=timeout, **options)
        assert status is None or done.returncode == status, f"exit {done.returncode}\n{done.stdout}\n{done.stderr}"
        return done
    return run_program


@pytest.fixture(scope="session")
def kernfit(run, kernfit_path):
    return lambda *arguments, **options: run(kernfit_path, *arguments, **options)


@pytest.fixture(scope="session")
def nvcc():
    return shutil.which("nvcc") or pytest.skip("needs nvcc")


@pytest.fixture(scope="session")
def old_nvcc():
    return os.environ.get("KERNFIT_TEST_OLD_NVCC") or pytest.skip("needs CUDA 12.6 in KERNFIT_TEST_OLD_NVCC")


@pytest.fixture(scope="session")
def ptxas():
    return shutil.which("ptxas") or pytest.skip("needs ptxas")
