"""kernfit report on containers, sound and damaged. None of this needs the toolkit."""
import json
import os
import shutil

import pytest
from facts import assert_names
from report_files import archive, cubin, entry, fatbin, host_file, kernels_of, log, lz4_entry, save, zstd_entry

FIRST = fatbin(entry(cubin(b"first")))
SECOND = fatbin(entry(cubin(b"second")))
BOTH = host_file(FIRST, SECOND)


def names(kernels):
    return sorted(kernel["name"] for kernel in kernels)


@pytest.mark.parametrize("contents", [
    pytest.param(BOTH, id="host file"),
    pytest.param(FIRST + bytes(8) + SECOND, id="fatbins"),
    pytest.param(fatbin(lz4_entry(cubin(b"first")), zstd_entry(cubin(b"second")), entry(b"lto", kind=8)), id="packed"),
    pytest.param(host_file(b"x", FIRST, FIRST[:30], b"\xff" * 99, SECOND, section=b".rodata"), id="among data"),
    pytest.param(archive((b"a.o/", host_file(FIRST)), (b"odd.txt/", b"odd"), (b"b.cubin/", cubin(b"second"))),
                 id="archive"),
    pytest.param(archive((b"#1/8", b"both.o\0\0" + BOTH)), id="BSD archive"),
    pytest.param(archive((b"inner.a/", archive((b"a.o/", BOTH)))), id="nested archive"),
    pytest.param(b"MZ" + bytes(58) + b"\x40\0\0\0PE\0\0" + FIRST + SECOND, id="Windows program"),
    pytest.param(BOTH[:40] + bytes(8) + BOTH[48:], id="no section table"),
])
def test_containers(kernfit, tmp_path, contents):
    assert names(kernels_of(kernfit, save(tmp_path, "input", contents))) == ["first", "second"]
    assert names(kernels_of(kernfit, "-", input=contents, text=False)) == ["first", "second"]


def test_real_archives_name_their_members(kernfit, run, tmp_path):
    ar = shutil.which("ar") or pytest.skip("needs ar")
    (tmp_path / "objects").mkdir()
    member = save(tmp_path, "objects/a_rather_long_member_name.o", BOTH)
    run(ar, "rc", "full.a", member.relative_to(tmp_path), cwd=tmp_path)
    run(ar, "rcT", "thin.a", member.relative_to(tmp_path), cwd=tmp_path)
    assert kernels_of(kernfit, tmp_path / "full.a")[0]["file"] == f"{tmp_path}/full.a({member.name})"
    assert kernels_of(kernfit, tmp_path / "thin.a")[0]["file"] == f"{tmp_path}/thin.a(objects/{member.name})"
    member.unlink()
    assert_names(kernfit("report", tmp_path / "thin.a", status=2).stderr, ": missing: ", member)


def test_a_thin_archive_that_names_itself_ends(kernfit, tmp_path):
    path = save(tmp_path, "loop.a", b"!<thin>\n" + b"%-48s%-10d`\n" % (b"loop.a/", 1) * 50)
    assert "host-only" in kernfit("report", path, status=2, timeout=60).stderr


def test_a_folder_gives_each_built_file_once(kernfit, tmp_path):
    (tmp_path / "lib").mkdir()
    save(tmp_path, "lib/libx.so.1", BOTH)
    for not_the_projects in "CompilerIdCUDA", "_deps/other-src":
        (tmp_path / not_the_projects).mkdir(parents=True)
        save(tmp_path, f"{not_the_projects}/a.out", BOTH)
    for name, contents in ("notes.txt", "Used 9 registers"), ("empty", ""), ("tool", host_file(section=b".data")):
        save(tmp_path, name, contents)
    (tmp_path / "a.so").symlink_to("lib/libx.so.1")
    (tmp_path / "loop").symlink_to(".")
    os.mkfifo(tmp_path / "pipe")
    assert [kernel["file"] for kernel in kernels_of(kernfit, tmp_path, timeout=60)] == [f"{tmp_path}/lib/libx.so.1"] * 2
    (tmp_path / "lib/libx.so.1").unlink()
    assert "host-only" in kernfit("report", tmp_path, status=2).stderr


def nested(contents, depth):
    return nested(archive((b"inner.a/", contents)), depth - 1) if depth else contents


