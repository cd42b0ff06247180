"""The manual tells the truth: its commands print what it shows, and its tables match the tree and the results."""
import graphlib
import json
import re
import shlex
import shutil
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize("page", ["README.md", "docs/tutorial.md", "docs/launch.md", "docs/nvcc.md", "docs/opt.md"])
def test_commands_print_what_is_shown(run, kernfit_path, nvcc, tmp_path, page):
    if "release 13.0" not in run(nvcc, "--version").stdout:
        pytest.skip("the manual shows the figures of CUDA 13.0")
    for name in ["examples", "bench/workloads"]:
        shutil.copytree(ROOT / name, tmp_path / name)
    sessions = "".join(re.findall(r"```console\n(.*?)```", (ROOT / page).read_text(), re.DOTALL))
    steps = re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", sessions, re.MULTILINE)
    assert steps
    for command, shown in steps:
        program, *arguments = shlex.split(command)
        done = run({"kernfit": kernfit_path, "nvcc": nvcc}[program], *arguments, cwd=tmp_path,
                   status=int("cannot run" in shown), env={"COLUMNS": 100})
        pattern = "".join(r"(.*\n)*" if line == "...\n" else re.escape(line) for line in shown.splitlines(True))
        assert re.fullmatch(pattern, done.stdout + done.stderr), f"{command}\n{done.stdout}{done.stderr}"


def test_links_lead_somewhere_and_the_readme_lists_every_page():
    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", re.sub(r"`[^`]*`", "", page.read_text())):
            target = page.parent / path if path else page
            assert target.exists(), f"{page.name}: {path}"
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            anchors = [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
            assert not anchor or anchor in anchors, f"{page.name}: {path}#{anchor}"
    assert all(f"](docs/{page.name}) |" in PAGES[0].read_text() for page in PAGES[2:])


def folders_in_order(parent):
    table = (ROOT / "docs" / "architecture.md").read_text().split(f"| Folder under `{parent}`")[1].split("\n\n")[0]
    return re.findall(r"`(\w+)/`", table)


def test_the_folders_match_the_architecture_page_and_include_one_way():
    order = folders_in_order("src/")
    assert sorted(order) == sorted(folder.name for folder in (ROOT / "src").iterdir())
    for position, folder in enumerate(order):
        for source in (ROOT / "src" / folder).rglob("*.[ch]"):
            text = source.read_text()
            assert set(re.findall(r'#include "(\w+)/', text)) <= {"embedded", *order[position:]}, source
            commands = set(re.findall(r'#include "commands/(\w+)/', text))
            assert folder == "cli" or commands <= {source.relative_to(ROOT / "src").parts[1]}, source


def test_the_folders_of_why_include_one_way():
    why, order = ROOT / "src/commands/why", folders_in_order("src/commands/why/")
    assert sorted(order) == sorted(folder.name for folder in why.iterdir() if folder.is_dir())
    for position, folder in enumerate(order):
        for source in (why / folder).glob("*.[ch]"):
            assert set(re.findall(r'#include "commands/why/(\w+)', source.read_text())) <= {*order[position:]}, source


def test_the_files_of_why_include_no_circle():
    why, includes = ROOT / "src/commands/why", {}
    for source in why.rglob("*.[ch]"):
        name = str(source.relative_to(why).with_suffix(""))
        others = set(re.findall(r'#include "commands/why/(.*)\.h"', source.read_text())) - {name}
        includes.setdefault(name, set()).update(others)
    assert set(graphlib.TopologicalSorter(includes).static_order()) == set(includes)


def test_every_kind_of_fix_is_listed():
    sources = "".join(path.read_text() for path in (ROOT / "src/commands/why/advice").glob("*.c"))
    kinds = set(re.findall(r'advise_fix\(\s*advisor,\s*"([\w-]+)"', sources))
    section = (ROOT / "docs" / "why.md").read_text().split("\n## Fixes")[1].split("\n## ")[0]
    assert kinds and not kinds - set(re.findall(r"`(.*?)`", section))


def test_the_chart_and_the_tables_come_from_the_results(run, tmp_path):
    run(sys.executable, ROOT / "bench" / "chart.py", "--output", tmp_path / "chart.svg")
    assert (tmp_path / "chart.svg").read_bytes() == (ROOT / "docs" / "speed-ups.svg").read_bytes()
    page = (ROOT / "docs" / "benchmarks.md").read_text()
    ours, theirs = (json.loads((ROOT / "bench" / "results" / name).read_text())
                    for name in ["workloads.json", "hecbench.json"])
    settled = {name: times["settled"] for name, times in {**ours["workloads"], **ours["realistic"]}.items()}
    for name, ms in {**settled, **theirs["milliseconds"]}.items():
        row = re.search(rf"^\| {name} .*", page, re.MULTILINE)[0].split("|")
        assert row[3].strip() == f"{ms['nvcc'] / ms['kernfit']:.2f}", name
