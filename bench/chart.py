#!/usr/bin/env python3
"""Draws the README's chart from the results that `bench/workloads.py --json` writes.

Usage: bench/chart.py [--output FILE] [--workloads FILE] [--programs FILE]
"""
import argparse
import json
import math
import statistics
from pathlib import Path
from xml.etree import ElementTree

BENCH = Path(__file__).resolve().parent
PANEL_WIDTH, LABEL_WIDTH, ROW_HEIGHT, TOP, PIXELS_A_DOUBLING = 420, 125, 19, 52, 38
TICKS = [1, 2, 4, 8, 16, 32, 64]
INK, FAINT = "#1f2328", "#d1d9e0"


def speed_ups(path: Path) -> tuple[str, dict[str, float]]:
    results = json.loads(path.read_text())
    return results["gpu"], {name: ms["nvcc"] / ms["kernfit"] for name, ms in results["milliseconds"].items()}


def add(parent: ElementTree.Element, tag: str, text: str | None = None, **attributes: float | str) -> None:
    spelled = {key.replace("_", "-"): value if isinstance(value, str) else f"{value:.1f}"
               for key, value in attributes.items()}
    ElementTree.SubElement(parent, tag, spelled).text = text


def draw_panel(chart: ElementTree.Element, left: int, bottom: int, title: str, colour: str, path: Path) -> None:
    gpu, gains = speed_ups(path)
    axis = left + LABEL_WIDTH
    add(chart, "text", title, x=left + 12, y=20, font_weight="bold", font_size=14)
    add(chart, "text", f"{gpu}; geometric mean {statistics.geometric_mean(gains.values()):.1f}×", x=left + 12, y=38)
    for tick in TICKS:
        x = axis + PIXELS_A_DOUBLING * math.log2(tick)
        add(chart, "line", x1=x, x2=x, y1=TOP - 4, y2=bottom, stroke=INK if tick == 1 else FAINT)
        add(chart, "text", f"{tick}×", x=x, y=bottom + 14, text_anchor="middle")
    for row, (name, gain) in enumerate(sorted(gains.items(), key=lambda item: -item[1])):
        y, length = TOP + ROW_HEIGHT * row, PIXELS_A_DOUBLING * math.log2(gain)
        add(chart, "text", name, x=axis - 8, y=y + 11, text_anchor="end")
        add(chart, "rect", x=axis + min(length, 0), y=y, width=abs(length), height=14, fill=colour)
        add(chart, "text", f"{gain:.{1 if gain >= 1.5 else 2}f}×", x=axis + max(length, 0) + 4, y=y + 11)


def draw(workloads: Path, programs: Path) -> str:
    bottom = TOP + ROW_HEIGHT * max(len(speed_ups(path)[1]) for path in [workloads, programs])
    width, height = 2 * PANEL_WIDTH, bottom + 42
    chart = ElementTree.Element("svg", {"xmlns": "http://www.w3.org/2000/svg", "viewBox": f"0 0 {width} {height}",
                                        "width": str(width), "font-family": "sans-serif", "font-size": "12",
                                        "fill": INK})
    add(chart, "rect", width=width, height=height, fill="white")
    draw_panel(chart, 0, bottom, "Workloads written to show the problem", "#0969da", workloads)
    draw_panel(chart, PANEL_WIDTH, bottom, "Real programs with local arrays (HeCBench)", "#1a7f37", programs)
    add(chart, "text", "Speed-up over plain nvcc of the kernel that has the array, on a logarithmic scale",
        x=PANEL_WIDTH, y=height - 8, text_anchor="middle")
    ElementTree.indent(chart)
    return ElementTree.tostring(chart, encoding="unicode") + "\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", type=Path, default=BENCH.parent / "docs" / "speed-ups.svg")
    parser.add_argument("--workloads", type=Path, default=BENCH / "results" / "workloads.json")
    parser.add_argument("--programs", type=Path, default=BENCH / "results" / "hecbench.json")
    arguments = parser.parse_args()
    arguments.output.write_text(draw(arguments.workloads, arguments.programs), encoding="utf-8")


if __name__ == "__main__":
    main()
