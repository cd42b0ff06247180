"""The search of `kernfit tune`, on a stand-in program that reports times as the injected library would."""
import os
import shlex
import signal
import subprocess
import sys
import time

import pytest

# The body of times() gives {symbol: milliseconds}, and may read `number`, `setting` and `run`. A setting is original,
# forced or a carve-out. A plain name stands for a kernel's only variant, or in the originals' run for the kernel.
# A number in `copied` is the digest of the results.
PROGRAM = """import os, sys, time
number = 0 if os.environ["KERNFIT_DISABLE"] == "1" else int(os.environ["KERNFIT_FORCE"])
setting = os.environ["KERNFIT_CARVEOUT"] or "forced" if number else "original"
with open("runs", "a+") as log:
    print(f"{{number}}:{{setting}}", file=log)
    log.seek(0)
    run = log.read().count(":" + setting)
copied = []
def pick(name, *forms):
    form = forms[min(number, len(forms)) - 1] if number and forms else None
    return (name if form is None else f"{{name}}__kernfit_{{form}}_sm90_0000abcd_00000001",)
def times():
    {body}
with open(os.path.join(os.environ["KERNFIT_TUNE"], "1.times"), "w") as out:
    for key, ms in times().items():
        [symbol] = key if isinstance(key, tuple) else pick(key, "s")
        print(symbol, 128, int(ms * 1e6), file=out)
        print(symbol, 32, 1, file=out)
if copied:
    print(1, 64, copied[0], 0, 0, file=open(os.path.join(os.environ["KERNFIT_TUNE"], "1.results"), "w"))
"""
HEAD = "arch=sm_90 code=0000abcd block=128"
SOURCE = """extern "C" __global__ void two(const int *in, int *out, int n) {
    int a[40] = {}, b[40] = {};
    for (int i = 0; i < n; i++) a[in[i * 128 + threadIdx.x] % 40]++, b[in[i + threadIdx.x] % 40] += i;
    out[threadIdx.x] = a[n % 40] * b[n % 39];
}
"""


@pytest.fixture
def tune(kernfit, tmp_path):
    """Returns the output, and the plan's entries by kernel."""
    def run_tune(body, *options, status=0):
        (tmp_path / "app.py").write_text(PROGRAM.format(body=body))
        (tmp_path / "tmp").mkdir(exist_ok=True)
        done = kernfit("tune", *options, "--", sys.executable, "-S", "app.py", cwd=tmp_path, status=status,
                       env={"TMPDIR": tmp_path / "tmp"})
        assert os.listdir(tmp_path / "tmp") == []
        return done, entries(tmp_path)
    return run_tune


def entries(folder):
    plan = folder / "kernfit.plan"
    lines = plan.read_text().splitlines() if plan.exists() else []
    return {line.split()[1]: line.split(maxsplit=2)[2] for line in lines if line.startswith("kernel ")}


def test_each_kernel_gets_its_own_winner_in_the_same_runs(tune, tmp_path):
    done, plan = tune("""moved = setting != "original"
    return {"gathers": {"original": 4, "57": 1, "43": 1.01}.get(setting, 5), "slower": 2 + moved,
            pick("library"): 9, "tie": 1 - 0.01 * moved, **{f"many{i}": 3 - moved for i in range(40)}}""")
    assert plan["gathers"] == f"{HEAD} arrays=shared carveout=57"
    assert plan["slower"] == plan["tie"] == f"{HEAD} arrays=local"
    assert plan["many7"] == f"{HEAD} arrays=shared" and "library" not in plan and "library" not in done.stdout
    rows = {line.split()[-1]: line.split()[:4] for line in done.stdout.splitlines()}
    assert rows["gathers"] == ["helped", "4.000", "1.000", "4.00"] and rows["slower"][0] == "unchanged"
    assert len((tmp_path / "runs").read_text().split()) <= 15


def runs(folder):
    return (folder / "runs").read_text().split()


