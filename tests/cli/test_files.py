"""What every command does with files: no output replaces what it should not, and no input is without a limit."""
import os
import resource
import subprocess

import pytest
from facts import assert_names
from report_files import cubin, log

SOURCE = "__global__ void hist(int *out) { int a[32] = {}; for (int i = 0; i < *out; i++) a[out[i] & 31]++; " \
         "*out = a[*out & 31]; }\n"
MIB, GIB = 1 << 20, 1 << 30


@pytest.fixture
def folder(root, tmp_path):
    files = {"a.ptx": (root / "examples" / "ring_histogram.ptx").read_text(), "k.cu": SOURCE, "empty.cuh": "",
             "Makefile": "all:\n", "compile_commands.json": '[{"file": "k.cu"}]', "log.html": log(), "log.json": log(),
             "seen.json": '{"schema": 1, "processes": []}', "p.plan": "kernfit-plan 1\n"}
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    (tmp_path / "app.json").write_bytes(cubin())
    (tmp_path / "soft.ptx").symlink_to("a.ptx")
    (tmp_path / "source.json").symlink_to("k.cu")
    (tmp_path / "here").symlink_to(".")
    os.link(tmp_path / "a.ptx", tmp_path / "hard.ptx")
    return tmp_path


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def assert_refused(kernfit, folder, command, says="overwrite", **options):
    before = contents(folder)
    assert says in kernfit(*command.split(), cwd=folder, status=2, **options).stderr
    assert contents(folder) == before


WRITERS = ["opt a.ptx --preview -o {}", "opt a.ptx --preview -o b.ptx --json-out {}", "run --json-out {} -- true",
           "run --record {} -- true", "report --html {} log.json", "--json-out {} /bin/true", "tune -o {} -- true",
           "diff --update {} log.json"]


@pytest.mark.parametrize("command", WRITERS)
def test_no_output_replaces_a_source_or_another_kind_of_file(kernfit, folder, command):
    for victim in "k.cu", "empty.cuh", "source.json":
        assert_refused(kernfit, folder, command.format(victim), "source file")
    for victim in "Makefile", "compile_commands.json", "app.json":
        assert_refused(kernfit, folder, command.format(victim), victim)
    assert_refused(kernfit, folder, command.format("missing/out"), "missing/out")


@pytest.mark.parametrize("command", [
    "opt a.ptx -o a.ptx", "opt a.ptx --preview -o ./a.ptx", "opt a.ptx -o soft.ptx", "opt soft.ptx -o hard.ptx",
    "opt a.ptx -o b.ptx --json-out a.ptx", "opt a.ptx -o new --json-out here/new", "report --html log.html log.html",
    "run --replay seen.json --json-out here/seen.json", "run --record new --json-out ./new -- true",
    "run --json-out seen.json -- true --config=seen.json", "tune -o p.plan -- cat p.plan",
    "report --html app.json app.json", "diff --update seen.json ./seen.json",
    "--plan p.plan --json-out p.plan /bin/true"])
def test_no_output_replaces_a_file_of_the_same_command(kernfit, folder, command):
    assert_refused(kernfit, folder, command)


@pytest.mark.parametrize("command, redirected", [("opt - -o a.ptx", "a.ptx"), ("report --html log.html", "log.html")])
def test_standard_input_is_an_input_too(kernfit, folder, command, redirected):
    with open(folder / redirected) as stream:
        assert_refused(kernfit, folder, command, stdin=stream)


@pytest.mark.parametrize("command", ["k.o nvcc -c k.cu", "a.out nvcc k.cu", "k.d nvcc -MD -c k.cu",
                                     "out.json nvcc -c k.cu -o=here/out.json", "seen.json nvcc -optf seen.json k.cu"])
def test_the_wrapper_spares_what_nvcc_reads_and_makes(kernfit, nvcc, folder, command):
    assert_refused(kernfit, folder, "--json-out " + command)


