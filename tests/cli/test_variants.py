"""Variants stand beside originals that are exactly nvcc's."""
import json
import re
import struct

import pytest

MACROS = """#include <cstdio>
#define KERNEL(name) extern "C" __global__ void name(int *data, int n)
#define ROLLED _Pragma("unroll 1")
#define BINS(count) int bins[count] = {}; ROLLED for (int i = 0; i < n; i++) bins[data[i + threadIdx.x]]++; \\
    data[threadIdx.x] += bins[n];
#define STACK(count) int stack[count], top = 0; ROLLED for (int i = 0; i < n; i++) \\
    if (data[i + threadIdx.x]) stack[top++] = i; else data[i] = stack[--top];
#define WINDOW(meanwhile) int taps[18]; ROLLED for (int i = 0; i < 18; i++) taps[i] = data[i]; meanwhile \\
    ROLLED for (int j = 0; j < n; j++) ROLLED for (int i = 0; i < 18; i++) data[threadIdx.x] += taps[i] * j;
#define EIGHT(k) k + 3, k + 1, k + 4, k + 15, k + 9, k + 26, k + 5, k + 35
#define CODES const int codes[32] = {EIGHT(0), EIGHT(7), EIGHT(50), EIGHT(90)}; \\
    ROLLED for (int i = 0; i < n; i++) data[i] = codes[data[i + threadIdx.x]];
#define SHARE(array) array[n] = n; __syncthreads(); data[1] += array[1];
"""
ASSORTED = """struct Full { int words[8191]; };
__device__ int *pool;
__constant__ int weights[9];
__shared__ int common[100], callees[7];
__device__ __noinline__ int from_callee(int n) { callees[n] = n; __syncthreads(); return callees[1]; }
__device__ __noinline__ int dynamic_size() { int n; asm("mov.u32 %0, %%dynamic_smem_size;" : "=r"(n)); return n; }
template <int N> __global__ void tiled(int *data, int n) {
    __shared__ int tile[N];
    __shared__ char flags[3];
    BINS(40) SHARE(tile) SHARE(flags)
}
KERNEL(idle) { SHARE(common) data[0] = weights[n]; }
KERNEL(shares) { BINS(40) SHARE(common) data[0] = weights[n]; }
KERNEL(callee_shares) { BINS(40) data[0] = from_callee(n); }
KERNEL(dynamic) { extern __shared__ int staged[]; __shared__ int two[2]; BINS(40) SHARE(staged) SHARE(two) }
KERNEL(three_ways) { WINDOW(STACK(100)) }
KERNEL(deep) { STACK(15000) }
KERNEL(escapes) { BINS(40) *(int **)data = bins; }
KERNEL(reads_size) { BINS(40) asm("mov.u32 %0, %%dynamic_smem_size;" : "=r"(data[0])); }
KERNEL(callee_reads_size) { BINS(40) data[0] = dynamic_size(); }
extern "C" __global__ void no_parameters() { int *data = pool, n = *pool; BINS(40) }
extern "C" __global__ void full(const __grid_constant__ Full in) { int *data = pool, n = *in.words; WINDOW(BINS(40)) }
extern "C" __global__ void __launch_bounds__(128, 4) bounded(int *data, int n) { BINS(40) }
void *used[] = {(void *)tiled<2>, (void *)tiled<50>, (void *)idle, (void *)shares, (void *)callee_shares,
                (void *)dynamic, (void *)bounded};
int main() {}
"""
THREE = "KERNEL(first) { BINS(40) }\nKERNEL(second) { BINS(44) }\nKERNEL(third) { CODES }\n"


def sections(path):
    """The size and contents of each section of an ELF file, by name."""
    data = path.read_bytes()
    start, _, _, _, _, size, count, names = struct.unpack_from("<QI6H", data, 40)
    headers = [struct.unpack_from("<II4Q", data, start + i * size) for i in range(count)]
    return {data[headers[names][4] + name:].split(b"\0", 1)[0].decode():
            (length, b"" if kind in (8, 0x7000000a) else data[at:at + length])  # shared memory has no contents
            for name, kind, _, _, at, length in headers}


def kernels_in(path):
    return {kernel["mangled"]: kernel for kernel in json.loads(path.read_text())["kernels"]}


def forms(kernel):
    return sorted(variant["placements"] for variant in kernel["variants"])


def reasons(kernel):
    return [item["reason_code"] for item in kernel["objects"] if item["placement"] == "local"]


