#!/usr/bin/env python3
"""Tunes each workload, builds it with its plan, and times that beside plain nvcc in fresh runs.

Usage: bench/tune.py [--kernfit PATH] [--build] [NAME...]
NAME may also be moment_matrix, which spills. Those in workloads/arguments are always tuned with --build.
"""
import argparse
import os
import re
import shlex
import statistics
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from workloads import WORKLOADS, gpu

SPILLING = WORKLOADS.parent / "spilling"
ARGUMENTS = WORKLOADS / "arguments"
TARGETS = {"series_terms": 3.5, "window_sums": 1.4}
# The workloads are built side by side, but only one at a time may have the GPU.
ALONE = ["flock", str(WORKLOADS)]
LONGEST_WAIT = "600"
FRESH_RUNS = 3


def timed(program: Path) -> tuple[float, str]:
    fields = dict(field.split("=") for field in subprocess.check_output([*ALONE, program], text=True).split())
    return float(fields["ms"]), fields["checksum"]


def tune(kernfit: str, nvcc: list[str], folder: Path, rebuilds: bool) -> tuple[float, bool, str]:
    """The speed-up, whether the checksums agree, and the runs that tuning took with what it chose."""
    plain, tuned, plan = folder / "plain", folder / "tuned", folder / "kernfit.plan"
    build = [kernfit, *nvcc, "-o", str(tuned)]
    subprocess.run([*nvcc, "-o", plain], check=True)
    if not rebuilds:
        subprocess.run(build, check=True)
    options = ["-o", str(plan), "--timeout", LONGEST_WAIT, *["--build", shlex.join(build)] * rebuilds]
    log = subprocess.check_output([kernfit, "tune", *options, "--", *ALONE, tuned], text=True,
                                  stderr=subprocess.DEVNULL)
    if not rebuilds:
        subprocess.run([kernfit, "--plan", str(plan), *build[1:]], check=True)
    runs = [timed(program) for _ in range(FRESH_RUNS) for program in (plain, tuned)]
    before, after = (statistics.median(ms for ms, _ in runs[first::2]) for first in (0, 1))
    found = [*re.findall(r"\d+ runs|^rejected.*|^Results were not.*", log, re.MULTILINE),
             *re.findall(r" block=\d+ (.*)", plan.read_text())]
    return before / after, len({checksum for _, checksum in runs}) == 1, ", ".join(found)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kernfit", default="build/kernfit")
    parser.add_argument("--build", action="store_true", help="also search the choices that need a build")
    parser.add_argument("names", nargs="*", default=[*sorted(path.stem for path in WORKLOADS.glob("*.cu")), *TARGETS])
    arguments = parser.parse_args()
    card, arch = gpu()
    known = {path.stem: path for folder in (WORKLOADS, ARGUMENTS, SPILLING) for path in folder.glob("*.cu")}
    if unknown := set(arguments.names) - set(known):
        parser.error(f"there is no workload {min(unknown)}")
    sources = [known[name] for name in arguments.names]

    def tune_source(source: Path) -> tuple[float, bool, str]:
        with tempfile.TemporaryDirectory() as folder:
            return tune(arguments.kernfit, ["nvcc", f"-arch={arch}", str(source)], Path(folder),
                        arguments.build or source.parent == ARGUMENTS)

    print(f"{card}: speed-up over plain nvcc after tuning")
    results = []
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for source, (gain, agree, found) in zip(sources, pool.map(tune_source, sources)):
            target = TARGETS.get(source.stem, 0)
            verdict = f"  target {target} {'met' if gain >= target else 'MISSED'}" if target else ""
            print(f"{source.stem:16}{gain:7.2f}{verdict}  checksums {'equal' if agree else 'DIFFER'}  {found}",
                  flush=True)
            results.append((gain, agree and gain >= target))
    print(f"{'geometric mean':16}{statistics.geometric_mean([gain for gain, _ in results]):7.2f}")
    return 0 if all(is_fine for _, is_fine in results) else 1


if __name__ == "__main__":
    sys.exit(main())
