"""A program is timed through CUPTI, and then follows its plan at launch."""
import json
import re

import pytest


def test_a_tuned_program_follows_its_plan_for_the_measured_block_only(kernfit, run, nvcc, root, gpu_arch, tmp_path):
    build = [nvcc, f"-arch={gpu_arch}", root / "bench" / "workloads" / "ring_histogram.cu", "-o", "app"]
    kernfit(*build, cwd=tmp_path)
    assert "ring_histogram" in kernfit("tune", "./app", cwd=tmp_path).stdout
    plan = tmp_path / "kernfit.plan"
    head = re.search(rf"kernel _Z14ring_histogram\w+ arch={gpu_arch} code=\w+(?= block=128 )", plan.read_text())[0]

    def launch_notes(fields):
        plan.write_text(f"kernfit-plan 1\n{head} {fields}\n")
        assert kernfit("--plan", plan, *build, cwd=tmp_path).stderr == ""
        return run("./app", cwd=tmp_path, env={"KERNFIT_VERBOSE": 1}).stderr

    # The smallest carve-out holds few blocks.
    blocks = [int(re.search(r"moved body .* (\d+) blocks an SM", launch_notes(fields))[1])
              for fields in ["block=128 arrays=shared carveout=0", "block=128 arrays=shared"]]
    assert blocks[0] < blocks[1]
    assert launch_notes("block=64 arrays=shared").count("is for blocks of 64 threads, and is ignored for 128") == 1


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
    assert run("./app", cwd=tmp_path).stdout == run("./plain", cwd=tmp_path).stdout
