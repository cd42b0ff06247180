"""why and report on the kernels of Numba, Warp and CuPy. The right answers are model-labelled."""
import json
import os
import re
import shutil
import struct
import tarfile

import pytest
from facts import assert_names
from report_files import cubin, kernels_of, log, save, stack_change

TAGS = "B2v7B12cw51cXTLSUwvE"
CPP_WORDS = re.compile(r"nvcc|#pragma|__\w+__|-maxrregcount|-lineinfo|template param|static const|abi:|cuda_kernel")


@pytest.fixture(scope="module")
def folder(run, root, ptxas, tmp_path_factory):
    """The kernels' sources and their PTX: as stored, or made anew if there is a Python with the frameworks."""
    folder, stored = tmp_path_factory.mktemp("python"), root / "tests" / "python_kernels"
    archive = stored / "ptx.tar.xz"
    if os.environ.get("KERNFIT_TEST_PYTHON"):
        archive = folder / "ptx.tar.xz"
        run(stored / "write-ptx", os.environ["KERNFIT_TEST_PYTHON"], archive)
    for source in stored.glob("*.py"):
        shutil.copy(source, folder)
    with tarfile.open(archive) as members:
        for member in members:
            # They use nothing that an older ptxas lacks.
            save(folder, member.name, re.sub(rb"\.version \S+", b".version 8.5", members.extractfile(member).read()))
    return folder


@pytest.fixture(scope="module")
def why(kernfit, folder):
    def ask(*arguments, cwd=folder):
        return json.loads(kernfit("why", "--json", *arguments, cwd=cwd).stdout)
    return ask


@pytest.fixture(scope="module")
def kernels(why, folder):
    return {kernel["name"].split("(")[0]: kernel for kernel in why(*folder.glob("*.ptx"))["kernels"]}


def line_at(folder, place):
    return (folder / place["file"]).read_text().splitlines()[place["line"] - 1].strip()


def kinds_of(variable):
    return [fix["kind"] for fix in variable["fixes"]]


@pytest.mark.parametrize("kernel, name, size, type, cause, line, fix", [
    ("hist", "bins", 128, "int32[32]", "dynamic-index", "bins[a[j, i] & 31] += 1", "jit"),
    ("topk", "best", 32, "float32[8]", "dynamic-index", "best[p] = d", "select"),
    ("topk", "who", 32, "int32[8]", "dynamic-index", "who[p] = j", "jit"),
    ("same_lines", "order", 24, "uint8[24]", "dynamic-index", "sums[order", "shared"),
    ("same_lines", "grid", 192, "float64[4, 6]", "dynamic-index", "sums[order", "shared"),
    ("same_lines", "sums", 96, "float32[24]", "dynamic-index", "sums[order", "shared"),
    ("twins", "left", 64, "int32[16]", "dynamic-index", "left[a[j, i] & 15] +=", "shared"),
    ("twins", "right", 64, "int32[16]", "dynamic-index", "left[a[j, i] & 15] +=", "shared"),
    ("helpers", "votes", 64, "int32[16]", "dynamic-index", "bump(votes", "jit"),
    ("helpers", "window", 84, "int32[21]", "dynamic-index", "out[i] = votes[3] + median", "shared"),
    ("rolled", "taps", 160, "int32[40]", "not-unrolled", "for j in range(a.shape[0]):", "constant-bound"),
    ("searching", "stack", 192, "int32[48]", "dynamic-index", "node = stack[depth]", "jit"),
    ("either", "old", 48, "int32[12]", "pointer-select", "old, new = new, old", "select-values"),
    ("either", "new", 48, "int32[12]", "pointer-select", "old, new = new, old", "select-values"),
    ("table", "costs", 1600, "float32[50, 8]", "dynamic-index", "out[i] = costs[", "workspace"),
    ("vote", "bins", 64, None, "dynamic-index", "bins[level] = bins[level] + 1", "jit"),
    ("window", "taps", 216, None, "address-escapes", "taps = wp.zeros", "keep-address"),
    ("pick", "m", 64, None, "dynamic-index", "return m[at // 4, at % 4]", "jit"),
])
def test_a_variable_has_its_name_size_cause_and_lines(kernels, folder, kernel, name, size, type, cause, line, fix):
    [variable] = [variable for variable in kernels[kernel]["objects"] if variable["name"] == name]
    assert (variable["bytes"], variable["type"], variable["cause"]) == (size, type, cause)
    assert line_at(folder, variable).startswith(line) and fix in kinds_of(variable)
    assert re.match(rf"{name} = (cuda.local.array|vec16i|wp.zeros)\(|def entry_of\({name}:",
                    line_at(folder, variable["declaration"]))


