"""Which values `kernfit tune --build` makes constants, with stand-ins for the wrapper and the program."""
import shlex
import sys

import pytest

HEAD = "kernel k arch=sm_50 code=0000abcd"
# The kernel is k(int, struct {..., short at 8}, long), has no array, and builds whatever is asked, except arg0=13.
# With HAS_TABLE set, it also has a variant without constants, which is three times as fast.
BUILD = """import json, os
plan = open(os.environ.get("KERNFIT_TUNE_PLAN") or os.environ["KERNFIT_PLAN"]).read()
entries = [line for line in plan.splitlines() if " arg" in line or " blockdim" in line]
print(len(entries), file=open("builds", "a"))
entries = [entry for entry in entries if "arg0=13" not in entry]
json.dump(entries, open("entries", "w"))
kernel = {"plan_entry": "HEAD arrays=" + ("table" if "HAS_TABLE" in os.environ else "local"),
          "variants": [{"plan_entry": entry} for entry in entries],
          "original_registers": int(os.environ.get("REGISTERS", 0)), "reads_blockdim": "READS_BLOCK" in os.environ,
          "integer_arguments": [{"name": "arg0", "bytes": 4}, {"name": "arg1+8:2", "bytes": 2},
                                {"name": "arg2", "bytes": 8}]}
json.dump({"kernels": [kernel]}, open(os.environ["KERNFIT_TUNE"] + "/1.build", "w"))
""".replace("HEAD", HEAD)
# A launch is (milliseconds, block, the three arguments). `gain` may read the `fields` of the entry that takes it.
PROGRAM = """import json, os
folder = os.environ["KERNFIT_TUNE"]
print(file=open("runs", "a"))
run = os.path.getsize("runs")
is_watched = os.path.exists(folder + "/watch")
assert not is_watched or open(folder + "/watch").read() == "k 0:0:4 1:8:2 2:0:8\\n"
entries = json.load(open("entries")) if os.environ["KERNFIT_DISABLE"] == "0" else []
has_table = "HAS_TABLE" in os.environ and os.environ["KERNFIT_DISABLE"] == "0"
with open(folder + "/1.times", "w") as out:
    for ms, block, *values in {launches}:
        x, y = block if isinstance(block, tuple) else (block, 1)
        has = {{f"block={{x * y}}", f"blockdim={{x}}x{{y}}x1", f"arg0={{values[0]}}", f"arg2={{values[2]}}",
               f"arg1+8:2={{values[1] % 65536}}"}}
        fields = next((set(entry.split()[4:]) for entry in entries if set(entry.split()[4:]) <= has), None)
        form, gain = ("k", {gain}) if fields else ("t", 3) if has_table else (None, 1)
        print(f"k__kernfit_{{form}}_sm50_0000abcd_00000001" if form else "k", x * y, int(ms * 1e6 / gain),
              *[x, y, 1, *values] * is_watched, file=out)
"""


@pytest.fixture
def tune(kernfit, tmp_path):
    """Returns the output, and the fields of the plan's entries that have constants."""
    def run_tune(launches, gain="2", **env):
        (tmp_path / "build.py").write_text(BUILD)
        (tmp_path / "app.py").write_text(PROGRAM.format(launches=launches, gain=gain))
        done = kernfit("tune", "--build", shlex.join([sys.executable, "-S", "build.py"]), "--", sys.executable, "-S",
                       "app.py", cwd=tmp_path, env=env)
        assert "rejected" not in done.stdout
        lines = (tmp_path / "kernfit.plan").read_text().splitlines()
        return done.stdout, [line.split(maxsplit=4)[4] for line in lines if line[:1] == "k" and "arg" in line
                             or "blockdim" in line]
    return run_tune


def test_a_rare_launch_with_other_values_spoils_nothing(tune, tmp_path):
    output, entries = tune("[(1, (16, 8), 4, 3, 0)] + [(1, (16, 8), 9, -1, -5)] * 20")
    assert entries == ["block=128 arg0=9 arg1+8:2=65535 arg2=-5 blockdim=16x8x1"]
    assert "21.000    11.000" in output and f" {entries[0].split(maxsplit=1)[1]}\n" in output
    assert (tmp_path / "builds").read_text().split() == ["0", "1", "1"] and (tmp_path / "runs").stat().st_size == 5


@pytest.mark.parametrize("launches, expected", [
    ("[(1, 64, step, 3, 0) for step in range(50)]", "arg1+8:2=3 arg2=0 blockdim=64x1x1"),
    ("[(0.001, 64, 1, 3, 0)] * 500 + [(50, 64, 2, 3, 0)]", "arg0=2 arg1+8:2=3 arg2=0 blockdim=64x1x1"),
    ("[(5, 64, run, 3, 0)]", "arg1+8:2=3 arg2=0 blockdim=64x1x1"),
    ("[(5, 64, 1, 3, 0x7f1200000000)]", "arg0=1 arg1+8:2=3 blockdim=64x1x1"),
    ("[(5, 64, '?', 3, '?')]", "arg1+8:2=3 blockdim=64x1x1"),
    ("[(1, shape, 1, 3, 0) for shape in (64, (8, 8), (16, 4), (32, 2))]", "arg0=1 arg1+8:2=3 arg2=0")],
    ids=["a counter", "time counts, not launches", "a seed", "an address", "unread", "shapes"])
def test_only_what_stays_the_same_becomes_a_constant(tune, launches, expected):
    assert tune(launches)[1] == [f"block=64 {expected}"]