def assert_same_originals(kernfit, plain, wrapped):
    def own(path):
        parts = {name: part for name, part in sections(path).items()
                 if re.match(r"\.(text|nv\.shared|nv\.constant[02])\.", name) and "__kernfit_" not in name}
        kernels = json.loads(kernfit("report", "--json", path).stdout)["kernels"]
        figures = ["registers", "stack_bytes", "shared_bytes", "max_block"]
        return parts, {kernel["mangled"]: [kernel[name] for name in figures] for kernel in kernels}

    assert any("__kernfit_" in name for name in sections(wrapped))
    assert own(plain) == own(wrapped)


@pytest.fixture
def build(kernfit, nvcc, tmp_path):
    def compile_source(source, *flags, options=(), compiler=nvcc, arch="sm_90"):
        (tmp_path / "a.cu").write_text(MACROS + source)
        done = kernfit(*options, "--json-out", "out.json", compiler, f"-arch={arch}", *flags, "-c", "a.cu",
                       cwd=tmp_path)
        assert done.stderr == ""
        return kernels_in(tmp_path / "out.json")
    return compile_source


@pytest.fixture(scope="module")
def folder(tmp_path_factory, kernfit, nvcc):
    """The assorted kernels as a program, with nvcc's kept files and a dump of the passes."""
    folder = tmp_path_factory.mktemp("variants")
    (folder / "a.cu").write_text(MACROS + ASSORTED)
    (folder / "dump").mkdir()
    kernfit("--json-out", "out.json", nvcc, "-arch=sm_90", "-Xfatbin=--compress=false", "--keep", "-c", "a.cu",
            cwd=folder, env={"KERNFIT_DUMP": "dump"})
    return folder


@pytest.fixture(scope="module")
def assorted(folder):
    return kernels_in(folder / "out.json")


def test_originals_are_nvccs(kernfit, run, nvcc, folder):
    run(nvcc, "-arch=sm_90", "-cubin", "a.ptx", "-o", "plain.cubin", cwd=folder)
    assert_same_originals(kernfit, folder / "plain.cubin", folder / "a.sm_90.cubin")


def test_originals_are_nvccs_after_a_device_link(kernfit, build, run, nvcc, tmp_path):
    kernels = build(ASSORTED, "-rdc=true")
    run(nvcc, "-arch=sm_90", "-dc", "a.cu", "-o", "plain.o", cwd=tmp_path)
    for name in ["a", "plain"]:
        run(nvcc, "-arch=sm_90", "-dlink", "-cubin", f"{name}.o", "-o", f"{name}.cubin", cwd=tmp_path)
    assert_same_originals(kernfit, tmp_path / "plain.cubin", tmp_path / "a.cubin")
    for name in ["_Z5tiledILi2EEvPii", "_Z5tiledILi50EEvPii"]:
        assert ".text." + kernels[name]["variants"][0]["symbol"] in sections(tmp_path / "a.cubin")
    assert reasons(kernels["callee_shares"]) == ["callee-shares"]


def test_shared_memory_that_awaits_a_link_is_compared_by_its_size(build):
    source = "".join(f"KERNEL(k{i}) {{ __shared__ char few[{200 + 9 * i}]; BINS(40) SHARE(few) }}\n" for i in range(4))
    assert [reasons(kernel) for kernel in build(source, "-rdc=true", arch="sm_80").values()] == [[]] * 4


@pytest.mark.parametrize("name", ["shares", "callee_shares", "dynamic", "no_parameters", "bounded"])
def test_a_kernel_gets_a_slab(assorted, name):
    assert ["shared"] in forms(assorted[name])


def test_no_dynamic_shared_memory_is_declared(folder):
    embedded = (folder / "a.o").read_bytes()
    assert b".param .u64 __kernfit_slab" in embedded
    assert embedded.count(b".extern .shared") == (folder / "a.ptx").read_text().count(".extern .shared") == 1


def test_a_kernel_has_at_most_three_variants(assorted):
    assert max(len(kernel["variants"]) for kernel in assorted.values()) == 3


def test_a_name_says_whose_variant_it_is_and_what_was_done(assorted, folder):
    built = {name[len(".text."):] for name in sections(folder / "a.sm_90.cubin")
             if re.match(r"\.text.*__kernfit", name)}
    assert built == {variant["symbol"] for kernel in assorted.values() for variant in kernel["variants"]}
    for name, kernel in assorted.items():
        for variant in kernel["variants"]:
            form = "".join(placement[0] for placement in variant["placements"])
            code = re.search(r"code=(\w+)", variant["plan_entry"])[1]
            assert re.fullmatch(f"{name}__kernfit_{form}_sm90_{code}_[0-9a-f]{{8}}", variant["symbol"])


