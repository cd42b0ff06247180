"""kernfit why finds the variable, the cause and the line; and the documented cures work."""
import json
import os
import re
from pathlib import Path

import pytest
import why_support
from why_support import fix_of, kernels_named, objects_of

why = why_support.why

ROOT = Path(__file__).resolve().parents[2]
CASES = ROOT / "tests" / "why"
EXPECTED = json.loads((CASES / "expected.json").read_text())


@pytest.fixture(scope="module")
def answers(why, tmp_path_factory):
    """Most of nvcc's time is its start, so the cases are compiled as two files that include them."""
    files = sorted({case["file"] for case in EXPECTED})
    folder = tmp_path_factory.mktemp("cases")
    halves = [folder / "first.cu", folder / "second.cu"]
    for half, path in enumerate(halves):
        path.write_text("#include <alloca.h>\n#include <cstdio>\n" + "".join(
            f'namespace case_{name[:-3]} {{\n#include "{CASES / name}"\n}}\n'
            for name in files[half::2] if name != "rule_dispatch.cu"))
    # A function pointer changes how ptxas treats every function of its file.
    plain = why(*halves, CASES / "rule_dispatch.cu", *sorted((CASES / "varied").glob("*.cu")))
    return {(): plain, ("-DCOUNT_VISITS",): why(CASES / "ray_cells.cu", "--", "-DCOUNT_VISITS")}


def version_of(text):
    return [int(part) for part in text.split(".")]


@pytest.fixture(scope="module")
def release(run, nvcc):
    return version_of(re.search(r"release ([\d.]+)", run(nvcc, "--version").stdout)[1])


@pytest.mark.parametrize("case", EXPECTED, ids=lambda case: case["kernel"] + "".join(case["flags"]))
def test_labelled_case(answers, release, case):
    if "later" in case and release >= version_of(case["later"]["from"]):
        case = {**case, **case["later"]}
    found = objects_of(answers[tuple(case["flags"])], case["kernel"])
    assert len(found) == len(case["objects"])
    for want in case["objects"]:
        (got,) = [item for item in found if item["name"] == want["name"]]
        assert got["cause"] in ([want["cause"]] if isinstance(want["cause"], str) else want["cause"])
        assert got["line"] in [want["line"], *want.get("also_lines", [])]
        assert got["file"].endswith(want.get("line_file", case["file"]))
        assert want["index"] in (None, got["index"])
    stack = max(case["stack_bytes"], case["cumulative_stack_bytes"] or 0)
    assert min(0.75 * stack, stack - 4) <= sum(item["bytes"] or 0 for item in found) <= stack


def labels_in_comments():
    """{kernel: {(name, cause, index, reason): lines}}"""
    labels, more_lines = {}, {}
    for path in sorted((CASES / "varied").glob("*.cu")):
        for number, line in enumerate(path.read_text().splitlines(), 1):
            label = re.search(r"\S +// (expect|also) (\w+) (\S+) ?(.*)", line)
            for name in label[3].split(",") if label else []:
                if label[1] == "also":
                    more_lines.setdefault((label[2], name), []).append(number)
                else:
                    labels.setdefault(label[2], {})[(name, *(label[4].split() + ["*"])[:3])] = [number]
    return {kernel: {key: lines + more_lines.get((kernel, key[0]), []) for key, lines in wanted.items()}
            for kernel, wanted in labels.items()}


@pytest.mark.parametrize("name, wanted", labels_in_comments().items(), ids=labels_in_comments())
def test_varied_case(answers, name, wanted):
    kernels = kernels_named(answers[()], name)
    assert kernels
    for kernel in kernels:
        assert len(kernel["objects"]) == len(wanted) and kernel["unattributed_bytes"] == 0
        for (variable, cause, index, reason), lines in wanted.items():
            (got,) = [item for item in kernel["objects"]
                      if (item["name"] or "-") == variable and cause in ("*", item["cause"])]
            assert got["line"] in lines and index in ("*", got["index"] or "-")
            assert reason == "*" or got["loops"][0]["reason"] == reason


def test_the_details_of_a_finding_in_a_header(answers):
    (weight,) = objects_of(answers[()], "charge_deposit")
    assert (weight["type"], weight["declaration"]["line"], weight["column"]) == ("double[6]", 8, 9)
    assert [(Path(at["file"]).name, at["line"], at["inlined"]) for at in weight["callers"]] == [
        ("charge_deposit.cuh", 24, True), ("charge_deposit.cu", 8, True)]
    assert "load" in weight["index_depends_on"]
    assert objects_of(answers[()], "band_boost")[0]["index_depends_on"] == ["parameter"]


def test_a_view_is_not_taken_for_its_array(answers):
    assert {item["name"]: item["type"] for item in objects_of(answers[()], "keep_best")} == {
        "score": "float[8]", "owner": "int[8]"}
    assert objects_of(answers[()], "twist")[0]["file"].endswith("views.cu")


@pytest.mark.parametrize("kernel, name", [
    ("add_cells", "cell"), ("add_cells", "total"), ("nearest_shape", "ray"), ("nearest_shape", "hit")])
