"""kernfit why never calls a broken kernel clean."""
import pytest
import why_support
from facts import assert_names
from why_support import flowing

why = why_support.why

TOO_MUCH_SHARED = """__global__ void score(float *out) {
    __shared__ float keys[12544];
    keys[threadIdx.x] = out[0];
    __syncthreads();
    out[1] = keys[threadIdx.y];
}
"""


def messages(answer):
    return {kernel["name"].split("(")[0]: [(said["code"], said["severity"]) for said in kernel["messages"]]
            for kernel in answer["kernels"]}


def test_a_trap_is_tied_to_its_kernels(why, root):
    answer = why(root / "tests/why/traps.cu")
    assert messages(answer) == {
        "always": [("traps", "error")], "at_the_edge": [("traps", "warning")], "checks": [], "serves": []}
    (said,) = answer["kernels"][0]["messages"]
    assert "wmma" in said["message"] and "shared or global" in said["fix"]


def test_an_atomic_on_a_local_variable(kernfit, nvcc, tmp_path):
    (tmp_path / "a.cu").write_text("__global__ void count(int *p) { int n = 0; atomicAdd(&n, *p); *p = n; }\n")
    text = flowing(kernfit("why", "-a", "sm_90", tmp_path / "a.cu").stdout)
    assert text.startswith("count ") and "cannot run" in text and "atomic" in text and "no local memory" not in text


def test_built_code_that_only_traps(why, run, ptxas, tmp_path):
    (tmp_path / "a.ptx").write_text(".version 8.0\n.target sm_90\n.address_size 64\n"
                                    ".entry fails() { trap; }\n.entry ends() { ret; }\n")
    run(ptxas, "-arch=sm_90", "a.ptx", "-o", "a.cubin", cwd=tmp_path)
    for name in ("a.ptx", "a.cubin"):
        assert messages(why(tmp_path / name)) == {"fails": [("traps", "warning")], "ends": []}


@pytest.mark.parametrize("size, options, code", [
    (560_000, [], "local-too-large"), (400_000, ["--gpu", "h100"], "local-no-memory"), (400_000, [], None)])
def test_a_stack_that_no_launch_can_have(why, tmp_path, size, options, code):
    (tmp_path / "a.ptx").write_text(f""".version 8.0\n.target sm_90\n.address_size 64
.entry deep(.param .u64 at) {{
    .local .align 4 .b8 __local_depot0[{size}];
    .reg .b64 %at, %array; .reg .b32 %word;
    mov.u64 %array, __local_depot0; ld.param.u64 %at, [at]; add.s64 %array, %array, %at;
    ld.local.u32 %word, [%array]; st.global.u32 [%at], %word; ret;
}}
""")
    assert messages(why(tmp_path / "a.ptx", *options)) == {"deep": [(code, "error")] if code else []}


def test_a_link_that_is_refused(kernfit, nvcc, tmp_path):
    (tmp_path / "kernel.cu").write_text("""__device__ void merge_step(const float *in, float *out);
__global__ void __launch_bounds__(1024, 2) gather(float *p) { merge_step(p, p + 4096); }
""")
    (tmp_path / "callee.cu").write_text("""__device__ void merge_step(const float *in, float *out) {
    float sums[48] = {};
#pragma unroll 1
    for (int s = 0; s < (int)in[0]; s++)
        for (int i = 0; i < 48; i++) sums[i] += in[s * 48 + i];
    for (int i = 0; i < 48; i++) out[i] = sums[i];
}
""")
    done = kernfit("why", "-a", "sm_90", "kernel.cu", "callee.cu", "--", "-rdc=true", cwd=tmp_path, status=2)
    assert_names(done.stdout, "cannot run", "nvlink", 32, "merge_step")
    assert "no local memory" not in done.stdout and "with max regcount of 32" in done.stderr


def test_a_symbol_that_a_library_may_define_is_no_refusal(why, tmp_path):
    (tmp_path / "a.cu").write_text("__device__ int given();\n__global__ void top(int *p) { *p = given(); }\n")
    (tmp_path / "b.cu").write_text("__device__ int other() { return 1; }\n")
    answer = why(tmp_path / "a.cu", tmp_path / "b.cu", "--", "-rdc=true")
    assert messages(answer) == {"top": []} and answer["kernels"][0]["incomplete"]
    assert any("Undefined reference" in note for note in answer["notes"])


def test_too_few_registers_for_an_instruction(kernfit, nvcc, root):
    said = kernfit("why", "-a", "sm_90a", root / "tests/why/wgmma_capped.cu", status=2).stderr.splitlines()[-1]
    assert_names(said, "persistent_matmul", 128, 154, "__launch_bounds__(512, 1)", "__launch_bounds__(384, 1)")


def test_too_much_static_shared_memory(kernfit, nvcc, tmp_path):
    (tmp_path / "a.cu").write_text(TOO_MUCH_SHARED)
    said = kernfit("why", "-a", "sm_90", tmp_path / "a.cu", status=2).stderr.splitlines()[-1]
    assert_names(said, "score", 50176, 49152, "extern __shared__")


def test_too_much_static_shared_memory_before_the_link(why, tmp_path):
    (tmp_path / "a.cu").write_text(TOO_MUCH_SHARED)
    assert messages(why(tmp_path / "a.cu", "--", "-rdc=true")) == {"score": [("shared-too-large", "error")]}
