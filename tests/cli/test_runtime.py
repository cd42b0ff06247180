"""The runtime inside programs that `kernfit nvcc` built. A fake driver prints what they launch."""
import json
import os
import platform
import re
import shutil
from pathlib import Path

import pytest

KERNEL = """__global__ void count(const int *in, int *out, int n) {
    int bins[40] = {};
    for (int i = 0; i < n; i++) bins[in[i * blockDim.x + threadIdx.x] % 40]++;
    out[threadIdx.x] = bins[n % 40];
}
"""
BY_POINTER = """void NAME() {
    int *data = 0, n = 5;
    void *arguments[] = {&data, &data, &n};
    cudaLaunchKernel((void *)count, 1000, 128, arguments, 0, 0);
    cudaLaunchConfig_t config = {1000, 128, 0, 0, 0, 0};
    cudaLaunchKernelEx(&config, count, data, data, n);
}
"""
HOT = KERNEL + BY_POINTER.replace("NAME", "near") + """
void far() __attribute__((weak));
extern "C" void go() {
    count<<<1000, 128>>>(0, 0, 5);
    near();
    if (far) far();
}
"""
FAR = "__global__ void count(const int *, int *, int);\n" + BY_POINTER.replace("NAME", "far")
SETUP = """#include <cstdlib>
__global__ void count(const int *, int *, int);
extern "C" void go() {
    cudaFuncAttributes attributes;
    cudaFunction_t function;
    int blocks;
    switch (atoi(getenv("CALL"))) {
    case 1: cudaFuncGetAttributes(&attributes, count); break;
    case 2: cudaFuncSetAttribute(count, cudaFuncAttributeMaxDynamicSharedMemorySize, 0); break;
    case 3: cudaGetFuncBySymbol(&function, (void *)count); break;
    case 4: cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, count, 128, 0); break;
    case 5: cudaFuncSetCacheConfig(count, cudaFuncCachePreferL1); break;
    }
}
"""
MAIN = 'extern "C" void go();\nint main() { go(); }\n'

# In each object, the kernel has static shared memory, a module variable and a call.
TEMPLATE = """extern __device__ int total;
extern __constant__ int step;
inline __device__ __noinline__ int mix(int x) { return x * x / step; }
template <int Bins> __global__ void count(const int *in, int *out, int n) {
    __shared__ int seen[2];
    int bins[Bins] = {};
    for (int i = 0; i < n; i++) bins[in[i * blockDim.x + threadIdx.x] % Bins] += step;
    atomicAdd(&seen[n & 1], total);
    __syncthreads();
    out[threadIdx.x] = mix(bins[n % Bins]) + seen[threadIdx.x & 1] + EXTRA;
}
extern "C" void NAME() {
    int *data = 0, n = 5;
    void *arguments[] = {&data, &data, &n};
    cudaLaunchKernel((void *)count<40>, 1000, 128, arguments, 0, 0);
}
"""
DEVICE_PARTS = """__device__ int before[9], total;
__constant__ int earlier[3], step;
__global__ void neighbour(int x) { __shared__ int last[5]; total = atomicAdd(last + x % 5, before[x] + earlier[x]); }
"""
LAUNCH_CALLS = ["cudaLaunchKernel", "__cudaLaunchKernel", "__cudaGetKernel", "cudaGetFuncBySymbol", "cudaGetLastError",
                "cudaPeekAtLastError", "__cudaRegisterFunction", "__cudaPushCallConfiguration",
                "__cudaPopCallConfiguration"]
FATBIN_CALLS = ["__cudaRegisterFatBinary", "__cudaRegisterFatBinaryEnd", "__cudaUnregisterFatBinary",
                "__cudaInitModule"]


