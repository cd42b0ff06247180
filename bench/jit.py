#!/usr/bin/env python3
"""Times the Python workloads, a start and a launch with and without `kernfit jit`, and holds them to the targets.

Usage: bench/jit.py [--kernfit PATH] [--runs N] [workloads] [start] [launch]
"""
import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from workloads import WORKLOADS, gpu

TARGETS = {"median3_f32": 0.95, "median5_f64": 2.7, "median15_u8": 2.5, "median5x5x5_f32": 2.5, "percentile9_f64": 2.3,
           "nearest16": 1.1, "mode9x9": 13}
MOST_ADDED_SECONDS = 0.1
MOST_ADDED_MICROSECONDS = 1
SHORT_SCRIPT = """import cupy
from cupyx.scipy import ndimage
ndimage.median_filter(cupy.ones((64, 64)), size=5).get()"""
# What the race settles on -> the kernel, its blocks, and the throws of each thread.
LAUNCHES = {"no local memory": ["plain", "1", "1"], "the original": ["dice", "1", "1"],
            "the variant": ["dice", "2000", "40"]}


class Bench:
    def __init__(self, kernfit: str, runs: int, folder: Path) -> None:
        self.ways: list[list[str]] = [[], [kernfit, "jit", "--"]]
        self.runs, self.folder = runs, folder
        self.variables = {**os.environ, "KERNFIT_CACHE_DIR": str(folder), "CUPY_CACHE_DIR": str(folder / "cupy"),
                          "PYTHONDONTWRITEBYTECODE": "1"}

    def run(self, command: list[str]) -> tuple[str, float]:
        start = time.perf_counter()
        return subprocess.check_output(command, text=True, env=self.variables), time.perf_counter() - start

    def warm(self, *commands: list[str]) -> None:
        with ThreadPoolExecutor() as pool:
            list(pool.map(self.run, [[*way, *command] for command in commands for way in self.ways]))

    def in_turns(self, command: list[str], runs: int) -> list[list[tuple[str, float]]]:
        """The output and seconds of each run: first those without kernfit, and then those with it."""
        turns = [[self.run([*way, *command]) for way in self.ways] for _ in range(runs)]
        return [list(column) for column in zip(*turns)]

    def workloads(self) -> bool:
        print(f"{'':18}{'plain ms':>9}{'jit ms':>9}{'speed-up':>9}{'target':>8}")
        times: dict[str, list[list[float]]] = {name: [[], []] for name in TARGETS}
        checksums: dict[str, set[str]] = {name: set() for name in TARGETS}
        for script in ["cupy_filters.py", "numba_kernels.py"]:
            for way, runs in enumerate(self.in_turns([sys.executable, str(WORKLOADS / "python" / script)], self.runs)):
                for name, checksum, ms in (line.split() for output, _ in runs for line in output.splitlines()):
                    times[name][way].append(float(ms.removeprefix("ms=")))
                    checksums[name].add(checksum)
        passes = True
        for name, target in TARGETS.items():
            plain, ours = (statistics.median(column) for column in times[name])
            faults = ["under the target"] * (plain / ours < target) + ["CHECKSUMS DIFFER"] * (len(checksums[name]) > 1)
            passes &= not faults
            print(f"{name:18}{plain:9.3f}{ours:9.3f}{plain / ours:9.2f}{target:8.2f}", *faults, flush=True)
        return passes

    def start(self) -> bool:
        command = [sys.executable, "-c", SHORT_SCRIPT]
        self.warm(command)
        plain, ours = (statistics.median(seconds for _, seconds in runs)
                       for runs in self.in_turns(command, 2 * self.runs + 1))
        print(f"a CuPy script with one filter, warm caches: {plain:.3f} s plain, {ours:.3f} s under jit", flush=True)
        return ours - plain <= MOST_ADDED_SECONDS

    def launch(self) -> bool:
        source, program = Path(__file__).resolve().with_name("jit_launches.cu"), str(self.folder / "launches")
        subprocess.run(["nvcc", "-ptx", source, "-o", program + ".ptx"], check=True)
        subprocess.run(["nvcc", "-O2", source, "-lcuda", "-o", program], check=True)
        print(f"microseconds on the host for a launch\n{'':18}{'plain':>9}{'jit':>9}{'added':>9}")
        passes = True
        for case, words in LAUNCHES.items():
            plain, ours = (statistics.median(float(output) for output, _ in runs)
                           for runs in self.in_turns([program, program + ".ptx", *words], self.runs))
            print(f"{case:18}{plain:9.2f}{ours:9.2f}{ours - plain:9.2f}", flush=True)
            passes &= ours - plain <= MOST_ADDED_MICROSECONDS
        return passes


def main() -> int:
    parts = {"workloads": Bench.workloads, "start": Bench.start, "launch": Bench.launch}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kernfit", default="build/kernfit")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("parts", nargs="*", default=list(parts))
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(parts):
        parser.error(f"there is no part {min(unknown)}")
    print(gpu()[0])
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(arguments.kernfit, arguments.runs, Path(folder))
        return 0 if all([parts[part](bench) for part in arguments.parts]) else 1


if __name__ == "__main__":
    sys.exit(main())
