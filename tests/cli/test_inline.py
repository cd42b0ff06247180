"""Callees are inlined so that their arrays can move, and a parameter's copy is read in place."""
import json
import re

import pytest

import random_kernels

HEAD = """#include <cstdio>
#define KERNEL(name, ...) extern "C" __global__ void name(int *data, int n, ##__VA_ARGS__)
#define CALLEE __device__ __noinline__
#define ROLLED _Pragma("unroll 1")
#define COUNT(bins) ROLLED for (int i = 0; i < n; i++) bins[data[i + threadIdx.x]]++;
#define PASS(callee) int bins[40] = {}; callee(bins, data, n); data[threadIdx.x] += bins[n];
#define RECEIVES(name, more) CALLEE void name(int *bins, int *data, int n) { COUNT(bins) more }
#define HOLDS(name, size) CALLEE int name(int *data, int n) { int own[size] = {}; COUNT(own) return own[n]; }
#define CASE(name, more) RECEIVES(name##_callee, more) KERNEL(name) { PASS(name##_callee) }
RECEIVES(count, )
HOLDS(holder, 24)
"""
CALLS = HEAD + """
RECEIVES(outer, count(bins + 1, data, n); data[0] = holder(data, n);)
KERNEL(nested) { PASS(outer) }
KERNEL(only_callee) { data[0] = holder(data, n) + holder(data + 1, n); }
KERNEL(prints) { PASS(count) printf("%d", n); }
CALLEE float total(const float *values, int n) { float s = 0; ROLLED while (n--) s += values[n]; return s; }
KERNEL(sums) { float v[40] = {}; COUNT(v) data[0] = total(v, n); }
CASE(meets_once, __syncthreads();)

KERNEL(product_goes_in, float x) { float v[40] = {}; COUNT(v) v[0] = x * x; data[0] = total(v, n); }
CALLEE float scaled(const float *values, int n) { return values[n] * values[0]; }
KERNEL(product_comes_out, float x) { float v[40] = {}; COUNT(v) data[0] = scaled(v, n) + x; }
CALLEE float capped(const float *values, int n) { return fminf(values[n], 1); }
KERNEL(clamps) { float v[40] = {}; COUNT(v) data[0] = __float_as_int(fmaxf(capped(v, n), 0)); }
CASE(approximates, data[0] = __sinf(n);)
KERNEL(kernel_approximates) { PASS(count) data[0] = __sinf(holder(data, n)); }
CASE(active_lanes, data[0] = __activemask();)
CASE(own_shared, __shared__ int tile[9]; tile[n] = n; __syncthreads(); data[0] = tile[1];)
CASE(allocates, int *more = (int *)alloca(n); COUNT(more) data[0] = more[n];)
RECEIVES(meets, __syncthreads();)
KERNEL(meets_twice) { PASS(meets) meets(bins, data, n + 1); }
CASE(stores_address, *(int **)data = bins;)
CALLEE int descend(int *bins, int n) { return n ? descend(bins, bins[n]) * bins[0] + descend(bins, n - 1) : 1; }
KERNEL(recurses) { PASS(count) data[0] = descend(bins, n); }
template <int N> CALLEE void level(int *bins, int *data, int n) { level<N - 1>(bins, data, n); data[N] = bins[N]; }
template <> CALLEE void level<0>(int *bins, int *data, int n) { COUNT(bins) }
KERNEL(deep_enough) { PASS(level<7>) }
KERNEL(too_deep) { PASS(level<8>) }
CASE(leaks, *(int **)data = bins; data[2] = holder(data, n);)
__device__ int total_count;
CASE(hides_global, asm volatile("{ .reg .b32 total_count; mov.b32 total_count, 1; }"); data[0] = total_count;)
CASE(vector_register, asm volatile("{ .reg .v2 .b32 v; mov.b32 v.x, 1; }");)
HOLDS(large, 200)
HOLDS(larger, 210)
KERNEL(frames_add_up) { PASS(count) data[0] = large(data, n) + larger(data, n); }
"""
LINKED = HEAD + """
static RECEIVES(own_count, )
static HOLDS(own_holder, 24)
inline RECEIVES(weak_count, )
KERNEL(private_callee) { PASS(own_count) }
KERNEL(weak_callee) { PASS(weak_count) }
KERNEL(callee_with_frame) { PASS(own_count) data[0] = own_holder(data, n); }
"""
PARAMETERS = HEAD + """
template <int N> struct Row { char tag; int cells[N]; };
CALLEE int cell(const int *cells, int i) { return cells[i]; }
KERNEL(small, Row<12> row) { data[threadIdx.x] = cell(row.cells, n); }
KERNEL(copied_by_loop, Row<200> row) { data[threadIdx.x] = cell(row.cells, n); }
KERNEL(written, Row<200> row) { row.cells[n] = 1; data[threadIdx.x] = cell(row.cells, data[0]); }
KERNEL(with_array, Row<200> row) { PASS(count) data[threadIdx.x] += cell(row.cells, n); }
KERNEL(divergent, Row<200> row) { data[threadIdx.x] = cell(row.cells, data[threadIdx.x]); }
KERNEL(divergent_with_array, Row<200> row) { PASS(count) data[threadIdx.x] += cell(row.cells, threadIdx.x); }
"""
COPIED = HEAD + """
struct Row { float cells[200]; };
#define COPY float copy[200]; ROLLED for (int i = 0; i < 200; i++) copy[i] = row.cells[i];
CALLEE float plus(float a, float b) { return a + b; }
KERNEL(uniform, const __grid_constant__ Row row) { COPY data[threadIdx.x] = copy[n]; }
KERNEL(divergent, const __grid_constant__ Row row) { COPY data[threadIdx.x] = copy[threadIdx.x]; }
KERNEL(product_is_passed, const __grid_constant__ Row row) { COPY data[threadIdx.x] = plus(copy[n] * copy[n + 1], n); }
"""