@pytest.fixture(scope="module")
def fakes(run, root, tmp_path_factory):
    """Holds libcuda.so.1, libfake_cudart.so, and wrapped.o, which replaces all of cudart but its fatbins."""
    folder, sources = tmp_path_factory.mktemp("fakes"), root / "tests/runtime"
    cc = ["cc", "-fPIC", f"-I{root}/src"]
    run(*cc, "-shared", sources / "fake_driver.c", "-Wl,-soname,libcuda.so.1", "-o", "libcuda.so.1", cwd=folder)
    run(*cc, "-shared", sources / "fake_cudart.c", "libcuda.so.1", "-o", "libfake_cudart.so", cwd=folder)
    run(*cc, "-c", sources / "fake_cudart.c", "-o", "wrapped.o",
        *[f"-D{name}=__wrap_{name}" for name in LAUNCH_CALLS + FATBIN_CALLS],
        *[f"-D{name}=unused_{name}" for name in ["cudaLaunchKernel_ptsz", "__cudaLaunchKernel_ptsz",
                                                 "cudaLaunchKernelExC", "cudaLaunchKernelExC_ptsz"]], cwd=folder)
    return folder


@pytest.fixture(params=["current", "older"])
def any_nvcc(request, nvcc):
    older = os.environ.get("KERNFIT_TEST_OLD_NVCC")
    return nvcc if request.param == "current" else older or pytest.skip("needs KERNFIT_TEST_OLD_NVCC")


class Project:
    objects = {}  # Tests that compile the same source in the same way share its object.

    def __init__(self, run, kernfit, nvcc, fakes, folder):
        self.run, self.kernfit, self.nvcc, self.fakes, self.folder = run, kernfit, nvcc, fakes, folder
        (folder / "main.cpp").write_text(MAIN)

    def compile(self, name, text, *flags, arch="sm_90"):
        (self.folder / f"{name}.cu").write_text(text)
        key, path = (self.nvcc, name, text, flags, arch, os.environ.get("KERNFIT_PLAN")), self.folder / f"{name}.o"
        if key not in self.objects:
            done = self.kernfit(self.nvcc, f"-arch={arch}", *flags, "-c", f"{name}.cu", "-o", path, cwd=self.folder)
            assert "kernfit" not in done.stderr
            self.objects[key] = path.read_bytes()
        path.write_bytes(self.objects[key])
        return path.name

    def link(self, *arguments, output="app"):
        self.run("g++", *arguments, f"-L{self.fakes}", f"-Wl,-rpath-link,{self.fakes}", "-lfake_cudart", "-o", output,
                 cwd=self.folder)

    def start(self, **variables):
        return self.run("./app", cwd=self.folder, env={"LD_LIBRARY_PATH": f"{self.fakes}:{self.folder}",
                                                       "FAKE_CUDA_TRACE": 1, "KERNFIT_FORCE": 1, **variables})

    def launches(self, **variables):
        """Whether each launch ran a variant."""
        return ["__kernfit_" in line for line in self.start(**variables).stdout.splitlines()]


@pytest.fixture
def project(run, kernfit, nvcc, fakes, tmp_path):
    return Project(run, kernfit, nvcc, fakes, tmp_path)


@pytest.mark.parametrize("stream, handle", [("legacy", "0"), ("per-thread", "2")])
def test_every_route_reaches_a_variant(project, any_nvcc, stream, handle):
    project.nvcc = any_nvcc
    flags = ["--default-stream", stream] if stream == "per-thread" else []
    project.link("main.cpp", project.compile("far", FAR, *flags), project.compile("hot", HOT, *flags))
    assert project.launches() == [True] * 5
    assert project.launches(KERNFIT_DISABLE=1) == [False] * 5
    assert [line.split()[1] for line in project.start().stdout.splitlines()] == [handle] * 5


