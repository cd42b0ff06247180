#!/usr/bin/env python3
"""Times 300,000 empty launches: alone, under kernfit run, and under compute-sanitizer. It needs a GPU."""
import argparse
import os
import random
import shutil
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TARGET = 0.10


def measure(command: list[str], limit: float) -> float | None:
    """The seconds that a command took, from start to exit, or None if it was stopped at the limit."""
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, start_new_session=True) as child:
        try:
            output, _ = child.communicate(timeout=limit)
        except subprocess.TimeoutExpired:
            os.killpg(child.pid, signal.SIGKILL)
            return None
    if child.returncode:
        sys.exit(f"{command[0]} failed:\n{output.decode(errors='replace')}")
    return time.perf_counter() - start


def interval(alone: list[float], watched: list[float]) -> tuple[float, float]:
    """Where the added share lies with 95% confidence, by resampling the rounds."""
    draw = random.Random(0)
    samples = (draw.choices(list(zip(alone, watched)), k=len(alone)) for _ in range(2000))
    shares = [statistics.median(b for _, b in sample) / statistics.median(a for a, _ in sample) - 1
              for sample in samples]
    low, *_, high = statistics.quantiles(shares, n=40)
    return low, high


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kernfit", default=str(ROOT / "build" / "kernfit"))
    parser.add_argument("--nvcc", default="nvcc")
    parser.add_argument("--rounds", type=int, default=61, help="single runs differ by 20%% or more")
    parser.add_argument("--sanitizer-seconds", type=float, default=120, help="when to give up on it; 0 leaves it out")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        program = [f"{folder}/faults", "many"]
        source = ROOT / "tests" / "gpu" / "run_programs" / "faults.cu"
        subprocess.run([options.nvcc, "-arch=native", str(source), "-o", program[0]], check=True)
        commands = {"alone": program, "kernfit run": [options.kernfit, "run", "--", *program]}
        times: dict[str, list[float]] = {name: [] for name in commands}
        measure([program[0], "fine"], 600)  # the first process on a GPU starts slowly
        for number in range(options.rounds):
            for name in sorted(commands, reverse=bool(number % 2)):
                times[name].append(measure(commands[name], 600) or sys.exit(f"{name} did not finish"))
        alone = statistics.median(times["alone"])
        for name, seconds in times.items():
            median = statistics.median(seconds)
            print(f"{name:18} {median:6.2f} s  {median / alone - 1:+6.1%}  ({min(seconds):.2f} to {max(seconds):.2f})",
                  flush=True)
        low, high = interval(times["alone"], times["kernfit run"])
        print(f"{'95% interval':28}{low:+6.1%} to {high:+.1%}", flush=True)

        sanitizer = shutil.which("compute-sanitizer")
        if not sanitizer or not options.sanitizer_seconds:
            print("compute-sanitizer  skipped")
        elif took := measure([sanitizer, *program], options.sanitizer_seconds):
            print(f"compute-sanitizer  {took:6.2f} s  {took / alone:.1f} times as long")
        else:
            print(f"compute-sanitizer  stopped after {options.sanitizer_seconds:g} s, "
                  f"{options.sanitizer_seconds / alone:.1f} times as long")
    return int(statistics.median(times["kernfit run"]) > alone * (1 + TARGET))


if __name__ == "__main__":
    sys.exit(main())
