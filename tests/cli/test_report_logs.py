"""kernfit report on `ptxas -v` logs as people have them."""
import json
import random
import re
import textwrap

import pytest
from facts import names
from report_files import by_name, kernels_of, log, save

ONE = log("_Z3onePi", registers=40, stack=96, stores=8, loads=12, shared=512)
TWO = log("two", "sm_80", registers=72)
CLEAN = "ptxas info    : 0 bytes gmem\n" + ONE + "ptxas info    : Compile time = 2.526 ms\n" + TWO


def each_line(template):
    return lambda text: "".join(template.format(line) + "\n" for line in text.splitlines())


def curled(text):
    return re.sub(r"'(\w+)'", "\u2018\\1\u2019", text)


def mixed(first, second, prefixes=("", "")):
    return "".join(f"{prefixes[0]}{a}\n{prefixes[1]}{b}\n" for a, b in zip(first.splitlines(), second.splitlines()))


VARIANTS = {
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "BOM": lambda text: text.encode("utf-8-sig"),
    "UTF-16": lambda text: curled(text).replace("\n", "\r\n").encode("utf-16"),
    "UTF-16LE without a mark": lambda text: text.encode("utf-16-le"),
    "UTF-16BE without a mark": lambda text: text.encode("utf-16-be"),
    "UTF-16 with half a pair and half a character":
        lambda text: ("\ufeff\udc00\n" + "\n" * 20000 + text).encode("utf-16-le", "surrogatepass") + b"x",
    "colour": lambda text: re.sub(r"\b(\d+|info|Used)\b", "\x1b[01;32m\x1b[K\\1\x1b(B\x1b[m", text),
    "GitHub time stamps": each_line("2025-03-04T10:11:12.1234567Z {}"),
    "Jenkins time stamps": each_line("[10:11:12] {}"),
    "Docker": each_line("#12 34.56 {}"),
    "time stamps in braces": each_line("{{10:11:12}} {}"),
    "MSBuild": each_line("  12>  {}"),
    "MSBuild project": each_line("{} [C:\\work\\app.vcxproj]"),
    "quoted in a reply": each_line("> {}"),
    "curled quotes": curled,
    "Windows-1252": lambda text: curled(text).encode("cp1252"),
    "double quotes": lambda text: text.replace("'", '"'),
    "squeezed": lambda text: re.sub(" +", " ", text).replace(", ", ","),
    "no-break spaces": lambda text: text.replace(" ", "\u00a0"),
    "tabs": lambda text: text.replace("    ", "\t"),
    "no prefix": lambda text: text.replace("ptxas info    : ", ""),
    "one line": lambda text: " ".join(text.split()),
    "among other output": each_line("[ 50%] Building 3 objects, used 4 cores\n\n{}"),
    "wrapped": lambda text: "\n".join(textwrap.fill(line, 27) for line in text.splitlines()),
    "a stray NUL": lambda text: "\0\n" + text,
    "cut-off function before it": lambda text: "Function properties for lost\n0 bytes stack frame\n" + text,
}


@pytest.fixture(scope="module")
def clean(kernfit):
    return kernels_of(kernfit, input=CLEAN)


def test_a_clean_log(clean):
    one, two = clean
    assert {key: one[key] for key in list(one)[:9]} == {
        "name": "one(int*)", "mangled": "_Z3onePi", "arch": "sm_90", "registers": 40, "stack_bytes": 96,
        "spill_store_bytes": 8, "spill_load_bytes": 12, "shared_bytes": 512, "max_block": 1024}
    assert (two["arch"], two["max_block"], two["constant_bytes"], two["launch_bound"]) == ("sm_80", 896, 360, None)


@pytest.mark.parametrize("variant", VARIANTS)
def test_variants_read_as_the_clean_log_does(kernfit, clean, variant):
    text = VARIANTS[variant](CLEAN)
    assert kernels_of(kernfit, input=text.encode() if isinstance(text, str) else text, text=False) == clean


def test_a_lone_line(kernfit):
    line = "Used 22 registers, 64+64 bytes smem, 36 bytes cmem[1]"
    [kernel] = kernels_of(kernfit, input=line)
    assert (kernel["registers"], kernel["shared_bytes"], kernel["constant_bytes"]) == (22, 128, 36)
    assert [kernel[key] for key in ("name", "arch", "stack_bytes", "spill_store_bytes", "max_block")] == [None] * 5
    assert kernels_of(kernfit, "--arch", "sm_13", input=line)[0]["max_block"] == 512
    words = " ".join(kernfit("report", "--explain", input=line).stdout.split())
    assert re.search("Dynamic shared memory.* never appears in a log", words) and "stack unknown" in words