def test_a_specialised_variant_takes_only_launches_with_its_values(project, any_nvcc, monkeypatch):
    source = """struct Sizes { char pad; short width; long long count; };
__global__ void fill(int *out, Sizes s, int n) { out[s.count * s.width + blockDim.y] = n; }
extern "C" void go() {
    const long long big = 1ll << 40;
    for (int i = 0; i < 6; i++)
        fill<<<9, dim3(i == 5 ? 4 : 8, i == 5 ? 8 : 4)>>>(
            0, {(char)i, short(i == 1 ? 255 : -1), big << (i == 2)}, 7 + (i == 3));
}
"""
    project.nvcc = any_nvcc
    (project.folder / "fill.cu").write_text(source)
    project.kernfit("--json-out", "out.json", any_nvcc, "-arch=sm_90", "-c", "fill.cu", cwd=project.folder)
    entry = json.loads((project.folder / "out.json").read_text())["kernels"][0]["plan_entry"]
    (project.folder / "plan").write_text(f"kernfit-plan 1\n{entry} arg1+2:2=-1 arg1+8:8={2**40} arg2=7 blockdim=8x4\n")
    monkeypatch.setenv("KERNFIT_PLAN", "plan")
    project.link("main.cpp", project.compile("fill", source))
    for force in [0, 1]:
        assert project.launches(KERNFIT_FORCE=force) == [True, False, False, False, True, False]
    assert re.findall("it is for (.*)", project.start(KERNFIT_VERBOSE=1).stderr) == [
        "arg1+2:2=65535, and this launch has 255", "blockdim=8x4x1, and this launch has 4x8x1"]


def test_setting_up_a_kernel_sets_up_its_variants(project, any_nvcc):
    project.nvcc = any_nvcc
    (project.folder / "calls.cpp").write_text("".join(
        f'extern "C" int {name}() {{ return 0; }}\n' for name in [
            "cudaFuncGetAttributes", "cudaFuncSetAttribute", "cudaFuncSetCacheConfig",
            "cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags"]))
    project.link("main.cpp", "calls.cpp", project.compile("kernel", KERNEL), project.compile("setup", SETUP))
    for call in range(6):
        lines = [line.split() for line in project.start(CALL=call, FAKE_CUDA_TRACE_SETUP=1).stdout.splitlines()]
        variants = [words[1] for words in lines if words[0] == "load" and "__kernfit_" in words[1]]
        assert bool(variants) == (call > 0)
        assert [words[1:] for words in lines if words[0] == "prefer"] == [[name, "2"] for name in variants if call == 5]


def test_a_program_may_have_no_variant_at_all(project, run):
    idle = "__global__ void count(const int *, int *, int) {}\n" + BY_POINTER.replace("void NAME", 'extern "C" void go')
    project.link("main.cpp", project.compile("idle", idle))
    assert project.launches() == [False] * 2
    assert b"KERNFIT_DISABLE" not in (project.folder / "app").read_bytes()


def test_two_objects_share_one_runtime_and_need_only_cudart(project, run, root, nvcc):
    prices = (root / "tests/rewrite/own_open.cu").read_text() + "void far() { go(0, 5, 0); }\n"
    objects = [project.compile("hot", HOT), project.compile("prices", prices)]
    project.link("main.cpp", *objects)
    assert project.launches() == [True] * 4
    assert (project.folder / "app").read_bytes().count(b"KERNFIT_DISABLE") == 1
    folders = re.search(r"^#\$ LIBRARIES=(.*)$", run(nvcc, "--dryrun", "-c", "x.cu").stderr, re.MULTILINE)[1]
    run("g++", "main.cpp", *objects, *folders.replace('"', "").split(), f"-L{Path(nvcc).resolve().parents[1]}/lib",
        "-lcudart_static", cwd=project.folder)


def test_the_program_keeps_its_names(project):
    names = """namespace cuda { int own; }
int settings = 1, current_index = 2;
extern "C" int serve() { return 3; }
extern "C" int registry_add() { return 4; }
static int decide __attribute__((used)) = 5;
void far() { if (settings + current_index + serve() + registry_add() != 10) __builtin_trap(); }
"""
    macros = "-DAPPEND=1,-DORIGINAL=1,-DHandle=1,-Dintercept_launch=1,-Dregistry_add_alias=1"
    other = "float cuda[4];\n" + KERNEL.replace("count", "other")
    project.link("main.cpp", project.compile("hot", HOT + names, "-Xcompiler", macros), project.compile("other", other))
    assert project.launches() == [True] * 3


def test_a_shared_library_exports_nothing_of_ours(project, run):
    project.link("-shared", project.compile("hot", HOT, "-Xcompiler", "-fPIC"), output="libhot.so")
    project.link("main.cpp", "-L.", "-lhot")
    assert project.launches() == [True] * 3
    assert "kernfit" not in run("nm", "-D", "libhot.so", cwd=project.folder).stdout


