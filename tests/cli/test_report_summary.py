"""What report and launch say that kernfit did to a build."""
import csv
import io
import json
import os
import re
import shutil
from pathlib import Path

import pytest
from facts import assert_names
from report_files import by_name, cubin, elf, entry, fatbin, in_browser, kernels_of, log, save

DATA = Path(__file__).parent / "report_data"
SOURCE = DATA / "outcomes.cu"


def line_of(comment):
    return next(number for number, line in enumerate(SOURCE.read_text().splitlines(), 1) if line.endswith(comment))


def summary_of(kernfit, *arguments, **options):
    return json.loads(kernfit("report", "--json", *arguments, **options).stdout)["summary"]


def reasons_of(summary):
    return [(reason["reason_code"], reason["kernels"]) for reason in summary["reasons"]]


@pytest.fixture(scope="module")
def folder(tmp_path_factory, kernfit, run, nvcc):
    """An object, the archive that it went into, and a program."""
    folder = tmp_path_factory.mktemp("summary")
    kernfit("nvcc", "-arch=sm_90", "-lineinfo", "-c", SOURCE, "-o", folder / "outcomes.o")
    run("ar", "rc", "liboutcomes.a", "outcomes.o", cwd=folder)
    run(nvcc, "--no-device-link", "outcomes.o", save(folder, "main.c", "int main(void) { return 0; }"), "-o", "app",
        cwd=folder)
    return folder


@pytest.mark.parametrize("name", [".", "outcomes.o", "liboutcomes.a", "app"])
def test_counts_and_ranked_reasons(kernfit, folder, name):
    document = json.loads(kernfit("report", "--json", folder / name).stdout)
    summary = document["summary"]
    assert len(by_name(document["kernels"])) == 8
    assert {kernel["name"].split("(")[0] for kernel in document["kernels"] if kernel["variants"]} == {"moved", "blend"}
    assert [summary[key] for key in ["kernels", "with_frame", "with_variants", "harmless", "stayed"]] == [8, 7, 2, 2, 3]
    assert reasons_of(summary) == [("address-stored", 2), ("does-not-fit", 1)]
    first = summary["reasons"][0]
    assert (first["bytes"], first["file"]) == (120, str(SOURCE)) and "stored<20>" in first["kernel"]
    assert f"outcomes.cu:{line_of('// stored')}" in first["reason"] and "index" in first["fix"]


def test_the_text_has_variants_under_their_kernel_and_ends_with_the_reasons(kernfit, folder):
    text = kernfit("report", folder, "--block", "128").stdout
    kernel, variant = re.search(r"^(.* moved.*)\n(.*)", text, re.MULTILINE).groups()
    assert kernel.split()[2] == "512" and variant.split()[1:4] == ["0", "0", "65536"] and "variant 1: shared" in variant
    assert "3 need attention" in text and "PTX line" not in text
    ending = " ".join(text[text.index("Of 8 kernels"):].split())
    assert re.match(r"\D*8\D+7\D.* 2 \D*variants\D* 2 \D*harmless\D* 3\b.* "
                    r"2 .*\[address-stored\].* to do .* 1 .*\[does-not-fit\].* to do ", ending)
    details = " ".join(kernfit("report", folder, "-k", "moved").stdout.split())
    assert f"outcomes.cu:{line_of('// moved')} moves to shared" in details and "attention" not in details


def test_filters_of_rows_leave_the_summary_whole(kernfit, folder):
    document = json.loads(kernfit("report", "--json", "--attention", folder).stdout)
    assert len(document["kernels"]) == 3 and document["summary"] == summary_of(kernfit, folder, "--top", "1")


def test_a_saved_report_gives_the_same_summary(kernfit, folder):
    saved = kernfit("report", "--json", folder).stdout
    assert summary_of(kernfit, input=saved) == json.loads(saved)["summary"]


def test_csv_keeps_one_row_for_each_kernel(kernfit, folder):
    done = kernfit("report", "--csv", folder)
    rows = {row["name"].split("(")[0]: row for row in csv.DictReader(io.StringIO(done.stdout))}
    assert len(rows) == 8 and "16 KiB more shared memory a warp" in rows["moved"]["variants"]
    assert "stays local" in rows["huge"]["objects"] and rows["say"]["harmless_stack"] == "printf"
    assert "Of 8 kernels" in done.stderr


def test_a_kernel_in_two_programs_counts_once(kernfit, folder, tmp_path):
    for name in "ab":
        shutil.copy(folder / "app", tmp_path / name)
    summary = summary_of(kernfit, tmp_path)
    assert (summary["kernels"], summary["copies"], summary["with_variants"]) == (8, 8, 2)