@pytest.mark.parametrize("contents, cause, readable", [
    pytest.param(b"", "empty", [], id="empty"),
    pytest.param(fatbin(), "empty", [], id="empty fatbin"),
    pytest.param(host_file(b"text", section=b".rodata"), "host-only", [], id="host-only"),
    pytest.param(archive((b"a.o/", host_file(section=b".data"))), "host-only", [], id="host-only archive"),
    pytest.param(b"\x89PNG\0\0" * 9, "unrecognised", [], id="picture"),
    pytest.param(BOTH[:20], "truncated", [], id="cut in the header"),
    pytest.param(BOTH[:-300], "truncated", ["first"], id="cut host file"),
    pytest.param(BOTH[:-1], "truncated", ["first", "second"], id="cut section table"),
    pytest.param(cubin()[:-9], "truncated", [], id="cut cubin"),
    pytest.param(fatbin(entry(cubin(b"first")), entry(cubin()))[:-9], "truncated", ["first"], id="cut fatbin"),
    pytest.param(archive((b"a.o/", FIRST), (b"b.o/", BOTH))[:len(FIRST) + 90], "truncated", ["first"],
                 id="cut archive"),
    pytest.param(archive((b"/", b"\0\0\0\1\0\1\0\0f\0"), (b"a.o/", FIRST)), "truncated", ["first"],
                 id="cut between members"),
    pytest.param(host_file(FIRST[:20] + b"\xff" * 12 + FIRST[32:], SECOND), "corrupt", ["second"], id="bad entry"),
    pytest.param(host_file(b"junk", SECOND), "corrupt", ["second"], id="bad magic"),
    pytest.param(FIRST + fatbin(entry(b"no cubin")), "corrupt", ["first"], id="bad cubin"),
    pytest.param(FIRST + fatbin(entry(b"no frame", flags=0x8000, unpacked=9)), "corrupt", ["first"], id="bad zstd"),
    pytest.param(fatbin(lz4_entry(cubin(), claimed=99)), "corrupt", [], id="LZ4 larger than stated"),
    pytest.param(fatbin(zstd_entry(cubin(), claimed=9999)), "corrupt", [], id="zstd smaller than stated"),
    pytest.param(FIRST + fatbin(zstd_entry(b"x", claimed=1 << 40)), "too large", ["first"], id="huge entry"),
    pytest.param(fatbin(*[zstd_entry(b"x", claimed=1 << 29)] * 999), "too large", [], id="many large entries"),
    pytest.param(nested(BOTH, 9), "too deep", [], id="nesting"),
])
def test_faults_are_told_apart_and_the_rest_is_reported(kernfit, tmp_path, contents, cause, readable):
    done = kernfit("report", "--json", save(tmp_path, "input", contents), status=2)
    document = json.loads(done.stdout)
    [problem] = document["problems"]
    assert f": {cause}: " in problem and problem in done.stderr
    assert names(document["kernels"]) == readable


def test_lto_code_has_no_figures_yet(kernfit, tmp_path):
    path = save(tmp_path, "a.o", fatbin(entry(b"ir", kind=8)))
    assert_names(kernfit("report", path, status=2).stderr, path, "LTO")


def test_an_old_ptxas_in_cuda_home_gives_its_spills_by_its_log(kernfit, tmp_path):
    (tmp_path / "bin").mkdir()
    code, said = save(tmp_path, "code", cubin(stack=8, toolkit=118)), log(arch="sm_80", stack=8, stores=4, loads=12)
    script = f'#!/bin/sh\nwhile [ "$1" != -o ]; do shift; done\n/bin/cp "{code}" "$2"\necho "{said}" >&2\n'
    save(tmp_path, "bin/ptxas", script).chmod(0o755)
    [kernel] = kernels_of(kernfit, input=".version 7.8\n.target sm_80\n", env={"PATH": "/none", "CUDA_HOME": tmp_path})
    assert (kernel["toolkit"], kernel["spill_store_bytes"], kernel["spill_load_bytes"]) == ("11.8", 4, 12)


def test_the_deepest_nesting_allowed_is_read(kernfit, tmp_path):
    assert len(kernels_of(kernfit, save(tmp_path, "input", nested(BOTH, 8)))) == 2


def test_one_missing_file_does_not_hide_the_others(kernfit, tmp_path):
    done = kernfit("report", tmp_path / "absent", save(tmp_path, "input", BOTH), status=2)
    assert "absent: No such file" in done.stderr and "second" in done.stdout


def test_other_architectures_are_not_even_unpacked(kernfit, tmp_path):
    path = save(tmp_path, "input", fatbin(entry(cubin()), entry(b"no frame", arch=90, flags=0x8000, unpacked=9)))
    assert len(kernels_of(kernfit, path, "--arch", "sm_80")) == 1
    assert "sm_80, sm_90" in kernfit("report", path, "--arch", "sm_75", status=2).stderr


def test_a_gpu_takes_the_newest_cubin_that_it_can_run(kernfit, tmp_path):
    path = save(tmp_path, "input", fatbin(*[entry(cubin(arch=arch, registers=64), arch) for arch in (80, 86, 90)]))
    [kernel] = kernels_of(kernfit, path, "--gpu", "l4")
    assert (kernel["arch"], kernel["occupancy"]) == ("sm_86", pytest.approx(32 / 48, abs=1e-5))


def test_threads_do_not_change_the_result(kernfit, tmp_path):
    entries = [zstd_entry(cubin(b"k%d" % (i % 50), registers=8 + i, stack=4, spills=(0, 2000))) for i in range(200)]
    path = save(tmp_path, "input", fatbin(*entries))
    assert kernels_of(kernfit, path, "-j1") == kernels_of(kernfit, path, "-j8")
    assert sorted(kernel["registers"] for kernel in kernels_of(kernfit, path, "-j8")) == list(range(8, 208))


@pytest.mark.parametrize("options, expected", [
    ({"toolkit": 118, "stack": 16}, {"spill_store_bytes": None, "stack_bytes": 16, "toolkit": "11.8"}),
    ({"stack": 0xffffffff}, {"stack_bytes": None, "stack_unbounded": True}),
    ({"stack": 8, "spills": 2}, {"spill_store_bytes": 8, "spill_load_bytes": 0, "spills_partial": False}),
    ({"stack": 8, "spills": (2, 8194)}, {"spill_store_bytes": 8, "spills_partial": True}),
    ({"arch": 90, "shared": 5024}, {"shared_bytes": 4000}),
    ({"arch": 90, "shared": 5024, "toolkit": 118}, {"shared_bytes": 4000}),
    ({"arch": 80, "shared": 5024}, {"shared_bytes": 5024}),
    ({"arch": 250}, {"arch": "sm_250", "registers": 32, "max_block": None, "occupancy": None}),
])
def test_what_each_toolkit_records(kernfit, tmp_path, options, expected):
    [kernel] = kernels_of(kernfit, save(tmp_path, "input", cubin(**options)))
    assert {key: kernel[key] for key in expected} == expected
