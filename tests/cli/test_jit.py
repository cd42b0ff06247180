"""`kernfit jit` with a fake driver, and the real NVRTC, nvJitLink and ptxas."""
import json
import os
import re
import shutil
import signal
import stat
import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

HERE = Path(__file__).resolve().parent.parent / "jit"
LAUNCH_VOTES = "launch(function(load('plain.ptx')))"


@pytest.fixture(scope="module")
def folder(tmp_path_factory, run, nvcc):
    """Holds the fake driver, and PTX for an older target than its GPU, as Warp's is."""
    folder = tmp_path_factory.mktemp("jit")
    run("cc", "-D_GNU_SOURCE", "-shared", "-fPIC", "-Wl,-soname,libcuda.so.1,--default-symver,-Bsymbolic",
        HERE / "fake_libcuda.c", "-o", folder / "libcuda.so.1", "-ldl")
    for name, flags in {"plain": [], "fusing": ["-DFUSING"], "variables": ["-DVARIABLES"]}.items():
        run(nvcc, "-arch=compute_75", "-ptx", *flags, HERE / "kernels.cu", "-o", folder / f"{name}.ptx")
    return folder


@pytest.fixture(scope="module")
def libraries(nvcc):
    home = Path(nvcc).resolve().parent.parent
    found = {variable: next(home.glob(f"lib*/lib{name}.so.1?"), None)
             for variable, name in {"NVRTC": "nvrtc", "NVJITLINK": "nvJitLink"}.items()}
    return found if all(found.values()) else pytest.skip("needs NVRTC and nvJitLink beside nvcc")


class Jit:
    def __init__(self, kernfit, folder, cache):
        self.kernfit, self.folder, self.cache = kernfit, folder, cache / "jit-1"
        self.variables = {"KERNFIT_CACHE_DIR": cache, "LD_LIBRARY_PATH": folder, "PYTHONPATH": HERE,
                          "PYTHONDONTWRITEBYTECODE": 1, "KERNFIT_FORCE": 1}

    def program(self, *words, options=(), env=None, **rest):
        return self.kernfit("jit", *options, "--", *words, env={**self.variables, **(env or {})}, cwd=self.folder,
                            **rest)

    def __call__(self, script, *options, **rest):
        return self.program(sys.executable, "-S", "-c", "from framework import *\n" + textwrap.dedent(script),
                            options=options, **rest)

    def files(self, ending):
        return {path: path.stat().st_ino for path in self.cache.glob("*." + ending)}


@pytest.fixture
def jit(kernfit, folder, tmp_path):
    return Jit(kernfit, folder, tmp_path / "cache")


@pytest.fixture
def warm(kernfit, folder):
    """Shares one cache with other tests."""
    return Jit(kernfit, folder, folder / "cache")


def launches(done):
    """Each launch's kernel, with a star for a variant. All must have got their arguments."""
    lines = [line.split() for line in done.stdout.splitlines() if line.startswith("launch ")]
    assert all(line[2:4] == ["pointer=64", "number=7"] for line in lines), done.stdout
    return [re.sub("__kernfit_.*", "*", line[1]) for line in lines]


def fields(done, name):
    return [int(value) for value in re.findall(rf" {name}=(-?\d+)", done.stdout)]


def reasons(path):
    return {kernel["name"]: {item["reason_code"] for item in kernel["objects"]}
            for kernel in json.loads(path.read_text())["kernels"] if not kernel["variants"] and kernel["objects"]}


# The program's surroundings.

def test_arguments_input_output_and_status_pass_through(jit):
    done = jit.program("sh", "-c", 'cat; printf "[%s]" "$@"; echo err >&2; exit 7', "sh", "a b", "--remarks", "",
                       input="in\n", status=7)
    assert (done.stdout, done.stderr) == ("in\n[a b][--remarks][]", "err\n")


def test_the_program_is_the_very_process_and_gets_its_signals(kernfit_path, tmp_path):
    with subprocess.Popen([kernfit_path, "jit", "--", "sh", "-c", "echo $$; exec sleep 60"], stdout=subprocess.PIPE,
                          env={**os.environ, "KERNFIT_CACHE_DIR": str(tmp_path)}) as process:
        assert int(process.stdout.readline()) == process.pid
        process.send_signal(signal.SIGUSR1)
        assert process.wait() == -signal.SIGUSR1


