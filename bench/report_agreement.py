#!/usr/bin/env python3
"""Checks kernfit's registers, stack and shared memory against `cuobjdump -res-usage`, kernel by kernel."""
import json
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

from report_common import argument_parser, library, tool

Record = tuple[str, int, int, int | None, int]  # name, architecture, registers, stack, shared
RESERVE = 1024
LISTING = re.compile(r"^arch = sm_(\d+)|^ Function (\S+):\n +REG:(\d+) STACK:(\w+) SHARED:(\d+)(.*)", re.MULTILINE)


def listed_by_cuobjdump(path: Path) -> list[Record]:
    done = subprocess.run([tool("cuobjdump"), "-res-usage", path], capture_output=True, text=True, check=True)
    records: list[Record] = []
    arch = 0
    for number, name, registers, stack, shared, rest in LISTING.findall(done.stdout):
        arch = int(number or arch)
        if "CONSTANT[0]" in rest:  # device functions are listed too, and have no parameter bank
            records.append((name, arch, int(registers), int(stack) if stack.isdigit() else None, int(shared)))
    return records


def listed_by_kernfit(kernfit: Path, path: Path) -> Counter[Record]:
    done = subprocess.run([kernfit, "report", "--json", path], capture_output=True, check=True)
    records: Counter[Record] = Counter()
    for kernel in json.loads(done.stdout)["kernels"]:
        arch, shared = int(kernel["arch"].strip("sm_af")), kernel["shared_bytes"]
        # cuobjdump counts the system's reserve in linked code for sm_90 and later.
        if shared and arch >= 90 and not kernel["provisional"]:
            shared += RESERVE
        records[kernel["mangled"], arch, kernel["registers"], kernel["stack_bytes"], shared] += 1
    return records


def compare(kernfit: Path, name: str) -> bool:
    ours = listed_by_kernfit(kernfit, library(name))
    # The reserve alone is no shared memory; whether it is listed depends on the other kernels of the file.
    theirs = Counter((*record[:4], 0) if record[1] >= 90 and record[4] == RESERVE and record not in ours else record
                     for record in listed_by_cuobjdump(library(name)))
    wrong = theirs - ours
    print(f"{name}: {theirs.total() - wrong.total()} of {theirs.total()} kernels that cuobjdump lists agree; "
          f"kernfit finds {ours.total()}")
    for record in list(wrong)[:5]:
        print("  cuobjdump alone has", record)
    return not wrong


def main() -> int:
    parser = argument_parser(__doc__)
    parser.add_argument("libraries", nargs="*", default=["curand", "cusparse", "nccl", "cublasLt", "cufft"])
    arguments = parser.parse_args()
    return 0 if all([compare(arguments.kernfit, name) for name in arguments.libraries]) else 1


if __name__ == "__main__":
    sys.exit(main())
