"""Inputs for the tests of report, launch and diff: real builds, and files made byte by byte with no toolkit."""
import html
import json
import re
import shutil
import struct
import subprocess
from pathlib import Path

import pytest

SOURCE = Path(__file__).parent / "report_data" / "kernels.cu"
KERNEL_COUNT = 10

_builds = {}


def build(factory, nvcc, name, *flags):
    """Compiles SOURCE once for each `name`. What the compiler said is beside the result, in NAME.log."""
    if name not in _builds:
        path = factory.mktemp("build") / name
        done = subprocess.run([nvcc, "-Xptxas=-v", *flags, SOURCE, "-o", path], capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        Path(f"{path}.log").write_text(done.stderr)
        _builds[name] = path
    return _builds[name]


def kernels_of(kernfit, *arguments, **options):
    document = json.loads(kernfit("report", "--json", *arguments, **options).stdout)
    assert document["schema"] == 1
    return document["kernels"]


def stack_change(kernfit, old, new, **options):
    """The old and the new stack of the one kernel that fails `diff`."""
    document = json.loads(kernfit("diff", "--json", old, new, status=1, **options).stdout)
    [stack] = [kernel["metrics"]["stack"] for kernel in document["kernels"] if kernel["fails"]]
    return stack["old"], stack["new"]


def by_name(kernels):
    named = {kernel["name"]: kernel for kernel in kernels}
    assert len(named) == len(kernels)
    return named


def elf(sections, machine=62, abi=0, flags=0, version=1):
    """Each section is (name, type, contents, link, info); contents that are a number take no room."""
    names = b"\0.shstrtab\0" + b"".join(name + b"\0" for name, *_ in sections)
    body, headers, name_at = b"", [bytes(64)], 1
    for name, kind, contents, link, info in [(b".shstrtab", 3, names, 0, 0), *sections]:
        size, contents = (contents, b"") if isinstance(contents, int) else (len(contents), contents)
        headers.append(struct.pack("<IIQQQQIIQQ", name_at, kind, 0, 0, 64 + len(body), size, link, info, 8, 0))
        body += contents + bytes(-len(contents) % 8)
        name_at += len(name) + 1
    identity = b"\x7fELF\x02\x01\x01\x00" + bytes([abi]) + bytes(7)
    header = struct.pack("<HHIQQQIHHHHHH", 2, machine, version, 0, 0, 64 + len(body), flags, 64, 0, 0, 64,
                         len(headers), 1)
    return identity + header + body + b"".join(headers)


def cubin(name=b"kernel", arch=80, registers=32, stack=0, shared=0, toolkit=126, spills=0):
    """One kernel in the ABI of CUDA 11 and 12. `spills` is (listed, present) 4-byte stores, or one number for both."""
    listed, present = spills if isinstance(spills, tuple) else (spills, spills)
    store = struct.pack("<QQ", 0x387, 4 << 9)
    symbols = bytes(24) + struct.pack("<IBBHQQ", 1, 0x12, 0x10, 4, 0, 16)
    figures = b"".join(struct.pack("<BBHII", 4, attribute, 8, 1, value)
                       for attribute, value in [(0x2f, registers), (0x11, stack), (0x12, stack)])
    annotations = struct.pack("<BBH", 4, 0x55, 8 * listed) + b"".join(struct.pack("<II", 1, 16 * i)
                                                                      for i in range(listed))
    return elf([(b".strtab", 3, b"\0" + name + b"\0", 0, 0), (b".symtab", 2, symbols, 2, 0),
                (b".text.k", 1, store * present + bytes(16), 0, 0), (b".nv.info", 0x70000000, figures, 0, 0),
                (b".nv.info.k", 0x70000000, annotations, 0, 4), (b".nv.shared.k", 8, shared, 0, 4)],
               machine=190, abi=7, flags=arch, version=toolkit)


def entry(payload, arch=80, kind=2, flags=0, unpacked=0):
    padded = payload + bytes(-len(payload) % 8)
    return struct.pack("<HHIQIIHHIIIQQQ", kind, 0x101, 64, len(padded), len(payload) if unpacked else 0, 0, 7, 1, arch,
                       0, 0, flags, 0, unpacked) + padded


def zstd_entry(payload, claimed=None, **options):
    """A zstd frame of one raw block."""
    frame = struct.pack("<IBI", 0xFD2FB528, 0xA0, len(payload)) + (len(payload) << 3 | 1).to_bytes(3,
                                                                                                   "little") + payload
    return entry(frame, flags=0x8000, unpacked=claimed or len(payload), **options)


def lz4_entry(payload, claimed=None, **options):
    """An LZ4 block of literals alone."""
    runs, rest = divmod(len(payload) - 15, 255)
    return entry(b"\xf0" + b"\xff" * runs + bytes([rest]) + payload, flags=0x2000, unpacked=claimed or len(payload),
                 **options)


def fatbin(*entries):
    return struct.pack("<IHHQ", 0xBA55ED50, 1, 16, sum(map(len, entries))) + b"".join(entries)


def host_file(*contents, section=b".nv_fatbin"):
    return elf([(section, 1, b"".join(contents), 0, 0)])


def archive(*members):
    return b"!<arch>\n" + b"".join(b"%-48s%-10d`\n" % (name, len(contents)) + contents + b"\n" * (len(contents) % 2)
                                   for name, contents in members)


def log(name="kernel", arch="sm_90", registers=32, stack=0, stores=0, loads=0, shared=0):
    return (f"ptxas info    : Compiling entry function '{name}' for '{arch}'\n"
            f"ptxas info    : Function properties for {name}\n"
            f"    {stack} bytes stack frame, {stores} bytes spill stores, {loads} bytes spill loads\n"
            f"ptxas info    : Used {registers} registers, used 1 barriers, {shared} bytes smem, 360 bytes cmem[0]\n")


def save(folder, name, contents):
    path = folder / name
    path.write_bytes(contents.encode() if isinstance(contents, str) else contents)
    return path


def in_browser(run, page, script):
    """Opens the page in Chromium, and returns what `script`, the body of a function, returns there."""
    browser = shutil.which("chromium") or shutil.which("google-chrome") or pytest.skip("needs Chromium")
    acting = f"<script>document.title = JSON.stringify((() => {{{script}}})());</script>"
    page.write_text(page.read_text().replace("</body>", acting + "</body>"))
    # The sandbox cannot start as root, which is what CI containers run as.
    dom = run(browser, "--headless", "--no-sandbox", "--disable-background-networking", "--disable-component-update",
              f"--user-data-dir={page.parent}/profile", "--dump-dom", page.as_uri()).stdout
    return json.loads(html.unescape(re.search("<title>(.*)</title>", dom)[1]))
