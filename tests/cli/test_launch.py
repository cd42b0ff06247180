"""kernfit launch. The sm_90 cases are launches whose outcome was observed on an H200."""
import json
import shlex
import shutil
from pathlib import Path

import pytest
from facts import assert_names, names
from report_files import cubin, entry, fatbin, log, save

DATA = Path(__file__).parent / "report_data"


@pytest.fixture
def launch(kernfit):
    def check(arguments, *more, **options):
        done = kernfit("launch", "--json", *shlex.split(arguments), *more, status=None, **options)
        answer = json.loads(done.stdout)
        assert answer["schema"] == 1 and done.returncode == (0 if answer["ok"] else 1)
        return answer
    return check


# arguments, code, what the message must give, the nearest launch
FAILURES = [
    ("--grid 4 --block 2048", "block-too-large", [2048, 1024, "swapped", "<<<2048, 4>>>"], "<<<2048, 4>>>"),
    ("--block 64,64", "block-too-large", ["64 x 64 = 4096", 1024], "<<<dim3(2, 2), dim3(32, 32)>>>"),
    ("--block 2048", "block-too-large", [2048], "<<<2, 1024>>>"),
    ("--block 1,1,128", "block-dimension", [" z ", 128, 64], "<<<dim3(1, 1, 2), dim3(1, 1, 64)>>>"),
    ("--block 0", "block-dimension", [" x ", 0], "<<<1, 1>>>"),
    ("--grid 0 --block 256", "empty-grid", [" x ", 0, "round", "skip"], "<<<1, 256>>>"),
    ("--grid 1,70000 --block 32", "grid-dimension", [" y ", 70000, 65535, " x "], "<<<70000, 32>>>"),
    ("--launch-bounds 128 --block 256", "launch-bounds", [256, 128], "<<<2, 128>>>"),
    ("--regs 80 --block 1024", "registers", ["80 x 1024", 65536, 768, "__launch_bounds__(1024)", 64], "<<<2, 768>>>"),
    ("--regs 65 --block 1000", "registers", [65000, 73728], "<<<2, 896>>>"),
    ("--block 128 --shared 64K", "shared-opt-in", [65536, 49152, "cudaFuncSetAttribute"], "<<<1, 128, 65536>>>"),
    ("--block 128 --shared 20K --static-shared 32K", "shared-opt-in", ["32768 static", "20480 dynamic", 49152],
     "<<<1, 128, 20480>>>"),
    ("--block 128 --shared 300K --opt-in", "shared-too-large", [307200, 232448], "<<<1, 128, 232448>>>"),
    ("--block 32 --stack 60000 --free-memory 1G", "local-no-memory", [2048, "1024 MiB", "smaller grid"], None),
    ("--block 32 --stack 560000", "local-too-large", [560000, "512 KiB"], None),
    ("--grid 100000 --block 256 --cooperative", "cooperative-too-large", [100000, "8 x 132 = 1056"], "<<<1056, 256>>>"),
    ("--grid 6 --block 32 --cluster 4", "cluster", [6, 4], "<<<8, 32>>>"),
    ("--grid 32 --block 32 --cluster 32", "cluster", [32, 8], None),
]


@pytest.mark.parametrize("arguments, code, facts, nearest", FAILURES)
def test_each_limit_with_its_arithmetic(launch, arguments, code, facts, nearest):
    answer = launch(f"--gpu h200 --regs 10 {arguments}")
    [finding] = answer["findings"]
    assert (answer["ok"], answer["blocks_per_sm"], finding["code"]) == (False, 0, code)
    assert_names(finding["message"], *facts)
    assert ("swap" in finding["message"]) == ("swapped" in facts)
    assert (answer["nearest"] and answer["nearest"]["text"]) == nearest


def test_every_broken_limit_is_given_at_once(launch):
    answer = launch("--arch sm_80 --regs 200 --grid 0,70000 --block 32,1,65 --shared 1M --stack 1M")
    assert [finding["code"] for finding in answer["findings"]] == [
        "block-too-large", "block-dimension", "empty-grid", "grid-dimension", "registers", "shared-too-large",
        "local-too-large"]


def test_a_fit_comes_with_occupancy_and_cliffs(launch, kernfit):
    answer = launch("--arch sm_90 --regs 40 --block 256")
    assert (answer["blocks_per_sm"], answer["occupancy"], answer["limiter"], answer["findings"]) == (6, 0.75,
                                                                                                     "registers", [])
    assert [(cliff["resource"], cliff["amount"], cliff["blocks_per_sm"]) for cliff in answer["cliffs"]] == [
        ("registers", 41, 5), ("registers", 32, 8), ("shared_bytes", 37889, 5)]
    text = kernfit("launch", "--arch", "sm_90", "--regs", "40", "--block", "256").stdout
    assert_names(text, "<<<1, 256>>> fits", "sm_90", "41 registers", "5 blocks", "63%")
    assert launch("--arch sm_90 --regs 40 --block 256 --shared 227K --opt-in")["blocks_per_sm"] == 1
    assert launch("--arch sm_90 --block 256")["blocks_per_sm"] is None


