"""kernfit diff: what fails the gate, what matches what, the baseline, and the views for people."""
import json
import re

import pytest
from facts import assert_names
from report_files import cubin, entry, fatbin, host_file, kernels_of, log, save

SPILLING = {"stack": 100, "stores": 100, "loads": 100}


@pytest.fixture
def diff(kernfit, tmp_path):
    return lambda old, new, *arguments, status=None: kernfit(
        "diff", save(tmp_path, "old", old), save(tmp_path, "new", new), *arguments, status=status)


@pytest.fixture
def verdict(diff):
    def compare(*arguments):
        done = diff(*arguments, "--json")
        document = json.loads(done.stdout)
        assert done.returncode == (0 if document["ok"] else 1)
        return document
    return compare


def failing(document):
    return [reason["metric"] for kernel in document["kernels"] for reason in kernel["reasons"]]


def counts(document):
    return {status: count for status, count in document["counts"].items() if count}


@pytest.mark.parametrize("old, new, status, metrics", [
    (SPILLING, SPILLING, "same", []),
    (SPILLING, {}, "helped", []),
    ({"registers": 20}, {"registers": 32, "shared": 64}, "changed", []),
    ({}, {"stack": 8}, "hurt", ["stack"]),
    (SPILLING, {**SPILLING, "stack": 0, "loads": 104}, "hurt", ["spill-loads"]),
    ({}, {"registers": 40}, "hurt", ["occupancy"]),
    ({"registers": 64}, {"registers": 72}, "hurt", ["occupancy", "max-block"]),
    ({"arch": "sm_75"}, {"arch": "sm_75", "registers": 64, "shared": 40000}, "changed", []),
])
def test_only_regressions_fail(verdict, old, new, status, metrics):
    document = verdict(log(**old), log(**new))
    assert document["counts"][status] == 1 and failing(document) == metrics


def test_new_and_gone_kernels_with_totals(verdict):
    old, new = log("kept", **SPILLING) + log("gone", stack=8), log("kept", stack=40) + log("clean", registers=99)
    document = verdict(old, new)
    assert document["ok"] and counts(document) == {"helped": 1, "new": 1, "gone": 1}
    assert document["totals"]["stack"] == {"old": 100, "new": 40}
    assert failing(verdict(old, new + log("dirty", stack=8))) == ["stack"]
    assert verdict(old, new + log("dirty", stack=8), "--allow-new")["ok"]


def test_occupancy_can_be_gated_at_the_real_block_size(verdict):
    assert failing(verdict(log(), log(shared=20000))) == []
    assert failing(verdict(log(), log(shared=20000), "--block", "64")) == ["occupancy"]


def test_unknown_is_no_regression_but_an_unbounded_stack_is(diff, verdict):
    assert "one side only" in diff(cubin(stack=8, toolkit=121), cubin(stack=8, spills=2), status=0).stderr
    assert failing(verdict(cubin(stack=8), cubin(stack=0xffffffff))) == ["stack"]
    assert counts(verdict(cubin(stack=0xffffffff), cubin(stack=0xffffffff))) == {"same": 1}


@pytest.mark.parametrize("rules, metrics", [
    ([], ["stack", "spill-stores", "occupancy"]),
    (["--tolerance", "stack=16,spills=10%,occupancy=25"], []),
    (["--tolerance", "stack=15,spills=9%,occupancy=24%"], ["stack", "spill-stores", "occupancy"]),
    (["--tolerance", "ns::gemm:stack=1K", "--tolerance", "other*:spills=99"], ["spill-stores", "occupancy"]),
    (["--tolerance", "stack=99", "--tolerance", "gemm*:stack=0"], ["stack", "spill-stores", "occupancy"]),
    (["--budget", "gemm*:stack=116,spills=110,occupancy=75"], []),
    (["--budget", "stack=115,spills=999,occupancy=76,registers=39"], ["stack", "occupancy", "registers"]),
    (["--budget", "stack=999,spill-stores=999,spill-loads=99,occupancy=0"], ["spill-loads"]),
    (["--ignore", "ns::gemm"], []),
])
def test_tolerances_and_budgets(verdict, rules, metrics):
    name = "_ZN2ns4gemmIfEEvPT_"
    assert failing(verdict(log(name, **SPILLING), log(name, registers=40, stack=116, stores=110, loads=100),
                           *rules)) == metrics