@pytest.mark.parametrize("gain, firsts", [("9 if 'arg0=1' in fields else 1.1", ["arg0=1 ", "arg0=2 "]), ("2", [""])])
def test_a_few_sets_of_values_are_kept_if_they_beat_what_they_have_in_common(tune, gain, firsts):
    assert tune("[(6, 64, 1, 3, 0), (4, 64, 2, 3, 0), (0.2, 64, 3, 3, 0)]", gain)[1] == [
        f"block=64 {first}arg1+8:2=3 arg2=0 blockdim=64x1x1" for first in firsts]


def test_the_block_sizes_share_the_entries_that_a_kernel_may_have(tune):
    _, entries = tune("[(n * n, 32 * warps, n, 0, 0) for n in (2, 3, 4) for warps in (1, 2, 3, 4)]",
                      "9 if any('arg0' in field for field in fields) else 1")
    assert [entry.split()[:2] for entry in entries] == [
        [f"block={32 * warps}", f"arg0={n}"] for warps in (1, 2, 3, 4) for n in (4, 3)]


@pytest.mark.parametrize("value, gain, runs", [(1, "1.01", 3), (1, "0.5", 3), (13, "2", 2)],
                         ids=["a tie", "slower", "declined"])
def test_constants_that_do_not_win_are_not_kept(tune, tmp_path, value, gain, runs):
    output, entries = tune(f"[(5, 64, {value}, 3, 0)]", gain)
    assert entries == [] and "unchanged" in output and (tmp_path / "runs").stat().st_size == runs


@pytest.mark.parametrize("env, expected", [({}, []), ({"READS_BLOCK": 1}, ["block=64 blockdim=64x1x1"])])
def test_the_block_alone_is_tried_for_a_kernel_that_reads_it(tune, env, expected):
    assert tune("[(1, 64, step, step, step) for step in range(9)]", **env)[1] == expected


def test_the_busiest_block_sizes_each_get_their_own_values_in_one_build(tune, tmp_path):
    _, entries = tune("[(n, 32 * n, n, 0, 0) for n in range(1, 7)]", "1 if 'arg0=5' in fields else 2")
    assert entries == [f"block={32 * n} arg0={n} arg1+8:2=0 arg2=0 blockdim={32 * n}x1x1" for n in (3, 4, 6)]
    assert (tmp_path / "builds").read_text().split() == ["0", "4", "3"]


@pytest.mark.parametrize("gain, builds", [("1.5", "0101"), ("2.5", "011")])
def test_a_cap_is_not_tried_once_constants_are_far_ahead(tune, tmp_path, gain, builds):
    assert tune("[(5, 64, 1, 3, 0)]", gain, REGISTERS=48)[1]
    assert (tmp_path / "builds").read_text().split() == list(builds)


def test_entries_for_other_values_stay(tune, tmp_path):
    (tmp_path / "kernfit.plan").write_text(f"kernfit-plan 1\n{HEAD} arg0=7\n{HEAD} arg0=1 arg1+8:2=-1\n"
                                           f"{HEAD} arg0=1 blockdim=32\n{HEAD.replace('abcd', '1111')} arg0=8\n")
    assert tune("[(5, 64, 1, -1, 0)]")[1] == [
        "arg0=7", "arg0=1 blockdim=32x1x1", "block=64 arg0=1 arg1+8:2=65535 arg2=0 blockdim=64x1x1"]


def test_the_oldest_entry_makes_room(tune, tmp_path):
    (tmp_path / "kernfit.plan").write_text("kernfit-plan 1\n" + "".join(f"{HEAD} arg0={n}\n" for n in range(8)))
    entries = tune("[(5, 64, 9, 0, 0)]")[1]
    assert entries[:-1] == [f"arg0={n}" for n in range(1, 8)] and "arg0=9" in entries[-1]


def test_constants_must_beat_the_kernel_s_other_variants_at_every_block_size(tune):
    launches = "[(9, 64, 1, 0, 0), (5, 32, 2, 0, 0)]"
    assert tune(launches, "4 if 'arg0=1' in fields else 2", HAS_TABLE=1)[1] == [
        "block=64 arg0=1 arg1+8:2=0 arg2=0 blockdim=64x1x1"]


def test_the_wrapper_builds_what_was_recorded(kernfit, kernfit_path, nvcc, tmp_path):
    (tmp_path / "a.cu").write_text("""struct Shape { int *out; float scale; short terms; };
    extern "C" __global__ void k(Shape shape, int step) {
        for (int i = 0; i < shape.terms; i++) shape.out[i * step] = shape.scale;
    }""")
    (tmp_path / "app.py").write_text("""import json, os
folder, [kernel] = os.environ["KERNFIT_TUNE"], json.load(open("out.json"))["kernels"]
is_watched = os.path.exists(folder + "/watch")
assert not is_watched or open(folder + "/watch").read() == "k 0:12:2 1:0:4\\n"
variants = kernel["variants"] if os.environ["KERNFIT_DISABLE"] == "0" else []
print(*[variants[0]["symbol"], 64, 5] if variants else ["k", 64, 9], *[64, 1, 1, 7, -2] * is_watched,
      file=open(folder + "/1.times", "w"))
""")
    build = shlex.join([str(kernfit_path), "--json-out", "out.json", nvcc, "-c", "a.cu"])
    kernfit("tune", "--build", build, "--", sys.executable, "-S", "app.py", cwd=tmp_path)
    fields = " arg0+12:2=7 arg1=-2 blockdim=64x1x1"
    assert (tmp_path / "kernfit.plan").read_text().endswith(f" block=64{fields}\n")
    assert fields in (tmp_path / "out.json").read_text()