@pytest.mark.parametrize("words, variables, complaint", [
    ([], {}, "name the program to run"),
    (["--", "no-such-program"], {}, "cannot run no-such-program"),
    (["--", "true"], {"KERNFIT_CACHE_MIB": "lots"}, "KERNFIT_CACHE_MIB must be a number"),
    (["--", "true"], {"KERNFIT_CACHE_DIR": "/dev/null/x"}, "cannot make the cache"),
    (["--json-out", "a.py", "--", "python3", "a.py"], {}, "--json-out"),
])
def test_bad_input_is_named(kernfit, tmp_path, words, variables, complaint):
    (tmp_path / "a.py").write_text("pass\n")
    done = kernfit("jit", *words, env={"KERNFIT_CACHE_DIR": tmp_path, **variables}, cwd=tmp_path, status=2)
    assert complaint in done.stderr and (tmp_path / "a.py").read_text() == "pass\n"


def test_kernfit_in_a_folder_that_the_loader_cannot_name(jit, run, kernfit_path, tmp_path):
    home = tmp_path / "my tools:1"
    home.mkdir()
    for path in [kernfit_path, kernfit_path.with_name("libkernfit-jit.so")]:
        shutil.copy(path, home)
    jit.kernfit = lambda *words, **options: run(home / "kernfit", *words, **options)
    done = jit(LAUNCH_VOTES)
    assert (launches(done), done.stderr) == (["votes*"], "")


def test_dlsym_answers_as_without_kernfit(jit, run, tmp_path):
    """RTLD_NEXT and RTLD_DEFAULT depend on who asks, and a program may ask whether the driver is loaded."""
    (tmp_path / "next.c").write_text("""#include <dlfcn.h>
        int getppid(void) { return ((int (*)(void))dlsym(RTLD_NEXT, "getppid"))() > 0 ? -5 : -6; }
        int own(void) { return 1; }
        int finds(const char *name) { return dlsym(RTLD_DEFAULT, name) != 0; }""")
    for name, more in {"preloaded": ["-Down=other", "-Dfinds=other_finds"], "plugin": [],
                       "linked": ["-Wl,--no-as-needed", jit.folder / "libcuda.so.1"]}.items():
        run("cc", "-D_GNU_SOURCE", "-shared", "-fPIC", tmp_path / "next.c", *more, "-o", tmp_path / f"{name}.so",
            "-ldl")
    script = f"""
        import ctypes, os
        plugin = ctypes.CDLL("{tmp_path}/plugin.so")
        def ask(library):
            print([library.finds(name) for name in (b"own", b"cuLaunchKernel", b"nvrtcGetCUBIN")],
                  hasattr(ctypes.CDLL(None), "cuLaunchKernel"))
        print(os.getppid())
        ask(plugin)
        ask(ctypes.CDLL("{tmp_path}/linked.so"))
        ask(plugin)
        ctypes.CDLL("libcuda.so.1", ctypes.RTLD_GLOBAL)
        ask(plugin)"""
    done = jit.program(sys.executable, "-S", "-c", textwrap.dedent(script),
                       env={"LD_PRELOAD": tmp_path / "preloaded.so", "ASAN_OPTIONS": "verify_asan_link_order=0"})
    assert done.stdout.splitlines() == ["-5", "[1, 0, 0] False", "[1, 1, 0] False", "[1, 0, 0] False", "[1, 1, 0] True"]


def test_the_program_sees_nothing_of_the_optimiser(jit):
    done = jit(f"""
        import signal
        signal.signal(signal.SIGCHLD, lambda *_: print("SIGCHLD"))
        files = os.listdir("/proc/self/fd")
        os.environ.clear()
        {LAUNCH_VOTES}
        assert os.listdir("/proc/self/fd") == files and not signal.pthread_sigmask(signal.SIG_BLOCK, [])
        try:
            print(os.waitpid(-1, os.WNOHANG | 0x40000000))
        except ChildProcessError:
            pass""", env={"KERNFIT_FORCE": ""})
    assert (len(done.stdout.splitlines()), done.stderr, len(jit.files("result"))) == (1, "", 1)


