#!/usr/bin/env python3
"""Builds many random kernels, and compares the output of every variant with its original's on a GPU.

Usage: bench/same_bits.py [--kernfit PATH] [--first-seed N] [--kernels N]
"""
import argparse
import json
import math
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from workloads import gpu

RANDOM = Path(__file__).resolve().parent.parent / "tests" / "random"
FILE_KERNELS, PROGRAM_FILES = 64, 16
PROGRAM_KERNELS = FILE_KERNELS * PROGRAM_FILES
# The lengths share no factor, so every combination comes up. "" is the default.
FLAVOURS = ["", "dense", "", "calls"]
FLAGS = ["", "--use_fast_math", "", "-lineinfo", "", "-maxrregcount=64", "-fmad=false"]
PLACEMENTS = ["", "shared", "", "prefix", "", "registers", "", "selects", "", "shared", "", "table", "parameter"]


class Outcome(NamedTuple):
    built: int
    ran: int
    faults: list[str]
    unsteady: list[str]


def compile_file(kernfit: str, nvcc: list[str], folder: Path, seed: int) -> tuple[Path, list[int]]:
    """The object, and how many variants each of its kernels has."""
    flavour, flag, placement = (choices[seed // FILE_KERNELS % len(choices)]
                                for choices in (FLAVOURS, FLAGS, PLACEMENTS))
    source, output, decisions = (folder / f"{seed}.{ending}" for ending in ("cu", "o", "json"))
    source.write_bytes(subprocess.check_output(
        [sys.executable, RANDOM / "random_kernels.py", str(seed), str(FILE_KERNELS), flavour]))
    subprocess.run([kernfit, "--json-out", decisions, *["--place", placement] * bool(placement), *nvcc,
                    *[flag] * bool(flag), "-c", source, "-o", output], check=True)
    return output, [len(kernel["variants"]) for kernel in json.loads(decisions.read_text())["kernels"]]


def run(program: Path, *arguments: str, **variables: str) -> "subprocess.CompletedProcess[str]":
    return subprocess.run([program, *arguments], capture_output=True, text=True, env={**os.environ, **variables})


def compare(program: Path, counts: list[int]) -> Outcome:
    # Each build checks that the originals are nvcc's.
    forwards = set(run(program, KERNFIT_DISABLE="1").stdout.splitlines())
    backwards = set(run(program, "backwards", KERNFIT_DISABLE="1").stdout.splitlines())
    faults = [] if len(forwards) == len(backwards) == PROGRAM_KERNELS else ["the originals did not all run"]
    # nvcc can drop a store to an array. The original then reads what an earlier kernel left, and is no reference.
    expected, unsteady = forwards & backwards, forwards - backwards
    ran: set[tuple[str, str]] = set()
    for number in range(1, 1 + max(counts)):
        done = run(program, KERNFIT_FORCE=str(number), KERNFIT_VERBOSE="1")
        ran.update(re.findall(r"kernfit: (\w+),.* runs variant (\w+)", done.stderr))
        faults += [f"variant {number} of {line.split()[0]} differs"
                   for line in sorted(expected - set(done.stdout.splitlines()))]
    return Outcome(sum(counts), len(ran), faults, sorted(line.split()[0] for line in unsteady))


def check_program(nvcc: list[str], runner: Path, files: list[tuple[Path, list[int]]]) -> Outcome:
    program = runner.with_name("program")
    subprocess.run([*nvcc, runner, *(path for path, _ in files), "-o", program], check=True)
    outcome = compare(program, [count for _, counts in files for count in counts])
    print(f"{PROGRAM_KERNELS} kernels from seed {files[0][0].stem}: {outcome.ran} of {outcome.built} variants ran",
          *outcome.faults, *(f"the original {name} differs from itself" for name in outcome.unsteady),
          sep="\n  ", flush=True)
    return outcome


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kernfit", default="build/kernfit")
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--kernels", type=int, default=20000)
    arguments = parser.parse_args()
    card, arch = gpu()
    nvcc = ["nvcc", f"-arch={arch}", "-w", f"-I{RANDOM}"]
    programs = math.ceil(arguments.kernels / PROGRAM_KERNELS)
    seeds = range(arguments.first_seed, arguments.first_seed + programs * PROGRAM_KERNELS, FILE_KERNELS)
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(os.cpu_count()) as pool:
        runner = Path(folder) / "runner.o"
        subprocess.run([*nvcc, "-c", RANDOM / "run_cases.cu", "-o", runner], check=True)
        files = pool.map(partial(compile_file, arguments.kernfit, nvcc, Path(folder)), seeds)
        outcomes = [check_program(nvcc, runner, list(islice(files, PROGRAM_FILES))) for _ in range(programs)]
    ran, faults = sum(outcome.ran for outcome in outcomes), sum(len(outcome.faults) for outcome in outcomes)
    print(f"{card}: {programs * PROGRAM_KERNELS} kernels, {ran} variants ran, {faults} faults")
    return 0 if ran and not faults else 1


if __name__ == "__main__":
    sys.exit(main())