def test_warnings_and_notes_do_not_fail(launch):
    answer = launch("--gpu h200 --regs 32 --stack 60000 --grid 500 --block 1")
    reserved, idle = answer["findings"]
    assert answer["ok"] and (reserved["code"], idle["code"]) == ("local-reserved", "idle-lanes")
    assert "15204 MiB" in reserved["message"] and names(idle["message"], 31)
    assert "H100" in launch("--arch sm_90 --regs 32 --stack 60000 --block 32")["findings"][0]["message"]


@pytest.mark.parametrize("arguments, codes, blocks", [
    ("--arch sm_13 --regs 22 --block 256", [], 2),
    ("--arch sm_13 --regs 22 --block 256 --grid 65535,65535", [], 2),
    ("--arch sm_13 --regs 22 --block 513", ["block-too-large"], 0),
    ("--arch sm_13 --regs 22 --block 256 --stack 60000", ["local-too-large"], 0),
    ("--arch sm_13 --regs 22 --block 256 --grid 1,1,2", ["grid-dimension"], 0),
    ("--arch sm_13 --regs 22 --block 256 --shared 17K", ["shared-too-large"], 0),
    ("--arch sm_10 --regs 10 --block 256", [], 3),
    ("--arch sm_10 --regs 17 --block 512", ["registers"], 0),
    ("--arch sm_20 --regs 63 --block 512", [], 1),
    ("--arch sm_20 --regs 64 --block 32", ["registers"], 0),
    ("--arch sm_21 --regs 20 --block 256 --grid 65536", ["grid-dimension"], 0),
    ("--arch sm_30 --regs 20 --block 256 --grid 65536", [], 8),
    ("--arch sm_37 --regs 64 --block 1024", [], 2),
    ("--arch 8.6 --regs 20 --block 32x4 --cluster 2 --grid 2", ["cluster"], 0),
    ("--arch sm_121a --regs 20 --block 32 --barriers 2", [], 12),
    ("--gpu 'NVIDIA A100-SXM4-80GB' --regs 32 --block 1024 --stack 300K", ["local-reserved"], 2),
    ("--gpu a100 --regs 32 --block 1024 --stack 300K", ["local-no-memory"], 0),
    ("--gpu 'NVIDIA H100 PCIe' --regs 32 --block 1024 --grid 229 --cooperative", ["cooperative-too-large"], 0),
    ("--gpu rtx4090 --regs 32 --block 1024", [], 1),
])
def test_architectures_and_cards(launch, arguments, codes, blocks):
    answer = launch(arguments)
    assert ([finding["code"] for finding in answer["findings"]], answer["blocks_per_sm"]) == (codes, blocks)


def test_a_kernel_is_found_by_as_much_of_its_name_as_it_takes(launch, kernfit):
    text = log("_Z3addPi", registers=11) + log("_Z8add_biasPi", registers=12) + log("_Z1kIiEvv",
                                                                                    registers=13) + log("_Z1kIdEvv")
    for name, registers in ("add", 11), ("bias", 12), ("k<int>", 13), ("_Z1kIdEvv", 32):
        assert launch("- --block 32", "--kernel", name, input=text)["registers"] == registers
    assert "void k<double>()" in kernfit("launch", "-", "--block", "32", "-k", "k", input=text, status=2).stderr
    assert "--kernel" in kernfit("launch", "-", "--block", "32", input=text, status=2).stderr


def test_an_old_log_answers_for_its_own_architecture(launch):
    assert launch("- --arch sm_13 --block 256", input="Used 22 registers, 64+64 bytes smem, 36 bytes cmem[1]")["ok"]
    assert not launch("- --block 513", input=log(arch="sm_13", registers=4))["ok"]


def test_the_code_that_the_gpu_would_load_is_judged(launch, kernfit, tmp_path):
    path = save(tmp_path, "app", fatbin(entry(cubin(arch=80), 80), entry(cubin(arch=86, registers=99), 86)))
    assert [launch(f"{path} --block 32 --arch {arch}")["registers"] for arch in (80, 89)] == [32, 99]
    [finding] = launch(f"{path} --block 32 --arch sm_90")["findings"]
    assert finding["code"] == "no-kernel-image"
    assert "sm_80, sm_86" in finding["message"] and "-gencode arch=compute_90,code=sm_90" in finding["message"]
    # A log does not show whether PTX was built too.
    kernfit("launch", "-", "--block", "32", "--arch", "sm_90", input=log(arch="sm_80"), status=2)


DRIVER = """
#include <string.h>
int cuInit(unsigned flags) { return STATUS; }
int cuDeviceGet(int *device, int ordinal) { return *device = 0; }
int cuDeviceGetAttribute(int *value, int id, int device) { *value = id == 75 ? 8 : id == 76 ? 6 : 10; return 0; }
int cuDeviceGetName(char *name, int size, int device) { strcpy(name, "Stand-in"); return 0; }
int cuDeviceTotalMem_v2(size_t *bytes, int device) { *bytes = 1 << 30; return 0; }
"""


