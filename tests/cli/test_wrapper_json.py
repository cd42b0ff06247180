"""One --json-out file holds a whole build."""
import json
import os
import subprocess

import pytest
from test_wrapper import script


@pytest.fixture
def compile_with(kernfit, nvcc, tmp_path):
    """Gives the file's document, and its kernels as (name, source, output)."""
    for path in ["a.cu", "a.b.cu", "sub/a.cu"]:
        (tmp_path / path).parent.mkdir(exist_ok=True)
        (tmp_path / path).write_text(f'extern "C" __global__ void {path[:-3].replace(".", "").replace("/", "")}() {{}}')

    def run_compile(*arguments, compiler=nvcc, **options):
        kernfit("--json-out", "out.json", compiler, *arguments, cwd=tmp_path, **options)
        document = json.loads((tmp_path / "out.json").read_text())
        return document, [(kernel["name"], *(os.path.relpath(kernel[key], tmp_path) for key in ["source", "output"]))
                          for kernel in document["kernels"]]
    return run_compile


def test_a_compile_replaces_only_what_it_makes_again(compile_with, tmp_path):
    other = ("ab", "a.b.cu", "a.b.o")
    assert compile_with("-c", "a.b.cu", "a.cu", "-t2")[1] == [other, ("a", "a.cu", "a.o")]
    (tmp_path / "a.cu").write_text('extern "C" __global__ void renamed() {}')
    both = [other, ("renamed", "a.cu", "a.o")]
    assert compile_with("-c", "a.cu", "-o", "sub/../a.o")[1] == both
    for no_object in [["-lib", "a.o", "a.b.o"], ["-ptx", "a.cu"], ["--version"]]:
        document, kernels = compile_with(*no_object)
        assert (kernels, document["passed_through"]) == (both, None)
    document, kernels = compile_with("-G", "-c", "a.cu")
    assert kernels == [other]
    causes = {os.path.basename(item["output"]): item["passed_through"] for item in document["compiles"]}
    assert list(causes) == ["a.b.o", "a.o", "a.ptx"]
    assert causes["a.b.o"] is None and "debug" in causes["a.o"] and "host code" in causes["a.ptx"]


def test_sources_of_one_name_are_told_apart(compile_with):
    assert compile_with("-lib", "sub/a.cu", "a.cu", "-o", "lib.a")[1] == [
        ("a", "a.cu", "lib.a"), ("suba", "sub/a.cu", "lib.a")]


@pytest.fixture
def idle_nvcc(nvcc, tmp_path):
    """It lists the real one's steps, and takes none."""
    return script(tmp_path / "nvcc", f'[ "$1" = --dryrun ] && exec {nvcc} "$@"; exit 0')


@pytest.mark.parametrize("flags, output", [
    ([], "a.out"), (["-run", "--keep"], "a.out"), (["-dc", "-odir", "sub", "-MD"], "sub/a.o"), (["-lib"], "a.a"),
    (["-fatbin"], "a.fatbin"), (["-cubin", "-o", "x y"], "x y"), (["-dlink", "-rdc=true"], "a_dlink.o"),
    (["-c", "-dlto", "-rdc=true", "-arch=all-major", "--keep"], "a.o")])
def test_the_output_is_the_file_that_nvcc_ends_with(compile_with, idle_nvcc, tmp_path, flags, output):
    [item] = compile_with(*flags, "a.cu", compiler=idle_nvcc)[0]["compiles"]
    assert (item["source"], item["output"]) == (str(tmp_path / "a.cu"), str(tmp_path / output))


def test_discarded_outputs_do_not_replace_each_other(compile_with, idle_nvcc):
    for source in ["a.cu", "a.b.cu", "a.cu"]:
        document = compile_with("-c", source, "-o", "/dev/null", compiler=idle_nvcc)[0]
    assert [os.path.basename(item["source"]) for item in document["compiles"]] == ["a.b.cu", "a.cu"]


def test_a_file_of_the_first_release_is_replaced(compile_with, idle_nvcc, tmp_path):
    (tmp_path / "out.json").write_text('{"schema": 1, "kernels": [{"name": "old"}], "passed_through": null}')
    assert compile_with("-c", "a.cu", compiler=idle_nvcc)[1] == []


def test_parallel_compiles_lose_nothing(kernfit_path, idle_nvcc, tmp_path):
    (tmp_path / "a.cu").touch()
    # Many earlier entries make each update long enough for the next to overlap it.
    earlier = [{"source": "/a.cu", "output": f"/{number}.o", "passed_through": None} for number in range(3000)]
    (tmp_path / "out.json").write_text(json.dumps({"schema": 1, "kernels": [], "compiles": earlier}))
    outputs = [str(tmp_path / f"{number}.o") for number in range(16)]
    jobs = [subprocess.Popen([kernfit_path, "--json-out", "out.json", idle_nvcc, "-c", "a.cu", "-o", output],
                             cwd=tmp_path) for output in outputs]
    assert [job.wait() for job in jobs] == [0] * len(jobs)
    listed = [item["output"] for item in json.loads((tmp_path / "out.json").read_text())["compiles"]]
    assert listed == sorted(outputs + [item["output"] for item in earlier])
    assert sorted(os.listdir(tmp_path)) == ["a.cu", "nvcc", "out.json"]


def test_a_file_that_cannot_be_written_after_all_fails_the_compile(kernfit, nvcc, tmp_path):
    (tmp_path / "a.cu").touch()
    (tmp_path / "gone").mkdir()
    compiler = script(tmp_path / "nvcc", f'[ "$1" = --dryrun ] && exec {nvcc} "$@"; rmdir gone')
    done = kernfit("--json-out", "gone/out.json", compiler, "-c", "a.cu", cwd=tmp_path, status=2)
    assert "gone/out.json" in done.stderr
