"""kernfit report on what the real toolkit builds."""
import json
import re
import shutil
import sys
from pathlib import Path

import pytest
from report_files import KERNEL_COUNT, SOURCE, build, by_name, kernels_of, save

SMALL = "void (anonymous namespace)::scratch<16>(int*, int)"
LARGE = "void (anonymous namespace)::scratch<15000>(int*, int)"
PROPERTIES = re.compile(r"for (\S+)\n\s+(\d+) bytes stack frame, (\d+) bytes spill stores, (\d+) bytes spill loads")


def targets(*numbers):
    return [f"-gencode=arch=compute_{number},code=sm_{number}" for number in numbers]


@pytest.fixture
def built(tmp_path_factory, nvcc):
    return lambda name, *flags, compiler=nvcc: build(tmp_path_factory, compiler, name, *flags)


@pytest.fixture
def program(built):
    return built("program", "-arch=sm_90")


@pytest.fixture
def is_cuda_13(run, nvcc):
    if int(re.search(r"release (\d+)", run(nvcc, "--version").stdout)[1]) < 13:
        pytest.skip("needs CUDA 13")


def assert_agrees_with_ptxas(kernfit, path):
    """Reads the log here too, so that a fault shared by both of kernfit's readers cannot hide."""
    kernels = {(kernel["mangled"], kernel["arch"]): kernel for kernel in kernels_of(kernfit, path)}
    parts = Path(f"{path}.log").read_text().split("Compiling entry function ")[1:]
    assert len(parts) == len(kernels)
    for part in parts:
        kernel = kernels[re.match(r"'(\S+)' for '(\S+)'", part).groups()]
        own, *callees = [tuple(map(int, figures)) for _, *figures in PROPERTIES.findall(part)]
        shared = re.search(r"(\d+) bytes smem", part)
        assert kernel["registers"] == int(re.search(r"Used (\d+) registers", part)[1])
        assert kernel["shared_bytes"] == (int(shared[1]) if shared else 0)
        assert kernel["barriers"] == int(re.search(r"used (\d+) barriers", part)[1])
        assert (kernel["frame_bytes"], kernel["spill_store_bytes"], kernel["spill_load_bytes"]) == own
        if kernel["name"] == "caller":
            assert (kernel["callee_spill_store_bytes"], kernel["callee_spill_load_bytes"]) == callees[0][1:] != (0, 0)
        if kernel["name"] == "squeezed":
            assert kernel["spill_store_bytes"] > 0


def test_every_figure_of_a_program_with_no_toolkit_in_sight(kernfit, program):
    kernels = by_name(kernels_of(kernfit, program, env={"PATH": "/nonexistent"}))
    assert len(kernels) == KERNEL_COUNT
    tiled, large = kernels["tiled"], kernels[LARGE]
    assert (tiled["shared_bytes"], tiled["barriers"], tiled["launch_bound"], tiled["max_block"]) == (4000, 1, 128, 128)
    assert (tiled["parameter_bytes"], tiled["constant_bytes"]) == (8, 0x210 + 8)
    assert kernels["staged"]["shared_bytes"] == 0
    assert kernels["squeezed"]["register_cap"] == 64
    assert kernels["clustered"]["cluster"] == [4, 1, 1]
    assert kernels["hungry"]["max_block"] < 1024 and kernels["hungry"]["limiter"] == "registers"
    assert (kernels["recursive"]["stack_bytes"], kernels["recursive"]["stack_unbounded"]) == (None, True)
    assert (kernels[SMALL]["stack_bytes"], kernels[SMALL]["reserved_bytes"]) == (64, 0)
    assert (large["stack_bytes"], large["reserved_bytes"] >> 20, large["reserved_on"]) == (60000, 15204, "H100")


def test_a_program_and_its_log_are_the_same_to_diff(kernfit, program):
    assert json.loads(kernfit("diff", "--json", f"{program}.log", program).stdout)["counts"]["same"] == KERNEL_COUNT
    assert json.loads(kernfit("diff", "--json", program, f"{program}.log").stdout)["counts"]["same"] == KERNEL_COUNT


def test_spills_agree_with_ptxas_through_zstd(kernfit, built, is_cuda_13):
    path = built("zstd.fatbin", "-fatbin", "--compress-mode=size", *targets(75, 86, "90a", "100f", 120))
    assert b"\x28\xb5\x2f\xfd" in path.read_bytes()
    assert_agrees_with_ptxas(kernfit, path)
    assert {kernel["arch"] for kernel in kernels_of(kernfit, path, "--arch", "90,sm_120")} == {"sm_90a", "sm_120"}
    assert {kernel["arch"] for kernel in kernels_of(kernfit, path, "--gpu", "RTX 4090")} == {"sm_86"}


def test_spills_agree_with_an_older_ptxas_through_lz4(kernfit, built, old_nvcc):
    path = built("lz4.fatbin", "-fatbin", "-Xfatbin=-compress-all", *targets(52, 70, "90a"), compiler=old_nvcc)
    assert_agrees_with_ptxas(kernfit, path)


def test_an_extensible_program_has_the_same_shared_memory_before_and_after_its_link(kernfit, run, nvcc, tmp_path):
    (tmp_path / "a.cu").write_text("""__global__ void k(int *p) {
        __shared__ int s[1000]; s[threadIdx.x] = *p; __syncthreads(); *p = s[*p];
    }
    int main() {}""")
    run(nvcc, "-arch=sm_90", "-ewp", "-c", "a.cu", cwd=tmp_path)
    run(nvcc, "-arch=sm_90", "a.o", "-o", "app", cwd=tmp_path)
    assert [(kernel["shared_bytes"], kernel["provisional"]) for name in ("a.o", "app")
            for kernel in kernels_of(kernfit, tmp_path / name)] == [(4000, True), (4000, False)]