def test_the_default_gpu_is_the_one_in_this_machine(launch, kernfit, run, tmp_path):
    cc = shutil.which("cc") or pytest.skip("needs a C compiler")
    make_driver = [cc, "-shared", "-fPIC", save(tmp_path, "driver.c", DRIVER), "-o", tmp_path / "libcuda.so.1"]
    env = {"LD_LIBRARY_PATH": tmp_path}
    run(*make_driver, "-DSTATUS=0")
    answer = launch("--regs 32 --block 256 --grid 61 --cooperative", env=env)
    assert (answer["arch"], answer["gpu"]) == ("sm_86", "Stand-in") and "6 x 10" in answer["findings"][0]["message"]
    run(*make_driver, "-DSTATUS=100")
    assert_names(kernfit("launch", "--block", "256", env=env, status=2).stderr, "--arch", "--gpu")


@pytest.mark.parametrize("arguments, complaint", [
    ("--arch sm_90 --regs 8", "--block 256"),
    ("--arch sm_99 --block 1", "sm_10"),
    ("--arch sm_90 --gpu t4 --block 1", "architectures"),
    ("--arch sm_90 --block 1,2,3,4", "X,Y,Z"),
    ("--arch sm_90 --block -1", "X,Y,Z"),
    ("--arch sm_90 --block 1 --grid 4294967296", "32 bits"),
    ("--arch sm_90 --block 1 --shared lots", "48K"),
    ("--arch sm_90 --block 1 --regs 1.5", "--regs"),
    ("--arch sm_90 --block 1 --cooperative", "--sms"),
    ("--arch sm_90 --block 1 --kernel k", "--kernel"),
])
def test_usage_errors(kernfit, arguments, complaint):
    assert complaint in kernfit("launch", *arguments.split(), status=2).stderr


@pytest.mark.parametrize("arch, fits", [("sm_80", False), ("sm_89", False), ("sm_90", False), ("sm_100f", False),
                                        ("sm_90a", True), ("sm_100a", True), ("sm_120a", True)])
def test_static_shared_memory_over_48_kib_needs_an_a_target(launch, arch, fits):
    for more in "", "--opt-in":
        answer = launch(f"--arch {arch} --regs 32 --static-shared 50176 --block 64 {more}")
        assert [finding["code"] for finding in answer["findings"]] == ([] if fits else ["static-shared"])
        assert answer["nearest"] is None
    assert launch(f"--arch {arch} --regs 32 --static-shared 48K --block 64")["ok"]


def test_a_paste_without_its_error_still_cannot_run(launch):
    assert not launch("- --block 64", input=log(arch="sm_80", shared=50176))["ok"]


def codes_of(answer):
    return [finding["code"] for finding in answer["findings"]]


def messages(answer):
    return " ".join(finding["message"] for finding in answer["findings"])


def test_a_grid_may_count_clusters(launch, run, nvcc, tmp_path):
    run(nvcc, "-arch=sm_90", "-cubin", DATA / "block_size.cu", "-o", tmp_path / "a.cubin")
    assert launch("--block 128 --grid 3", tmp_path)["ok"]
    too_many = launch("--block 128 --grid 9 --cooperative --sms 1", tmp_path)
    assert "cooperative-too-large" in codes_of(too_many) and too_many["nearest"]["grid"] == [8, 1, 1]
    assert_names(messages(too_many), 18, 16)


def test_a_bound_for_a_kernel_with_setmaxnreg_has_both_arguments(launch, nvcc):
    answer = launch("--arch sm_90a --block 384", DATA / "role_unbounded.cu")
    assert not answer["ok"] and sorted(codes_of(answer)) == ["compiler", "registers"]
    said = {finding["code"]: finding["message"] for finding in answer["findings"]}
    assert "__launch_bounds__(384, 1)" in said["registers"] and "C7508" in said["compiler"]


def test_setmaxnreg_may_wait_for_ever(kernfit, nvcc):
    said = " ".join(kernfit("launch", "--arch", "sm_90a", DATA / "role_greedy.cu", "--block", "384").stdout.split())
    assert "[setmaxnreg]" in said and names(said, 64512) and "not the cause" not in said


@pytest.mark.parametrize("flags", [["-G", "-cubin"], ["-G", "-c"], ["-lineinfo", "-cubin"]], ids=" ".join)
def test_only_a_debug_build_is_told_of_its_flag(launch, run, nvcc, tmp_path, flags):
    run(nvcc, "-arch=sm_90", *flags, DATA / "smooth_plate.cu", "-o", tmp_path / "built")
    assert launch("--block 32,32", tmp_path)["ok"] == ("-G" not in flags)
    assert ("-G" in messages(launch("--block 32,32 --regs 83", tmp_path))) == ("-G" in flags)
