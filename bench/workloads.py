#!/usr/bin/env python3
"""Times the workloads: plain nvcc, NVIDIA's enable_smem_spilling pragma, and kernfit, all in one run.

Usage: bench/workloads.py [--kernfit PATH] [--runs N] [--json FILE] [NAME...]
"""
import argparse
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

WORKLOADS = Path(__file__).resolve().parent / "workloads"
PRAGMA = r'\1 asm volatile(".pragma \\"enable_smem_spilling\\";");'
# Column -> (build, environment).
WAYS: dict[str, tuple[str, dict[str, str]]] = {
    "nvcc": ("plain", {}),
    "pragma": ("pragma", {}),
    "disabled": ("kernfit", {"KERNFIT_DISABLE": "1"}),
    "kernfit": ("kernfit", {}),
}


def gpu() -> tuple[str, str]:
    try:
        line = subprocess.check_output(["nvidia-smi", "--query-gpu=name,compute_cap", "--format=csv,noheader"],
                                       text=True).splitlines()[0]
    except (OSError, subprocess.CalledProcessError, IndexError):
        sys.exit("this benchmark needs a GPU")
    name, capability = line.rsplit(", ", 1)
    return name, "sm_" + capability.replace(".", "")


def build(kernfit: str, arch: str, folder: Path, name: str, kind: str) -> None:
    source = WORKLOADS / f"{name}.cu"
    if kind == "pragma":
        text = re.sub(r"(__global__[^{]*\{)", PRAGMA, source.read_text())
        source = folder / source.name
        source.write_text(text)
    wrapper = [kernfit] if kind == "kernfit" else []
    subprocess.run([*wrapper, "nvcc", f"-arch={arch}", f"-I{WORKLOADS}", source, "-o", folder / f"{name}-{kind}"],
                   check=True)


def measure(folder: Path, name: str, runs: int) -> tuple[dict[str, float], bool]:
    """The median time of each way, taken in turns, and whether all checksums agree."""
    times: dict[str, list[float]] = {way: [] for way in WAYS}
    checksums = set()
    for _ in range(runs):
        for way, (kind, variables) in WAYS.items():
            output = subprocess.check_output([folder / f"{name}-{kind}"], text=True, env={**os.environ, **variables})
            fields = dict(field.split("=") for field in output.split())
            checksums.add(fields["checksum"])
            times[way].append(float(fields["ms"]))
    return {way: statistics.median(values) for way, values in times.items()}, len(checksums) == 1


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kernfit", default="build/kernfit")
    parser.add_argument("--runs", type=int, default=3, help="of each program, which itself takes a median of seven")
    parser.add_argument("--json", type=Path)
    parser.add_argument("names", nargs="*", default=sorted(path.stem for path in WORKLOADS.glob("*.cu")))
    arguments = parser.parse_args()
    card, arch = gpu()
    with tempfile.TemporaryDirectory() as temporary, ThreadPoolExecutor(os.cpu_count()) as pool:
        folder = Path(temporary)
        jobs = [(name, kind) for name in arguments.names for kind in ["plain", "pragma", "kernfit"]]
        list(pool.map(lambda job: build(arguments.kernfit, arch, folder, *job), jobs))
        results = {name: measure(folder, name, arguments.runs) for name in arguments.names}

    compared = list(WAYS)[1:]
    print(f"{card}: speed-up over plain nvcc\n{'':16}{'nvcc ms':>9}", *(f"{way:>9}" for way in compared), " checksums")
    for name, (ms, agree) in results.items():
        print(f"{name:16}{ms['nvcc']:9.3f}", *(f"{ms['nvcc'] / ms[way]:9.2f}" for way in compared),
              " equal" if agree else " DIFFER")
    means = [statistics.geometric_mean([ms["nvcc"] / ms[way] for ms, _ in results.values()]) for way in compared]
    print(f"{'geometric mean':25}", *(f"{mean:9.2f}" for mean in means))
    if arguments.json:
        document = {"gpu": card, "milliseconds": {name: ms for name, (ms, _) in results.items()}}
        arguments.json.write_text(json.dumps(document, indent=2) + "\n")
    return 0 if all(agree for _, agree in results.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
