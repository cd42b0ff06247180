"""Recordings from an H200, through the code that explains a live run. tests/gpu/test_run.py makes them."""
import json
import random

import pytest
from run_cases import FAULTS, PYTHON, RECORDINGS, WATCHDOG, WAYS, WRONG_ARCH, check, watchdog_recording

GROUPS = {"faults": FAULTS, "ways": WAYS, "wrong-arch": WRONG_ARCH, "old-wrong-arch": WRONG_ARCH,
          "old-faults": {"swapped": FAULTS["swapped"]}, "python": PYTHON}
CASES = {f"{group}-{name}": case for group, cases in GROUPS.items() for name, case in cases.items() if name != "train"}


@pytest.fixture(scope="module")
def replay(kernfit):
    def replay_text(text, *options, status=None):
        done = kernfit("run", "--replay=-", "--json-out=-", *options, input=text, status=status)
        done.report = json.loads(done.stdout) if done.stdout else None
        return done
    return replay_text


def edited(name, **changes):
    """A recording in which each event of a type has some members replaced, None standing for an absent one."""
    recording = json.loads((RECORDINGS / f"{name}.json").read_text())
    for event in recording["processes"][0]["events"]:
        event.update(changes.get(event["type"], {}))
    return json.dumps(recording)


@pytest.mark.parametrize("name", CASES)
def test_case(replay, name):
    done = replay(edited(name))
    check(CASES[name], done.returncode, done.report)


def test_watchdog(replay):
    done = replay(watchdog_recording())
    check(WATCHDOG, done.returncode, done.report)


def test_the_text(replay):
    assert replay(edited("faults-registers-double")).stderr == """\
kernfit: monte_carlo<double><<<1, 1024>>> failed with cudaErrorLaunchOutOfResources
  at       faults.cu:76, in main
  error    a block needs 80 x 1024 = 81920 registers against a limit of 65536 [registers]
  fix      launch at most 768 threads, or add __launch_bounds__(1024) to hold the kernel to 64
           registers

  launches  failures  block  occupancy  regs  stack  kernel
         0         1  1,024          -    80    0 B  void monte_carlo<double>(double*, int)
kernfit: 0 launches ran, 1 failed
"""


def test_the_summary(replay):
    assert replay(edited("ways-threads")).report["kernels"] == [{
        "name": "fill(int*)", "mangled": "_Z4fillPi", "launches": 100, "failures": 100, "min_block": 64,
        "max_block": 2048, "min_occupancy": 1.0, "max_occupancy": 1.0, "registers": 10, "stack_bytes": 0}]


@pytest.mark.parametrize("name, changes, codes", [
    # Memory ran out, though the frame would have fitted.
    ("faults-local-no-memory", {"failure": {"free": 100 << 30}}, ["unexplained"]),
    ("ways-replay-no-memory", {"failure": {"free": 100 << 30}}, ["unexplained"]),
    # Memory is short, but that is not what CUDA complained of.
    ("faults-local-no-memory", {"failure": {"result": 1}}, ["unexplained"]),
    ("faults-shared-opt-in", {"kernel": {"dynamic_limit": None}}, ["unexplained"]),
    ("faults-swapped", {"failure": {"grid": None}}, ["unexplained"]),
    ("wrong-arch-threads", {"load": {"images": ["compute_80"]}, "failure": {"block": [64, 1, 1]}}, ["unexplained"]),
    ("wrong-arch-threads", {"load": {"images": ["compute_80"], "result": 222}, "failure": {"result": 222}},
     ["no-kernel-image"]),
    # Without the cubin, a bound is told from the registers' limit.
    ("faults-launch-bounds", {"kernel": {"bound": None}}, ["launch-bounds"]),
    ("faults-registers-double", {"kernel": {"bound": None}}, ["registers"]),
    # A GPU that is newer than the table.
    ("faults-shared-too-big", {"device": {"major": 14}}, ["shared-too-large"]),
    ("faults-swapped", {"failure": {"grid": [0, 70000, 70000]}},
     ["block-too-large", "empty-grid", "grid-dimension", "grid-dimension"]),
    # The rules never overrule a launch that CUDA took.
    ("faults-fine", {"launch": {"block": [2048, 1, 1]}}, []),
])
def test_only_what_the_record_shows_is_blamed(replay, name, changes, codes):
    assert [finding["code"] for finding in replay(edited(name, **changes)).report["findings"]] == codes


def test_a_limit_can_be_tried_afterwards(replay):
    assert replay(edited("ways-spin"), "--watchdog=5", status=0).report["findings"] == []


@pytest.mark.parametrize("text, says", [("", "not a recording"), ('{"schema": 1, "findings": []}', "--record FILE"),
                                        ('{"schema": 2}', "newer kernfit"), (edited("faults-fine")[:200], "-:1")])
def test_other_files_are_refused(replay, text, says):
    assert says in replay(text, status=2).stderr


def test_a_recording_survives_an_editor(replay):
    text = json.dumps(json.loads(edited("faults-swapped")), indent=1)
    assert replay("\ufeff" + text.replace("\n", "\r\n")).report == replay(text).report


@pytest.mark.parametrize("seed", range(4))
def test_damaged_recordings_do_not_crash(replay, seed):
    choose = random.Random(seed)
    values = [None, -1, 0, 1, 3, 4, 702, 2**31, 2**63 - 1, 1.5, "", "\033", [], [2**62] * 3, [0, 0, 0], [None], {}]
    processes = [json.loads(edited(name))["processes"][0] for name in CASES for _ in range(20)]
    for process in processes:
        for event in choose.choices(process["events"], k=4):
            event[choose.choice(list(event))] = choose.choice(values)
    done = replay(json.dumps({"schema": 1, "processes": [*processes, None, {"events": [7]}]}), status=1)
    assert len(done.report["findings"]) > 40 and "\033" not in done.stderr