def test_an_object_is_passed_to_an_indirect_call(answers, kernel, name):
    (item,) = [item for item in objects_of(answers[()], kernel) if item["name"] == name]
    assert item["cause"] == "address-escapes" and fix_of(item, "direct-call")


def test_a_table_of_functions_has_its_real_type(answers):
    (arms,) = [item for item in objects_of(answers[()], "add_cells") if item["name"] == "arms"]
    assert (arms["type"], arms["cause"]) == ("void (*[3])(Total &, const Cell &)", "dynamic-index")


def test_a_struct_that_was_split_keeps_its_size(answers):
    assert [item["bytes"] for item in objects_of(answers[()], "split_moments")] == [12, 12]


def test_a_shared_slot_is_counted_once(answers):
    assert {item["name"]: (item["bytes"], item["size_bytes"]) for item in objects_of(answers[()], "shared_slot")} == {
        "deck": (280, 280), "tally": (0, 160)}


def test_scratch_is_harmless_and_comes_last(answers):
    assert [item["heat"] for item in objects_of(answers[()], "mixed_frame")] == ["hot", "harmless", "harmless"]


def test_scratch_is_not_charged_to_the_array_beside_it(answers):
    assert [(item["name"], item["bytes"], item["heat"]) for item in objects_of(answers[()], "beside_sine")][0] == (
        "table", 256, "cold")


@pytest.fixture(scope="module")
def newer(why):
    """From 13.1 volatile accesses stay, and from 13.4 the slow path of sinf has no loop."""
    new = os.environ.get("KERNFIT_TEST_NEW_NVCC") or pytest.skip("needs KERNFIT_TEST_NEW_NVCC")
    return why(CASES / "varied/toolkits.cu", env={"PATH": f"{os.path.dirname(new)}:{os.environ['PATH']}"})


def test_a_newer_toolkit_gives_the_same_answers(answers, newer):
    def essence(kernel):
        return [(item["name"], item["cause"], item["line"], item["heat"], item["name"] and item["bytes"])
                for item in kernel["objects"]]
    for name in ("beside_sine", "volatile_view"):
        assert essence(*kernels_named(newer, name)) == essence(*kernels_named(answers[()], name))


def test_spills_have_their_cap_lines_and_cure(answers):
    (spill,) = objects_of(answers[()], "moment_matrix")
    assert (spill["register_cap"], spill["cap_source"]) == (32, "launch-bounds")
    assert 64 < spill["vanishes_at_registers"] <= 128
    assert spill["traffic"][0]["line"] == 11 and spill["traffic"][0]["loads"] > 0
    (kernel,) = kernels_named(answers[()], "moment_matrix")
    assert 4 * sum(at["stores"] for at in spill["traffic"]) == kernel["spill_store_bytes"]


def test_the_write_that_keeps_an_array_alive(answers):
    (trail,) = objects_of(answers[("-DCOUNT_VISITS",)], "ray_cells")
    assert [at["line"] for at in trail["kept_alive_by"]] == [11]
    assert objects_of(answers[()], "ray_cells") == []  # the same file without that line


def test_a_struct_with_an_indexed_member_is_to_be_split(answers):
    assert "'pending'" in fix_of(objects_of(answers[()], "walk_tree")[0], "split-struct")["text"]


EXAMPLES = [(section.split()[0], stage, code)
            for section in (ROOT / "docs" / "causes.md").read_text().split("\n## ")[1:]
            for stage, code in re.findall(r"```cuda\n// (before|after)\n(.*?)```", section, re.S)]


@pytest.fixture(scope="module")
def documented(why, tmp_path_factory):
    folder = tmp_path_factory.mktemp("documented")
    for number, (cause, _, code) in enumerate(EXAMPLES):
        with open(folder / ("pointers.cu" if cause == "call-frame" else "plain.cu"), "a") as source:
            source.write(f"#include <alloca.h>\n#include <cstdio>\nnamespace example_{number} {{\n{code}}}\n")
    return why(*folder.iterdir())["kernels"]


@pytest.mark.parametrize("number", range(len(EXAMPLES)), ids=[f"{cause}-{stage}" for cause, stage, _ in EXAMPLES])
def test_documented_example(documented, number):
    cause, stage, _ = EXAMPLES[number]
    (kernel,) = [kernel for kernel in documented if f"example_{number}::" in kernel["name"]]
    assert {item["cause"] for item in kernel["objects"]} == ({cause} if stage == "before" else set())
    assert stage == "before" or kernel["stack_bytes"] == 0


def test_every_cause_is_documented():
    named = set(re.findall(r'X\(CAUSE_\w+, "(.*?)"', (ROOT / "src/commands/why/model/explanation.h").read_text()))
    assert named == {cause for cause, stage, _ in EXAMPLES if stage == "after"}
    table = (ROOT / "docs" / "causes.md").read_text().split("\n## ")[0]
    assert named == set(re.findall(r"\]\(#(.*?)\)", table))
