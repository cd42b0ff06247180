"""A program is timed through CUPTI, and then follows its plan at launch."""
import re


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
