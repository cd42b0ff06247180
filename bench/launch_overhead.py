#!/usr/bin/env python3
"""Times the host's side of a settled launch, with plain nvcc and with kernfit, in turns.

Usage: bench/launch_overhead.py [--kernfit PATH] [--runs N]
"""
import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from workloads import gpu

SOURCE = Path(__file__).resolve().with_suffix(".cu")
MOST_ADDED_MICROSECONDS = 0.5
MOST_MICROSECONDS_FOR_ARGUMENTS = 0.2
# What the race settles on -> blocks, and throws of each thread.
CASES = {"the original": ["1", "1"], "the variant": ["1000", "20"]}
# The worst case for the check of arguments: all the entries that a kernel can have, alike but for their last value.
SHIFTS = range(27, 19, -1)
CONSTANTS = "arg0=20 arg2+0:4=0 arg2+4:4=1 arg2+8:4=2654435761 arg2+12:1={} blockdim=128"


def added_microseconds(label: str, command: list[str], runs: int) -> float:
    times = [[float(word) for word in subprocess.check_output(command).split()] for _ in range(runs)]
    plain, wrapped = (statistics.median(column) for column in zip(*times))
    print(f"{label:32}{plain:8.2f}{wrapped:9.2f}{wrapped - plain:8.2f}")
    return float(wrapped - plain)


def write_plan(decisions: Path, plan: Path) -> None:
    head = json.loads(decisions.read_text())["kernels"][0]["plan_entry"].split(" arrays=")[0]
    plan.write_text("kernfit-plan 1\n" + "".join(f"{head} {CONSTANTS.format(shift)}\n" for shift in SHIFTS))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kernfit", default="build/kernfit")
    parser.add_argument("--runs", type=int, default=5)
    arguments = parser.parse_args()
    card, arch = gpu()
    print(f"{card}: microseconds on the host for a launch\n{'settled on':32}{'nvcc':>8}{'kernfit':>9}{'added':>8}")
    with tempfile.TemporaryDirectory() as folder:
        nvcc, program = ["nvcc", "-O2", f"-arch={arch}", str(SOURCE)], f"{folder}/app"
        subprocess.run([*nvcc, "-DLAUNCH=launch_plain", "-c", "-o", f"{folder}/plain.o"], check=True)
        decisions, plan = Path(folder, "decisions.json"), Path(folder, "plan")
        wrapped = [*nvcc, "-DLAUNCH=launch_wrapped", "-DWITH_MAIN", f"{folder}/plain.o", "-o", program]
        subprocess.run([arguments.kernfit, "--json-out", str(decisions), *wrapped], check=True)
        added = {case: added_microseconds(case, [program, *words], arguments.runs) for case, words in CASES.items()}
        write_plan(decisions, plan)
        subprocess.run([arguments.kernfit, "--plan", str(plan), *wrapped], check=True)
        checked = added_microseconds(f"1 of {len(SHIFTS)} specialised variants", [program, *CASES["the variant"]],
                                     arguments.runs) - added["the variant"]
    print(f"the check of arguments adds {checked:.2f}")
    return 0 if max(added.values()) <= MOST_ADDED_MICROSECONDS and checked <= MOST_MICROSECONDS_FOR_ARGUMENTS else 1


if __name__ == "__main__":
    sys.exit(main())
