"""Arrays whose move would change a kernel's results. Each has a harmless twin, which shows that it could move."""
import json
import re
from pathlib import Path

import pytest

INPUTS = Path(__file__).parent.parent / "rewrite"


def placed(kernels):
    return [item["placement"] for kernel in kernels for item in kernel["objects"]]


def placements(path):
    return placed(json.loads(path.read_text())["kernels"])


def edited(name, old, new):
    text = (INPUTS / name).read_text()
    assert old in text
    return text.replace(old, new)


@pytest.fixture
def twins(kernfit, nvcc, tmp_path):
    """Compiles a file and its edited twin as one source, and gives the kernels of each."""
    def compile_both(name, hazard, harmless, placement, arch="sm_90"):
        texts = {"given": (INPUTS / name).read_text(), "twin": edited(name, hazard, harmless)}
        includes = "".join(re.findall(r"#include.*\n", texts["given"]))
        (tmp_path / "a.cu").write_text(
            includes + "".join(f"namespace {space} {{\n{text}}}\n" for space, text in texts.items()))
        kernfit("--place", placement, "--json-out", "out.json", nvcc, f"-arch={arch}", "-c", "a.cu", cwd=tmp_path)
        kernels = json.loads((tmp_path / "out.json").read_text())["kernels"]
        return [[kernel for kernel in kernels if f"{space}::" in kernel["name"]] for space in texts]
    return compile_both


@pytest.fixture
def preview(kernfit, tmp_path):
    def rewrite(text, placement):
        (tmp_path / "a.ptx").write_text(text)
        kernfit("opt", "a.ptx", "-o", "b.ptx", "--preview", "--place", placement, "--json-out", "out.json",
                cwd=tmp_path)
        return placements(tmp_path / "out.json")
    return rewrite


@pytest.mark.parametrize("name", ["null_base.cu", "null_base_offset.cu"])
def test_an_offset_from_a_base_that_may_be_null_keeps_the_array_local(twins, name):
    given, twin = twins(name, "offset < sizeof a ? (uintptr_t)a : 0", "(uintptr_t)a", "shared")
    assert (placed(given), placed(twin)) == (["local"], ["shared"])


@pytest.mark.parametrize("name, hazard, harmless", [
    ("scaled_product.cu", "ldexpf(f[t] * f[t + 4096], SHIFT)", "f[t]"),
    ("sign_flip.cu", "flip(f[t] * f[t + 4096])", "flip(f[t])")])
def test_a_product_that_ptxas_may_fuse_through_a_copy_is_not_rounded(twins, name, hazard, harmless):
    [kernel], twin = twins(name, hazard, harmless, "registers")
    # If it moves it was pinned, as by a ptxas that does not fuse through the flip; the driver's still might.
    if placed([kernel]) != ["local"]:
        assert name == "sign_flip.cu" and not any(variant["in_ptx"] for variant in kernel["variants"])
    assert placed(twin) == ["registers"]


def test_packed_products_stay_in_memory(twins, run, nvcc):
    if "sm_100" not in run(nvcc, "--list-gpu-code").stdout:
        pytest.skip("needs an nvcc that knows sm_100")
    given, twin = twins("packed_products.cu", "__fmul2_rn", "__fadd2_rn", "registers", "sm_100")
    assert (placed(given), placed(twin)) == (["local"], ["registers"])


def test_a_loop_whose_predicate_is_reused_may_still_be_unrolled(preview):
    assert preview((INPUTS / "reused_predicate.ptx").read_text(), "selects") == ["local"]
    assert preview(edited("reused_predicate.ptx", "lg2.approx", "neg"), "selects") == ["selects"]


def test_a_second_destination_is_not_taken_for_a_constant(preview):
    text = (INPUTS / "second_destination.ptx").read_text()
    assert preview(text, "registers") == ["local"]
    assert preview(re.sub(r"mbarrier.*", "", text), "registers") == ["registers"]


@pytest.mark.parametrize("callee, placement", [("mov.u32 r, %dynamic_smem_size;", "local"),
                                               ("mov.u32 r, x;", "shared")])
def test_an_indirect_call_may_reach_a_function_with_parameters_in_registers(kernfit, tmp_path, callee, placement):
    (tmp_path / "a.ptx").write_text(edited("register_parameters.ptx", "mov.u32 r, %dynamic_smem_size;", callee))
    kernfit("opt", "a.ptx", "-o", "b.ptx", "--preview", "--dynamic", "--place", "shared", "--json-out", "out.json",
            cwd=tmp_path)
    assert placements(tmp_path / "out.json") == [placement]


def test_a_divisor_that_is_a_power_keeps_its_number_of_uses(twins):
    given, twin = twins("divided_by_power.cu", "ex2.approx", "lg2.approx", "registers")
    assert (placed(given), placed(twin)) == (["local"] * 2, ["registers"] * 2)


def test_a_bound_that_becomes_a_constant_stays_hidden(kernfit, nvcc, tmp_path):
    (tmp_path / "a.cu").write_text("__global__ void clip(float *p, int low, int high) {"
                                   "float x = *p < high ? *p : high; *p = x > low ? x : low; }")
    command = [nvcc, "-arch=sm_90", "-c", "a.cu"]
    kernfit("--json-out", "out.json", *command, cwd=tmp_path)
    entry = json.loads((tmp_path / "out.json").read_text())["kernels"][0]["plan_entry"]
    (tmp_path / "plan").write_text(f"kernfit-plan 1\n{entry} arg1=0 arg2=1\n")
    kernfit("--plan", "plan", *command, cwd=tmp_path, env={"KERNFIT_DUMP": tmp_path})
    [dump] = tmp_path.glob("*-specialise.ptx")
    assert len(re.findall(r"cvt\.rn\.f32\.s32 \S+ %kernfit_spec", dump.read_text())) == 2
