"""What nvcc, ptxas and nvlink say is never dropped, and a failed build never reads as healthy."""
import json
import re
from pathlib import Path

import pytest
from facts import assert_names, names
from report_files import by_name, log

LOGS = Path(__file__).parent / "report_data" / "logs"

FAILED = "The build failed"

# log: each kernel's expected fields, the codes of the messages, what the text must name, and whether the build failed
ANSWERS = {
    "regcount_full": ({"gather_ring": {"concern": "cannot-run"}}, ["callee-registers", "spills"],
                      ["nvlink", "merge_step", 32, 254], True),
    "wgmma_capped_full": ({"persistent_matmul": {"concern": "cannot-run", "registers": None}}, ["too-few-registers"],
                          [128, 154, "__launch_bounds__(384, 1)"], True),
    "params_overflow": ({"assemble": {"concern": "cannot-run", "parameter_bytes": 4224}}, ["parameters-too-large"],
                        [4224, 4096], True),
    "shared_too_big_full": ({"score_tile": {"concern": "cannot-run"}}, ["shared-too-large"],
                            [50176, 49152, "extern __shared__"], True),
    "warn_spills_real": ({"map_pairs": {"concern": "spills", "stack_bytes": 160, "spill_store_bytes": 420,
                                        "spill_load_bytes": 296, "registers": None}}, [], [420], False),
    "allocation_failed": ({"tile_matmul": {"refusal": None}}, ["too-few-registers", "wgmma-serialized"],
                          [255, "C7600", "C7516"], True),
    "stack_unknown": ({"sweep_rows<3>": {"concern": "unbounded-stack"}, "fold_all": {"concern": "unbounded-stack"}},
                      [], ["no known bound"], False),
    "bounds_ignored_full": ({"map_pairs": {"registers": 64}}, ["bounds-ignored"],
                            ["__launch_bounds__", ".minnctapersm"], False),
    "role_split": ({"role_split": {"spill_store_bytes": 400}}, ["setmaxnreg-ignored"], ["setmaxnreg", "C7508"], False),
    "gain_tables": ({"apply_gain": {"registers": 10}}, ["constants-too-large"], [72000, "__constant__"], True),
    "fitted_curves": ({"eval_fits": {"concern": "cannot-run"}, "clear_rows": {"concern": None}},
                      ["constants-too-large"], ["--disable-optimizer-constants"], True),
    "mix_rows": ({}, ["smem-spilling-refused"], ["enable_smem_spilling", "printf", "C7800"], True),
    "separate_helper": ({"relax_all": {"spill_store_bytes": 0}}, ["maxrregcount", "spills"],
                        ["relax_cells:", 388], False),
    "old_helpers": ({"cool_grid": {"registers": 30}}, ["spills"], ["heat_loss:", 52], False),
    "blend_bands": ({"blend_bands": {"register_cap": 40}}, ["maxrregcount"], ["-maxrregcount", 40], False),
}
WRAPPINGS = {
    "plain": "{}\n",
    "MSBuild": "  2>CUDACOMPILE : {} [C:\\work\\app.vcxproj]\r\n",
    "time stamps": "2025-03-04T10:11:12.1234567Z #12 34.56 {}\n",
}


def words_of(done):
    return " ".join(done.stdout.split())


def report(kernfit, text, *arguments, **options):
    return json.loads(kernfit("report", "--json", *arguments, input=text, **options).stdout)


def messages_of(document):
    return document["messages"] + [message for kernel in document["kernels"] for message in kernel["messages"]]


@pytest.mark.parametrize("wrapping", WRAPPINGS)
@pytest.mark.parametrize("name", ANSWERS)
def test_each_log_is_answered_in_full(kernfit, name, wrapping):
    expected, codes, facts, has_failed = ANSWERS[name]
    text = "".join(map(WRAPPINGS[wrapping].format, (LOGS / f"{name}.log").read_text().splitlines()))
    document = report(kernfit, text)
    found = {re.sub(r"^void |\(.*", "", kernel["name"]): kernel for kernel in document["kernels"]}
    assert len(document["kernels"]) == len(expected)
    assert {name: {key: found[name][key] for key in fields} for name, fields in expected.items()} == expected
    assert sorted(message["code"] for message in messages_of(document)) == codes
    assert bool(document["build_failure"]) == has_failed
    # Alone a kernel gets a paragraph, and among others a row.
    for others in "", "ptxas info    : 0 bytes gmem\n" + log("one") + log("two"):
        said = words_of(kernfit("report", input=text + others))
        assert_names(said, *facts)
        assert said.startswith(FAILED) == has_failed and "No stack" not in said


@pytest.mark.parametrize("name", [name for name, (kernels, *_, failed) in ANSWERS.items() if kernels and failed])
def test_no_kernel_of_a_failed_build_can_be_launched(kernfit, name):
    for kernel, fields in ANSWERS[name][0].items():
        for more in [], ["--opt-in", "--shared", "1K"]:
            done = kernfit("launch", "--json", LOGS / f"{name}.log", "-k", kernel, "--block", "128", *more, status=1)
            answer = json.loads(done.stdout)
            [error] = [finding for finding in answer["findings"] if finding["severity"] == "error"]
            assert error["code"] == ("refused" if fields.get("concern") else "build-failed")
            assert names(error["message"], ANSWERS[name][2][0]) and answer["nearest"] is None


@pytest.mark.parametrize("view", [[], ["--attention"], ["--csv"], ["--json"], ["--html", "-"]])
def test_a_filter_does_not_hide_that_the_build_failed(kernfit, view):
    done = kernfit("report", LOGS / "fitted_curves.log", "-k", "clear_rows", *view)
    assert "the build failed: eval_fits" in done.stderr and "no kernel needs" not in done.stderr
    assert view == ["--csv"] or re.search("build failed|build_failure\": \"", done.stdout)