# The ways to load and launch.

def test_the_race_finds_the_faster_variant(warm):
    done = warm("""
        module = load("plain.ptx")
        for name in ["votes", "flat"]:
            kernel = function(module, name)
            for _ in range(300):
                launch(kernel)""", env={"KERNFIT_FORCE": "", "KERNFIT_VERBOSE": 1})
    names = launches(done)
    assert "votes" in names and names[290:] == 10 * ["votes*"] + 300 * ["flat"]
    assert "2.00 times as fast" in done.stderr or "0.50 times as fast" in done.stderr


def test_every_route_to_a_launch(warm):
    done = warm("""
        code = Path("plain.ptx").read_bytes()
        launch(function(made(cuda.cuModuleLoad, b"plain.ptx")))
        launch(function(made(cuda.cuModuleLoadDataEx, code, 1, byref(c_int(12)), byref(c_void_p(1)))))
        cuda.cuCtxSetCurrent(None)
        library = made(asked("cuLibraryLoadData"), code, None, None, 0, None, None, 0)
        kernel = made(asked("cuLibraryGetKernel"), library, b"votes")
        cuda.cuCtxSetCurrent(c_void_p(1))
        launch_ex(kernel, asked("cuLaunchKernelEx"))
        launch(made(cuda.cuKernelGetFunction, kernel))
        launch(function(made(cuda.cuLibraryGetModule, library)), stream=5)
        library = made(cuda.cuLibraryLoadFromFile, b"plain.ptx", None, None, 0, None, None, 0)
        kernel = made(cuda.cuLibraryGetKernel, library, b"votes")
        launch(kernel, asked("cuLaunchKernel", flags=2))
        launch_ex(kernel, cuda.cuLaunchKernelEx_ptsz)""")
    assert launches(done) == 7 * ["votes*"] and fields(done, "stream") == [0, 0, 0, 0, 5, 2, 2]


def test_a_driver_that_exports_other_addresses_than_it_gives_when_asked(warm):
    """As under WSL, where libcuda.so.1 only passes calls on."""
    done = warm("""
        cuda.cuGetProcAddress_v2 = asked("cuGetProcAddress")
        module = made(asked("cuModuleLoad"), b"variables.ptx")
        kernel = made(asked("cuModuleGetFunction"), module, b"reads_preset")
        launch(kernel, asked("cuLaunchKernel"))
        launch_ex(kernel, asked("cuLaunchKernelEx", flags=2))
        kernel = function(load("variables.ptx"), "reads_preset")
        asked("cuModuleGetGlobal")(byref(c_uint64()), None, module, b"preset")
        launch(kernel)""", env={"FAKE_OTHER_ADDRESSES": 1})
    assert launches(done) == [*2 * ["reads_preset*"], "reads_preset"] and fields(done, "stream") == [0, 2, 0]


def test_arguments_in_one_buffer(warm):
    done = warm("""
        kernel = function(load("plain.ptx"))
        buffer = (c_uint64 * 2)(64, 7)
        for size in map(c_size_t, [12, 8]):
            launch(kernel, extra=(c_void_p * 5)(1, ctypes.addressof(buffer), 2, ctypes.addressof(size), 0))""")
    assert launches(done) == ["votes*", "votes"]


def test_attributes_reach_the_variants_and_errors_are_the_drivers(warm):
    done = warm("""
        kernel = function(load("plain.ptx"))
        assert launch(kernel, shared=60000) == launch(kernel, blocks=0) == launch(kernel, stream=99) + 1 == 1
        assert cuda.cuLaunchKernelEx(None, kernel, None, None) == 1
        cuda.cuFuncSetAttribute(kernel, 8, 60000)
        cuda.cuFuncSetAttribute(kernel, 9, 75)
        cuda.cuFuncSetCacheConfig(kernel, 2)
        launch(kernel, shared=60000)
        library = made(cuda.cuLibraryLoadFromFile, b"plain.ptx", None, None, 0, None, None, 0)
        for device in range(2):
            kernel = made(cuda.cuLibraryGetKernel, library, b"votes")
            cuda.cuKernelSetCacheConfig(kernel, 1, device)
            launch(kernel)""")
    assert launches(done) == ["votes", "votes*", "votes*", "votes"]  # the first is being captured
    assert fields(done, "shared")[1] > 60000
    assert (fields(done, "carveout"), fields(done, "preference")) == ([-1, 75, -1, -1], [0, 2, 1, 1])


