"""kernfit why on projects, PTX and binaries, and on bad input."""
import json
import os
import shlex

import pytest
import why_support
from facts import assert_names
from why_support import objects_of

why = why_support.why

CALLER = """#include "shared.h"
__global__ void top(const int *in, int *out) { out[threadIdx.x] = middle(in, threadIdx.x); }
"""
CALLEE = """#include "shared.h"
__device__ __noinline__ int bottom(const int *in, int n) {
    int counts[SIZE] = {};
    for (int i = 0; i < n; i++) counts[in[i]]++;
    return counts[n];
}
__device__ int middle(const int *in, int n) { return bottom(in, n) * bottom(in + 1, n) + n; }
"""


@pytest.fixture(scope="module")
def project(tmp_path_factory, nvcc):
    """Two programs that each define `middle`, as CMake would describe them, with an options file."""
    top = tmp_path_factory.mktemp("a project")
    for folder in ("build", "include"):
        (top / folder).mkdir()
    (top / "include/shared.h").write_text("__device__ int middle(const int *in, int n);\n")
    (top / "caller.cu").write_text(CALLER)
    (top / "callee.cu").write_text(CALLEE)
    (top / "other.cu").write_text("__device__ int middle(const int *, int n) { return n; }\n")
    (top / "build/includes.rsp").write_text(f'-I"{top}/include"\n')
    entries = [{"directory": str(top / "build"), "file": f"../{name}.cu", "command": shlex.join([
        "ccache", nvcc, "-forward-unknown-to-host-compiler", "-DSIZE=100", "--options-file", "includes.rsp",
        "--generate-code=arch=compute_86,code=[compute_86,sm_86]", "-MD", "-MF", f"{name}.d", "-x", "cu", "-rdc=true",
        "-c", f"../{name}.cu", "-o", f"CMakeFiles/{target}.dir/{name}.o"])}
        for name, target in [("other", "tool"), ("caller", "app"), ("callee", "app")]]
    entries.append({"directory": str(top), "file": "host.cpp", "arguments": ["g++", "-c", "host.cpp"]})
    (top / "build/compile_commands.json").write_text(json.dumps(entries))
    return top


def test_a_project_is_linked_and_shows_the_deepest_calls(kernfit, project):
    done = kernfit("why", "--json", "-p", "build", cwd=project)
    (kernel,) = json.loads(done.stdout)["kernels"]
    assert (kernel["arch"], kernel["incomplete"], kernel["unattributed_bytes"]) == ("sm_86", False, 0)
    assert [link["function"] for link in kernel["deepest_calls"]] == ["top", "middle", "bottom"]
    assert sum(link["bytes"] for link in kernel["deepest_calls"]) == kernel["stack_bytes"]
    counts, frames = kernel["objects"]
    assert (counts["name"], counts["bytes"], counts["line"], frames["cause"]) == ("counts", 400, 4, "call-frame")
    assert [at["function"] for at in counts["callers"]] == ["middle", "top"]
    assert "[3/3]" in done.stderr
    assert sorted(os.listdir(project / "build")) == ["compile_commands.json", "includes.rsp"]


def test_one_relocatable_file_is_incomplete_and_the_default_arch_is_named(kernfit, project):
    done = kernfit("why", "caller.cu", "--", "-dc", "-Iinclude", cwd=project, env={"CUDA_VISIBLE_DEVICES": ""})
    assert_names(done.stdout, "incomplete", "device link", "middle")
    assert_names(done.stderr, "-p BUILD_DIR", "sm_80")


@pytest.fixture(scope="module")
def built(run, nvcc, root, tmp_path_factory):
    folder = tmp_path_factory.mktemp("built")
    (folder / "a.cu").write_text("".join(f'#include "{root}/tests/why/{name}.cu"\n'
                                         for name in ("band_counts", "moment_matrix", "nibble_decode")))
    run(nvcc, "-arch=sm_90", "-lineinfo", "-c", "--keep", "a.cu", cwd=folder)
    lines = (folder / "a.ptx").read_text().splitlines()
    bare = [line for line in lines if line.split()[:1] not in ([".loc"], [".file"])]
    (folder / "bare.ptx").write_text("\n".join(bare).split("\t.section")[0])
    return folder


@pytest.mark.parametrize("name", ["a.o", "a.ptx"])
def test_code_with_lines(why, built, name):
    answer = why(built / name)
    (tally,) = objects_of(answer, "band_counts")
    assert (tally["name"], tally["cause"], tally["line"], tally["index"]) == ("tally", "dynamic-index", 8, "divergent")
    assert objects_of(answer, "moment_matrix")[0]["traffic"][0]["line"] == 11
    assert objects_of(answer, "nibble_decode") == []
    assert "give the source" in answer["notes"][0]


def test_ptx_without_lines(why, built):
    answer = why(built / "bare.ptx", "--kernel", "band")
    (kernel,) = answer["kernels"]
    assert [(item["name"], item["cause"], item["line"]) for item in kernel["objects"]] == [
        (None, "dynamic-index", None)]
    assert "-lineinfo" in answer["notes"][0]


