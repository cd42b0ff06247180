"""A plan's constants, from the wrapper to the commands that read its object."""
import csv
import io
import json

import pytest
import why_support
from report_files import by_name, kernels_of

why = why_support.why

SOURCE = """extern "C" __global__ void series(const float *x, int terms, float *out) {
    float basis[40] = {1, x[threadIdx.x]};
    for (int k = 2; k < terms; k++) basis[k] = 2 * basis[1] * basis[k - 1] - basis[k - 2];
    for (int k = 0; k < terms; k++) out[k * blockDim.x + threadIdx.x] = basis[k] * basis[terms - 1 - k];
}
struct Shape { float scale; short width; size_t count; int *cells; };
extern "C" __global__ void rows(Shape shape, char *flag) {
    for (size_t i = threadIdx.x; i < shape.count; i += 64) shape.cells[i] = (int)i / shape.width + (int)shape.scale;
}
extern "C" __global__ void waits(volatile int *flag, int n) {
    int held[40];
    for (int i = 0; i < n; i++) held[i] = flag[i];
    while (*flag != n) {}
    for (int i = 0; i < n; i++) flag[i] = held[n - 1 - i];
}
"""
NINE = "arg1=9 blockdim=128x1x1"
SHAPE = "arg0+4:2=-7 arg0+8:8=5000000000"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("specialise")
    (folder / "a.cu").write_text(SOURCE)
    return folder


@pytest.fixture(scope="module")
def build(kernfit, nvcc, folder):
    def build_with(name, *options, arch="sm_90", status=0):
        done = kernfit(*options, "--json-out", f"{name}.json", nvcc, f"-arch={arch}", "-c", "a.cu", "-o", f"{name}.o",
                       cwd=folder, status=status)
        kernels = json.loads((folder / f"{name}.json").read_text())["kernels"] if not status else []
        return {kernel["name"]: kernel for kernel in kernels}, done.stderr
    return build_with


@pytest.fixture(scope="module")
def plain(build):
    return build("plain")[0]


@pytest.fixture(scope="module")
def heads(plain):
    return {name: kernel["plan_entry"].split(" arrays=")[0] for name, kernel in plain.items()}


@pytest.fixture(scope="module")
def planned(build, folder, heads):
    (folder / "plan").write_text(f"kernfit-plan 1\n{heads['series']} {NINE}\n{heads['series']} arg1=5 arrays=local\n"
                                 f"{heads['rows']} {SHAPE}\n{heads['waits']} arg1=3\n")
    return build("planned", "--plan", "plan", "--remarks")


def test_the_json_lists_what_a_plan_can_name(plain, folder):
    assert [(item["name"], item["parameter_space_offset"], item["bytes"])
            for item in plain["rows"]["integer_arguments"]] == [("arg0+4:2", 4, 2), ("arg0+8:8", 8, 8)]
    assert [plain[name]["reads_blockdim"] for name in ["series", "rows"]] == [True, False]
    assert b"integer_arguments" not in (folder / "plain.o").read_bytes()


def test_specialised_variants_come_before_the_kernels_others(plain, planned, heads):
    nine, five, *others = planned[0]["series"]["variants"]
    assert others and others == plain["series"]["variants"]
    assert [nine["plan_entry"], five["plan_entry"]] == [f"{heads['series']} {NINE} arrays=registers",
                                                        f"{heads['series']} arg1=5 arrays=local"]
    assert f"series (sm_90): a variant is specialised for {NINE}\n" in planned[1]


def test_only_what_no_compiler_could_round_otherwise_goes_into_ptx(planned):
    assert [planned[0][name]["variants"][0]["in_ptx"] for name in ["series", "rows"]] == [False, True]


def test_ptx_alone_gets_the_same(build, folder, planned):
    kernels, _ = build("lone", "--plan", "plan", arch="compute_90")
    assert [variant["constants"] for variant in kernels["rows"]["variants"]] == [SHAPE]
    assert [item["reason_code"] for item in kernels["series"]["declined"]] == ["needs-known-gpu"] * 2


def test_a_kernel_that_may_wait_for_other_blocks_is_declined(planned):
    kernels, remarks = planned
    assert not kernels["waits"]["variants"]
    assert "the plan's 'arg1=3' is declined: a loop may wait for other blocks" in remarks


def test_a_pointer_fails_the_build_with_its_line(build, folder, heads):
    (folder / "bad").write_text(f"kernfit-plan 1\n\n{heads['rows']} arg0+16:8=0\n")
    _, message = build("bad", "--plan", "bad", status=2)
    assert message == (f"kernfit: {folder}/bad:3: for rows, arg0+16:8 is or may be a pointer, "
                       "and only integers can be constants\n")
    assert not (folder / "bad.o").exists()


@pytest.mark.parametrize("values, message", [([1, 1], "p:3: this kernel already has an entry for sm_90 with these"),
                                             (range(9), "p:10: a kernel can have only 8 entries with constants")])
def test_entries_must_differ_and_be_few(kernfit, tmp_path, values, message):
    (tmp_path / "p").write_text("kernfit-plan 1\n" + "".join(f"kernel k arch=sm_90 code=00000000 arg0={value}\n"
                                                             for value in values))
    assert message in kernfit("--plan", "p", "nvcc", "a.cu", status=2, cwd=tmp_path).stderr


def test_report_shows_the_values(kernfit, folder, planned):
    (folder / "saved.json").write_text(kernfit("report", "--json", "planned.o", cwd=folder).stdout)
    for name in ["planned.o", "saved.json"]:
        nine = by_name(kernels_of(kernfit, folder / name))["series"]["variants"][0]
        assert (nine["constants"], nine["required_block"], nine["stack_bytes"]) == (NINE, [128, 1, 1], 0)
    text = kernfit("report", "planned.o", "--html", "page.html", cwd=folder).stdout + kernfit(
        "report", "planned.o", cwd=folder).stdout
    rows = csv.DictReader(io.StringIO(kernfit("report", "--csv", "planned.o", cwd=folder).stdout))
    for view in [text, (folder / "page.html").read_text(), " ".join(row["variants"] for row in rows)]:
        assert f"registers + specialised for {NINE}" in view and f"specialised for {SHAPE}" in view


@pytest.mark.parametrize("block, code", [("128", None), ("64,2", "other-block")])
def test_launch_knows_the_block_of_a_specialised_variant(kernfit, folder, planned, block, code):
    command = ["launch", folder / "planned.o", "--kernel", "series", "--block", block]
    nine, five, *_ = json.loads(kernfit(*command, "--json").stdout)["variants"]
    assert (nine["constants"], nine["reason_code"], five["usable"]) == (NINE, code, True)
    assert "(specialised for arg1=5) runs as planned if the launch has those values" in why_support.flowing(
        kernfit(*command).stdout)


def test_why_offers_constants_where_the_wrapper_would_take_them(why, folder):
    answer = why(folder / "a.cu")
    fix = why_support.fix_of(why_support.objects_of(answer, "series")[0], "specialise")
    assert "Tried with arg1=3, that keeps 'basis' in registers" in fix["text"]
    assert not why_support.fix_of(why_support.objects_of(answer, "waits")[0], "specialise")
