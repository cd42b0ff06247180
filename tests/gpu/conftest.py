"""These tests need a GPU; `make test-gpu` runs them."""
import shutil
import subprocess

import pytest


@pytest.fixture(scope="session", autouse=True)
def gpu_arch():
    query = ["nvidia-smi", "--query-gpu=compute_cap", "--format=csv,noheader"]
    done = subprocess.run(query, capture_output=True, text=True) if shutil.which("nvidia-smi") else None
    if not done or done.returncode or not done.stdout.strip():
        pytest.skip("needs a GPU")
    return "sm_" + done.stdout.split()[0].replace(".", "")