@pytest.fixture(scope="module")
def build(kernfit, nvcc, tmp_path_factory):
    def compile_source(source, *flags, options=(), folder=None):
        folder = folder or tmp_path_factory.mktemp("inline")
        (folder / "a.cu").write_text(source)
        kernfit(*options, "--json-out", "out.json", nvcc, "-arch=sm_90", *flags, "-c", "a.cu", cwd=folder)
        return {kernel["mangled"]: kernel for kernel in json.loads((folder / "out.json").read_text())["kernels"]}
    return compile_source


@pytest.fixture(scope="module")
def calls(build):
    return build(CALLS, "-lineinfo")


@pytest.fixture(scope="module")
def linked(build):
    return build(LINKED, "-rdc=true")


@pytest.fixture(scope="module")
def parameters(build):
    return build(PARAMETERS)


def placed(kernel):
    return [(item["bytes"], item["placement"]) for item in kernel["objects"]]


def declines(kernel):
    return {callee["reason_code"] for callee in kernel["not_inlined"]}


@pytest.mark.parametrize("name, objects", [
    ("nested", [(160, "shared"), (96, "shared")]), ("only_callee", [(96, "shared")]), ("sums", [(160, "shared")]),
    ("meets_once", [(160, "shared")]), ("deep_enough", [(160, "shared")])])
def test_arrays_move_with_the_kernels_own_first(calls, name, objects):
    assert placed(calls[name]) == objects and not declines(calls[name])


def test_printf_keeps_only_its_own_arguments_local(calls):
    assert sorted(placement for _, placement in placed(calls["prints"])) == ["local", "shared"]


@pytest.mark.parametrize("name, reason", [
    ("product_goes_in", "products-fuse"), ("product_comes_out", "products-fuse"),
    ("approximates", "gains-constant-operand"), ("kernel_approximates", "gains-constant-operand"),
    ("clamps", "operations-merge"),
    ("active_lanes", "active-lanes"), ("own_shared", "callee-variable"), ("allocates", "callee-unknown"),
    ("meets_twice", "callee-meets"), ("stores_address", "frees-nothing"), ("too_deep", "inlines-too-much"),
    ("hides_global", "callee-variable"), ("vector_register", "callee-variable")])
def test_a_callee_is_declined(calls, name, reason):
    assert reason in declines(calls[name]) and not calls[name]["variants"]
    assert calls[name]["objects"][0]["reason_code"] == "passed-to-function"


def test_recursion_is_declined(calls):
    assert calls["recurses"]["objects"][0]["reason_code"] == "recursion"


def test_frames_that_would_add_up_to_more_stack_are_not_kept(calls, build, tmp_path):
    entry = re.sub(r"arrays=\S+", "arrays=shared,local,local", calls["frames_add_up"]["plan_entry"])
    (tmp_path / "a.plan").write_text(f"kernfit-plan 1\n{entry}\n")
    source = HEAD + CALLS[CALLS.index("HOLDS(large"):]
    kernel = build(source, options=["--plan", "a.plan"], folder=tmp_path)["frames_add_up"]
    assert not kernel["variants"] and kernel["objects"][0]["reason_code"] == "added-stack"


@pytest.mark.parametrize("name, reasons", [
    ("private_callee", set()), ("weak_callee", {"callee-replaceable"}), ("callee_with_frame", {"awaits-link"})])
def test_before_a_device_link_only_private_callees_without_frames_are_inlined(linked, name, reasons):
    assert declines(linked[name]) == reasons
    assert bool(linked[name]["variants"]) == (name != "weak_callee")


def test_reasons_give_the_line_in_the_callee(calls):
    line = 1 + CALLS[:CALLS.index("CASE(leaks")].count("\n")
    leaked = calls["leaks"]["objects"][0]
    assert leaked["reason_code"] == "address-stored" and f"(a.cu:{line})" in leaked["reason"]


def test_a_callee_whose_address_is_taken_has_its_own_frame_and_is_inlined(build):
    source = HEAD + "__device__ auto kept = holder; KERNEL(k) { data[0] = holder(data, n); } " \
        "KERNEL(indirect) { data[0] = kept(data, n); }"
    assert placed(build(source)["k"]) == [(96, "shared")]