def test_the_manifest_survives_linking_and_says_why_the_rest_stayed(assorted, build, run, nvcc, folder, tmp_path):
    other = build("KERNEL(other) { BINS(40) }")
    run(nvcc, "-arch=sm_90", folder / "a.o", "a.o", "-o", "app", cwd=tmp_path)

    def listed(path):
        contents = sections(path)[".kernfit.manifest"][1]
        assert contents.endswith(b"\0")
        documents = [json.loads(text) for text in contents.split(b"\0") if text]
        assert {document["schema"] for document in documents} == {1}
        return [{kernel["mangled"]: kernel for kernel in document["kernels"]} for document in documents]

    def as_embedded(kernels):
        only_in_json = ("source", "output", "integer_arguments", "reads_blockdim")
        return {name: {key: value for key, value in kernel.items() if key not in only_in_json}
                for name, kernel in kernels.items()}

    with_arrays = as_embedded({name: kernel for name, kernel in assorted.items() if name != "idle"})
    assert listed(folder / "a.o") == [with_arrays]
    assert listed(tmp_path / "app") == [with_arrays, as_embedded(other)]
    assert reasons(with_arrays["escapes"]) == ["address-stored"]


def test_an_object_is_local_only_if_no_variant_moves_any_of_it(assorted):
    for kernel in assorted.values():
        for index, item in enumerate(kernel["objects"]):
            assert (item["placement"] == "local") == all(form[index] == "local" for form in forms(kernel))


def test_an_array_that_no_block_has_room_for_gets_only_a_prefix(assorted):
    assert forms(assorted["deep"]) == [["prefix"]]


def test_the_busiest_array_also_moves_alone_if_only_that_may_start(build):
    [kernel] = build("""KERNEL(two) { int busy[48], calm[80];
        ROLLED for (int i = 0; i < 48; i++) busy[i] = data[i];
        ROLLED for (int i = 0; i < 80; i++) calm[i] = n;
        ROLLED for (int j = 0; j < 20; j++) {
            ROLLED for (int i = 0; i < 48; i++) busy[i] += j;
            ROLLED for (int i = 0; i < 8; i++) calm[(i + threadIdx.x * n) % 80] += j;
        }
        data[threadIdx.x] = busy[n] + calm[n]; }""").values()
    slabs = [variant["shared_bytes_per_warp"] for variant in kernel["variants"] if "shared" in variant["placements"]]
    assert slabs == [(48 + 80) * 4 * 32, 48 * 4 * 32]


def test_a_full_parameter_list_costs_only_the_slab(assorted):
    assert [sorted(form) for form in forms(assorted["full"])] == [["local", "registers"]]
    assert reasons(assorted["full"]) == ["too-many-parameters"]


@pytest.mark.parametrize("name", ["reads_size", "callee_reads_size"])
def test_a_reader_of_the_shared_size_gets_no_slab(assorted, name):
    assert (forms(assorted[name]), reasons(assorted[name])) == ([], ["reads-shared-size"])


def test_the_kernel_is_dumped_after_each_pass_that_changes_it(folder):
    paths = sorted((folder / "dump").glob("no_parameters.sm_90.*_0.*.ptx"))
    assert [path.stem.split("-")[1] for path in paths] == ["split_frame", "add_slab", "to_shared", "limit_registers"]
    assert ["st.shared" in path.read_text() for path in paths] == [False, False, True, True]


def test_a_variant_enlarges_the_stack_only_up_to_the_default(build, tmp_path):
    source = "".join(f"""KERNEL(k{count}) {{
        int held[60];
        _Pragma("unroll") for (int i = 0; i < 60; i++) held[i] = data[i + threadIdx.x];
        STACK({count})
        _Pragma("unroll") for (int i = 0; i < 60; i++) data[i] = held[i];
    }}""" for count in [100, 300])
    entries = [kernel["plan_entry"].split(" arrays=")[0] for kernel in build(source).values()]
    (tmp_path / "p").write_text("kernfit-plan 1\n" + "".join(f"{head} arrays=local registers=32\n" for head in entries))
    kernels = build(source, options=["--plan", "p"])
    assert (forms(kernels["k100"]), forms(kernels["k300"])) == ([["local"]], [])
    assert [item["reason_code"] for item in kernels["k300"]["declined"]] == ["added-stack"]


def test_a_table_that_would_move_the_address_of_printf_goes_elsewhere(build):
    kernels = build('KERNEL(prints) { BINS(40) printf("done"); }\nKERNEL(looks_up) { CODES }')
    assert ["shared"] in forms(kernels["looks_up"]) and ["table"] not in forms(kernels["looks_up"])
    assert ["shared"] in forms(kernels["prints"])