@pytest.mark.parametrize("line", [
    "ptxas fatal   : Something new went wrong",
    "nvlink error   : Undefined reference to '_Z3fooi' in 'a.o'",
    "nvcc error   : 'ptxas' died due to signal 9 (Kill signal)",
    "a.cu(3): error: expected an expression",
    "collect2: error: ld returned 1 exit status",
    "clang++: error: ptxas command failed with exit code 255",
    "g++: fatal error: Killed signal terminated program cc1plus",
    "a.obj : error LNK2019: unresolved external symbol foo",
    "make[2]: *** [Makefile:3: a.o] Error 255",
    "ninja: build stopped: subcommand failed.",
    "FAILED: [code=137] CMakeFiles/app.dir/a.cu.o",
    "LLVM ERROR: out of memory",
    "/usr/bin/ld: cannot find -lcudart",
    "a.cu:(.text+0x5): undefined reference to 'foo'",
    "error: command 'nvcc' failed with exit code 255",
])
def test_an_unknown_error_is_quoted(kernfit, line):
    done = kernfit("report", input=log("one") + log("two") + line + "\n", status=2)
    assert words_of(done).startswith(FAILED) and " ".join(line.split()) in words_of(done)


def test_a_failed_step_gives_way_to_its_error(kernfit):
    error = "a.o: undefined reference to `foo'"
    done = kernfit("report", input=f"{log('one')}{log('two')}FAILED: app\n{error}\n", status=2)
    assert "undefined reference to 'foo'" in words_of(done)


@pytest.mark.parametrize("line", [
    'a.cu(3): warning #177-D: variable "error" was declared but never referenced',
    "-- Performing Test HAVE_ATOMICS - Failed",
    "[ 50%] Building CUDA object error.cu.o",
    "    0 Error(s)",
    "-- Download failed: trying the next address",
    "largest error: 0.001",
])
def test_other_talk_of_errors_is_no_failure(kernfit, line):
    document = report(kernfit, line + "\n" + log())
    assert document["build_failure"] is None and not document["messages"]


@pytest.mark.parametrize("line, code, facts", [
    ("ptxas info    : (C7999) Something new about registers", "unknown", ["Something new about registers"]),
    ("ptxas warning : Something new in function 'one'", "unknown", ["ptxas warning : Something new"]),
    *[(f"ptxas info    : (C7504) Potential Performance Loss: 'setmaxnreg' ignored {why}.", "setmaxnreg-ignored", [fact])
      for why, fact in [
        ("to allow debugging", "-G"), ("to maintain compatibility across compilation units", "-rdc"),
        ("to maintain compatibility into 'extern' call", "printf"),
        ("to maintain minimum register requirements", "setmaxnreg.dec"), ("for a new reason", "for a new reason")]],
    *[(f"ptxas a.ptx, line 4; error   : Pragma 'enable_smem_spilling' {why}", "smem-spilling-refused", facts)
      for why, facts in [
        ("is not allowed for dynamic SMEM", ["dynamic shared"]),
        ("cannot be specified for device functions", ["device function", "move"]),
        ("is not allowed for per-function compilation modes", ["-G", "-rdc"])]],
    ("nvlink error   : File uses too much global constant data (0x11940 bytes, 0x10000 max) (target: sm_90)",
     "constants-too-large", [72000]),
    ("ptxas info    : Function properties for _Z5relaxi\n    8 bytes stack frame, 12 bytes spill stores, 4 bytes spill "
     "loads", "spills", ["relax:", 12]),
])
def test_a_message_is_shown_with_kernels_or_without(kernfit, line, code, facts):
    [message] = messages_of(report(kernfit, f"{line}\n{log('one')}"))
    assert message["code"] == code
    for kernels in "", log("one") + log("two"):
        shown = kernfit("report", input=f"{line}\n{kernels}").stdout
        assert_names(shown, *facts, f"one: {message['message']}" if "'one'" in line else message["message"])
    done = kernfit("report", "--csv", input=f"{line}\n{log('one')}")
    assert_names(done.stdout + done.stderr, *facts)


def test_a_message_about_many_kernels_is_said_once(kernfit):
    text = "".join(f"ptxas info    : Overriding maximum register limit 256 for 'k{i}' with  40 of maxrregcount option\n"
                   + log(f"k{i}") for i in range(30))
    said = words_of(kernfit("report", input=text))
    assert said.count("-maxrregcount") == 1 and re.search(r"\b27 more: -maxrregcount\D*40\b", said)
    assert len(re.findall(r"k\d+[,:]", words_of(kernfit("report", "--all", input=text)))) == 30


def test_a_refusal_goes_to_its_own_architecture_and_survives_saving(kernfit):
    refusal = "ptxas error   : Entry function 'tile' uses too much shared data (0xc400 bytes, 0xc000 max)\n"
    text = log("tile", "sm_75", shared=1024) + refusal + log("tile", "sm_80", shared=50176)
    saved = kernfit("report", "--json", input=text).stdout
    for kernels in json.loads(saved)["kernels"], report(kernfit, saved, status=None)["kernels"]:
        assert {kernel["arch"]: kernel["concern"] for kernel in kernels} == {"sm_75": None, "sm_80": "cannot-run"}
    assert "[refused]" in kernfit("launch", "-", "--block", "32", input=saved, status=1).stdout


def test_a_warning_needs_attention(kernfit):
    text = (LOGS / "bounds_ignored_full.log").read_text() + log("other")
    assert list(by_name(report(kernfit, text, "--attention")["kernels"])) == ["map_pairs(float const*, int, float*)"]