def test_nothing_else_is_found_and_nothing_is_said_in_cpp(kernfit, kernels, folder):
    assert sum(variable["cause"] not in ("spill", "printf", "math-slow-path")
               for kernel in kernels.values() for variable in kernel["objects"]) == 18
    for kernel in kernels.values():
        words = [[variable[field] for field in ("subject", "reason", "notes", "will_not_help", "fixes")]
                 for variable in kernel["objects"]]
        assert not CPP_WORDS.search(json.dumps([kernel["name"], words]))


def test_arrays_of_one_size_on_the_same_lines_are_told_apart(kernels):
    # Only `left` is read for the result, and so it costs more.
    assert [variable["name"] for variable in kernels["twins"]["objects"]] == ["left", "right"]


def test_spills_are_cured_by_the_decorator(kernels):
    [spills] = kernels["make_crowded.crowded"]["objects"]
    assert spills["cap_source"] == "launch-bounds" and "launch_bounds=(1024, 2)" in spills["reason"]
    assert "launch_bounds=(1024, 1)" in spills["fixes"][0]["text"]


def test_the_text_shows_the_line_as_it_was_written(kernfit, folder):
    done = kernfit("why", "same_lines.ptx", cwd=folder)
    assert done.stdout.startswith("same_lines (sm_90)") and "grid[a[j, i] // 6, order" in done.stdout
    assert not done.stderr


def test_a_split_array_is_one_variable_without_lines_or_source(why, folder, tmp_path):
    ptx = (folder / "topk.ptx").read_text()
    for text, note in (re.sub(r"\.(loc|file)\s.*", "", ptx), "lineinfo=True"), (ptx, "numba_kernels.py"):
        answer = why(save(tmp_path, "topk.ptx", text), cwd=tmp_path)
        assert [(variable["name"], variable["bytes"], variable["cause"])
                for variable in answer["kernels"][0]["objects"]] == [(None, 32, "dynamic-index")] * 2
        assert note in answer["notes"][0]


@pytest.mark.parametrize("edit, type", [
    (lambda text: text.replace("\n", "\r\n").replace("    ", "\t"), "int32[32]"),
    (lambda text: text.replace("top = 0", 'top = """ bins = cuda.local.array(8, int8) ( """'), "int32[32]"),
    (lambda text: text.replace("array(32, int32)", "array(dtype=np.int32, shape=(LEVELS + 8,))"), "int32[32]"),
    (lambda text: text.replace("array(32, int32)", "array(config.size, kind)"), None),
    (lambda text: text.replace("array(32, int32)", "array(N, int32)") + "N = M\nM = N\n", None),
    (lambda text: text.replace("bins = cuda.local.array(", "x, bins = 0, my(") + "my = cuda.local.array", "int32[32]"),
])
def test_other_ways_to_write_a_declaration(why, folder, tmp_path, edit, type):
    save(tmp_path, "numba_kernels.py", edit((folder / "numba_kernels.py").read_text()).encode())
    [variable] = why(folder / "hist.ptx", cwd=tmp_path)["kernels"][0]["objects"]
    assert (variable["name"], variable["bytes"], variable["type"]) == ("bins", 128, type)


@pytest.mark.parametrize("source", ["", "def f(:\n" * 60, '"""\n' + "x\n" * 60, " bins[\n]=\n@\n" * 20])
def test_a_source_that_has_changed_gives_no_name(why, folder, tmp_path, source):
    save(tmp_path, "numba_kernels.py", source)
    assert [variable["name"] for variable in why(folder / "hist.ptx", cwd=tmp_path)["kernels"][0]["objects"]] == [None]


def test_the_scratch_of_warps_sine_stays(kernfit, kernels, folder):
    assert [variable["cause"] for variable in kernels["sine"]["objects"]] == ["math-slow-path"]
    assert line_at(folder, kernels["sine"]["objects"][0]) == "a[i] = wp.sin(a[i])"
    done = kernfit("opt", "warp.ptx", "-o", "out.txt", "--block", "256", "--json-out", "-", cwd=folder)
    [sine] = [kernel for kernel in json.loads(done.stdout)["kernels"] if kernel["name"] == "sine"]
    assert {variable["placement"] for variable in sine["objects"]} == {"local"}


def test_the_shared_memory_example_compiles_and_leaves_no_stack(run, kernfit, kernels, folder, tmp_path):
    python = os.environ.get("KERNFIT_TEST_PYTHON") or pytest.skip("KERNFIT_TEST_PYTHON names no Python with Numba")
    source = (folder / "numba_kernels.py").read_text()
    for kernel in "hist", "topk", "rolled":
        for variable in kernels[kernel]["objects"]:
            [example] = [fix["example"] for fix in variable["fixes"] if fix["kind"] == "shared"]
            source = source.replace(line_at(folder, variable["declaration"]), example.replace("\n", "\n    "), 1)
    run(python, save(tmp_path, "fixed.py", source), cwd=tmp_path)
    fixed = kernels_of(kernfit, "hist.ptx", "topk.ptx", "rolled.ptx", cwd=tmp_path)
    assert [kernel["stack_bytes"] for kernel in fixed] == [0, 0, 0]


