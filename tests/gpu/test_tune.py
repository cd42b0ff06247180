"""A program is timed through CUPTI, and then follows its plan at launch."""
import json
import re
import shlex

import pytest


def test_a_tuned_program_follows_its_plan_for_the_measured_block_only(kernfit, run, nvcc, root, gpu_arch, tmp_path):
    build = [nvcc, f"-arch={gpu_arch}", root / "bench" / "workloads" / "ring_histogram.cu", "-o", "app"]
    kernfit(*build, cwd=tmp_path)
    output = kernfit("tune", "./app", cwd=tmp_path).stdout
    assert "ring_histogram" in output and "Compared results" in output and "rejected" not in output
    plan = tmp_path / "kernfit.plan"
    head = re.search(rf"kernel _Z14ring_histogram\w+ arch={gpu_arch} code=\w+(?= block=128 )", plan.read_text())[0]

    def launch_notes(fields):
        plan.write_text(f"kernfit-plan 1\n{head} {fields}\n")
        assert kernfit("--plan", plan, *build, cwd=tmp_path).stderr == ""
        return run("./app", cwd=tmp_path, env={"KERNFIT_VERBOSE": 1}).stderr

    notes = launch_notes("block=128 arrays=shared carveout=25")
    assert re.search(r"runs variant .*carve-out 25%\), as asked", notes) and "tried" not in notes
    assert launch_notes("block=64 arrays=shared").count("is for blocks of 64 threads, and is ignored for 128") == 1


def test_the_values_of_the_busy_launches_become_constants(kernfit, kernfit_path, run, nvcc, root, gpu_arch, tmp_path):
    build = [nvcc, f"-arch={gpu_arch}", str(root / "bench" / "workloads" / "arguments" / "window_sums.cu"), "-o"]
    done = kernfit("tune", "--build", shlex.join([str(kernfit_path), *build, "app"]), "--", "./app", cwd=tmp_path)
    assert "Compared results" in done.stdout and "rejected" not in done.stdout
    assert " block=256 arg2=96 arg3=56 arg4=56 arg5=3 blockdim=256x1x1\n" in (tmp_path / "kernfit.plan").read_text()
    run(*build, "plain", cwd=tmp_path)
    assert run("./app", cwd=tmp_path).stdout.split()[0] == run("./plain", cwd=tmp_path).stdout.split()[0]


def test_run_counts_a_variant_under_its_kernel(kernfit, nvcc, root, gpu_arch, tmp_path):
    source = root / "bench" / "workloads" / "realistic" / "tile_modes.cu"
    kernfit(nvcc, f"-arch={gpu_arch}", source, "-o", "app", cwd=tmp_path)

    def observe(**variables):
        kernfit("run", "--json-out", "out.json", "--", "./app", cwd=tmp_path, env=variables)
        document = json.loads((tmp_path / "out.json").read_text())
        return document["findings"], document["kernels"]

    findings, [kernel] = observe(KERNFIT_DISABLE=1)
    assert (findings, kernel["launches"]) == ([], 100)
    assert observe() == observe(KERNFIT_FORCE=1) == ([], [kernel])


@pytest.mark.parametrize("cap", [24, 32])
def test_spills_in_shared_memory_change_no_result_and_fail_no_launch(kernfit, run, nvcc, root, gpu_arch, tmp_path, cap):
    if "release 12." in run(nvcc, "--version").stdout:
        pytest.skip("spilling to shared memory needs CUDA 13")
    build = [nvcc, f"-arch={gpu_arch}", root / "tests" / "gpu" / "spilling.cu", "-o"]

    def kernels(*options):
        kernfit(*options, "--json-out", "out.json", *build, "app", cwd=tmp_path)
        return json.loads((tmp_path / "out.json").read_text())["kernels"]

    entries = [f"{kernel['plan_entry']} registers={cap} spills=shared\n" for kernel in kernels()]
    (tmp_path / "plan").write_text("".join(["kernfit-plan 1\n", *entries]))
    declined = {kernel["name"] for kernel in kernels("--plan", "plan") if kernel["declined"]}
    assert declined == {"part_of_a_warp", "sixteen_threads", "uses_dynamic"}
    run(*build, "plain", cwd=tmp_path)
    done = run("./app", cwd=tmp_path, env={"KERNFIT_VERBOSE": 1})
    assert "runs variant" in done.stderr and done.stdout == run("./plain", cwd=tmp_path).stdout
