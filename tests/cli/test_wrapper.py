"""`kernfit nvcc` is nvcc, as far as a build can tell."""
import json
import os
import re
import shutil
import signal
import subprocess
import time

import pytest
from facts import assert_names

HOT = """template <int Bins> __global__ void count(const int *in, int *out, int n) {
    int bins[Bins] = {};
    for (int i = 0; i < n; i++) bins[in[i * blockDim.x + threadIdx.x] % Bins]++;
    out[threadIdx.x] = bins[n % Bins];
}
void launch(int n) { count<40><<<n, 128>>>(0, 0, n); }
"""
MAIN = "void launch(int);\nint main(int argc, char **) { if (argc > 5) launch(argc); }\n"
IDLE = "__global__ void scale(float *x) { x[threadIdx.x] *= 2; }\nvoid launch(int) { scale<<<1, 1>>>(0); }\n"
RUNTIME_MARK = b"KERNFIT_DISABLE"
VARIANT_IN_PTX = re.compile(rb"\.entry \w+__kernfit_")


@pytest.fixture
def folder(tmp_path):
    """Holds the sources and the TMPDIR, which must be empty again at the end."""
    for name, text in {"hot.cu": HOT, "idle.cu": IDLE, "main.cpp": MAIN}.items():
        (tmp_path / name).write_text(text)
    (tmp_path / "tmp").mkdir()
    yield tmp_path
    assert os.listdir(tmp_path / "tmp") == []


@pytest.fixture
def wrap(kernfit, nvcc, folder):
    def run_wrapped(*arguments, before=(), compiler=nvcc, env=None, **options):
        return kernfit(*before, compiler, *arguments, cwd=folder, env={"TMPDIR": folder / "tmp", **(env or {})},
                       **options)
    return run_wrapped


@pytest.fixture
def placements(wrap, folder):
    """Builds hot.o, and returns where its array went for each architecture."""
    def build(*arguments, source="hot.cu", **options):
        done = wrap(*arguments, "-c", source, "-o", "hot.o", before=["--json-out", "out.json"], **options)
        assert "kernfit" not in done.stderr and done.stdout == ""
        assert RUNTIME_MARK in (folder / "hot.o").read_bytes()
        kernels = json.loads((folder / "out.json").read_text())["kernels"]
        return [(kernel["arch"], item["placement"]) for kernel in kernels for item in kernel["objects"]]
    return build