def test_an_earlier_output_is_replaced_whatever_its_name(kernfit, folder):
    for _ in range(2):
        kernfit("opt", "a.ptx", "--preview", "--block", "128", "-o", "fast", "--json-out", "decisions", cwd=folder)
        kernfit("report", "--html", "page", "log.json", cwd=folder)
    assert (folder / "fast").read_text().startswith("// Unchecked")


def test_an_output_to_standard_error_adds_to_the_log(kernfit_path, folder):
    with open(folder / "Makefile", "a") as stream:
        subprocess.run([kernfit_path, "--json-out", "/dev/stderr", "/bin/true"], stderr=stream, check=True)
    assert (folder / "Makefile").read_text().startswith('all:\n{\n  "schema"')


@pytest.mark.parametrize("command, start, limit", [
    ("report big", cubin(), 32 * GIB), ("report .", cubin(), 32 * GIB), ("why big", cubin(), 32 * GIB),
    ("report big", log().encode() * 99, GIB), ("opt big -o -", b".version", GIB), ("why big", b".version", GIB),
    ("report big", b'{"schema": 1,' + b" " * 9999, 512 * MIB), ("run --replay big", b"{", 512 * MIB),
    ("why -p big.json", b"[", 512 * MIB), ("report big.cu", b"//", 256 * MIB), ("why big.cu", b"//", 256 * MIB),
    ("--plan big nvcc", b"#", 64 * MIB), ("diff --rules big a b", b"#", 64 * MIB)], ids=lambda value: str(value)[:22])
def test_each_kind_of_input_has_its_limit(kernfit, tmp_path, command, start, limit):
    path = tmp_path / next((word for word in command.split() if word.startswith("big")), "big")
    path.write_bytes(start)
    os.truncate(path, limit + 1)
    errors = kernfit(*command.split(), cwd=tmp_path, status=2).stderr
    path.unlink()
    assert_names(errors, "too large", f" {limit // GIB} GiB" if limit >= GIB else f" {limit // MIB} MiB")


def test_a_library_of_several_gibibytes_is_read_without_a_copy(kernfit, tmp_path):
    path = tmp_path / "big"
    path.write_bytes(cubin())
    os.truncate(path, 6 * GIB)
    before = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
    with open(path) as stream:
        assert kernfit("report", "--csv", path, "-", stdin=stream).stdout.count("sm_80") == 2
    path.unlink()
    assert resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss <= max(before, GIB // 1024)


@pytest.mark.parametrize("command", ["report /dev/zero", "--plan /dev/zero nvcc"])
def test_endless_input_is_refused(kernfit, command):
    assert "too large" in kernfit(*command.split(), status=2).stderr


@pytest.mark.parametrize("encoding, line_end", [("utf-8", "\r"), ("utf-16", "\r\n"), ("utf-16-be", "\n")])
def test_plans_are_decoded_as_other_text_is(kernfit, tmp_path, encoding, line_end):
    lines = ["kernfit-plan 1", "# tuned", "kernel\u00a0k arch=sm_90 code=00000000", "kernel k arch=sm_90 code=00000001"]
    (tmp_path / "plan").write_bytes(line_end.join(lines).encode(encoding))
    assert_names(kernfit("--plan", "plan", "nvcc", cwd=tmp_path, status=2).stderr, "plan:4:", "already")


def test_an_entry_with_a_plain_name_is_told_the_symbol(kernfit, nvcc, folder):
    (folder / "k.cu").write_text(SOURCE + "namespace ns { template <int> __global__ void fill() {} }\n"
                                 'template __global__ void ns::fill<3>(); extern "C" __global__ void plain() {}\n')
    (folder / "p.plan").write_text("kernfit-plan 1\n" + "".join(f"kernel {name} arch=sm_90 code=00000000\n"
                                                                for name in ("hist", "ns::fill", "plain")))
    errors = kernfit("--plan", "p.plan", "nvcc", "-arch=sm_90", "-c", "k.cu", cwd=folder).stderr
    assert "_Z4histPi" in errors and "_ZN2ns4fillILi3EEEvv" in errors and errors.count("plain name") == 2
