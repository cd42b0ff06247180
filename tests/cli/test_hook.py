"""What the launch hook passes on, as a stand-in for the CUDA runtime sees it."""
import json

import pytest

MAIN = """extern "C" __global__ void count(const int *in, int *out, int n) {
    int bins[40] = {};
    for (int i = 0; i < n; i++) bins[in[i * blockDim.x + threadIdx.x] % 40]++;
    out[threadIdx.x] = bins[n % 40];
}
// Arguments: KERNEL THREADS SHARED-BYTES DEVICE. Any device but 0 leaves an error pending.
int main(int, char **words) {
    int threads = atoi(words[2]), shared = atoi(words[3]);
    cudaError_t pending = cudaSetDevice(atoi(words[4]));
    for (int twice = 0; twice < 2; twice++)
        if (*words[1] == 'c') count<<<4096, threads, shared>>>(0, 0, 0);
        else moment_matrix<<<4096, threads, shared>>>(0, 0, 0, 0);
    return cudaGetLastError() != pending;
}
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory, root, run, kernfit, nvcc):
    """Has a program for each way of changing moment_matrix. In both, `count` has a moved body."""
    folder = tmp_path_factory.mktemp("hook")
    (folder / "a.cu").write_text((root / "tests" / "why" / "moment_matrix.cu").read_text() + MAIN)
    run(nvcc, "-c", root / "tests" / "cli" / "hook_data" / "stand_in_runtime.cpp", "-o", "runtime.o", cwd=folder)
    kernfit("--json-out", "out.json", nvcc, "-arch=sm_90", "-c", "a.cu", cwd=folder)
    [entry] = [kernel["plan_entry"] for kernel in json.loads((folder / "out.json").read_text())["kernels"]
               if kernel["name"] == "moment_matrix"]
    for name, field in {"capped": "registers=64", "spilling": "spills=shared"}.items():
        (folder / "plan").write_text(f"kernfit-plan 1\n{entry} block=256 {field}\n")
        kernfit("--plan", "plan", nvcc, "-arch=sm_90", "-c", "a.cu", cwd=folder)
        run("c++", "a.o", "runtime.o", "-o", name, cwd=folder)
    return folder


@pytest.fixture
def launch(run, folder):
    """Returns the dynamic shared memory that reached the runtime, and what the program said."""
    def launch_twice(program, kernel, threads, shared=0, has_error=False, **variables):
        done = run(folder / program, kernel, threads, shared, int(has_error), env=variables)
        [passed] = set(done.stdout.split())
        return int(passed), done.stderr
    return launch_twice


def test_a_moved_body_gets_its_memory_only_where_the_program_asks_for_none(launch):
    assert launch("spilling", "count", 128) == (128 * 160, "")
    assert launch("spilling", "count", 128, shared=100) == (100, "")
    assert launch("spilling", "count", 128, has_error=True) == (0, "")
    assert launch("spilling", "count", 128, KERNFIT_DISABLE=1) == (0, "")


@pytest.mark.parametrize("program", ["capped", "spilling"])
def test_an_entry_without_a_moved_body_notes_another_block_size_once(launch, program):
    assert launch(program, "moment_matrix", 256, KERNFIT_FORCE=1) == (0, "")
    assert launch(program, "moment_matrix", 64) == (
        0, "kernfit: the plan's entry for moment_matrix is for blocks of 256 threads, and is ignored for 64, "
           "but for its registers and spills, which are compiled in\n")


def test_only_a_launch_that_spilling_alone_would_break_is_cut_to_fit(launch, kernfit, folder):
    report = json.loads(kernfit("report", "--json", "-k", "moment_matrix", folder / "spilling").stdout)
    taken, limit = report["kernels"][0]["shared_bytes"], 48 * 1024
    assert 16 < taken < limit - 16

    def passed(shared, static=taken, program="spilling", **circumstances):
        return launch(program, "moment_matrix", 256, shared, STATIC_BYTES=static, **circumstances)[0]

    assert passed(limit) == passed(limit, has_error=True) == passed(limit, KERNFIT_DISABLE=1) == limit - taken
    assert [passed(16), passed(limit - taken), passed(limit + 1)] == [16, limit - taken, limit + 1]
    assert passed(limit, static=0, program="capped") == limit
    # Other code of the same name and architecture, which may use the memory.
    assert passed(limit, static=0) == passed(limit, static=16) == limit


def test_what_only_a_cubin_could_have_gets_no_hook_in_a_build_that_ships_ptx_alone(kernfit, nvcc, folder):
    kernfit("--plan", "plan", nvcc, "-arch=compute_90", "-c", "a.cu", "-o", "ptx.o", cwd=folder)
    built = (folder / "ptx.o").read_bytes()
    assert b"kernel count " in built and b"kernel moment_matrix " not in built