def test_unloading_frees_the_variants_and_an_address_that_returns_is_a_new_kernel(warm):
    done = warm("""
        module = load("plain.ptx")
        kernel = function(module)
        for _ in range(10):
            launch(kernel)
        assert cuda.fakeEventCount()
        cuda.cuModuleUnload(module)
        assert not cuda.fakeEventCount()
        assert made(cuda.fakeLoadUnseen, b"// votes", b"votes").value == kernel.value
        launch(kernel)""", env={"FAKE_TRACE": 1, "KERNFIT_FORCE": ""})
    lines = [line for line in done.stdout.splitlines() if not line.startswith("launch")]
    assert lines == ["load", "load variants", "unload", "unload variants", "load"] and launches(done)[-1] == "votes"


def test_a_handle_does_not_outlive_its_context(warm):
    done = warm(f"""
        kernel = function(load("plain.ptx"))
        launch(kernel)
        cuda.cuCtxDestroy_v2(None)
        cuda.cuCtxSetCurrent(c_void_p(1))
        assert made(cuda.fakeLoadUnseen, b"// votes", b"votes").value == kernel.value
        launch(kernel)
        {LAUNCH_VOTES}""")
    assert launches(done) == ["votes*", "votes", "votes*"]


def test_nothing_is_done_when_disabled_or_for_a_kernel_without_a_frame(jit):
    assert launches(jit(LAUNCH_VOTES, env={"KERNFIT_DISABLE": 1})) == ["votes"]
    assert launches(jit("launch(function(load('plain.ptx'), 'flat'))")) == ["flat"]
    assert not jit.files("result")


# Where the PTX comes from.

def test_a_cubin_from_nvrtc_also_when_the_framework_has_cached_it(jit, libraries):
    script = """
        cached = Path(os.environ["CUPY_CACHE_DIR"], "kernel.cubin")
        if not cached.exists():
            print("compiles", flush=True)
            cached.parent.mkdir(exist_ok=True)
            # CuPy drops the last byte, and counts on the NUL that follows Python's bytes.
            cached.write_bytes(b"hash" + nvrtc("-arch=sm_90", "-DFUSING", "-maxrregcount=40")[:-1])
        launch(function(load(cached.read_bytes()[4:]), "fusing"))"""

    def outcome():
        done = jit(script, env={**libraries, "CUPY_CACHE_DIR": "/the/users/own"})
        return "compiles" in done.stdout, *launches(done)

    assert [outcome(), outcome()] == [(True, "fusing*"), (False, "fusing*")]
    for source in jit.files("source"):
        source.write_bytes(source.read_bytes()[:-9])
    assert [outcome(), outcome()] == [(False, "fusing"), (True, "fusing*")]


def test_a_program_that_links_the_driver_and_nvrtc(jit, libraries, run, tmp_path):
    run("cc", HERE / "linked.c", jit.folder / "libcuda.so.1", libraries["NVRTC"], "-fno-plt",
        f"-Wl,-z,now,-rpath,{libraries['NVRTC'].parent}", "-o", tmp_path / "linked")
    assert launches(jit.program(tmp_path / "linked", (HERE / "kernels.cu").read_text())) == ["votes*"]


def test_a_program_that_links_nvrtc_without_versions_gets_the_real_one(jit, libraries, run, tmp_path):
    names = ["nvrtcCreateProgram", "nvrtcCompileProgram", "nvrtcGetCUBIN"]
    run("cc", "-shared", "-x", "c", "-", f"-Wl,-soname,{libraries['NVRTC'].name}", "-o", tmp_path / "stub.so",
        input="".join(f"void {name}(void) {{}}" for name in names))
    run("cc", HERE / "linked.c", jit.folder / "libcuda.so.1", tmp_path / "stub.so",
        f"-Wl,-rpath,{libraries['NVRTC'].parent}", "-o", tmp_path / "linked")
    assert launches(jit.program(tmp_path / "linked", 'extern "C" __global__ void votes() {}')) == ["votes"]