@pytest.mark.parametrize("forms, numbers", [
    ([], "01"), (["t"], "012"), (["t", "r"], "0123"), (["t", "r", "c32"], "0123")])
def test_numbers_are_tried_until_none_is_new(tune, tmp_path, forms, numbers):
    done, _ = tune(f"""return {{pick("k", *{forms}): 1}}""")
    assert "".join(run[0] for run in runs(tmp_path)) == numbers
    assert ("No variant ran" in done.stdout) == (not forms)


def test_the_winner_is_read_from_its_name(tune):
    done, plan = tune("""return {pick("a", "sl", "pt", "rl"): [9, 5, 2, 7][number],
            pick("b", "t", "lc64x"): [9, 8, 3, 3][number], pick("c", "c40"): 1 if number else 2}""")
    assert plan == {"a": f"{HEAD} arrays=prefix,table", "b": f"{HEAD} arrays=local registers=64 spills=shared",
                    "c": f"{HEAD} arrays=local registers=40"}
    assert "arrays=local registers=40" in done.stdout


def test_carveouts_go_to_the_best_number_of_the_busiest_kernels(tune, tmp_path):
    _, plan = tune("""return {pick("busy", "s", "p", "t"): 10 if setting == "57" else [90, 80, 70, 60][number],
            pick("idle", "s", "p"): [9, 1, 5, 5][number], pick("table", "t"): 1 if setting == "43" else 9}""")
    assert runs(tmp_path)[4:9] == ["2:100", "2:71", "2:57", "2:43", "2:28"] and len(runs(tmp_path)) <= 15
    assert plan == {"busy": f"{HEAD} arrays=prefix carveout=57", "idle": f"{HEAD} arrays=shared",
                    "table": f"{HEAD} arrays=local"}


def test_launches_that_run_the_original_count_against_the_variant(tune):
    done, plan = tune("""return {"k": 1, ("k",): 4} if number else {"k": 10}""")
    assert plan["k"].endswith("arrays=shared") and "10.000     5.000" in done.stdout


def test_a_variant_that_crashes_does_not_hide_the_next(tune):
    done, plan = tune("""if number == 1: os.kill(os.getpid(), 9)
    return {pick("k", "s", "t"): 1 if number else 9}""")
    assert plan["k"].endswith("arrays=table") and "rejected: variant 1: the program died" in done.stdout


def test_a_difference_within_the_noise_keeps_the_original(tune, tmp_path):
    _, plan = tune("""return {"k": [10, 8, 12, 7, 13][run % 5] if setting == "original" else [11, 7, 9.5][run % 3]}""")
    assert plan["k"].endswith("arrays=local")
    assert 9 < len((tmp_path / "runs").read_text().split()) <= 15


def test_a_gpu_that_becomes_quieter_is_no_gain(tune):
    _, plan = tune('''copied.append(1)
    is_busy = setting == "original" and run <= 2
    return {pick("k", "t"): 15 if is_busy else 11 if number else 10}''')
    assert plan["k"].endswith("arrays=local")


def test_one_lucky_run_does_not_win(tune):
    assert tune("""return {"k": 5 if (setting, run) == ("43", 1) else 10}""")[1]["k"].endswith("arrays=local")


@pytest.mark.parametrize("fault, options, reason", [
    ("sys.exit(3)", [], "the exit status changed from 0 to 3"), ("os.kill(os.getpid(), 9)", [], "the program died"),
    ("time.sleep(60)", ["--timeout", "2"], "the program hung"),
    ("print('wrong')", ["--check", '! grep -q wrong "$KERNFIT_STDOUT"'], "the check failed")])
def test_a_candidate_that_goes_wrong_is_rejected(tune, fault, options, reason):
    done, plan = tune(f"""if setting == "43": {fault}
    return {{"k": {{"original": 9, "43": 1, "57": 2}}.get(setting, 5)}}""", *options)
    assert plan["k"].endswith("carveout=57")
    assert f"rejected: variant 1 with a carve-out of 43%: {reason}" in done.stdout


