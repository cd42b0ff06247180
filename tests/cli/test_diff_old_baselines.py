"""Baselines that kernfit 0.1.0 wrote still open whole, pass for the same program, and fail for a worse one.

Its wrapper built diff_data/program.cu: with TARGETS for wrapped.json (--update --jit) and log.json (from the
lines of -Xptxas -v), and for sm_90 under tuned.plan for planned.json.
"""
import json
from pathlib import Path

import pytest
from report_files import kernels_of, log, stack_change

DATA = Path(__file__).parent / "diff_data"
TARGETS = ["-gencode=arch=compute_90,code=sm_90", "-gencode=arch=compute_120,code=compute_120"]


@pytest.fixture(scope="module")
def built(tmp_path_factory, run, kernfit, nvcc):
    if "release 13.0," not in run(nvcc, "--version").stdout:
        pytest.skip("the baselines hold the figures of CUDA 13.0")
    folder = tmp_path_factory.mktemp("upgraded")
    done = kernfit(nvcc, *TARGETS, "-Xptxas=-v", "-c", DATA / "program.cu", "-o", folder / "wrapped.o")
    (folder / "wrapped.log").write_text(done.stderr)
    kernfit("--plan", DATA / "tuned.plan", nvcc, "-arch=sm_90", "-c", DATA / "program.cu", "-o", folder / "planned.o")
    return folder


@pytest.mark.parametrize("name", ["wrapped.json", "planned.json", "log.json"])
def test_every_stored_field_is_read(kernfit, name):
    stored = json.loads((DATA / name).read_text())["kernels"]
    read = {kernel["mangled"]: kernel for kernel in kernels_of(kernfit, DATA / name)}
    assert [{key: read[kernel["mangled"]][key] for key in kernel} for kernel in stored] == stored


@pytest.mark.parametrize("baseline, new, options", [
    ("wrapped.json", "wrapped.o", []), ("wrapped.json", "wrapped.o", ["--jit"]), ("planned.json", "planned.o", []),
    ("log.json", "wrapped.log", []), ("log.json", "wrapped.o", [])])
def test_an_unchanged_program_passes(kernfit, built, baseline, new, options):
    counts = json.loads(kernfit("diff", "--json", *options, DATA / baseline, built / new).stdout)["counts"]
    assert counts["same"] + counts["changed"] == 5


def test_a_build_that_lost_its_plan_fails(kernfit, built):
    document = json.loads(kernfit("diff", "--json", DATA / "planned.json", built / "wrapped.o", status=1).stdout)
    assert {kernel["name"] for kernel in document["kernels"] if kernel["fails"]} == {"wide", "bound"}


def test_a_larger_stack_fails(kernfit):
    assert stack_change(kernfit, DATA / "wrapped.json", "-", input=log("counts", stack=72)) == (64, 72)
