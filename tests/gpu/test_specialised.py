"""Specialised variants write the original's bits, and only launches with their values get them."""
import json
import os
import re
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import argument_kernels

FIRST_SEED = int(os.environ.get("KERNFIT_TEST_SEED", 0))
BATCHES, BATCH_SIZE = int(os.environ.get("KERNFIT_TEST_KERNELS", 512)) // 32, 32
BATCH_FLAGS = [[], ["--use_fast_math"], [], ["-lineinfo"], ["-fmad=false"], ["-maxrregcount=64"], ["-rdc=true"]]


def test_random_kernels_give_the_same_bits_on_a_match_and_on_a_miss(run, nvcc, kernfit, root, gpu_arch, tmp_path):
    common = [nvcc, f"-arch={gpu_arch}", "-w", "-I", root / "tests" / "random"]

    def compile_batch(batch):
        def kernels_after(*options):
            done = kernfit(*options, "--json-out", f"{batch}.json", *common, *BATCH_FLAGS[batch % len(BATCH_FLAGS)],
                           "-c", f"{batch}.cu", "-o", f"{batch}.o", cwd=tmp_path)
            assert "kernfit" not in done.stderr, done.stderr
            return json.loads((tmp_path / f"{batch}.json").read_text())["kernels"]

        (tmp_path / f"{batch}.cu").write_text(argument_kernels.source(FIRST_SEED + batch * BATCH_SIZE, BATCH_SIZE))
        matched = [n for n in argument_kernels.COUNTS if n != argument_kernels.COUNTS[batch % 3]]
        (tmp_path / f"{batch}.plan").write_text(argument_kernels.plan(kernels_after("--place", "local"), matched))
        return kernels_after("--plan", f"{batch}.plan")

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        kernels = [kernel for batch in pool.map(compile_batch, range(BATCHES)) for kernel in batch]
    run(*common, root / "tests" / "random" / "run_cases.cu", *[f"{batch}.o" for batch in range(BATCHES)], "-o", "app",
        cwd=tmp_path)
    declined = Counter(item["reason_code"] for kernel in kernels for item in kernel["declined"])
    built = {variant["symbol"] for kernel in kernels for variant in kernel["variants"] if variant["constants"]}
    print(f"{len(built)} specialised variants; declined: {dict(declined)}")
    assert not declined.keys() & {"did-not-assemble", "invalid-ptx"} and len(built) > len(kernels) / 2
    expected = run(tmp_path / "app", env={"KERNFIT_DISABLE": 1}).stdout.splitlines()
    assert len({line.split()[1] for line in expected}) > 0.99 * len(kernels)
    for variables in [{}, {"KERNFIT_FORCE": 1}]:
        done = run(tmp_path / "app", env={"KERNFIT_VERBOSE": 1, **variables})
        assert [line for line, wanted in zip(done.stdout.splitlines(), expected, strict=True) if line != wanted] == []
        ran = {f"{name}__{rest}" for name, rest in re.findall(r"kernfit: (\w+),.* runs variant (\w+)", done.stderr)}
        assert built <= ran | set(re.findall(r"cannot run (\w+): it needs", done.stderr))
        assert built <= set(re.findall(r"cannot run (\w+): it is for", done.stderr))