def test_cubins_from_nvjitlink(jit, libraries, tmp_path):
    done = jit("""
        lto = nvrtc("-arch=sm_90", "-DFUSING", "-dlto", product="LTOIR")
        ptx = Path("fusing.ptx").read_bytes() + b"\\0"
        other = b".version 7.0\\n.target sm_75\\n.address_size 64\\n.visible .entry flat_other() { ret; }\\n\\0"
        for cubin in [nvjitlink(3, [lto], "-arch=sm_90a", "-lto"), nvjitlink(2, [ptx], "-arch=sm_90"),
                      nvjitlink(2, [ptx, other], "-arch=sm_90")]:
            launch(function(load(cubin), "fusing"))""", "--remarks", env=libraries)
    assert launches(done) == ["fusing*", "fusing*", "fusing"]
    assert "its PTX cannot be had: nvJitLink joined several inputs" in done.stderr


def test_an_nvjitlink_that_makes_other_code_each_time(jit, run, ptxas, tmp_path):
    run("cc", "-shared", "-fPIC", HERE / "fake_nvjitlink.c", "-o", tmp_path / "linker.so")
    ptx = (jit.folder / "fusing.ptx").read_text()
    outcomes = [ptx.replace("1013904223", str(number)) for number in [11, 22, 33, 44]]

    def link(name, source, programs, repeated):
        """What runs, and how many links it took. Each link after the `repeated` ones comes out as the last."""
        for number, outcome in [*enumerate(repeated, 1), ("last", repeated[-1]), ("own", programs)]:
            (tmp_path / f"{number}.ptx").write_text(outcome)
        (tmp_path / "log").write_text("")
        run(ptxas, "-arch=sm_90", tmp_path / "own.ptx", "-o", tmp_path / "own.cubin")
        done = jit(f"launch(function(load(nvjitlink(3, [b'{source}'], '-lto')), '{name}'))",
                   env={"NVJITLINK": tmp_path / "linker.so", "FAKE_CUBIN": tmp_path / "own.cubin",
                        "FAKE_LINKS": tmp_path})
        for path in tmp_path.glob("*.ptx"):
            path.unlink()
        return *launches(done), len((tmp_path / "log").read_text())

    def only(name, ptx):
        head, *kernels = ptx.split(".visible .entry ")
        return f"{head}.visible .entry {next(kernel for kernel in kernels if kernel.startswith(name))}"

    fusing, votes = ([only(name, outcome) for outcome in outcomes] for name in ["fusing", "votes"])
    assert link("fusing", "a", fusing[2], fusing) == ("fusing*", 3)
    assert link("fusing", "a", fusing[3], fusing[:2]) == ("fusing", 10)
    assert link("fusing", "c", fusing[1], fusing[:1]) == ("fusing", 3)
    # Without floating point any outcome will do.
    assert link("votes", "b", votes[1], votes[:1]) == ("votes*", 1)
    assert link("votes", "b", votes[3], votes[:2]) == ("votes*", 0)


def test_a_cubin_from_warps_own_compiler(jit, run, tmp_path):
    run("cc", "-D_GNU_SOURCE", "-shared", "-fPIC", HERE / "fake_warp.c", "-o", tmp_path / "warp.so")
    done = jit(f"""
        warp = ctypes.CDLL("{tmp_path}/warp.so")
        for ending in ["ptx", "cubin", "cubin"]:
            path = "{tmp_path}/module." + ending
            assert warp.wp_cuda_compile_program(b"fusing.ptx", 90, *6 * [True], None, path.encode(), 12345) == 0
        launch(function(load(path), "fusing"))""")
    assert done.stdout.splitlines()[:-1] == [".ptx", ".cubin", ".ptx", ".cubin"] and launches(done) == ["fusing*"]
    assert not list(jit.cache.glob("*.ptx"))


def test_a_cubin_of_unknown_making_is_left_alone(jit, run, ptxas, tmp_path):
    run(ptxas, "-arch=sm_90", jit.folder / "plain.ptx", "-o", tmp_path / "a.cubin")
    done = jit(f"launch(function(load('{tmp_path}/a.cubin')))", "--json-out", tmp_path / "a.json")
    assert (launches(done), reasons(tmp_path / "a.json")) == (["votes"], {"votes": {"no-ptx"}})