def test_an_old_log_with_a_refusal(kernfit):
    kernels = by_name(kernels_of(kernfit, input="""
        ptxas info    : Compiling entry function 'small' for 'sm_13'
        ptxas info    : Used 22 registers, 64+0 bytes lmem, 12704+16 bytes smem, 8 bytes cmem[0], 4 bytes cmem[1]
        ptxas error   : Entry function 'large' uses too much local data (0xea60 bytes, 0x4000 max)"""))
    assert [kernels["small"][key] for key in ("stack_bytes", "shared_bytes", "constant_bytes")] == [64, 12720, 12]
    assert (kernels["large"]["stack_bytes"], kernels["large"]["concern"]) == (60000, "cannot-run")
    assert names(kernels["large"]["refusal"], 16384)


@pytest.mark.parametrize("kept", ["Compiling|Used", "Function|stack|Used", "Compiling|Function|Used", "stack|Used"])
def test_a_log_filtered_with_grep(kernfit, kept):
    text = "\n".join(line for line in CLEAN.splitlines() if re.search(kept, line))
    kernels = sorted(kernels_of(kernfit, input=text), key=lambda kernel: kernel["registers"])
    assert [kernel["registers"] for kernel in kernels] == [40, 72]
    assert [kernel["stack_bytes"] for kernel in kernels] == ([96, 0] if "stack" in kept else [None, None])
    assert kernels[1]["name"] == (None if kept == "stack|Used" else "two")


def test_msbuild_job_numbers_untangle_parallel_lines(kernfit, clean):
    assert kernels_of(kernfit, input=mixed(ONE, TWO, ("1>", "2>"))) == clean


def test_overlap_that_can_be_told_apart_is_read(kernfit, clean):
    first, rest = ONE.split("\n", 1)
    assert kernels_of(kernfit, input=f"{first}\n{TWO}{rest}") == clean


@pytest.mark.parametrize("other", [TWO, log("_Z3onePi", "sm_80")])
def test_lines_mixed_beyond_telling_are_not_guessed_at(kernfit, other):
    done = kernfit("report", "--json", input=log("before") + mixed(ONE, other) + log("after"), status=2)
    assert ": mixed: " in done.stderr
    kernels = json.loads(done.stdout)["kernels"]
    assert len(kernels) == 4
    for kernel in kernels:
        expected = (32, 0, False) if kernel["name"] in ("before", "after") else (None, None, True)
        assert (kernel["registers"], kernel["stack_bytes"], kernel["lines_mixed"]) == expected


def test_one_lost_line_does_not_spoil_the_rest_of_the_log(kernfit):
    text = log("cut").rsplit("ptxas", 1)[0] + "".join(log(f"k{i}", registers=10 + i) for i in range(10))
    kernels = by_name(kernels_of(kernfit, input=text, status=2))
    assert [kernels[f"k{i}"]["registers"] for i in range(10)] == [None] * 3 + list(range(13, 20))


def test_shuffled_jobs_never_get_each_others_figures(kernfit):
    shuffle, lines = random.Random(1), []
    for batch in range(300):
        jobs = [log(f"k{i}", registers=i % 250, stack=i).splitlines() for i in range(3 * batch, 3 * batch + 3)]
        while jobs := [job for job in jobs if job]:
            job = shuffle.choice(jobs)
            lines += [job.pop(0) for _ in range(min(len(job), shuffle.randint(1, 6)))]
    kernels = kernels_of(kernfit, input="\n".join(lines), status=2)
    assert len(kernels) == 900 and sum(kernel["registers"] is not None for kernel in kernels) > 450
    for kernel in kernels:
        number = int(kernel["name"][1:])
        assert kernel["registers"] in (None, number % 250) and kernel["stack_bytes"] in (None, number)


def test_text_that_is_no_log_says_how_to_get_one(kernfit, tmp_path):
    assert "-Xptxas -v" in kernfit("report", save(tmp_path, "make.log", "make: Nothing to be done\n"), status=2).stderr
    assert "empty" in kernfit("report", input="", status=2).stderr