@pytest.fixture(scope="module")
def stripped(folder, run, tmp_path_factory):
    path = tmp_path_factory.mktemp("stripped") / "app"
    run("objcopy", "--remove-section", ".kernfit.manifest", folder / "app", path)
    return path


def test_without_a_manifest_nothing_is_guessed(kernfit, folder, stripped, tmp_path):
    summary = summary_of(kernfit, stripped)
    assert summary["with_variants"] == 2 and reasons_of(summary) == [("no-manifest", 3)]
    [variant] = json.loads(kernfit("launch", "--json", stripped, "-k", "moved", "--block", "128").stdout)["variants"]
    assert (variant["usable"], variant["reason_code"]) == (None, "no-manifest")
    for path in stripped, folder / "outcomes.o":
        shutil.copy(path, tmp_path)
    assert summary_of(kernfit, tmp_path) == summary_of(kernfit, folder)


def test_a_log_does_not_claim_that_there_are_no_variants(kernfit):
    summary = summary_of(kernfit, input=log(stack=64))
    assert (summary["with_frame"], summary["with_variants"], reasons_of(summary)) == (1, None, [("no-code", 1)])


def test_ptx_alone_is_told_what_naming_the_gpu_would_gain(kernfit, nvcc, tmp_path):
    kernfit("nvcc", "-arch=compute_75", "-c", SOURCE, "-o", tmp_path / "a.o")
    summary = summary_of(kernfit, tmp_path)
    assert summary["with_variants"] == 1 and ("needs-known-gpu", 1) in reasons_of(summary)
    assert_names(summary["hints"][0], "PTX", "-arch=", "64 B", "1 kernel ")
    assert "-lineinfo" in summary["hints"][1]


def test_the_default_target_is_told_what_a_newer_gpu_loses(kernfit, nvcc, tmp_path):
    kernfit("nvcc", "-c", SOURCE, "-o", tmp_path / "a.o")
    assert_names(summary_of(kernfit, tmp_path)["hints"][0], "variants", "1 kernel")
    said = kernfit("launch", tmp_path, "--gpu", "h100", "-k", "blend", "--block", "128").stdout
    assert_names(said, "no variant 64 B", "machine code")


def test_a_device_link_keeps_the_variants_and_their_reasons(kernfit, run, nvcc, tmp_path):
    kernfit("nvcc", "-arch=sm_90", "-dc", SOURCE, "-o", tmp_path / "a.o")
    run(nvcc, "-arch=sm_90", "-dlink", "a.o", "-o", "linked.o", cwd=tmp_path)
    kernels = by_name(kernels_of(kernfit, tmp_path))
    moved = kernels["moved(int const*, int*, int)"]
    assert not moved["provisional"] and moved["variants"][0]["shared_bytes_per_warp"] == 16384
    assert reasons_of(summary_of(kernfit, tmp_path))[0] == ("address-stored", 2)


@pytest.mark.parametrize("arguments, code, shared, largest", [
    ("--block 448", None, 229376, 448),
    ("--block 449", "shared-too-large", 245760, 448),
    ("--block 128 --shared 100", None, 128 + 65536, 448),
    ("--block 448 --shared 4K", "shared-too-large", 4096 + 229376, 416),
    ("--block 128 --cooperative", "cooperative", None, None),
    ("--block 128 --grid 2 --cluster 2", "clusters", None, None),
    ("--block 2048", "launch-fails", None, None),
])
def test_launch_says_which_variants_it_could_use(kernfit, folder, arguments, code, shared, largest):
    command = ["launch", folder, "--gpu", "h100", "-k", "moved", *arguments.split()]
    status = int(code == "launch-fails")
    [variant] = json.loads(kernfit(*command, "--json", status=status).stdout)["variants"]
    assert [variant[key] for key in ["usable", "reason_code", "shared_bytes", "max_block"]] == [
        not code, code, shared, largest]
    assert ("(shared) not used" if code else "(shared) usable") in kernfit(*command, status=status).stdout


def with_manifest(folder, text, **figures):
    sections = [(b".nv_fatbin", 1, fatbin(entry(cubin(**figures))), 0, 0),
                (b".kernfit.manifest", 1, text.encode(), 0, 0)]
    return save(folder, "a.o", elf(sections))


def manifest(*objects, schema=1):
    return json.dumps({"schema": schema, "kernels": [{"mangled": "kernel", "arch": "sm_80", "objects": objects}]})


def test_spills_are_a_reason_of_their_own(kernfit, tmp_path):
    [reason] = summary_of(kernfit, with_manifest(tmp_path, manifest(), stack=16, spills=4))["reasons"]
    assert (reason["reason_code"], reason["bytes"]) == ("spills", 16) and "kernfit tune --build" in reason["fix"]