def stand_in(folder, command):
    """Variables under which this shell command is the only ptxas."""
    path = folder / "ptxas"
    path.write_text(f'#!/bin/sh\n[ "$1" = --version ] && exec {shutil.which("ptxas")} "$@"\n{command}\n')
    path.chmod(0o755)
    return ["env", f"KERNFIT_JIT_PTXAS={path}", sys.executable, "-S", "-c"]


def test_code_that_ptxas_does_not_reproduce_is_left_alone(jit, libraries, ptxas, tmp_path):
    done = jit.program(*stand_in(tmp_path, f'exec {ptxas} -O1 "$@"'),
                       "from framework import *; launch(function(load(nvrtc('-arch=sm_90'))))",
                       options=["--remarks"], env=libraries)
    assert launches(done) == ["votes"] and re.search(r"ptxas [\d.]+ makes other code than NVRTC", done.stderr)


@pytest.mark.parametrize("variables, why", [
    ({"FAKE_COMPILER": "ptxas -arch=sm_90 in.ptx -o out.cubin"}, None),
    ({"FAKE_COMPILER": "ptxas -arch=sm_90 --fmad=false in.ptx -o out.cubin"}, "makes other code than the driver"),
    ({"FAKE_EXCLUSIVE": 1}, "could not be asked"),
    ({}, "does not show what it compiles"),
])
def test_rounding_is_matched_to_the_drivers_compiler(jit, variables, why):
    done = jit("""
        module = load("fusing.ptx")
        launch(function(module, "votes"))
        launch(function(module, "fusing"))""", "--remarks", env=variables)
    assert launches(done) == ["votes*", "fusing" if why else "fusing*"]
    assert not why or re.search(f"fusing .* stays local: the driver's compiler .*{why}", done.stderr)


def test_without_a_ptxas_the_remark_says_how_to_get_one(jit):
    done = jit.program("env", "KERNFIT_JIT_PTXAS=", sys.executable, "-S", "-c",
                       f"from framework import *; {LAUNCH_VOTES}", options=["--remarks"])
    assert launches(done) == ["votes"] and "pip install 'nvidia-cuda-nvcc==13.0.*'" in done.stderr
    assert "votes (sm_90): any object stays local" in done.stderr


def test_the_drivers_linker(jit, run, ptxas, tmp_path):
    run(ptxas, "-arch=sm_90", "--fmad=false", jit.folder / "fusing.ptx", "-o", tmp_path / "a.cubin")
    (tmp_path / "a.cubin").write_bytes((tmp_path / "a.cubin").read_bytes().replace(b"-fmad false", b" " * 11))
    done = jit("""
        link, cubin, ptx = c_void_p(), c_void_p(), Path("fusing.ptx").read_bytes()
        cuda.cuLinkCreate_v2(0, None, None, byref(link))
        cuda.cuLinkAddData_v2(link, 1, ptx, c_size_t(len(ptx)), b"a.ptx", 0, None, None)
        cuda.cuLinkComplete(link, byref(cubin), byref(c_size_t()))
        module = made(cuda.cuModuleLoadData, cubin)
        cuda.cuLinkDestroy(link)
        launch(function(module, "votes"))
        launch(function(module, "fusing"))""", env={"FAKE_LINKED": tmp_path / "a.cubin"})
    assert launches(done) == ["votes*", "fusing"]


def test_an_option_of_the_driver_that_changes_code(jit):
    done = jit("""
        code = Path("plain.ptx").read_bytes()
        for option, value in [(0, 40), (14, 1)]:
            launch(function(made(cuda.cuModuleLoadDataEx, code, 1, byref(c_int(option)), byref(c_void_p(value)))))""",
               "--remarks")
    assert launches(done) == ["votes*", "votes"] and "CUjit_option 14" in done.stderr