def test_rules_from_a_file(diff, tmp_path):
    rules = "# accepted\r\n\r\nbudget\t'ker*:stack=8'  # for now\r\nignore typo\r\n".encode("utf-8-sig")
    done = diff(log(), log(stack=8), "--rules", save(tmp_path, "rules", rules), status=0)
    assert re.search(r"budget.* 8 B", done.stdout) and "'typo'" in done.stderr
    done = diff(log(), log(), "--rules", save(tmp_path, "rules", "\nbudget stak=1"), status=2)
    assert_names(done.stderr, "rules:2:", "'stak'")


@pytest.mark.parametrize("rule", ["stack", "stack=", "stack=-1", "stack=5%", "k:", "", "stack=1x"])
def test_a_malformed_budget_is_refused(diff, rule):
    assert "kernfit help diff" in diff(log(), log(), "--budget", rule, status=2).stderr


@pytest.mark.parametrize("arguments, cause", [
    (["--budget", "typo:stack=0"], "'typo'"),
    (["--budget", "gone:stack=0"], "'gone'"),
    (["--budget", "moved=8"], "unknown"),
    (["--kernel", "kept", "--kernel", "typo"], "'typo'"),
])
def test_a_check_that_could_not_fail_never_passes(diff, arguments, cause):
    document = json.loads(diff(log("kept") + log("gone"), log("kept"), *arguments, "--json", status=2).stdout)
    assert not document["ok"] and cause in document["problems"][0]


def test_a_budget_for_a_kernel_that_was_left_out_is_named(diff):
    both = log("one") + log("two", stack=8)
    assert_names(diff(both, both, "--budget", "two:stack=0", "-k", "one", status=0).stderr, "'two'", "--kernel")


def test_a_kernel_that_can_no_longer_run_fails_whatever_is_tolerated(verdict):
    old = log("tile", shared=49152)
    new = ("ptxas error   : Entry function 'tile' uses too much shared data (0xc400 bytes, 0xc000 max)\n"
           + log("tile", shared=50176))
    assert failing(verdict(old, new, "--tolerance", "shared=100%,occupancy=100")) == ["cannot-run"]
    assert failing(verdict(log("other"), log("other") + new, "--allow-new")) == ["cannot-run"]
    assert counts(verdict(new, old)) == {"helped": 1}
    assert "cannot-run" in failing(verdict(log(registers=64), log(registers=72), "--block", "1024"))


def test_a_kernel_must_keep_code_for_its_architecture(diff, verdict):
    old, ptx = fatbin(entry(cubin(arch=75), 75), entry(cubin(arch=80))), entry(b".version 7.0\n", 70, kind=1)
    assert failing(verdict(old, fatbin(entry(cubin(arch=80))))) == ["cannot-run"]
    assert failing(verdict(old, fatbin(entry(cubin(arch=75), 75)))) == ["cannot-run"]
    assert "--jit --arch sm_75" in diff(old, fatbin(entry(cubin(arch=80)), ptx), status=2).stderr
    # Code for sm_80 runs on sm_86 too.
    assert verdict(fatbin(entry(cubin(arch=86), 86), entry(cubin(arch=80))), fatbin(entry(cubin(arch=80))))["ok"]


def test_builds_with_nothing_to_compare_never_pass(diff):
    assert "architecture" in diff(log(arch="sm_80"), log(arch="sm_90"), status=2).stderr


@pytest.mark.parametrize("old, new", [("_Z1kPi", "_Z1kPii"), ("_Z1kILi4EEvPi", "_Z1kILi8EEvPi")],
                         ids=["parameter", "template argument"])
def test_a_new_symbol_does_not_hide_a_regression(verdict, old, new):
    document = verdict(log(old), log(new, registers=72), "--allow-new")
    assert failing(document) == ["occupancy", "max-block"] and document["kernels"][0]["compared_with"] == old
    assert verdict(log(old, **SPILLING), log(new, **SPILLING))["ok"]