@pytest.mark.parametrize("nth, fault, number", [(2, "__import__('atexit').register(os._exit, 1)", 2),
                                                (3, "sys.exit(1)", 1)], ids=["with timings", "without"])
def test_a_candidate_that_failed_once_never_wins(tune, nth, fault, number):
    done, plan = tune(f"""if (setting, run) == ("forced", {nth}): {fault}
    return {{"k": 9 if setting == "original" else [8.9, 1][run % 2] if setting == "forced" else 10}}""")
    assert plan["k"].endswith("arrays=local") and f"rejected: variant {number}: the exit status" in done.stdout


def test_a_candidate_with_other_results_is_rejected(tune):
    done, plan = tune("""copied.append(-5 if setting == "43" else 7)
    return {"k": {"original": 9, "43": 1, "57": 2}.get(setting, 5)}""")
    assert plan["k"].endswith("carveout=57") and done.stdout.count("rejected") == 1
    assert "rejected: variant 1 with a carve-out of 43%: what the program copied back" in done.stdout
    assert "Compared results with the originals': 1 copy from the device, 64 B.\n" in done.stdout


@pytest.mark.parametrize("copy, options, reason", [
    ("pass", [], "the program copies nothing back from the device. --check can"),
    ("copied.append(run)", ["--check", "true"], "two runs of the originals disagree. Only --check"),
    ("copied.append(number + run // 3)", [], "two runs of the originals disagree")],
    ids=["no copy", "never alike", "alike by chance"])
def test_results_that_cannot_be_compared_rule_nothing_out(tune, copy, options, reason):
    done, plan = tune(f"""{copy}
    return {{pick("k", "t"): 2 if number else 9}}""", *options)
    assert plan["k"].endswith("arrays=table") and "rejected" not in done.stdout
    assert f"Results were not compared, since {reason}" in done.stdout


def test_variants_that_ran_before_the_originals_agreed_are_not_called_compared(tune):
    done, _ = tune("""copied.append(1)
    if setting == "original" and run in (2, 3): sys.exit(1)
    return {pick("k", "t"): 2 if number else 9}""")
    assert "not compared, since the originals did not finish a second run" in done.stdout


def test_the_budget_ends_the_search(tune, tmp_path):
    done, _ = tune("""time.sleep(0.2); return {"k": 1}""", "--budget", "0.1")
    assert "The time ran out" in done.stdout and (tmp_path / "runs").read_text() == "0:original\n"