@pytest.mark.parametrize("symbol, name", [
    (f"_ZN8__main__4hist{TAGS}5ArrayIiLi2E1C7mutable7alignedEx", "hist(int32[:, ::1], int64)"),
    (f"_ZN6cudapy3pkg3mod4blur{TAGS}5ArrayIDhLi2E1F8readonly7alignedE5ArrayIdLi1E1A7mutable7alignedE",
     "pkg.mod.blur(float16[::1, :], float64[:])"),
    (f"_ZN8__main__4make12_3clocals_3e4step{TAGS}8UniTupleIfLi3EE", "make.step(UniTuple(float32, 3))"),
    (f"_ZN8__main__4idle{TAGS}v", "idle()"),
    (f"_ZN8__main__4many{TAGS}" + "5ArrayIhLi1E1C7mutable7alignedE" * 40, f"many({', '.join(['uint8[::1]'] * 40)})"),
    (f"_ZN8__main__3odd{TAGS}5ArrayIiLi99", "odd(...)"),
    ("_ZN2ns4scanB5cxx11Ei", "ns::scan[abi:cxx11](int)"),
    ("step_78ef3cff_cuda_kernel_forward", "step"), ("step_78ef3cff_cuda_kernel_backward", "step.backward"),
    ("time_step_cuda_kernel_forward", "time_step"), ("my_cuda_kernel_forward_2", "my_cuda_kernel_forward_2"),
])
def test_a_kernel_has_its_python_name(kernfit, symbol, name):
    assert [kernel["name"] for kernel in kernels_of(kernfit, input=log(symbol))] == [name]


@pytest.mark.parametrize("pattern", ["mod.blur", "bl*", "mod::blur"])
def test_a_numba_kernel_is_selected_by_either_name(kernfit, pattern):
    assert len(kernels_of(kernfit, "--kernel", pattern, input=log(f"_ZN3mod4blur{TAGS}x") + log("other"))) == 1


def test_diff_follows_a_warp_kernel_through_a_change_of_its_hash(kernfit, tmp_path):
    old, new = (save(tmp_path, f"{digit}.log", log(f"step_{digit * 8}_cuda_kernel_forward", stack=stack))
                for digit, stack in (("1", 16), ("2", 64)))
    assert stack_change(kernfit, old, new) == (16, 64)


def test_report_sends_python_users_to_jit(kernfit, folder):
    text = kernfit("report", "hist.ptx", "topk.ptx", cwd=folder).stdout
    assert_names(text, " hist:", "[compiled-at-run-time]", "kernfit jit")
    assert not CPP_WORDS.search(text)


@pytest.mark.parametrize("command", ["why", "report"])
def test_a_script_is_no_input(kernfit, root, command):
    assert "Python" in kernfit(command, root / "tests/python_kernels/warp_kernels.py", status=2).stderr


HASH = b"0123456789" * 4


def test_cupys_cache_is_read(kernfit, tmp_path):
    names = b"\x93CUPYNE\0" + struct.pack("<II", 1, 5) + b"_Z1fv"
    save(tmp_path, "a.cubin", HASH + cubin(b"raw", stack=64))
    save(tmp_path, "b.cubin", HASH + names + cubin(b"named"))
    report = json.loads(kernfit("report", "--json", tmp_path).stdout)
    assert [kernel["name"] for kernel in report["kernels"]] == ["raw", "named"]
    assert [reason["reason_code"] for reason in report["summary"]["reasons"]] == ["compiled-at-run-time"]
    assert "CUPY_COMPILE_WITH_PTX=1" in kernfit("why", tmp_path / "a.cubin").stderr
    assert "truncated" in kernfit("report", save(tmp_path, "c.cubin", HASH + names[:-2]), status=2).stderr


@pytest.mark.parametrize("name, fixes", [("raw", ["jit", "shared"]), ("cupyx_scipy_ndimage_rank", ["jit", "library"])])
def test_a_cupy_kernel_is_explained_from_the_source_in_its_cache(run, nvcc, why, tmp_path, name, fixes):
    source = save(tmp_path, "key.cubin.cu", f"""extern "C" __global__ void {name}(const int *a, int n, int *out) {{
    int bins[32] = {{}};
    for (int j = 0; j < n; j++) bins[a[j * n + threadIdx.x] & 31]++;
    out[threadIdx.x] = bins[n & 31];
}}""")
    run(nvcc, "-arch=sm_90", "-ptx", "-lineinfo", source, "-o", tmp_path / "key.ptx")
    ptx = (tmp_path / "key.ptx").read_text()
    entry = save(tmp_path, "key.cubin", HASH + ptx.replace(str(tmp_path), "/gone").encode())
    [variable] = why(entry)["kernels"][0]["objects"]
    assert (variable["name"], variable["line"], kinds_of(variable)) == ("bins", 3, fixes)
