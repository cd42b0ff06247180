"""The architectures and cards that --arch and --gpu know."""
import json
import os
import re
from pathlib import Path

import pytest


@pytest.fixture
def launch(kernfit):
    return lambda *options, status=0: json.loads(
        kernfit("launch", "--json", "--regs", 32, *options, status=status).stdout)


@pytest.mark.parametrize("options, blocks", [
    ("--arch sm_107 --block 128", 8),
    ("--arch sm_107 --block 32", 16),
    ("--arch sm_103 --block 64 --barriers 2", 16),
    ("--arch sm_100 --block 64 --barriers 2", 32),
])
def test_blocks_on_the_newest_architectures(launch, options, blocks):
    assert launch(*options.split())["blocks_per_sm"] == blocks


def test_the_help_and_the_manual_give_the_range_of_architectures(kernfit, root):
    known = re.findall(r"\d+", kernfit("launch", "--arch", "sm_99", "--block", 1, status=2).stderr.split("known:")[1])
    for text in [kernfit("launch", "--help").stdout, (root / "docs" / "launch.md").read_text()]:
        assert f"sm_{known[0]} to sm_{known[-1]}" in text


def test_occupancy_agrees_with_the_newest_toolkit(run, root, tmp_path):
    compiler = os.environ.get("KERNFIT_TEST_NEW_NVCC") or pytest.skip("needs KERNFIT_TEST_NEW_NVCC")
    sources = ["tests/occupancy/test_occupancy_sweep.c", "src/gpu/arch.c", "src/gpu/occupancy.c"]
    run("cc", "-D_GNU_SOURCE", "-Isrc", "-isystem", Path(compiler).parent.parent / "include", *sources,
        *(f"src/base/{name}.c" for name in ("arena", "buffer", "error", "str")), "-o", tmp_path / "sweep", cwd=root)
    assert " 0 disagree" in run(tmp_path / "sweep").stdout


NAMES = {
    10: ["GeForce 8800 Ultra", "Tesla C870"],
    11: ["GeForce 9800 GTX+", "GeForce 9400GT", "Quadro NVS 450"],
    13: ["GeForce GTX 285 for Mac", "Quadro FX 5800"],
    20: ["Quadro 6000", "Tesla M2090"],
    21: ["GeForce GT 730 DDR3,128bit", "GeForce GT 640 (GDDR3)", "GeForce GTS 450*", "NVIDIA NVS 315"],
    35: ["GeForce GT 640 (GDDR5)", "GeForce GTX TITAN", "Tesla K40m"],
    52: ["GeForce GTX TITAN X", "Quadro M6000 24GB"],
    61: ["NVIDIA TITAN X", "TITAN X (Pascal)", "Quadro P2000", "1080 Ti", "GeForce GTX 1050 Ti with Max-Q Design"],
    70: ["Tesla V100S-PCIE-32GB", "Tesla V100-DGXS-32GB"],
    75: ["Quadro RTX 6000", "NVIDIA TITAN RTX", "Quadro T1000", "NVIDIA T400 4GB", "NVIDIA GeForce RTX 2070 Super"],
    80: ["NVIDIA A800 40GB Active", "NVIDIA A100-SXM4-40GB MIG 1g.5gb"],
    86: ["NVIDIA A2", "RTX 3090 Ti", "NVIDIA GeForce RTX 3050Ti Laptop GPU", "a6000", "NVIDIA A10-24Q"],
    87: ["Jetson Orin Nano", "Orin (nvgpu)"],
    89: ["NVIDIA GeForce RTX 4060 Laptop GPU", "NVIDIA RTX 2000 Ada Generation", "RTX 4070 SUPER",
         "NVIDIA GeForce RTX 3050 A Laptop GPU", "NVIDIA RTX 4000 SFF Ada"],
    90: ["NVIDIA H20", "H200 NVL", "NVIDIA GH200 144G HBM3e", "NVIDIA H800 PCIe"],
    100: ["NVIDIA GB200"],
    103: ["NVIDIA B300 SXM6 AC", "NVIDIA GB300 (DGX Station)"],
    110: ["Jetson T4000", "NVIDIA Thor"],
    120: ["RTX PRO 6000 Blackwell Server Edition", "NVIDIA RTX PRO 500 Blackwell Generation Laptop GPU"],
    121: ["NVIDIA GB10 (DGX Spark)", "NVIDIA RTX Spark N1X (6144-core Blackwell RTX GPU)"],
}


@pytest.mark.parametrize("arch", NAMES)
def test_a_card_is_known_by_its_listed_name_and_by_the_drivers(launch, arch):
    found = {name: launch("--gpu", name, "--block", 64)["arch"] for name in NAMES[arch]}
    assert found == dict.fromkeys(NAMES[arch], f"sm_{arch}")


@pytest.mark.parametrize("name, sms", [
    ("NVIDIA GeForce RTX 4060", 24), ("NVIDIA GeForce RTX 4060 Laptop GPU", None), ("RTX 4070 SUPER", 56),
    ("GeForce GTX 1060 6GB", 10), ("GeForce GTX 1060 3GB", None), ("GeForce RTX 2080 with Max-Q Design", None),
    ("NVIDIA A100 80GB PCIe", 108), ("NVIDIA A100-SXM4-40GB MIG 1g.5gb", None), ("NVIDIA H100 PCIe", 114),
    ("NVIDIA GH200 120GB", 132), ("Orin (nvgpu)", None), ("NVIDIA GeForce RTX 4090 D", None),
])
def test_a_card_never_gets_the_size_of_another(kernfit, name, sms):
    done = kernfit("launch", "--gpu", name, "--regs", 32, "--block", 1024, "--grid", 9999, "--cooperative",
                   status=1 if sms else 2)
    assert f" x {sms} " in done.stdout if sms else "--sms" in done.stderr


@pytest.mark.parametrize("name, says", [
    ("RTX 6000", ["sm_75", "sm_89"]), ("GeForce GTX 860M", ["sm_30", "sm_50"]), ("GT 640", ["sm_21", "sm_35"]),
    ("RTX 4090 Ti", ["unknown GPU"]), ("GTX 4090", ["unknown GPU"]), ("NVIDIA Laptop GPU", ["unknown GPU"]),
])
def test_an_unclear_name_is_refused(kernfit, name, says):
    message = kernfit("launch", "--gpu", name, "--regs", 32, "--block", 64, status=2).stderr
    assert all(part in message for part in says)


def test_the_list_shows_what_is_not_known(kernfit):
    rows = {line[:25].strip(): line[25:].split() for line in kernfit("launch", "--list-gpus").stdout.splitlines()}
    assert rows["A100"][:2] == ["sm_80", "108"] and rows["B300"] == ["sm_103", "-", "-"]