def test_a_recursive_callee_is_not_to_be_inlined(kernfit, tmp_path):
    stays = {"bytes": 32, "placement": "local", "reason_code": "in-callee", "reason": "it belongs to descend"}
    for stack, code in (32, "in-callee"), (2**32 - 1, "unbounded-stack"):
        assert reasons_of(summary_of(kernfit, with_manifest(tmp_path, manifest(stays), stack=stack))) == [(code, 1)]


def test_a_later_reason_gets_a_remedy_and_stays_text(kernfit, tmp_path):
    stays = {"bytes": 64, "placement": "local", "reason_code": "new", "reason": "<img>\x1b[2J",
             "file": "=\x1b", "line": 3}
    path = with_manifest(tmp_path, manifest(stays), stack=64)
    assert "kernfit why" in summary_of(kernfit, path)["reasons"][0]["fix"]
    for command in ["report"], ["report", "--csv"], ["launch", "--block", "32"]:
        done = kernfit(*command, path)
        assert "\x1b" not in done.stdout + done.stderr and "<img>\\x1b[2J" in done.stdout
    assert "<img" not in kernfit("report", "--html", "-", path).stdout


@pytest.mark.parametrize("text, cause", [(manifest()[:-3], "corrupt"), (manifest({"bytes": 4}), "corrupt"),
                                         (manifest(schema=2), "unsupported")])
def test_a_bad_manifest_is_named_and_the_kernel_still_listed(kernfit, tmp_path, text, cause):
    done = kernfit("report", with_manifest(tmp_path, text, stack=64), status=2)
    assert cause in done.stderr and "manifest" in done.stderr and "64 bytes" in done.stdout


def test_each_remedy_is_for_a_reason_that_exists(root):
    known = "".join((root / "src" / name).read_text() for name in ["passes/reason.c", "commands/report/summary.c"])
    table = re.sub(r'"\s+"', "", (root / "src/commands/report/remedy.c").read_text())
    codes = " ".join(re.findall(r'^    \{"([^"]*)"', table, re.MULTILINE)).split()
    assert codes and len(set(codes)) == len(codes) and [code for code in codes if f'"{code}"' not in known] == []


@pytest.mark.parametrize("variable, arch", [(None, "sm_75"), (None, "sm_120"), ("KERNFIT_TEST_OLD_NVCC", "sm_90")])
def test_harmless_frames_are_told_from_arrays_without_a_manifest(kernfit, run, nvcc, tmp_path, variable, arch):
    compiler = nvcc if not variable else os.environ.get(variable) or pytest.skip(f"needs {variable}")
    run(compiler, f"-arch={arch}", "-cubin", DATA / "harmless.cu", "-o", tmp_path / "a.cubin")
    kinds = {"printf": "printf", "math": "math", "both": "printf+math", "real": None}
    framed = [kernel for kernel in kernels_of(kernfit, tmp_path) if kernel["stack_bytes"]]
    assert len(framed) >= 9
    for kernel in framed:
        kind = kinds[kernel["name"].split("_")[0]]
        assert (kernel["harmless_stack"], kernel["concern"]) == (kind, None if kind else "stack"), kernel["name"]
    assert len(kernels_of(kernfit, "--attention", tmp_path)) == 5


ACTING_AS_A_USER = """
const all = (selector) => [...document.querySelectorAll(selector)];
const names = () => all("#rows td:first-child").map((cell) => cell.textContent.split("(")[0]);
const seen = { outcome: byId("outcome").textContent, reasons: all("#reasons td").map((cell) => cell.textContent) };
all("th button").find((button) => button.textContent === "Stack").click();
seen.sorted = names().slice(0, 3);
const variant = document.querySelector("tr.variant");
seen.cells = [...variant.cells].slice(2, 7).map((cell) => cell.textContent);
variant.click();
seen.notes = byId("notes").textContent;
variant.previousSibling.dispatchEvent(new KeyboardEvent("keydown", { key: "ArrowDown" }));
seen.next = document.activeElement.firstChild.textContent;
byId("concerned").click();
seen.concerned = names();
return seen;
"""


def test_the_page_in_a_browser(kernfit, run, folder, tmp_path):
    page = tmp_path / "page.html"
    kernfit("report", "--html", page, "--block", "128", folder)
    seen = in_browser(run, page, ACTING_AS_A_USER)
    assert re.findall(r"\d+", seen["outcome"])[:2] == ["8", "7"]
    assert seen["reasons"][::4] == ["2", "1"] and "stored<20>" in seen["reasons"][2] and "index" in seen["reasons"][3]
    assert seen["sorted"] == ["huge", "moved", "variant 1: shared"] and seen["cells"][1:] == ["0", "0", "0", "65,536"]
    assert f"outcomes.cu:{line_of('// moved')} moves to shared" in seen["notes"] and "stored<20>" in seen["next"]
    assert seen["concerned"] == ["huge", "void stored<20>", "void stored<10>"]
