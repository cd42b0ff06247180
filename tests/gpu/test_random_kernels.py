"""Original and rewritten kernels write the same bits. KERNFIT_TEST_SEED picks other kernels."""
import json
import os
import shutil
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

import random_kernels

FIRST_SEED = int(os.environ.get("KERNFIT_TEST_SEED", 0))
BATCHES, BATCH_SIZE = 32, 64
PLACEMENTS = ["shared", "table", "registers", "chosen"]
BATCH_FLAGS = [[], ["--use_fast_math"], [], ["-lineinfo"], [], ["-maxrregcount=64"], [], ["-fmad=false"]]


def in_parallel(function, items):
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return list(pool.map(function, items))


@pytest.fixture(scope="module")
def common(root, gpu_arch):
    return [f"-arch={gpu_arch}", "-w", "-I", root / "tests" / "random"]


@pytest.fixture(scope="module")
def programs(tmp_path_factory, root, run, nvcc, kernfit_path, common):
    """A folder with the program `plain` and one for each placement, all holding the same kernels."""
    folder = tmp_path_factory.mktemp("random")
    for batch in range(BATCHES):
        (folder / f"{batch}.cu").write_text(random_kernels.source(FIRST_SEED + batch * BATCH_SIZE, BATCH_SIZE))

    def compile_batch(job):
        way, batch = job
        wrapper = [kernfit_path, "--json-out", f"{way}{batch}.json"] + ["--place", way] * (way != "chosen")
        done = run(*wrapper * (way != "plain"), nvcc, *common, *BATCH_FLAGS[batch % len(BATCH_FLAGS)],
                   "-c", f"{batch}.cu", "-o", f"{way}{batch}.o", cwd=folder)
        assert "kernfit" not in done.stderr

    ways = PLACEMENTS + ["plain"]
    in_parallel(compile_batch, [(way, batch) for way in ways for batch in range(BATCHES)])
    in_parallel(lambda way: run(nvcc, *common, root / "tests" / "random" / "run_cases.cu", "-o", way,
                                *[f"{way}{batch}.o" for batch in range(BATCHES)], cwd=folder), ways)
    return folder


@pytest.fixture(scope="module")
def expected(programs, run):
    lines = run(programs / "plain").stdout.splitlines()
    assert len(lines) == BATCHES * BATCH_SIZE
    assert len({line.split()[1] for line in lines}) > 0.99 * len(lines)
    return lines


def differences(got, expected):
    assert len(got) == len(expected)
    return [line.split()[0] for line, wanted in zip(got, expected) if line != wanted]


@pytest.mark.parametrize("way", PLACEMENTS)
def test_moved_bodies_give_the_same_bits(programs, expected, run, way):
    objects = [item for batch in range(BATCHES)
               for kernel in json.loads((programs / f"{way}{batch}.json").read_text())["kernels"]
               for item in kernel["objects"]]
    assert [item["reason"] for item in objects if "did not assemble" in item["reason"]] == []
    done = run(programs / way, env={"KERNFIT_VERBOSE": 1, "KERNFIT_FORCE": 1})
    moved = done.stderr.count("moved body")
    print(f"{way}: {moved} of {len(expected)} kernels ran a moved body;",
          dict(Counter(item["placement"] for item in objects)))
    assert differences(done.stdout.splitlines(), expected) == []
    assert moved > len(expected) / 10


@pytest.mark.parametrize("way", PLACEMENTS)
def test_original_bodies_give_the_same_bits(programs, expected, run, way):
    done = run(programs / way, env={"KERNFIT_VERBOSE": 1, "KERNFIT_DISABLE": 1})
    assert "moved body" not in done.stderr
    assert differences(done.stdout.splitlines(), expected) == []


@pytest.mark.parametrize("fields", ["registers=24", "registers=24 spills=shared"])
def test_a_plans_cap_and_spilling_give_the_same_bits(programs, expected, run, nvcc, kernfit_path, root, common,
                                                     tmp_path, fields):
    def entries(path):
        return [kernel["plan_entry"] for kernel in json.loads(path.read_text())["kernels"]]

    def compile_batch(batch):
        lines = [f"{entry} {fields}\n" for entry in entries(programs / f"chosen{batch}.json")]
        (tmp_path / f"{batch}.plan").write_text("".join(["kernfit-plan 1\n", *lines]))
        run(kernfit_path, "--plan", f"{batch}.plan", "--json-out", f"{batch}.json", nvcc, *common, *BATCH_FLAGS[batch],
            "-c", programs / f"{batch}.cu", "-o", f"{batch}.o", cwd=tmp_path)
        return sum(entry.endswith(fields) for entry in entries(tmp_path / f"{batch}.json"))

    if "spills" in fields and "release 12." in run(nvcc, "--version").stdout:
        pytest.skip("spilling to shared memory needs CUDA 13")
    batches = range(len(BATCH_FLAGS))
    count = len(batches) * BATCH_SIZE
    assert sum(in_parallel(compile_batch, batches)) > count / 2
    run(nvcc, *common, root / "tests" / "random" / "run_cases.cu", *[f"{batch}.o" for batch in batches], "-o", "app",
        cwd=tmp_path)
    assert differences(run(tmp_path / "app").stdout.splitlines(), expected[:count]) == []


@pytest.mark.parametrize("tool", ["memcheck", "racecheck"])
def test_a_sample_is_clean_under_compute_sanitizer(programs, run, nvcc, root, gpu_arch, tool):
    sanitizer = shutil.which("compute-sanitizer") or pytest.skip("needs compute-sanitizer")
    run(nvcc, f"-arch={gpu_arch}", root / "tests" / "random" / "run_cases.cu", "shared0.o", "chosen1.o", "-o", tool,
        cwd=programs)
    done = run(sanitizer, "--tool", tool, "--error-exitcode", "1", programs / tool,
               env={"KERNFIT_FORCE": 1, "KERNFIT_VERBOSE": 1})
    assert done.stderr.count("moved body") > BATCH_SIZE
    assert "0 errors" in done.stdout
