"""What the report benchmarks share: their arguments, and finding the toolkit's libraries."""
import argparse
import shutil
import sys
from pathlib import Path


def argument_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--kernfit", default=Path(__file__).resolve().parent.parent / "build" / "kernfit")
    return parser


def tool(name: str) -> str:
    return shutil.which(name) or sys.exit(f"{name} is not in PATH")


def library(name: str) -> Path:
    """`name` is a path, or a name such as cusparse in the toolkit that nvcc belongs to."""
    if "/" in name:
        return Path(name)
    found = sorted(Path(tool("nvcc")).resolve().parents[1].glob(f"lib*/lib{name}.so"))
    return found[0] if found else sys.exit(f"lib{name}.so is not in the toolkit; give its path")