def test_module_variables(warm, tmp_path):
    done = warm("""
        module = load("variables.ptx")
        for name in ["reads_weights", "prints", "reads_preset"]:
            kernel = function(module, name)
            launch(kernel)
        for name in [b"weights", b"preset"]:
            cuda.cuModuleGetGlobal_v2(byref(c_uint64()), None, module, name)
            launch(kernel)
        launch(function(load("variables.ptx"), "reads_preset"))""", "--json-out", tmp_path / "a.json")
    assert launches(done) == ["reads_weights", "prints*", *2 * ["reads_preset*"], *2 * ["reads_preset"]]
    assert reasons(tmp_path / "a.json") == {
        **{f"reads_{name}": {"module-variable"}
           for name in ["weights", "counter", "aimed_at", "aim", "stored", "callees_own"]},
        "hands_out_function": {"function-pointer"}}


def test_large_variables_do_not_take_the_gpus_memory_twice(jit):
    done = jit("""
        ptx = Path("plain.ptx").read_bytes() + b".global .align 4 .u32 pool[268435456];"
        launch(function(load(ptx)))""", "--remarks", env={"FAKE_TRACE": 1})
    assert launches(done) == ["votes"] and "load variants" not in done.stdout
    assert "its module's variables take 1 GiB" in done.stderr


# The optimiser and its cache.

@pytest.mark.parametrize("cause, is_cached", [("SEGV", True), ("KILL", False)])
def test_a_fault_in_the_optimiser_does_not_hurt_the_program(jit, tmp_path, cause, is_cached):
    (tmp_path / "tmp").mkdir()
    done = jit.program(*stand_in(tmp_path, f"kill -{cause} $PPID"), f"from framework import *; {LAUNCH_VOTES}",
                       options=["--remarks"], env={"TMPDIR": tmp_path / "tmp", "ASAN_OPTIONS": "handle_segv=0"})
    assert launches(done) == ["votes"] and not any((tmp_path / "tmp").iterdir())
    assert ("a fault of its own" in done.stderr) == bool(jit.files("result")) == is_cached


def test_a_lack_of_room_is_not_remembered(jit):
    """The limit leaves room for the PTX and a result, but not for a cubin."""
    done = jit(f"""
        import resource
        resource.setrlimit(resource.RLIMIT_FSIZE, 2 * [os.path.getsize("plain.ptx") + 1500])
        {LAUNCH_VOTES}""", "--remarks")
    assert launches(done) + launches(jit(LAUNCH_VOTES)) == ["votes", "votes*"] and "File too large" in done.stderr


def test_a_program_can_be_stopped_and_ended_while_it_waits_for_the_optimiser(jit, kernfit_path, tmp_path):
    (tmp_path / "tmp").mkdir()
    os.mkfifo(tmp_path / "fifo")
    command = [kernfit_path, "jit", "--", *stand_in(tmp_path, f"cat {tmp_path}/fifo"),
               f"from framework import *; {LAUNCH_VOTES}"]
    variables = {**os.environ, **{name: str(value) for name, value in jit.variables.items()},
                 "TMPDIR": f"{tmp_path}/tmp"}
    with subprocess.Popen(command, env=variables, cwd=jit.folder, stdout=subprocess.PIPE) as process:
        with open(tmp_path / "fifo", "w"):
            process.send_signal(signal.SIGSTOP)
            assert os.WIFSTOPPED(os.waitpid(process.pid, os.WUNTRACED)[1])
            process.send_signal(signal.SIGCONT)
            process.terminate()
            # The pipe closes only when the optimiser has gone too.
            assert (process.communicate(timeout=60)[0], process.returncode) == (b"", -signal.SIGTERM)
    assert not any((tmp_path / "tmp").iterdir()) and not jit.files("result")


def test_remarks_and_json_come_from_a_warm_cache_too(jit, tmp_path):
    path, seen = tmp_path / "a.json", []
    jit.program("true", options=["--json-out", path])
    assert json.loads(path.read_text())["kernels"] == []
    for _ in range(2):
        done = jit("os.chdir('..')\n" + LAUNCH_VOTES.replace("plain", f"{jit.folder}/plain"), "--remarks",
                   "--json-out", os.path.relpath(path, jit.folder))
        seen.append((done.stderr, path.read_text(), jit.files("result")))
    assert seen[0] == seen[1] and "kernfit: votes (sm_90): an object of 128 B moves to shared" in done.stderr
    [votes] = [kernel for kernel in json.loads(path.read_text())["kernels"] if kernel["variants"]]
    assert votes["variants"][0]["symbol"] in done.stdout