def test_a_parameter_is_read_in_place_and_a_plan_can_ask_for_it(parameters, build, tmp_path):
    assert placed(parameters["small"]) == [(52, "parameter")]
    assert placed(parameters["copied_by_loop"]) == [(804, "parameter")]
    assert placed(parameters["written"])[0][1] != "parameter"
    assert ["parameter", "shared"] in [variant["placements"] for variant in parameters["with_array"]["variants"]]
    (variant,) = parameters["small"]["variants"]
    assert variant["plan_entry"].endswith("arrays=parameter") and "__kernfit_a_" in variant["symbol"]
    (tmp_path / "a.plan").write_text(f"kernfit-plan 1\n{variant['plan_entry']}\n")
    (planned,) = build(PARAMETERS, options=["--plan", "a.plan"], folder=tmp_path)["small"]["variants"]
    assert planned["planned"] and planned["symbol"] == variant["symbol"]


def test_a_parameter_that_lanes_read_apart_is_measured_first(parameters):
    starts = {name: {bool(variant["start_warps"]) for variant in kernel["variants"]
                     if "parameter" in variant["placements"]} for name, kernel in parameters.items()}
    assert starts["copied_by_loop"] == {True}
    assert starts["divergent"] == starts["divergent_with_array"] == {False}


def test_opt_reads_in_place_only_what_lanes_read_together(build, kernfit, tmp_path):
    build(COPIED, "--keep", folder=tmp_path)
    kernfit("opt", "a.ptx", "-o", "b.ptx", "--block", "32", "--json-out", "opt.json", cwd=tmp_path)
    kernels = json.loads((tmp_path / "opt.json").read_text())["kernels"]
    assert [kernel["mangled"] for kernel in kernels if placed(kernel) == [(800, "parameter")]] == ["uniform"]


def test_a_parameter_stays_copied_if_its_product_may_fuse_in_a_callee(build):
    kernel = build(COPIED, options=["--place", "parameter"])["product_is_passed"]
    assert kernel["objects"][0]["reason_code"] == "callee-fuses"


def test_a_plan_that_lists_the_kernels_own_objects_places_those(build, tmp_path):
    plans = {"own_and_callees": ("shared", ["shared"]), "with_callees": ("local,shared", ["local", "shared"]),
             "joined_by_callee": ("local,local,shared", ["local", "local", "shared"]),
             "passed_and_callees": ("shared", ["shared", "shared"])}
    source = HEAD + """
    #define OWN int own[30] = {}; COUNT(own) data[1] = own[n];
    CALLEE void either(int *a, int *b, int *data, int n) { int *bins = n & 1 ? a : b; COUNT(bins) }
    KERNEL(own_and_callees) { OWN data[0] = holder(data, n); }
    KERNEL(with_callees) { OWN data[2] = holder(data, n); }
    KERNEL(joined_by_callee) { int a[9] = {}, b[9] = {}; either(a, b, data, n); OWN data[0] = a[n] + b[n]; }
    KERNEL(passed_and_callees) { PASS(count) data[0] = holder(data, n); }
    """
    entries = [re.sub(r"arrays=\S+", f"arrays={plans[name][0]}", kernel["plan_entry"])
               for name, kernel in build(source).items()]
    (tmp_path / "a.plan").write_text("\n".join(["kernfit-plan 1", *entries]))
    for name, kernel in build(source, options=["--plan", "a.plan"], folder=tmp_path).items():
        assert [variant["placements"] for variant in kernel["variants"]] == [plans[name][1]]


@pytest.mark.parametrize("seed, options, flags, reason", [
    (1000442, ["--place", "shared"], ["--use_fast_math"], "spills-halves"), (1000943, [], [], "abandons-barrier")])
def test_a_variant_that_ptxas_gets_wrong_is_dropped(build, run, nvcc, root, seed, options, flags, reason):
    """Each of these gave other bits on an H200."""
    if "release 13.0" not in run(nvcc, "--version").stdout:
        pytest.skip("needs the ptxas of CUDA 13.0")
    (kernel,) = build(random_kernels.source(seed, 1, calls=True), f"-I{root / 'tests' / 'random'}", "-w", *flags,
                      options=options).values()
    assert not kernel["variants"] and reason in {item["reason_code"] for item in kernel["objects"]}


def test_an_inlined_variant_is_embedded_only_if_its_machine_code_was_checked(kernfit, tmp_path, old_nvcc):
    (tmp_path / "a.cu").write_text(HEAD + "KERNEL(k) { PASS(count) }")
    for arch, is_embedded in [("sm_52", False), ("sm_75", True)]:
        kernfit("--json-out", f"{arch}.json", old_nvcc, f"-arch={arch}", "-c", "a.cu", cwd=tmp_path)
        (kernel,) = json.loads((tmp_path / f"{arch}.json").read_text())["kernels"]
        assert {variant["in_ptx"] for variant in kernel["variants"]} == {is_embedded}
