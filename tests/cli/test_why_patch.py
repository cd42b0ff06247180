"""kernfit why --try --patch prints a diff that git applies, of the edits that helped."""
import re
import shutil

import pytest
from facts import assert_names

# The first line has what a diff must carry along, and the last has no newline.
HEADER = b"""// \xe9 is no UTF-8\r
template <int N> __device__ float filtered(const float *in, int rounds) {\r
\tfloat window[N], carry = 0;\r
\tfor (int i = 0; i < N; i++) window[i] = in[threadIdx.x * N + i];\r
\tfor (int round = 0; round < rounds; round++) {\r
#pragma unroll 1\r
\t\tfor (int i = 0; i < N; i++) window[i] = carry = carry * in[i] + window[i];\r
\t}\r
\treturn carry;\r
}\r
template <int N> __device__ float centred(const float *in, int n) {\r
\tfloat row[N], sum = 0;\r
\tfor (int i = 0; i < n; i++) sum += row[i] = in[threadIdx.x * n + i];\r
\tfor (int i = 0; i < n; i++) sum += row[i] / sum;\r
\treturn sum; }"""

SOURCE = """#include <my header.h>
template <int N> __global__ void __launch_bounds__(1024, 2) run(float *p, int n) { p[0] = filtered<N>(p, n); }
template __global__ void run<10>(float *, int);
template __global__ void run<40>(float *, int);
template <int N> __global__ void centre(float *p, int n) { p[0] = centred<N>(p, n); }
template __global__ void centre<20>(float *, int);
template __global__ void centre<28>(float *, int);
__global__ void encode(unsigned char *text) {
    const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    text[threadIdx.x] = digits[text[threadIdx.x] & 63];
}
"""


def test_the_patch_applies_and_has_only_what_helped(kernfit, run, nvcc, tmp_path):
    git = shutil.which("git") or pytest.skip("needs git")
    header, source = tmp_path / "include" / "my header.h", tmp_path / "src" / "a.cu"
    for path, text in [(header, HEADER), (source, SOURCE.encode())]:
        path.parent.mkdir()
        path.write_bytes(text)
    done = kernfit("why", "-a", "sm_90", "--try", "--patch", "a.cu", "--", "-I../include", cwd=source.parent,
                   text=False)
    assert (header.read_bytes(), source.read_text()) == (HEADER, SOURCE)
    assert f" {tmp_path}/\n" in done.stderr.decode()
    assert re.search("encode.*static-const.*'digits'.*works", done.stderr.decode())

    run(git, "apply", "--whitespace=nowarn", cwd=tmp_path, input=done.stdout, text=False)
    assert source.read_text() == SOURCE.replace("const char digits", "static const char digits")
    # Unrolling the first function's loop helps one of its instances, and makes the other spill.
    assert header.read_bytes() == HEADER.replace(b"\tfor (int i = 0; i < n;",
                                                 b"\t#pragma unroll\r\n\tfor (int i = 0; i < N && i < n;")


def test_edits_that_would_lower_occupancy_together_are_not_all_made(kernfit, nvcc, tmp_path):
    (tmp_path / "a.cu").write_text("""
__global__ void tally(const int *in, int *out, int n) {
    int low[20] = {};
    int high[20] = {};
    for (int i = 0; i < n; i++) low[in[i + threadIdx.x] % 20]++, high[in[i + threadIdx.x] / 20]++;
    out[threadIdx.x] = low[n % 20] + high[n / 20];
}
void launch(int *p) { tally<<<1, 128>>>(p, p, 1); }
""")
    patch = kernfit("why", "-a", "sm_90", "--patch", "a.cu", cwd=tmp_path).stdout
    assert patch.startswith("--- a/a.cu\n") and patch.count("__shared__") == 1


def test_the_patch_is_empty_if_nothing_is_safe_to_edit(kernfit, nvcc, root):
    done = kernfit("why", "-a", "sm_90", "--try", "--patch", root / "tests/why/fixes/bound_truncates.cu")
    assert done.stdout == "" and "empty" in done.stderr


def test_a_patch_is_not_json(kernfit):
    assert_names(kernfit("why", "--patch", "--json", "a.cu", status=2).stderr, "--patch", "--json")