def test_a_warm_cache_starts_no_process_and_a_damaged_entry_is_made_again(jit):
    jit(LAUNCH_VOTES)
    [entry] = jit.files("result")
    whole = entry.read_bytes()
    without_optimiser = ["env", "KERNFIT_JIT_PROGRAM=/bin/false", sys.executable, "-S", "-c",
                         f"from framework import *; {LAUNCH_VOTES}"]
    assert launches(jit.program(*without_optimiser)) == ["votes*"]
    for at in [0, 9, 23, 40, len(whole) // 2, len(whole) - 50]:
        entry.write_bytes(whole[:at] + bytes([whole[at] ^ 0x80]) + whole[at + 1:])
        assert launches(jit.program(*without_optimiser)) == ["votes"], at
    entry.write_bytes(b"")
    assert launches(jit(LAUNCH_VOTES)) == ["votes*"] and entry.stat().st_size == len(whole)


def test_another_ptxas_gives_another_result(jit, ptxas, tmp_path):
    jit(LAUNCH_VOTES)
    (tmp_path / "bin").mkdir()
    stand_in(tmp_path / "bin", f'exec {ptxas} "$@"')
    jit(LAUNCH_VOTES, env={"PATH": f"{tmp_path}/bin:{os.environ['PATH']}"})
    assert len(jit.files("result")) == 2


def test_processes_and_threads_share_a_cold_cache(jit, tmp_path):
    script = """
        from threading import Thread
        library = made(cuda.cuLibraryLoadFromFile, b"plain.ptx", None, None, 0, None, None, 0)
        cuda.cuCtxSetCurrent(None)
        kernel = made(cuda.cuLibraryGetKernel, library, b"votes")
        cuda.cuCtxSetCurrent(c_void_p(1))
        threads = [Thread(target=launch, args=[kernel]) for _ in range(3)]
        for step in [Thread.start, Thread.join]:
            list(map(step, threads))"""
    with ThreadPoolExecutor() as pool:
        runs = list(pool.map(lambda _: jit(script, "--json-out", tmp_path / "a.json"), range(3)))
    assert [launches(done) for done in runs] == 3 * [3 * ["votes*"]]
    assert sorted(path.suffix for path in jit.cache.iterdir()) == ["", ".result"]
    assert len(json.loads((tmp_path / "a.json").read_text())["compiles"]) == 1


def test_the_cache_keeps_to_its_limit_and_what_was_used_last(jit):
    jit(LAUNCH_VOTES)
    [used] = jit.files("result")
    os.utime(used, (1, 1))
    (jit.cache / "cupy").mkdir()
    for age, name in enumerate(["cupy/old.cubin", "old.source", "newer.result"]):
        (jit.cache / name).write_bytes(bytes(600_000))
        os.utime(jit.cache / name, (10_000 + age, 10_000 + age))
    jit(f"{LAUNCH_VOTES}\nfunction(load(Path('plain.ptx').read_bytes() + b'// other'))", env={"KERNFIT_CACHE_MIB": 1})
    assert used.exists() and len(jit.files("result")) == 3
    assert not jit.files("source") and not any((jit.cache / "cupy").iterdir())


def test_the_cache_is_private(jit, kernfit, tmp_path):
    jit(LAUNCH_VOTES, umask=0)
    assert {stat.S_IMODE(path.stat().st_mode) & 0o77 for path in [jit.cache, *jit.cache.iterdir()]} == {0}
    for path, complaint in [(jit.cache.parent, "and so replace the cache"), (jit.cache, "other users can write")]:
        path.chmod(0o777)
        assert complaint in jit.program("true", status=2).stderr
    done = kernfit("jit", "--", "printenv", "KERNFIT_JIT_CACHE",
                   env={"KERNFIT_CACHE_DIR": "", "XDG_CACHE_HOME": "", "HOME": "/dev/null", "TMPDIR": tmp_path})
    assert done.stdout == f"{tmp_path.resolve()}/kernfit-jit-1-{os.geteuid()}\n"