@pytest.mark.parametrize("sabotage, reason", [
    ("""sed -i '/entry second__kernfit/,/^}/s/ret;/frobnicate;/' "$input" """, "did-not-assemble"),
    ("""name=$(grep -o -m1 'second__kernfit_[0-9a-z_]*' "$input") &&
        echo "ptxas error   : Entry function '$name' is refused" >&2 && exit 1""", "did-not-assemble"),
    ("""grep -q second__kernfit "$input" && sed -i '/entry second(/,/^}/s/ret;/membar.gl; ret;/' "$input" """,
     "changed-original")], ids=["line", "name", "original"])
def test_trouble_in_ptxas_costs_only_the_variants_to_blame(build, nvcc, ptxas, tmp_path, sabotage, reason):
    tools = tmp_path / "bin"
    tools.mkdir()
    (tools / "ptxas").write_text(f'#!/bin/sh\nfor input; do case $input in *.ptx) {sabotage};; esac; done\n'
                                 f'exec "{ptxas}" "$@"\n')
    (tools / "nvcc").write_text(f'#!/bin/sh\ncase $1 in --dryrun) "{nvcc}" "$@" 2>&1 | '
                                f'sed "s|^#. PATH=|&{tools}:|" >&2; exit;; esac\nexec "{nvcc}" "$@"\n')
    for tool in tools.iterdir():
        tool.chmod(0o755)
    kernels = build(THREE, compiler=tools / "nvcc")
    assert (forms(kernels["second"]), reasons(kernels["second"])) == ([], [reason])
    assert ["shared"] in forms(kernels["first"]) and ["table"] in forms(kernels["third"])
    assert ".ptx" not in kernels["second"]["objects"][0]["reason"]


def test_strict_flags_for_ptxas_cost_no_variant(build):
    flags = ["-lineinfo", "-maxrregcount=40", "-Werror=all-warnings", "-Xptxas=-Werror,-warn-spills"]
    assert [reasons(kernel) for kernel in build(THREE + "KERNEL(fourth) { WINDOW() }", *flags).values()] == [[]] * 4


def test_an_older_toolkit_leaves_the_originals_too(kernfit, build, run, tmp_path, old_nvcc):
    build(ASSORTED, "--keep", compiler=old_nvcc)
    run(old_nvcc, "-arch=sm_90", "-cubin", "a.ptx", "-o", "plain.cubin", cwd=tmp_path)
    assert_same_originals(kernfit, tmp_path / "plain.cubin", tmp_path / "a.sm_90.cubin")


def test_a_newer_ptx_version_is_declined(kernfit, root, tmp_path):
    text = re.sub(r"\.version \S+", ".version 99.0", (root / "examples" / "ring_histogram.ptx").read_text())
    (tmp_path / "a.ptx").write_text(text)
    done = kernfit("opt", "a.ptx", "-o", "-", "--preview", "--block", "128", "--json-out", "out.json", cwd=tmp_path)
    assert done.stdout == text
    assert [reasons(kernel) for kernel in kernels_in(tmp_path / "out.json").values()] == [["newer-ptx"]]


@pytest.mark.parametrize("name", ["smem_in_name", "small_histogram", "capped_sweep"])
def test_an_array_with_nothing_against_it_moves(kernfit, nvcc, root, tmp_path, name):
    source = root / "tests" / "rewrite" / f"{name}.cu"
    kernfit("--json-out", "out.json", nvcc, "-arch=sm_90", "-c", source, cwd=tmp_path)
    kernels = kernels_in(tmp_path / "out.json")
    assert kernels and all(kernel["variants"] and not reasons(kernel) for kernel in kernels.values())


def test_a_template_that_reaches_its_files_statics_gets_no_variant_before_a_device_link(kernfit, nvcc, tmp_path):
    (tmp_path / "a.cu").write_text("""static __device__ int own; __device__ int common;
    static __constant__ int fixed[4];
    namespace { __device__ int unnamed; }
    static __device__ __noinline__ int helper(int n) { return n * n; }
    template <int N> __global__ void k(const int *in, int *out, int n) {
        int bins[40] = {};
        for (int i = 0; i < n; i++) bins[in[i * 128 + threadIdx.x] % 40]++;
        *out = bins[n % 40] + (N == 0 ? common : N == 1 ? own : N == 2 ? fixed[n] : N == 3 ? unnamed : helper(n));
    }
    __global__ void set(int n) { own = unnamed = n; }
    void *kernels[] = {(void *)k<0>, (void *)k<1>, (void *)k<2>, (void *)k<3>, (void *)k<4>, fixed};""")
    kernfit("--json-out", "out.json", nvcc, "-arch=sm_90", "-w", "-dc", "a.cu", cwd=tmp_path)
    kernels = json.loads((tmp_path / "out.json").read_text())["kernels"]
    kernels.sort(key=lambda kernel: kernel["name"])
    assert [item["reason_code"] for kernel in kernels for item in kernel["objects"]] == [
        "divergent-indexes", *["weak-uses-static"] * 4]