def script(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text("#!/bin/sh\n" + text + "\n")
    path.chmod(0o755)
    return path


def test_a_program_links_and_runs_in_silence(wrap, run, folder):
    done = wrap("-arch=sm_90", "hot.cu", "main.cpp", "-o", "app", compiler="nvcc")
    assert (done.stdout, done.stderr) == ("", "")
    assert RUNTIME_MARK in (folder / "app").read_bytes()
    run(folder / "app", 1, 2, 3, 4, 5)


def test_remarks_give_each_decision_with_its_line(wrap, folder):
    (folder / "hé.cu").write_text(HOT)
    line = wrap("-arch=sm_90", "-lineinfo", "-c", "hé.cu", before=["--remarks"]).stderr
    assert_names(line, "hé.cu:3: void count<40>(int const*, int*, int)", "sm_90", "160 B", "to shared")


@pytest.mark.parametrize("flags", [["-Xptxas", "-v"], ["--ptxas-options", "--verbose"]])
def test_another_tools_option_is_not_taken_for_nvccs(wrap, flags):
    printed = wrap("-arch=sm_90", *flags, "-c", "hot.cu").stderr.splitlines()
    assert printed and all(line.startswith(("ptxas info", "    ")) for line in printed)


def test_several_targets_on_threads(placements):
    assert placements("-t4", "-gencode=arch=compute_80,code=[sm_80,sm_86]", "-gencode=arch=compute_90a,code=sm_90a",
                      "-gencode=arch=compute_75,code=compute_75") == [
        ("sm_75", "shared"), ("sm_80", "shared"), ("sm_86", "shared"), ("sm_90a", "shared")]


@pytest.mark.parametrize("flags, appended", [(["-t2"], "-DA"), ([], "--threads 2")])
def test_an_older_toolkit_on_threads(placements, flags, appended, old_nvcc):
    assert placements(*flags, "-gencode=arch=compute_80,code=sm_80", "-gencode=arch=compute_90,code=sm_90",
                      compiler=old_nvcc, env={"NVCC_APPEND_FLAGS": appended}) == [
        ("sm_80", "shared"), ("sm_90", "shared")]


def test_without_an_architecture_the_embedded_ptx_is_swapped_too(placements, folder):
    assert [placement for _, placement in placements("-Xfatbin=--compress=false")] == ["shared"]
    assert VARIANT_IN_PTX.search((folder / "hot.o").read_bytes())


def test_ptx_whose_rounding_the_driver_could_change_is_not_swapped(wrap, folder):
    (folder / "hot.cu").write_text("""__global__ void k(float *x, int *at, int n) {
        float cells[100], sum = 0;
        for (int i = 0; i < n; i++) cells[at[i + threadIdx.x]] = x[i] * x[i + 1];
        for (int i = 0; i < n; i++) sum += cells[i];
        *x = sum;
    }""")
    wrap("-Xfatbin=--compress=false", "-c", "hot.cu")
    built = (folder / "hot.o").read_bytes()
    assert RUNTIME_MARK in built and b".entry" in built and not VARIANT_IN_PTX.search(built)


def test_in_embedded_ptx_only_the_variant_has_a_register_limit(wrap, folder):
    (folder / "hot.cu").write_text("""__global__ void k(unsigned *x, int n) {
        unsigned cells[64] = {}, held[70];
        _Pragma("unroll") for (int j = 0; j < 70; j++) held[j] = x[j + threadIdx.x];
        _Pragma("unroll 1") for (int i = 0; i < n; i++) {
            unsigned seen = cells[x[i + threadIdx.x] % 64]++;
            _Pragma("unroll") for (int j = 0; j < 70; j++) held[j] = held[j] * seen + 1;
        }
        _Pragma("unroll") for (int j = 0; j < 70; j++) x[j] = held[j];
    }""")
    wrap("-Xfatbin=--compress=false", "-c", "hot.cu", before=["--place", "shared"])
    built = (folder / "hot.o").read_bytes()
    headers = re.findall(rb"\.entry [^{]*", built)
    assert sorted((b"__kernfit_" in text, b".maxnreg" in text) for text in headers) == [(False, False), (True, True)]


def test_response_file_language_flag_and_odd_paths(placements, folder):
    (folder / "my sources").mkdir()
    (folder / "my sources" / "hot é.cpp").write_text(HOT)
    (folder / "flags.rsp").write_text('-arch=sm_90 -x cu "-DGREETING=a b"')
    (folder / "tmp" / "a b").mkdir()
    assert placements("--options-file", "flags.rsp", source="my sources/hot é.cpp",
                      env={"TMPDIR": folder / "tmp" / "a b"}) == [("sm_90", "shared")]
    (folder / "tmp" / "a b").rmdir()


@pytest.fixture
def two_gpus(run, folder):
    """The variables under which nvcc sees an sm_89 and an sm_90 card."""
    (folder / "driver.c").write_text("""int cuInit(void) { return 0; }
        int cuGetErrorName(void) { return 0; }
        int cuDeviceGetCount(int *count) { return *count = 2, 0; }
        int cuDeviceGet(int *device, int ordinal) { return *device = ordinal, 0; }
        int cuDeviceGetAttribute(int *value, int which, int device) {
            return *value = which == 75 ? 8 + device : 9 - 9 * device, 0;
        }""")
    run("cc", "-shared", "-fPIC", "driver.c", "-o", "libcuda.so.1", cwd=folder)
    return {"LD_LIBRARY_PATH": folder}


@pytest.fixture
def compilers(run, nvcc, folder):
    """The toolkit's own nvcc, which the one in PATH need not be, and a script in front of it."""
    steps = run(nvcc, "--dryrun", "-c", "idle.cu", cwd=folder).stderr
    real = re.search(r"^#\$ _HERE_=(.*)$", steps, re.MULTILINE)[1] + "/nvcc"
    return {"real": real, "script": script(folder / "bin" / "nvcc", f'exec "{real}" "$@"'),
            "older": os.environ.get("KERNFIT_TEST_OLD_NVCC")}


@pytest.mark.parametrize("compiler, arguments, variables", [
    ("real", ["-arch=native"], {}), ("script", ["--gpu-architecture", "native"], {}), ("older", ["-arch=native"], {}),
    ("real", [], {"NVCC_APPEND_FLAGS": "-arch=native"}),
    ("real", ["-arch=sm_80", "-arch=native"], {}), ("real", ["-arch=native"], {"NVCC_PREPEND_FLAGS": "-arch=sm_80"})])
def test_the_native_architecture(placements, compilers, two_gpus, compiler, arguments, variables):
    path = compilers[compiler] or pytest.skip("KERNFIT_TEST_OLD_NVCC is not set")
    assert placements(*arguments, compiler=path, env={**two_gpus, **variables}) == [
        ("sm_89", "shared"), ("sm_90", "shared")]


def test_native_adds_no_code_for_an_architecture_that_it_overrides(wrap, compilers, two_gpus):
    steps = wrap("-v", "-arch=native", "-c", "idle.cu", compiler=compilers["real"],
                 env={**two_gpus, "NVCC_PREPEND_FLAGS": "-arch=sm_90"}).stderr
    assert re.findall(r"kind=(\w+),sm=(\d+)", steps) == [("elf", "89"), ("elf", "90")]


def test_native_from_a_variable_behind_a_script_builds_and_says_why_nothing_moves(wrap, compilers, two_gpus, folder):
    done = wrap("hot.cu", "main.cpp", "-o", "app", before=["--remarks"], compiler=compilers["script"],
                env={**two_gpus, "NVCC_APPEND_FLAGS": "-arch=native"})
    assert "-arch=native" in done.stderr
    assert RUNTIME_MARK not in (folder / "app").read_bytes()


def test_flags_from_the_environment(placements):
    variables = {"NVCC_PREPEND_FLAGS": "-ccbin g++ -O1", "NVCC_APPEND_FLAGS": "-arch sm_86"}
    assert placements(env=variables) == [("sm_86", "shared")]


def test_strict_host_flags(placements):
    flags = "-Wall,-Wextra,-Werror,-Wshadow,-Wconversion,-Wfloat-equal,-fno-exceptions,-fno-rtti,-fPIC,-O2"
    assert placements("-arch=sm_90", "-std=c++11", "-Werror=all-warnings", "-Xcompiler", flags) == [("sm_90", "shared")]


def test_relocatable_code_links_with_a_plain_copy_of_the_same_template(placements, wrap, run, nvcc, folder):
    assert placements("-arch=sm_90", "-rdc=true") == [("sm_90", "shared")]
    run(nvcc, "-arch=sm_90", "-dc", "-Dlaunch=other", "hot.cu", "-o", "other.o", cwd=folder)
    assert wrap("-arch=sm_90", "hot.o", "other.o", "main.cpp", "-o", "app").stderr == ""


def test_an_older_toolkit(placements, wrap, run, folder, old_nvcc):
    assert placements("-w", compiler=old_nvcc) == [("sm_52", "shared")]
    # A C compiler can still link its object.
    needed = run("nm", "--undefined-only", folder / "hot.o").stdout
    assert "__cudaRegisterFunction" in needed and "__gxx" not in needed and "__cxa" not in needed
    assert placements("-arch=sm_90", "-rdc=true", compiler=old_nvcc) == [("sm_90", "shared")]
    wrap("-arch=sm_90", "-dlink", "hot.o", "-o", "link.o", compiler=old_nvcc)


def test_options_from_a_pipe_are_not_lost(wrap, folder):
    reader, writer = os.pipe()
    os.write(writer, b"-o piped.o")
    os.close(writer)
    wrap("-c", "idle.cu", f"-optf=/dev/fd/{reader}", pass_fds=[reader])
    os.close(reader)
    assert (folder / "piped.o").exists()


def test_messages_depfile_and_kept_files_are_nvccs_own(wrap, run, kernfit_path, nvcc, folder):
    (folder / "hot.cu").write_text(HOT + "__global__ void unused() { int never; }\n")
    arguments = ["-arch=sm_90", "-Xptxas=-v,-warn-lmem-usage", "-MD", "--keep", "-c", "hot.cu"]

    def observe(done):
        messages = [line for line in done.stderr.splitlines() if "Compile time" not in line]
        return done.stdout, messages, sorted(os.listdir(folder)), (folder / "hot.ptx").read_text()

    wrapped, rule = observe(wrap(*arguments)), (folder / "hot.d").read_text()
    assert RUNTIME_MARK in (folder / "hot.o").read_bytes()
    assert wrapped == observe(run(nvcc, *arguments, cwd=folder))
    assert rule == (folder / "hot.d").read_text().rstrip("\n") + f" \\\n    {kernfit_path}\n"
    assert any("never" in line for line in wrapped[1]) and any("stack frame" in line for line in wrapped[1])


@pytest.mark.parametrize("addition, arguments", [
    ("int broken(", ["-c"]), ("__global__ void big() { __shared__ volatile char x[99999]; x[1] = 0; }", ["-c"]),
    ("", ["--no-such-flag"]), ("", ["-lno-such-library"])], ids=["front-end", "ptxas", "usage", "link"])
def test_a_failure_is_nvccs_own(wrap, run, nvcc, folder, addition, arguments):
    (folder / "hot.cu").write_text(HOT + addition)
    wrapped = wrap("-arch=sm_90", "hot.cu", *arguments, status=None)
    plain = run(nvcc, "-arch=sm_90", "hot.cu", *arguments, status=None, cwd=folder)
    assert plain.returncode != 0
    assert (wrapped.returncode, wrapped.stdout, wrapped.stderr) == (plain.returncode, plain.stdout, plain.stderr)


@pytest.mark.parametrize("source, arguments, output", [
    ("idle.cu", ["-c", "--keep"], "idle.fatbin.c"), ("hot.cu", ["-ptx"], "hot.ptx"),
    ("hot.cu", ["-cubin"], "hot.cubin"), ("hot.cu", ["-fatbin"], "hot.fatbin"),
    ("hot.cu", ["-G", "-c", "--keep"], "hot.fatbin.c"),
    ("hot.cu", ["-dlto", "-dc", "--keep"], "hot.fatbin.c")], ids=["idle", "ptx", "cubin", "fatbin", "G", "dlto"])
def test_untouched_device_code_is_identical(wrap, run, nvcc, folder, source, arguments, output):
    wrap("-arch=sm_90", source, *arguments)
    wrapped = (folder / output).read_bytes()
    run(nvcc, "-arch=sm_90", source, *arguments, cwd=folder)
    assert wrapped == (folder / output).read_bytes()


def test_rewritten_code_is_the_same_in_every_build(wrap, folder):
    def build():
        wrap("-arch=sm_90", "-lineinfo", "--keep", "-c", "hot.cu")
        return (folder / "hot.fatbin.c").read_bytes()
    assert build() == build()


def test_questions_and_standard_input_pass_through(wrap, run, nvcc, folder):
    assert wrap("--version").stdout == run(nvcc, "--version").stdout
    wrap("-x", "cu", "-", "-ptx", "-o", "piped.ptx", input=IDLE)
    assert "scale" in (folder / "piped.ptx").read_text()


def test_other_compilers_pass_through(wrap):
    assert wrap("a b", compiler=shutil.which("echo")).stdout == "a b\n"


def test_host_code_that_does_not_compile_falls_back_to_plain_nvcc(wrap, run, nvcc, folder):
    (folder / "hot.cu").write_text(HOT + "__global__ void unused() { int never; }\n")
    arguments = ["-arch=sm_90", "-Xcompiler=-D__kernfit_table=1", "-c", "hot.cu"]
    plain = run(nvcc, *arguments, cwd=folder).stderr
    assert "never" in plain
    assert re.fullmatch(re.escape(plain) + r"kernfit: .*plain nvcc.*\n", wrap(*arguments).stderr)
    assert RUNTIME_MARK not in (folder / "hot.o").read_bytes()


def test_a_crash_of_the_rewriter_falls_back_with_one_line(wrap, run, nvcc, ptxas, folder):
    # A toolkit whose ptxas kills the process that gives it rewritten PTX.
    script(folder / "bin" / "ptxas", f'case "$*" in *" -v "*) kill -KILL $PPID; exit;; esac\nexec "{ptxas}" "$@"')
    fake = script(folder / "bin" / "nvcc", f'case $1 in --dryrun) "{nvcc}" "$@" 2>&1 | '
                  f'sed "s|^#. PATH=|&{folder}/bin:|" >&2; exit;; esac\nexec "{nvcc}" "$@"')
    done = wrap("-arch=sm_90", "-c", "hot.cu", compiler=fake)
    assert re.fullmatch(r"kernfit: .*Killed.*\n", done.stderr)
    assert RUNTIME_MARK not in (folder / "hot.o").read_bytes()


def test_a_temporary_folder_that_cannot_be_used_falls_back_with_one_line(wrap, folder):
    (folder / "a:b").mkdir()
    done = wrap("-arch=sm_90", "-c", "idle.cu", env={"TMPDIR": folder / "a:b"})
    assert done.stderr.count("\n") == 1 and "plain nvcc" in done.stderr
    assert (folder / "idle.o").exists() and os.listdir(folder / "a:b") == []


@pytest.mark.parametrize("number, whole_group", [(signal.SIGINT, True), (signal.SIGTERM, False)])
def test_an_interrupt_leaves_nothing_behind(kernfit_path, nvcc, folder, number, whole_group):
    build = subprocess.Popen([kernfit_path, nvcc, "-arch=sm_90", "-c", "hot.cu"], cwd=folder, start_new_session=True,
                             env={**os.environ, "TMPDIR": str(folder / "tmp")}, stderr=subprocess.DEVNULL,
                             preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    while build.poll() is None and not list((folder / "tmp").glob("*/*.ii")):
        time.sleep(0.005)
    (os.killpg if whole_group else os.kill)(build.pid, number)
    assert build.wait() == -number
    assert not (folder / "hot.o").exists()


@pytest.mark.parametrize("generator, tool", [("Ninja", "ninja"), ("Unix Makefiles", "make")])
def test_cmake_builds_in_parallel_with_the_launcher(run, kernfit_path, nvcc, folder, generator, tool):
    shutil.which(tool) or pytest.skip(f"needs {tool}")
    (folder / "other.cu").write_text(HOT.replace("launch", "other"))
    (folder / "CMakeLists.txt").write_text("cmake_minimum_required(VERSION 3.18)\nproject(app CUDA CXX)\n"
                                           "add_executable(app hot.cu other.cu main.cpp)\n")
    run("cmake", "-G", generator, "-B", "out dir", f"-DCMAKE_CUDA_COMPILER={nvcc}", "-DCMAKE_CUDA_ARCHITECTURES=90",
        f"-DCMAKE_CUDA_COMPILER_LAUNCHER={kernfit_path}", "-DCMAKE_CUDA_COMPILER_WORKS=1", cwd=folder)
    run("cmake", "--build", "out dir", "-j2", cwd=folder, env={"TMPDIR": folder / "tmp"})
    objects = folder.glob("out dir/CMakeFiles/app.dir/*.cu.o")
    assert [RUNTIME_MARK in path.read_bytes() for path in objects] == [True] * 2


@pytest.mark.parametrize("arguments, facts", [
    (["--remarks"], ["'nvcc'"]), (["--remark-s", "nvcc"], ["'--remarks'"]),
    (["--place", "fast", "nvcc"], ["--place", "registers"]), (["/no/such/nvcc", "a.cu"], ["/no/such/nvcc"]),
    (["nvc"], ["'nvcc'"])])
def test_usage_errors(kernfit, arguments, facts):
    assert_names(kernfit(*arguments, status=2).stderr, *facts)