def test_a_cubin_has_lines_but_no_causes(why, built):
    answer = why(next(built.glob("a*.cubin")))
    (unknown,) = objects_of(answer, "band_counts")
    assert (unknown["cause"], unknown["bytes"]) == (None, 64) and 8 in [at["line"] for at in unknown["traffic"]]
    assert objects_of(answer, "moment_matrix")[0]["cause"] == "spill" and "no PTX" in answer["notes"][0]


def test_library_code_is_traced_back_to_the_call(why, tmp_path):
    (tmp_path / "a.cu").write_text("""#include <curand_kernel.h>
__global__ void quasi(unsigned *directions, int count, float *out) {
    curandStateSobol32 state;
    curand_init(directions, threadIdx.x, &state);
    for (int i = 0; i < count; i++) out[threadIdx.x] += curand_uniform(&state);
}
""")
    (state,) = objects_of(why(tmp_path / "a.cu"), "quasi")
    assert state["name"] == "state" and state["file"].endswith("curand_kernel.h")
    assert (state["callers"][-1]["file"], state["callers"][-1]["line"]) == (str(tmp_path / "a.cu"), 5)
    assert not any(fix["edits"] for fix in state["fixes"])


def test_a_debug_build_is_blamed_on_its_flag(why, root):
    answer = why(root / "tests/why/row_softmax.cu", "--", "-G")
    (row,) = [item for item in objects_of(answer, "row_softmax") if item["name"] == "row"]
    assert [fix["kind"] for fix in row["fixes"]] == ["optimise"] and "-G" in answer["notes"][0]


def test_an_older_toolkit(why, root, old_nvcc):
    answer = why(root / "tests/why/charge_deposit.cu",
                 env={"PATH": f"{os.path.dirname(old_nvcc)}:{os.environ['PATH']}"})
    assert [(item["name"], item["line"]) for item in answer["kernels"][0]["objects"]] == [("weight", 11)]


def test_an_older_toolkits_quadrant_is_scratch_for_sine(why, tmp_path, old_nvcc):
    (tmp_path / "a.cu").write_text("__global__ void k(double *x) { x[0] = sin(x[1]) + cos(x[2]); }\n")
    answer = why(tmp_path / "a.cu", env={"PATH": f"{os.path.dirname(old_nvcc)}:{os.environ['PATH']}"})
    assert [item["cause"] for item in answer["kernels"][0]["objects"]] == ["math-slow-path"]


def test_a_compile_error_is_shown_in_nvccs_words(kernfit, nvcc, tmp_path):
    (tmp_path / "bad.cu").write_text("__global__ void k() { missing(); }\n")
    done = kernfit("why", "-a", "sm_90", "--json", "bad.cu", cwd=tmp_path, status=2)
    assert 'bad.cu(1): error: identifier "missing" is undefined' in done.stderr and done.stdout == ""


def test_missing_nvcc(kernfit, root, tmp_path):
    if os.path.exists("/usr/local/cuda/bin/nvcc"):
        pytest.skip("nvcc is in its default place, where it is always found")
    done = kernfit("why", root / "tests/why/band_counts.cu", status=2,
                   env={"PATH": tmp_path, "CUDA_HOME": "", "CUDA_PATH": "", "CUDACXX": ""})
    assert "nvcc" in done.stderr


@pytest.mark.parametrize("arguments, facts", [
    (["a.o", "-k", "band_cuonts"], ["'band_cuonts'", " band_counts,"]),
    (["a.o", "-a", "sm_75"], ["sm_75", "sm_90"]),
    (["broken.ptx"], ["broken.ptx:5: "]),
    (["short.o"], ["short.o", "truncated"]),
    (["notes.txt"], ["notes.txt", ".cu", "PTX"]),
    (["absent.cu"], ["absent.cu"]),
    (["a$HOME.cu", "-a", "sm_90"], ["a$HOME.cu", "rename"]),
    (["."], ["build folder", "-p"]),
    (["-p", "."], ["CMAKE_EXPORT_COMPILE_COMMANDS"]),
    (["-p", "broken.json"], ["broken.json:1: "]),
    (["a.cu", "--", "-maxrregcount=many"], ["-maxrregcount", "'many'"]),
    (["a.o", "--block", "2000"], [1024]),
    ([], ["file", "-p"]),
])
def test_bad_input(kernfit, built, arguments, facts):
    (built / "broken.ptx").write_text(".version 8.0\n.target sm_90\n.entry k()\n{\n  bra nowhere;\n}\n")
    (built / "short.o").write_bytes((built / "a.o").read_bytes()[:3000])
    for name in ("notes.txt", "broken.json", "a$HOME.cu"):
        (built / name).write_text("hello\n")
    assert_names(kernfit("why", *arguments, cwd=built, status=2).stderr, *facts)


def test_a_file_that_the_project_lacks(kernfit, project):
    done = kernfit("why", "-p", "build", "include/shared.h", cwd=project, status=2)
    assert_names(done.stderr, "include/shared.h", "nvcc command")