def test_rdc_is_provisional_until_linked_and_never_counted_twice(kernfit, built, run, nvcc, tmp_path):
    unlinked = Path(shutil.copy(built("rdc.o", "-arch=sm_90", "-dc"), tmp_path))
    before = by_name(kernels_of(kernfit, unlinked))
    assert all(kernel["provisional"] for kernel in before.values()) and before["caller"]["stack_bytes"] == 0
    assert "device link" in " ".join(kernfit("report", unlinked).stdout.split())

    link_log = run(nvcc, "-arch=sm_90", "-Xnvlink=-v", unlinked, "-o", tmp_path / "linked").stderr
    after = by_name(kernels_of(kernfit, tmp_path / "linked"))
    assert after.keys() == before.keys() and not any(kernel["provisional"] for kernel in after.values())
    assert after["caller"]["stack_bytes"] > 0 and after["caller"]["callee_spill_store_bytes"] > 0
    assert after["recursive"]["stack_bytes"] is None and after["tiled"]["shared_bytes"] == 4000
    assert by_name(kernels_of(kernfit, tmp_path)) == after

    logged = by_name(kernels_of(kernfit, input=Path(f"{built('rdc.o')}.log").read_text() + link_log))
    for key in "registers", "stack_bytes", "shared_bytes":
        assert {name: kernel[key] for name, kernel in logged.items()} == {name: kernel[key] for name,
                                                                          kernel in after.items()}


def test_source_is_compiled_with_its_flags_and_leaves_nothing(kernfit, nvcc, tmp_path):
    source = save(tmp_path, "a b.cu", "__global__ void k(int *p) { __shared__ int s[N]; s[*p] = 1; *p = s[p[1]]; }")
    [kernel] = kernels_of(kernfit, source, "--arch", "sm_80", "--", "-DN=5", "-c", "-o", "a.o", cwd=tmp_path,
                          env={"TMPDIR": tmp_path})
    assert (kernel["name"], kernel["arch"], kernel["shared_bytes"]) == ("k(int*)", "sm_80", 20)
    assert list(tmp_path.iterdir()) == [source]
    assert 'identifier "N" is undefined' in kernfit("report", source, status=2).stderr


def test_a_name_that_nvcc_would_run_is_refused(kernfit, tmp_path):
    save(tmp_path, "$(touch ran).cu", "__global__ void k() {}")
    assert "rename" in kernfit("report", "$(touch ran).cu", status=2, cwd=tmp_path).stderr
    assert not (tmp_path / "ran").exists()


def test_ptx_is_assembled_alone_or_inside_a_binary(kernfit, built, ptxas, tmp_path):
    ptx = ".version 8.0\n.target sm_80\n.address_size 64\n.entry exact() .reqntid 8, 4, 2 { ret; }\n"
    [kernel] = kernels_of(kernfit, save(tmp_path, "k.ptx", ptx.replace("\n", "\r\n").encode("utf-16")))
    assert (kernel["arch"], kernel["required_block"], kernel["best_block"]) == ("sm_80", [8, 4, 2], 64)
    assert kernels_of(kernfit, "--arch", "sm_90", input=ptx)[0]["arch"] == "sm_90"
    assert "exactly 8 x 4 x 2" in kernfit("launch", tmp_path / "k.ptx", "--block", "64", status=1).stdout
    assert "bad.ptx, line 4" in kernfit("report", save(tmp_path, "bad.ptx", ptx.replace("ret", "tre")), status=2).stderr

    done = kernfit("report", "--json", built("ptx.fatbin", "-fatbin", "-arch=compute_80"))
    assert "only PTX" in done.stderr and len(json.loads(done.stdout)["kernels"]) == KERNEL_COUNT


def test_a_real_anonymous_hash_changes_with_the_path_and_still_matches(kernfit, program, tmp_path):
    moved = json.dumps({"schema": 1, "kernels": kernels_of(kernfit, shutil.copy(SOURCE, tmp_path), "--arch", "sm_90")})
    assert by_name(kernels_of(kernfit, program))[LARGE]["mangled"] not in moved
    assert json.loads(kernfit("diff", "--json", program, "-", input=moved).stdout)["counts"]["same"] == KERNEL_COUNT


def test_launch_takes_a_kernels_own_limits(kernfit, program):
    def codes(*arguments, status=1):
        return [finding["code"] for finding in json.loads(kernfit("launch", "--json", program, *arguments,
                                                                  status=status).stdout)["findings"]]
    assert codes("--kernel", "plain", "--block", "1024", status=0) == []
    assert codes("--kernel", "hungry", "--block", "1024") == ["registers"]
    assert codes("--kernel", "tiled", "--block", "256", "--shared", "45K") == ["launch-bounds", "shared-opt-in"]
    assert codes("--kernel", "clustered", "--block", "32", "--grid", "6") == ["cluster"]
    assert codes("--kernel", "scratch<15000>", "--block", "32", status=0) == ["local-reserved"]
    assert codes("--kernel", "plain", "--block", "32", "--arch", "sm_80") == ["no-kernel-image"]


def test_a_library_agrees_with_cuobjdump(run, kernfit_path, nvcc, root):
    if not shutil.which("cuobjdump") or not list(Path(nvcc).resolve().parents[1].glob("lib*/libcurand.so")):
        pytest.skip("needs cuobjdump and cuRAND")
    done = run(sys.executable, root / "bench" / "report_agreement.py", "--kernfit", kernfit_path, "curand")
    assert re.search(r"curand: ([1-9]\d*) of \1 ", done.stdout)