def test_a_launch_at_exit_is_left_to_cuda(project):
    (project.folder / "main.cpp").write_text(MAIN + "struct Last { ~Last() { go(); } } last;\n")
    project.link("main.cpp", project.compile("hot", HOT))
    assert project.launches() == [True] * 3


@pytest.mark.parametrize("flags", ["-O2 -flto", "-O3 -g -fno-pic -no-pie -ffunction-sections -Wl,--gc-sections"])
def test_host_compiler_flags(project, flags):
    host = [word for flag in flags.split() if not flag.startswith("-Wl") for word in ("-Xcompiler", flag)]
    # nvcc's own assembler text keeps two of its objects from being optimised together.
    far = project.compile("far", KERNEL.replace("count", "other") + FAR)
    project.link("main.cpp", project.compile("hot", HOT, *host), far, *flags.split())
    assert project.launches() == [True] * 5


@pytest.mark.skipif(platform.machine() != "x86_64", reason="names an x86 feature")
def test_a_source_may_widen_its_target(project):
    project.link("main.cpp", project.compile("hot", '#pragma GCC target("popcnt")\n' + HOT, "-w"))
    assert project.launches() == [True] * 3


@pytest.mark.skipif(platform.machine() != "x86_64", reason="names an x86 feature")
@pytest.mark.parametrize("compiler, flags", [("g++", []), ("g++", ["-O2", "-flto"]), ("clang++", [])])
def test_host_code_may_be_in_intel_syntax(project, compiler, flags):
    shutil.which(compiler) or pytest.skip(f"needs {compiler}")
    flags = ["-masm=intel", *flags]
    own = 'void far() { int x; asm("mov %0, 7" : "=r"(x)); if (x != 7) __builtin_trap(); }\n'
    hot = project.compile("hot", HOT + own, "-ccbin", compiler, "-Xcompiler", ",".join(flags))
    project.link("main.cpp", hot, *flags)
    assert project.launches() == [True] * 3
    assert b".kernfit.syntax" not in (project.folder / "app").read_bytes()


def link_separately_compiled(project, arch, *objects):
    """The real cudart registers the fatbin, since the runtime reads the linked code through its handle."""
    shutil.copy(project.fakes / "libcuda.so.1", project.folder / "libfake_driver.so")
    wraps = ",".join(f"--wrap={name}" for name in LAUNCH_CALLS)
    project.run(project.nvcc, f"-arch={arch}", "-rdc=true", "main.cpp", *objects, project.fakes / "wrapped.o",
                f"-L{Path(project.nvcc).resolve().parents[1]}/lib", "-L.", "-lfake_driver", "-Xlinker", wraps,
                "-o", "app", cwd=project.folder)


@pytest.mark.parametrize("arch", ["sm_80", "sm_120"])
def test_a_template_is_checked_after_the_device_link(project, any_nvcc, run, arch):
    if arch not in run(any_nvcc, "--list-gpu-code").stdout.split():
        pytest.skip(f"this nvcc has no {arch}")
    project.nvcc = any_nvcc
    ours = project.compile("ours", TEMPLATE, "-rdc=true", "-DNAME=go", "-DEXTRA=0", arch=arch)
    (project.folder / "parts.cu").write_text(DEVICE_PARTS)
    run(any_nvcc, f"-arch={arch}", "-dc", "parts.cu", cwd=project.folder)
    run(any_nvcc, f"-arch={arch}", "-dc", "ours.cu", "-DNAME=unused", "-DEXTRA=7", "-o", "theirs.o", cwd=project.folder)

    link_separately_compiled(project, arch, "parts.o", ours)
    assert project.launches() == [True], project.start(KERNFIT_VERBOSE=1).stderr
    link_separately_compiled(project, arch, "parts.o", "theirs.o", ours)
    assert project.launches() == [False]
    assert "kept another copy" in project.start(KERNFIT_VERBOSE=1).stderr
