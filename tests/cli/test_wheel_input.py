"""Wheels as input."""
import io
import json
import random
import re
import struct
import zipfile

import pytest
from report_files import archive, cubin, entry, fatbin, host_file, kernels_of, save, stack_change

LIBRARY = "ops/_C.cpython-312-x86_64-linux-gnu.so"


def library(name=b"blur", stack=0):
    return host_file(fatbin(entry(cubin(name, stack=stack))), bytes(2000))


def wheel(members, method=zipfile.ZIP_DEFLATED, zip64=False):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", method) as file:
        for name, contents in members.items():
            with file.open(name, "w", force_zip64=zip64) as member:
                member.write(contents)
    return data.getvalue()


def with_field(data, local_offset, form, value):
    """Sets a field of the first member, in its own header and in the directory."""
    data = bytearray(data)
    for at in local_offset, data.index(b"PK\1\2") + local_offset + 2:
        struct.pack_into(form, data, at, value)
    return bytes(data)


@pytest.mark.parametrize("method, zip64", [(zipfile.ZIP_DEFLATED, False), (zipfile.ZIP_STORED, True)])
def test_every_built_member_is_read(kernfit, tmp_path, method, zip64):
    data = wheel({"ops/": b"", "ops/__init__.py": b"", "ops/notes.txt": b"ptxas info", LIBRARY: library(),
                  "ops.libs/libhost.so.1": host_file(b"", section=b".data"), "ops/é.cubin": cubin(b"scan"),
                  "ops/parts.a": archive((b"sort.o", library(b"sort")))}, method, zip64)
    path = save(tmp_path, "ops.whl", data)
    assert {kernel["name"]: kernel["file"] for kernel in kernels_of(kernfit, path)} == {
        "blur": f"{path}/{LIBRARY}", "scan": f"{path}/ops/é.cubin", "sort": f"{path}/ops/parts.a(sort.o)"}
    assert len(json.loads(kernfit("report", "--json", "-", input=data, text=False).stdout)["kernels"]) == 3


def test_diff_launch_and_why_read_wheels(kernfit, tmp_path):
    old, new = (save(tmp_path, f"ops-{size}.whl", wheel({LIBRARY: library(stack=size)})) for size in (0, 64))
    kernfit("diff", "--update", tmp_path / "baseline.json", old)
    assert stack_change(kernfit, tmp_path / "baseline.json", new) == (0, 64)
    assert "block-too-large" in kernfit("launch", new, "--block", "2048", status=1).stdout
    assert [kernel["stack_bytes"] for kernel in json.loads(kernfit("why", "--json", new).stdout)["kernels"]] == [64]


def test_a_wheel_in_a_build_folder_does_not_double_its_kernels(kernfit, tmp_path):
    save(tmp_path, "ops.whl", wheel({LIBRARY: library()}))
    assert "name wheels" in kernfit("report", tmp_path, status=2).stderr
    save(tmp_path, "ops.so", library())
    assert len(kernels_of(kernfit, tmp_path)) == 1


PACKED, STORED = wheel({LIBRARY: library()}), wheel({LIBRARY: library()}, zipfile.ZIP_STORED)
DAMAGED = {
    "pure": (wheel({"ops/__init__.py": b"pass"}), "ops.whl: host-only"),
    "cut": (PACKED[:-40], "ops.whl: truncated"),
    "directory": (PACKED.replace(b"PK\1\2", b"PK\0\0"), "ops.whl: corrupt"),
    "content": (STORED.replace(b"blur", b"blue"), ".so: corrupt: .*checksum"),
    "magic": (STORED.replace(b"\x7fELF", b"\0ELF", 1), ".so: corrupt: .*checksum"),
    "short": (with_field(PACKED, 22, "<I", 1 << 20), ".so: corrupt: .*data"),
    "huge": (with_field(PACKED, 22, "<I", 3 << 30), ".so: too large"),
    "encrypted": (with_field(PACKED, 6, "<H", 1), ".so: unsupported: .*encrypted"),
    "method": (with_field(PACKED, 8, "<H", 14), ".so: unsupported: .* 14"),
    "thin": (wheel({"a.a": archive((b"k.o", b"")).replace(b"!<arch>", b"!<thin>")}), r"a.a\(k.o\): missing: .*thin"),
}


@pytest.mark.parametrize("case", DAMAGED)
def test_a_bad_wheel_names_its_fault(kernfit, tmp_path, case):
    data, pattern = DAMAGED[case]
    assert re.search(pattern, kernfit("report", save(tmp_path, "ops.whl", data), status=2).stderr)


def test_the_members_after_a_damaged_one_are_reported(kernfit, tmp_path):
    data = wheel({"a.so": library(b"lost"), "b.so": library(b"kept")}, zipfile.ZIP_STORED).replace(b"lost", b"LOST")
    done = kernfit("report", "--json", save(tmp_path, "ops.whl", data), status=2)
    assert [kernel["name"] for kernel in json.loads(done.stdout)["kernels"]] == ["kept"]


def test_random_damage_never_gives_other_figures(kernfit, tmp_path):
    choose, paths = random.Random(1), []
    for index in range(200):
        data = bytearray(PACKED)
        data[choose.randrange(len(data))] ^= 1 << choose.randrange(8)
        paths.append(save(tmp_path, f"{index}.whl", bytes(data)))
    done = kernfit("report", "--json", *paths, status=2, errors="replace")
    kernels = json.loads(done.stdout)["kernels"]
    assert {(kernel["name"], kernel["registers"]) for kernel in kernels} == {("blur", 32)}
    assert all(f"{path}" in done.stderr or f"{path}" in done.stdout for path in paths)
