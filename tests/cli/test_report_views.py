"""The terminal, CSV and HTML views of kernfit report."""
import csv
import io
import os
import pty
import re
import subprocess

import pytest
from report_files import cubin, in_browser, kernels_of, log, save

HOSTILE = b'=1+1,"</script><img src=x onerror=alert(1)><!--\x1b[2J\n\xff@'
THREE = log("lean", registers=16) + log("wide", registers=200) + log("spiller", stack=40, stores=32, loads=48,
                                                                     shared=100)


def test_the_default_view_of_40000_kernels_fits_a_screen_and_leads_with_trouble(kernfit):
    text = "".join(log(f"a_kernel_with_quite_a_long_name_indeed_number_{i}") for i in range(39998))
    text += log("spiller", stack=8, stores=8, loads=8) + log("hoarder", stack=60000)
    lines = kernfit("report", input=text, env={"COLUMNS": 80}).stdout.splitlines()
    assert len(lines) <= 40 and max(map(len, lines)) <= 80
    assert "40,000 kernels" in lines[0] and "hoarder" in lines[3] and "14.8 GiB" in lines[3] + lines[4]
    assert [line.split()[-1] for line in lines if line.startswith("sm_90")][:2] == ["hoarder", "spiller"]


def test_all_lists_every_kernel_in_full(kernfit):
    names = [f"{'long' * 40}_{i}" for i in range(30)]
    lines = kernfit("report", "--all", input="".join(map(log, names))).stdout.splitlines()
    assert sorted(line.split()[-1] for line in lines if line.startswith("sm_90")) == sorted(names)


@pytest.mark.parametrize("arguments, expected", [
    ([], ["spiller", "wide", "lean"]),
    (["--sort", "name"], ["lean", "spiller", "wide"]),
    (["--sort", "registers"], ["wide", "spiller", "lean"]),
    (["--sort", "occupancy", "--top", "1"], ["wide"]),
    (["--sort", "max-block", "--top", "1"], ["wide"]),
    (["--sort", "shared", "--top", "1"], ["spiller"]),
    (["--attention"], ["spiller", "wide"]),
    (["--kernel", "ill"], ["spiller"]),
    (["--kernel", "l*", "--kernel", "w??e"], ["wide", "lean"]),
])
def test_filters_and_orders(kernfit, arguments, expected):
    assert [kernel["name"] for kernel in kernels_of(kernfit, *arguments, input=THREE)] == expected


def test_occupancy_at_a_stated_launch(kernfit):
    [lean] = kernels_of(kernfit, "-k", "lean", "--block", "16,8", "--shared", "48K", input=THREE)
    assert (lean["blocks_per_sm"], lean["occupancy"], lean["limiter"]) == (4, 0.25, "shared memory")
    assert kernels_of(kernfit, "-k", "wide", "--block", "512", input=THREE)[0]["concern"] == "cannot-run"


@pytest.mark.parametrize("arguments, complaint", [
    (["--kernel", "spiler"], "'spiller'"),
    (["--sort", "size"], "registers"),
    (["--arch", "hopper"], "sm_90"),
    (["--gpu", "rtx 9999"], "--list-gpus"),
    (["--json", "--csv"], "--csv"),
])
def test_usage_errors(kernfit, arguments, complaint):
    assert complaint in kernfit("report", *arguments, input=THREE, status=2).stderr


@pytest.mark.parametrize("no_colour", ["", "1"])
def test_colour_only_on_a_terminal_and_never_with_no_color(kernfit, kernfit_path, no_colour):
    ours, theirs = pty.openpty()
    subprocess.run([kernfit_path, "report"], input=THREE.encode(), stdout=theirs, check=True,
                   env={**os.environ, "TERM": "xterm", "NO_COLOR": no_colour})
    assert (b"\x1b[" in os.read(ours, 4096)) == (not no_colour)
    os.close(ours)
    os.close(theirs)
    assert "\x1b" not in kernfit("report", input=THREE).stdout


@pytest.fixture
def hostile(tmp_path):
    return save(tmp_path, "-<b>\x1b[31m.cubin", cubin(HOSTILE, registers=64))


def test_names_stay_text_in_the_terminal_json_and_csv(kernfit, hostile):
    for arguments in [hostile], [hostile, hostile, "--all"], [f"{hostile}.absent", hostile]:
        done = kernfit("report", *arguments, status=None)
        assert "\x1b" not in done.stdout + done.stderr and "\\x1b[2J\\x0a\\xff" in done.stdout
    assert kernels_of(kernfit, hostile)[0]["name"] == HOSTILE.decode(errors="replace")
    [row] = csv.DictReader(io.StringIO(kernfit("report", "--csv", hostile).stdout))
    assert row["name"].startswith("'=1+1,\"</script>") and row["registers"] == "64" and row["concern"] == ""


def test_csv_has_the_fields_of_the_json(kernfit):
    rows = list(csv.DictReader(io.StringIO(kernfit("report", "--csv", input=THREE).stdout)))
    kernels = kernels_of(kernfit, input=THREE)
    assert list(rows[0]) == list(kernels[0])
    assert [int(row["spill_load_bytes"]) for row in rows] == [48, 0, 0]


def test_the_page_is_self_contained_and_names_cannot_leave_its_data(kernfit, hostile):
    page = kernfit("report", "--html", "-", hostile).stdout
    assert page.count("</script>") == 2 and "<img" not in page and "<!--" not in page and "<b>" not in page
    assert re.findall(r"https?://[^\"]+", page) == ["http://www.w3.org/2000/svg"]


ACTING_AS_A_USER = """
const names = () => [...document.querySelectorAll("#rows td:first-child")].map((cell) => cell.textContent.slice(0, 4));
const seen = [names()];
[...document.querySelectorAll("th button")].find((button) => button.textContent === "Registers").click();
seen.push(names());
document.getElementById("search").value = "SCRIPT img";
document.getElementById("search").dispatchEvent(new Event("input"));
seen.push(names(), [...document.querySelectorAll("figcaption")].map((caption) => caption.textContent));
seen.push(document.querySelectorAll("path.curve").length, document.images.length);
return seen.map(String);
"""


def test_the_page_sorts_searches_and_plots_in_a_browser(kernfit, run, hostile, tmp_path):
    page = tmp_path / "page.html"
    kernfit("report", "--html", page, hostile, save(tmp_path, "build.log", THREE))
    assert in_browser(run, page, ACTING_AS_A_USER) == [
        "spil,wide,=1+1,lean", "wide,=1+1,spil,lean", "=1+1",
        "Block size: 256 gives 50%,Registers: 64 gives 50%,Shared memory: 0 B gives 50%", "3", "0"]
