#!/usr/bin/env python3
"""Times `kernfit report` beside `cuobjdump -res-usage`, and on growing inputs. Exits with 1 if a target is missed."""
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from report_common import argument_parser, library, tool

TARGET_RATIO = 3
COPIES = (1, 2, 4, 8)
LINEAR_SLACK = 1.5


class Cost(NamedTuple):
    seconds: float
    mib: float


def run_once(command: list[str]) -> Cost:
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"{command[0]} exited with {process.returncode}")
    return Cost(time.perf_counter() - start, usage.ru_maxrss / 1024)


def measure(commands: dict[str, list[str]], runs: int) -> list[Cost]:
    """Medians. The commands take turns, so that a busy machine slows them alike, after a round to warm the cache."""
    rounds = [[run_once(command) for command in commands.values()] for _ in range(runs + 1)][1:]
    costs = [Cost(statistics.median(cost.seconds for cost in column), statistics.median(cost.mib for cost in column))
             for column in zip(*rounds)]
    for label, cost in zip(commands, costs):
        print(f"  {label:<36}{cost.seconds:6.2f} s {cost.mib:6.0f} MiB")
    return costs


def beside_cuobjdump(report: list[str], path: Path, runs: int) -> bool:
    print(f"{path.name}, {len(os.sched_getaffinity(0))} cores, median of {runs}:")
    commands = {"cuobjdump -res-usage": [tool("cuobjdump"), "-res-usage", str(path)]}
    for options in "--all", "--json", "--all --jobs 1", "--all --arch sm_90":
        commands[f"kernfit report {options}"] = [*report, *options.split(), str(path)]
    peer, ours, *_ = measure(commands, runs)
    speed, memory = peer.seconds / ours.seconds, peer.mib / ours.mib
    print(f"--all is {speed:.1f} times as fast, in 1/{memory:.1f} of the memory (target: {TARGET_RATIO} for both)")
    return min(speed, memory) >= TARGET_RATIO


def grows_linearly(report: list[str], path: Path, runs: int) -> bool:
    print("One archive that holds the library several times:")
    with tempfile.TemporaryDirectory() as folder:
        commands = {}
        for copies in COPIES:
            archive = f"{folder}/{copies}.a"
            subprocess.run([tool("ar"), "qcS", archive, *[path.resolve()] * copies], check=True)
            commands[f"{copies} x"] = [*report, "--all", archive]
        first, *_, last = measure(commands, runs)
    time_growth, memory_growth = last.seconds / first.seconds, last.mib / first.mib
    print(f"{COPIES[-1]} x the input takes {time_growth:.1f} x the time and {memory_growth:.1f} x the memory")
    return max(time_growth, memory_growth) <= LINEAR_SLACK * COPIES[-1]


def main() -> int:
    parser = argument_parser(__doc__)
    parser.add_argument("library", nargs="?", default="cusparse")
    parser.add_argument("--runs", type=int, default=5)
    arguments = parser.parse_args()
    report, path = [str(arguments.kernfit), "report"], library(arguments.library)
    results = [beside_cuobjdump(report, path, arguments.runs), grows_linearly(report, path, min(arguments.runs, 3))]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
