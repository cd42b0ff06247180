"""kernfit why: the fixes for spills keep the block, and know setmaxnreg."""
import json
import re

import pytest
from why_support import objects_of


@pytest.fixture(scope="module")
def spill_of(kernfit, nvcc, root):
    def explain(name, *arguments):
        done = kernfit("why", "--json", "-a", "sm_90a", root / f"tests/why/fixes/{name}.cu", *arguments)
        (spill,) = objects_of(json.loads(done.stdout), name)
        return spill
    return explain


def test_an_ignored_setmaxnreg_is_cured_by_a_second_argument(spill_of):
    spill = spill_of("role_split", "--try")
    first, *others = spill["fixes"]
    assert "setmaxnreg" in spill["reason"] and [fix["kind"] for fix in others] == ["less-live"]
    assert "__launch_bounds__(384, 1)" in first["text"] and first["trial"]["stack_bytes"] == 0


def test_no_bound_cures_a_setmaxnreg_that_rdc_ignores(spill_of):
    spill = spill_of("role_split", "--", "-rdc=true")
    assert "setmaxnreg" in spill["reason"] and "-rdc" in spill["reason"]
    assert [fix["kind"] for fix in spill["fixes"]] == ["setmaxnreg", "less-live"]


def test_a_second_argument_is_offered_if_it_only_cuts_the_spills(spill_of):
    spill = spill_of("share_of_total", "--try")
    first = spill["fixes"][0]
    assert "__launch_bounds__(512, 1)" in first["text"] and 0 < first["trial"]["stack_bytes"] < spill["bytes"]
    assert first["trial"]["helps"] and not first["trial"]["removes_finding"]
    assert "ptxas chose" in spill["reason"] and not any("raising" in text for text in spill["will_not_help"])


def test_a_block_is_split_only_if_the_kernel_cannot_tell(kernfit, nvcc, root, tmp_path):
    source = (root / "tests/why/moment_matrix.cu").read_text()
    counting = source.replace("moment_matrix", "counts_on_block").replace("blockDim.x", "1024")
    (tmp_path / "a.cu").write_text(source + counting)
    answer = json.loads(kernfit("why", "--json", "-a", "sm_90", tmp_path / "a.cu").stdout)
    offered = {name: [(re.search(r"__launch_bounds__\((.*?)\)", fix["text"])[1], fix["changes_launch"])
                      for fix in objects_of(answer, name)[0]["fixes"] if fix["kind"] == "launch-bounds"]
               for name in ["moment_matrix", "counts_on_block"]}
    assert offered == {"moment_matrix": [("512, 1", True), ("1024, 1", False)], "counts_on_block": [("1024, 1", False)]}