def test_a_recursive_kernel_s_frame_may_not_grow(verdict):
    warning = "ptxas warning : Stack size for entry function 'kernel' cannot be statically determined\n"
    assert failing(verdict(warning + log(stack=8), warning + log(stack=16))) == ["stack"]


def anonymous(file, digits, tail="6hiddenEPi"):
    namespace = f"_GLOBAL__N__{digits}_{len(file)}_{file}_{digits[::-1]}"
    return f"_ZN{len(namespace)}{namespace}{tail}"


@pytest.mark.parametrize("old, new", [
    (anonymous("a_cu", "05ade169"), anonymous("a_cu", "77e1f00d")),
    (anonymous("a_cu", "05ade169"), anonymous("renamed_cu", "77e1f00d")),
    (anonymous("a_cu", "05ade169", "1kE" + "i" * 2000), anonymous("a_cu", "77e1f00d", "1kE" + "i" * 2000)),
    ("__nv_static_22__05ade169_4_a_cu_16310__Z4statPi", "__nv_static_20__77e1f00d_4_a_cu_901__Z4statPi"),
    ("_Z3appIZN33_INTERNAL_05ade169_5_an_cu__Z1fPi1gEPiEUlvE_EvT_",
     "_Z3appIZN33_INTERNAL_77e1f00d_5_an_cu__Z1fPi1gEPiEUlvE_EvT_"),
    ("_ZN3cub17CUB_200500_800_NS4SortEv", "_ZN3cub17CUB_300001_SM_8004SortEv"),
], ids=["anonymous", "renamed file", "too long to demangle", "static with -rdc", "lambda", "CUB version"])
def test_a_kernel_still_matches_when_only_a_hash_changes(verdict, old, new):
    assert counts(verdict(log(old, stack=8), log(new, stack=8))) == {"same": 1}
    assert counts(verdict(log(old, stack=8), log(new, stack=16))) == {"hurt": 1, "failing": 1}


def test_namesakes_are_kept_apart(verdict):
    old = log(anonymous("a_cu", "11111111"), stack=8) + log(anonymous("b_cu", "22222222"), stack=80)
    new = log(anonymous("b_cu", "33333333"), stack=72) + log(anonymous("a_cu", "44444444"), stack=4)
    assert counts(verdict(old, new)) == {"helped": 2}
    assert counts(verdict(log(stack=8) + log(stack=80), log(stack=80) + log(stack=8) + log(stack=8))) == {"same": 2}
    assert counts(verdict(log("_Z1kPi") + log(arch="sm_80"), log("_Z1kPf") + log())) == {"new": 2, "gone": 2}


def test_one_flag_refreshes_the_baseline(kernfit, tmp_path):
    baseline, build = tmp_path / "kernels.json", save(tmp_path, "build.log", log("b", **SPILLING) + log("a", "sm_80"))
    assert_names(kernfit("diff", baseline, build, status=2).stderr, baseline, "--update")
    kernfit("diff", "--update", baseline, build)
    assert kernels_of(kernfit, baseline) == kernels_of(kernfit, build.name, cwd=tmp_path)
    kernfit("diff", baseline, build)

    build.write_text(log("b", stack=200))
    kernfit("diff", baseline, build, status=1)
    kernfit("diff", "--update", "--arch", "sm_90", baseline, build)
    assert [(kernel["name"], kernel["stack_bytes"])
            for kernel in json.loads(baseline.read_text())["kernels"]] == [("a", 0), ("b", 200)]
    baseline.write_bytes(baseline.read_text().encode("utf-16"))
    kernfit("diff", baseline, build)


def test_a_refresh_destroys_nothing(diff, kernfit, tmp_path):
    report = kernfit("report", "--json", input=log()).stdout
    for old, new in (log(), log()), ('{"name": "package"}', log()), (report, cubin()[:-9]):
        diff(old, new, "--update", status=2)
        assert (tmp_path / "old").read_text() == old


@pytest.mark.parametrize("spoil, cause", [
    (lambda text: text[:-9], "truncated"),
    (lambda text: text.replace("    {", "<<<<<<< HEAD\n    {"), "merge conflict"),
    (lambda text: text.replace('"registers": 32', '"registers": "32"'), '"registers"'),
    (lambda text: text.replace('"schema": 1', '"schema": 2'), "schema 2"),
])
def test_a_spoiled_baseline_never_passes(diff, kernfit, spoil, cause):
    assert cause in diff(spoil(kernfit("report", "--json", input=log()).stdout), log(), status=2).stderr