def test_an_interrupt_keeps_the_best_so_far(kernfit_path, tmp_path):
    (tmp_path / "app.py").write_text(PROGRAM.format(body="""try:
        if setting == "71": time.sleep(60)
    except KeyboardInterrupt:
        return {"k": 0.1}
    return {"k": 9 if setting == "original" else 2}"""))
    tuner = subprocess.Popen([kernfit_path, "tune", sys.executable, "app.py"], cwd=tmp_path, stdout=subprocess.PIPE,
                             stderr=subprocess.DEVNULL, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    while tuner.poll() is None and not ((tmp_path / "runs").exists() and "71" in (tmp_path / "runs").read_text()):
        time.sleep(0.01)
    tuner.send_signal(signal.SIGINT)
    output = tuner.communicate()[0]
    assert tuner.returncode == -signal.SIGINT and b"Interrupted" in output and b"rejected" not in output
    assert entries(tmp_path) == {"k": f"{HEAD} arrays=shared"}


def test_other_entries_of_the_plan_are_kept(tune, tmp_path):
    other = "# measured elsewhere\nkernel other arch=sm_80 code=00000001 arrays=table\n"
    (tmp_path / "kernfit.plan").write_text(f"kernfit-plan 1\n{other}kernel k {HEAD} arrays=local\n")
    assert tune("""return {"k": 9 if setting == "original" else 2}""")[1]["k"].endswith("arrays=shared")
    assert other in (tmp_path / "kernfit.plan").read_text()


@pytest.mark.parametrize("body, options, message", [
    ("return {}", [], "no kernel was timed"), ('return {"k": 1}', ["--check", "false"], "the check failed"),
    ("time.sleep(100)", ["--timeout", "0.3"], "the program hung"),
    ("return {}", ["--build", "true"], "compiled nothing through 'kernfit nvcc'"),
    ("return {}", ["--build", "echo oops >&2; exit 4"], "the build failed with status 4: oops"),
    ("return {}", ["-o", "app.py"], "would overwrite app.py"), ("return {}", ["-o", "no/plan"], "cannot write"),
    ("return {}", ["--budget", "soon"], "not a number of seconds")])
def test_what_cannot_be_measured_is_an_error(tune, body, options, message):
    done, plan = tune(body, *options, status=2)
    assert message in done.stderr and plan == {}


def test_tuning_rebuilds_a_project_and_leaves_it_built_with_the_plan(kernfit, kernfit_path, run, nvcc, tmp_path):
    (tmp_path / "a.cu").write_text(SOURCE)
    (tmp_path / "Makefile").write_text(f'a.o: a.cu\n\t"{kernfit_path}" --json-out out.json "{nvcc}" -MMD -c a.cu\n'
                                       "-include a.d\n")
    # Fastest with only its second array moved.
    (tmp_path / "app.py").write_text("""import json, os
[entry] = [k["plan_entry"] for k in json.load(open("out.json"))["kernels"] if k["name"] == "two"]
fields = dict(field.split("=") for field in entry.split()[2:])
form = "".join(place[0] for place in fields["arrays"].split(","))
form += "c" + fields["registers"] if "registers" in fields else ""
symbol = f"two__kernfit_{form}_{fields['arch'].replace('_', '')}_{fields['code']}_00000001"
is_variant = form.strip("l") and os.environ["KERNFIT_DISABLE"] == "0"
print(symbol if is_variant else "two", 128, 5 if is_variant and form == "ls" else 9,
      file=open(os.environ["KERNFIT_TUNE"] + "/1.times", "w"))
""")
    run("make", cwd=tmp_path)
    kernfit("tune", "--build", "make", "--", sys.executable, "-S", "app.py", cwd=tmp_path)
    assert (tmp_path / "kernfit.plan").read_text().endswith(" block=128 arrays=local,shared\n")
    assert "arrays=local,shared" in (tmp_path / "out.json").read_text()
    assert "kernfit.plan" in (tmp_path / "a.d").read_text()
    run("make", "--question", cwd=tmp_path)


# A stand-in for the wrapper, which notes each plan that it is given and the forms of the variants that it built.
BUILD = """import json, os
plan = open(os.environ.get("KERNFIT_TUNE_PLAN") or os.environ["KERNFIT_PLAN"]).read()
asked = plan.split("code=0000abcd")[1].replace("block=128", "").strip() if "code=" in plan else ""
entries = [asked] if asked else ["arrays=table", "arrays=shared"]
forms = [entry.split("=")[1][0] if "arrays" in entry else "lc" + entry.split("=")[1] for entry in entries]
print(asked, file=open("plans", "a"))
print(*forms, file=open("forms", "w"))
kernel = {"plan_entry": "kernel k arch=sm_50 code=0000abcd " + entries[0], "objects": [{}], "original_registers": 32}
json.dump({"kernels": [kernel]}, open(os.environ["KERNFIT_TUNE"] + "/1.build", "w"))
"""


def test_builds_try_what_the_first_did_not_have(tune, tmp_path):
    (tmp_path / "build.py").write_text(BUILD)
    _, plan = tune("""[symbol] = pick("k", *open("forms").read().split())
    return {(symbol.replace("sm90", "sm50"),): 2 if "_p_" in symbol else 5 if number else 9}""",
                   "--build", shlex.join([sys.executable, "-S", "build.py"]))
    assert (tmp_path / "plans").read_text().splitlines() == ["", "arrays=prefix", "registers=255", "arrays=prefix"]
    assert plan["k"].endswith(" arrays=prefix")