def test_a_build_that_cannot_be_read_never_passes(diff):
    diff(log(), "", status=2)
    done = diff(log(), log() + "Compiling entry function 'a'\nCompiling entry function 'b'\nUsed 8 registers", status=2)
    assert "incomplete" in done.stdout


@pytest.mark.parametrize("end, cause", [("Function properties for b\n", "no stack or no registers"),
                                        ("Used 32 registers, used 1 barriers, 0 by", "middle of a line")])
def test_a_log_that_was_cut_short_never_passes(diff, end, cause):
    rest = log("b") + log("c")
    assert cause in diff(log("a") + rest, log("a") + rest[:rest.index(end) + len(end)], status=2).stderr


def test_a_log_needs_no_last_line_end(verdict):
    assert counts(verdict(log("a") + log("b"), log("a").rstrip())) == {"same": 1, "gone": 1}


def test_a_report_that_was_incomplete_stays_so(diff, kernfit, tmp_path):
    report = kernfit("report", "--json", save(tmp_path, "a", log()), save(tmp_path, "b", cubin()[:-9]), status=2).stdout
    assert re.search("incomplete.*/b: truncated", diff(log(), report, status=2).stderr)


LTO_OBJECT = host_file(fatbin(entry(b"intermediate", 80, kind=8)))
PTX_OBJECT = host_file(fatbin(entry(cubin(b"steady"))), fatbin(entry(b".version 7.0\n", 80, kind=1)))


@pytest.mark.parametrize("contents, cause", [
    (LTO_OBJECT, "LTO code"), (PTX_OBJECT, "--jit"), (b"", "empty"), (b"\x7fE", "damaged"),
    (bytes(999), "damaged"), (cubin(b"hist")[:-9], "truncated"), (None, "broken link"),
], ids=["LTO", "PTX", "empty", "two bytes", "zeros", "truncated", "link"])
def test_a_kernel_in_a_file_without_figures_is_not_taken_for_removed(kernfit, tmp_path, contents, cause):
    folder, baseline = tmp_path / "build", tmp_path / "kernels.json"
    folder.mkdir()
    save(folder, "steady.o", cubin(b"steady"))
    changing = save(folder, "hist.o", cubin(b"hist", stack=128))
    kernfit("diff", "--update", baseline, folder)
    stored = baseline.read_text()
    changing.unlink()
    assert counts(json.loads(kernfit("diff", "--json", baseline, folder).stdout)) == {"same": 1, "gone": 1}

    if contents is None:
        changing.symlink_to("missing")
    else:
        changing.write_bytes(contents)
    [problem] = json.loads(kernfit("diff", "--json", baseline, folder, status=2).stdout)["problems"]
    assert "hist.o" in problem and cause in problem
    assert cause in kernfit("diff", "--markdown", baseline, folder, status=2).stdout
    kernfit("diff", "--update", baseline, folder, status=2)
    assert baseline.read_text() == stored


def test_text(diff):
    lines = diff(log("a") + log("b", stack=8), log("a", stack=96) + log("b"), status=1).stdout.splitlines()
    *rows, _, total, tally, result = [" ".join(line.split()) for line in lines]
    assert rows == ["FAIL hurt sm_90 a", "stack 0 B -> 96 B", "helped sm_90 b", "stack 8 B -> 0 B", ""]
    assert total == "stack 8 B -> 96 B (+1100.0%)"
    assert_names(tally, "1 helped", "1 hurt", "0 new", "0 gone", "0 changed")
    assert_names(result, 1, "fails")


def test_markdown_keeps_names_inside_their_cell(diff):
    name = b"a|b`c``<img>\n@all"
    text = diff(cubin(name), cubin(name, stack=8), "--markdown", status=1).stdout
    assert "| **fail** | hurt | ``` a\\|b`c``<img>\\x0a@all ``` | sm_80 | **stack 0 B -> 8 B** |\n" in text
