"""kernfit run with its real injected library, in a program that uses a stand-in for the driver and CUPTI."""
import json
import os
import pty
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from facts import assert_names, names

DATA = Path(__file__).resolve().parent / "run_data"


@pytest.fixture(scope="module")
def mock(tmp_path_factory, run):
    folder = tmp_path_factory.mktemp("mock") / "a 100%é folder"
    (folder / "lib").mkdir(parents=True)
    driver = folder / "lib" / "libcuda.so.1"
    run("cc", "-shared", "-fPIC", "-Wl,-soname,libcuda.so.1", DATA / "mock_cuda.c", "-ldl", "-o", driver)
    for name, flags in {"app": ["-g"], "optimized": ["-g", "-O2", "-no-pie"], "plain": [], "stripped": ["-s"]}.items():
        run("cc", *flags, "-pthread", DATA / "mock_program.c", driver, "-o", folder / name)
    return folder


@pytest.fixture
def env(mock, tmp_path):
    (tmp_path / "temp").mkdir()
    yield {"LD_LIBRARY_PATH": mock / "lib", "KERNFIT_CUPTI": mock / "lib" / "libcuda.so.1", "TMPDIR": tmp_path / "temp"}
    assert not list((tmp_path / "temp").iterdir())


@pytest.fixture
def watch(kernfit, mock, env, tmp_path):
    """Runs the mock program through some steps. The result has the JSON as `report`, and its `findings`."""
    def watch_steps(*steps, status=0, options=(), command=None, more_env=None):
        done = kernfit("run", "--json-out", tmp_path / "out.json", *options, "--", *(command or [mock / "app"]), *steps,
                       status=status, env=env | (more_env or {}), cwd=tmp_path)
        done.report = json.loads((tmp_path / "out.json").read_text())
        done.findings = done.report["findings"]
        done.counts = {kernel["name"]: (kernel["launches"], kernel["failures"]) for kernel in done.report["kernels"]}
        return done
    return watch_steps


def test_a_good_run_lists_its_kernels(watch):
    done = watch("good", "good", "stray", "sync")
    assert (done.stdout, done.findings, done.report["watched"]) == ("", [], True)
    *table, total = done.stderr.splitlines()
    assert table == ["  launches  failures  block  occupancy  regs  stack  kernel",
                     "         2         0    256       100%    16    0 B  fill(int*)",
                     "         1         0     32        50%    16    0 B  stray(int*)"]
    assert (done.report["launches"], done.report["failures"]) == (3, 0) and names(total, 3)
    assert watch("good", options=["-q"]).stderr == ""


@pytest.mark.parametrize("program", ["app", "optimized"])
def test_a_failure_names_its_line_and_is_folded(watch, mock, program):
    done = watch("bad", "good", "bad", status=1, command=[mock / program])
    [finding] = done.findings
    assert (finding["code"], finding["kernel"], finding["count"]) == ("block-too-large", "fill(int*)", 2)
    assert "the bad launch" in Path(finding["file"]).read_text().splitlines()[finding["line"] - 1]
    assert finding["function"] == "launch_badly"
    assert (finding["launch"], finding["error"]) == ("<<<4, 2048>>>", "cudaErrorInvalidValue")
    assert_names(done.stderr, "fill<<<4, 2048>>>", "cudaErrorInvalidValue", "2 times")


@pytest.mark.parametrize("program, function, facts", [("plain", "main", ["main", "-g"]),
                                                      ("stripped", None, ["no symbol"])])
def test_a_site_says_only_what_is_known(watch, mock, program, function, facts):
    done = watch("bad", status=1, command=[mock / program])
    assert (done.findings[0]["function"], done.findings[0]["line"]) == (function, None)
    assert_names(done.stderr, *facts)


def test_python_gives_its_own_line(watch, tmp_path):
    script = tmp_path / "é→😀.py"
    script.write_text(
        "import ctypes\ncuda = ctypes.CDLL('libcuda.so.1')\ncuda.mock_start()\n"
        "cuda.mock_launch((ctypes.c_char_p * 3)(b'twice'), 4, 2048, None)\n")
    [finding] = watch(command=[sys.executable, script], status=1).findings
    if sys.version_info < (3, 13):  # later ones need not export what this relies on
        assert (finding["file"], finding["line"]) == (str(script), 4)
    assert finding["kernel"] == "twice"


@pytest.mark.parametrize("steps, counts", [
    (["threads"], {"fill(int*)": (2000, 2000)}),
    (["graph"], {"fill(int*)": (10, 0)}),
    (["recapture"], {"fill(int*)": (10, 0)}),
    (["nodes"], {"fill(int*)": (0, 2)}),
    (["function-handle"] * 3, {"fill(int*)": (3, 0)}),
    (["reuse"], {"fill(int*)": (1, 0), "stray(int*)": (1, 0)}),
    (["good", "fork", "close", "bad"], {"fill(int*)": (1, 1)}),
    (["old-runtime"], {"fill(int*)": (2000, 1)}),
    (["new-runtime", "bad"], {"fill(int*)": (5000, 1)}),
    (["new-runtime", "old-runtime"], {"fill(int*)": (7000, 1)}),
], ids=lambda value: "-".join(value))
def test_every_launch_is_counted_once(watch, steps, counts):
    assert watch(*steps, status=int(counts["fill(int*)"][1] > 0)).counts == counts


def test_a_kernel_that_the_runtime_cannot_load_is_named_by_its_stub(watch):
    [finding] = watch("unloadable", status=1).findings
    assert (finding["code"], finding["kernel"]) == ("no-kernel-image", "close_files")


@pytest.mark.parametrize("before, launches", [([], 1), (["new-runtime"], 5001)])
@pytest.mark.parametrize("address, name", [("host-function", "close_files"), ("stack-address", None)])
def test_what_is_no_kernel_gets_its_error_and_no_crash(watch, before, launches, address, name):
    done = watch(*before, address, "good", status=1)
    [finding] = done.findings
    assert (done.stdout, done.report["launches"]) == ("400\n", launches)
    assert (finding["code"], finding["kernel"], finding["function"]) == ("not-a-kernel", name, "main")


@pytest.mark.parametrize("launch, function_mode, code, says", [
    ("100 0 1 0", 0, "shared-opt-in", "cudaFuncSetAttribute"),
    ("100 1 1 0", 2, "shared-opt-in", "cudaSharedMemoryModeAllowNonPortable"),
    ("100 0 1 0", 1, "shared-opt-in", "cudaSharedMemoryModeAllowNonPortable"),
    ("100 2 1 0", 1, "unexplained", ""),
    ("100 0 1 0", 2, "unexplained", ""),
    ("300 2 1 0", 0, "shared-too-large", "AllowOversized"),
    ("300 3 1 0", 0, "unexplained", ""),
    ("400 4 1 0", 0, "shared-too-large", "334848"),
    ("0 0 16 0", 0, "cluster", "cudaFuncAttributeNonPortableClusterSizeAllowed"),
    ("0 0 16 1", 0, "cluster", "cudaLaunchPortableClusterModeAllowNonPortable"),
    ("0 0 16 2", 0, "unexplained", ""),
])
def test_a_mode_replaces_the_opt_in(watch, launch, function_mode, code, says):
    [finding] = watch("modes", *launch.split(), 1, status=1,
                      more_env={"MOCK_DRIVER": 13050, "MOCK_SHARED_MODE": function_mode}).findings
    assert finding["code"] == code and says in finding["message"]


def test_a_launch_that_a_mode_allows_has_an_occupancy(watch):
    done = watch("modes", 300, 3, 1, 0, 0, more_env={"MOCK_DRIVER": 13050})
    assert done.report["kernels"][0]["max_occupancy"] == pytest.approx(1 / 64, abs=1e-3)


@pytest.mark.parametrize("flags, more_env, is_watched", [
    (["-DCUPTI_13"], {}, False), (["-DCUPTI_13", "-DCUPTI_SHARES"], {}, True),
    (["-DCUPTI_13", "-DCUPTI_SHARES"], {"MOCK_RIVAL_IS_ALONE": 1}, False)])
def test_another_tool_is_named_unless_it_shares(watch, run, tmp_path, flags, more_env, is_watched):
    driver = tmp_path / "libcuda.so.1"
    run("cc", "-shared", "-fPIC", "-Wl,-soname,libcuda.so.1", *flags, DATA / "mock_cuda.c", "-ldl", "-o", driver)
    done = watch("good", status=0 if is_watched else 2,
                 more_env={"LD_LIBRARY_PATH": tmp_path, "KERNFIT_CUPTI": driver, "MOCK_RIVAL": "Nsight"} | more_env)
    assert (done.report["launches"], "(Nsight)" in done.stderr) == (int(is_watched), not is_watched)


@pytest.mark.parametrize("steps, says", [
    (["timed", "unfinished"], "1 of the launches had no time"), (["timed", "dropped"], "7 of the launches"),
    (["dropped"], "7 of the launches"), (["timed"], None)])
def test_tune_distrusts_a_run_with_missing_times(kernfit, mock, env, tmp_path, steps, says):
    done = kernfit("tune", "--", mock / "app", *steps, env=env, cwd=tmp_path, status=2 if says else 0)
    assert says in done.stderr if says else (tmp_path / "kernfit.plan").exists()


def test_records_do_not_grow_with_launches(watch, tmp_path):
    def events(launches):
        done = watch("many", launches, status=1, options=["--record", tmp_path / "run.json"])
        assert done.counts == {"fill(int*)": (launches, launches // 100)}
        assert "in several configurations" in done.stderr
        return len(json.loads((tmp_path / "run.json").read_text())["processes"][0]["events"])

    assert events(10000) == events(300000)


def test_a_failure_finds_room_after_endless_shapes(watch):
    done = watch("shapes", "bad", status=1)
    assert (done.report["launches"], done.findings[0]["code"]) == (70000, "block-too-large")
    assert "lack of room" in done.report["notes"][0]


def test_children_are_watched(watch, mock):
    done = watch(command=["sh", "-c", 'cd /; "$0" bad & "$0" bad good; wait', mock / "app"], status=1)
    assert done.counts == {"fill(int*)": (1, 2)} and done.findings[0]["count"] == 2


@pytest.mark.parametrize("steps, in_flight, says", [
    ("good sync stray fault 700 copy", ["stray(int*)"], "surfaced later"),
    ("stray good stray fault 716 sync good good", ["stray(int*)", "fill(int*)"], "2 later"),
    ("streams fault 710 sync", ["stray(int*)"], "assertion"),
    ("stray fault 700", ["stray(int*)"], "as the program ended"),
])
def test_a_fault_names_what_was_in_flight(watch, steps, in_flight, says):
    [finding] = watch(*steps.split(), status=1).findings
    assert (finding["code"], finding["in_flight"]) == ("kernel-fault", in_flight)
    assert finding["kernel"] == (in_flight[0] if len(in_flight) == 1 else None)
    assert says in finding["message"] and "overflow" not in finding["message"]


def test_long_kernels_matter_only_under_a_watchdog(watch):
    assert watch("slow", "sync").findings == []
    assert watch("slow", "sync", options=["--watchdog", "5"]).findings == []
    for done in (watch("good", "slow", "good", more_env={"MOCK_WATCHDOG": 1}),
                 watch("slow", "sync", options=["--watchdog", "3"])):
        [finding] = done.findings
        assert (finding["code"], finding["kernel"]) == ("watchdog-near", "slow()")
        assert "1.50 s" in finding["message"]


def recorded(path, kind):
    return [event for event in json.loads(path.read_text())["processes"][0]["events"] if event["type"] == kind]


@pytest.mark.parametrize("more_env", [{}, {"MOCK_NO_SYMBOL": 1}])
def test_variants_count_as_the_launch_that_the_program_asked_for(watch, tmp_path, more_env):
    done = watch("refused-variant", "variants", "stale-variant", options=["--record", "run.json"], more_env=more_env)
    [kernel] = done.report["kernels"]
    assert (done.counts, done.findings) == ({"fill(int*)": (5, 0)}, [])
    assert (kernel["registers"], kernel["stack_bytes"], kernel["min_occupancy"]) == (16, 0, 1)
    assert [launch["shared"] for launch in recorded(tmp_path / "run.json", "launch")] == [100]


def test_a_variant_whose_original_is_not_found_keeps_its_figures(watch):
    done = watch("variants", more_env={"MOCK_OLD_DRIVER": 1})
    assert done.counts == {"fill(int*)": (3, 0)} and done.report["kernels"][0]["registers"] == 40


def test_a_variants_handle_may_be_reused(watch):
    assert watch("reuse-variant").counts == {"fill(int*)": (1, 0), "slow()": (1, 0)}


def test_a_name_that_only_resembles_a_variants_is_a_kernel(watch):
    assert watch("lookalike", status=1).counts == {"my__kernfit_s_sm90_1_2": (0, 1)}


@pytest.mark.parametrize("program", ["app", "optimized", "plain"])
def test_only_the_original_fails_and_at_the_programs_line(watch, mock, program):
    [finding] = watch("prepare", "bad-variant", status=1, command=[mock / program]).findings
    assert (finding["code"], finding["kernel"], finding["count"]) == ("block-too-large", "fill(int*)", 1)
    assert finding["function"] == "main"
    if program == "app":
        assert "the bad variant" in Path(finding["file"]).read_text().splitlines()[finding["line"] - 1]


def test_preparing_variants_leaves_no_trace(watch, tmp_path):
    done = watch("good", "prepare", "good", options=["--record", "run.json"])
    assert (done.findings, done.report["notes"]) == ([], [])
    assert "__kernfit_" not in (tmp_path / "run.json").read_text()


def test_a_variants_fault_is_its_kernels(watch):
    [finding] = watch("variants", "fault", 700, "variants", status=1).findings
    assert (finding["code"], finding["kernel"], finding["function"]) == ("kernel-fault", "fill(int*)", "use_variants")
    assert "3 later" in finding["message"]


@pytest.mark.parametrize("result_of_variant", [0, 1])
def test_a_long_launch_is_timed_whichever_entry_runs(watch, result_of_variant):
    [finding] = watch("slow-variant", result_of_variant, "sync", options=["--watchdog", "3"]).findings
    assert (finding["code"], finding["kernel"]) == ("watchdog-near", "slow()")


def test_code_for_another_gpu(watch, run, nvcc, tmp_path):
    (tmp_path / "k.cu").write_text("__global__ void fill(int *) {}")
    run(nvcc, "-fatbin", "-gencode=arch=compute_80,code=sm_80", tmp_path / "k.cu", "-o", tmp_path / "k.fatbin")
    [finding] = watch("cannot-load", tmp_path / "k.fatbin", status=1).findings
    assert finding["code"] == "no-kernel-image"
    assert_names(finding["message"], "sm_80", "sm_90")
    recovered = watch("cannot-load", tmp_path / "k.fatbin", "good")
    assert not recovered.findings
    [note] = recovered.report["notes"]
    assert "sm_80" in note
    assert_names(recovered.stderr, note)


def test_a_damaged_module_is_passed_over(watch):
    assert watch("load", DATA / "mock_cuda.h", "good").counts == {"fill(int*)": (1, 0)}


def test_names_stay_text(watch):
    done = watch("odd", status=1)
    assert done.findings[0]["kernel"] == 'odd"\\%41\033[2J\ufffd' and "\033" not in done.stderr


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGSEGV, signal.SIGTERM])
def test_findings_survive_a_kill(watch, number):
    done = watch("good", "bad", "bad", "raise", int(number), status=-number)
    assert done.counts == {"fill(int*)": (1, 2)} and f"signal {int(number)}" in done.stderr


def test_the_programs_own_status_wins(watch):
    assert watch("bad", "exit", 7, status=7).findings


def test_streams_and_arguments_pass_through(kernfit, env):
    done = kernfit("run", "sh", "-c", 'cat; echo "$@"; echo own >&2', "sh", "--quiet", "a  b", input="in\n", env=env)
    assert done.stdout == "in\n--quiet a  b\n" and done.stderr.startswith("own\nkernfit: sh never used CUDA")


def test_signal_settings_and_descriptors_are_inherited_as_they_were(run, kernfit_path, env):
    def ignore_and_block():
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])

    for command in (["grep", "^Sig[BI]", "/proc/self/status"], ["ls", "/proc/self/fd"]):
        plain = run(*command, preexec_fn=ignore_and_block)
        assert run(kernfit_path, "run", *command, preexec_fn=ignore_and_block, env=env).stdout == plain.stdout


COUNT_SIGNALS = """
import signal, sys
wanted = [int(sys.argv[1])]
signal.pthread_sigmask(signal.SIG_BLOCK, wanted)
print("ready", flush=True)
count = 0
while signal.sigtimedwait(wanted, 0.3 if count else 20):
    count += 1
sys.exit(10 + count)
"""


def environment(env):
    return {**os.environ, **{name: str(value) for name, value in env.items()}}


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGUSR1])
def test_a_signal_to_kernfit_goes_to_the_program(kernfit_path, env, number):
    with subprocess.Popen([kernfit_path, "run", sys.executable, "-c", COUNT_SIGNALS, str(int(number))],
                          stdout=subprocess.PIPE, env=environment(env)) as child:
        child.stdout.readline()
        child.send_signal(number)
        assert child.wait() == 11


def test_control_c_arrives_once(kernfit_path, env):
    child, terminal = pty.fork()
    if not child:
        os.execve(kernfit_path, ["kernfit", "run", sys.executable, "-c", COUNT_SIGNALS, "2"], environment(env))
    os.read(terminal, 100)
    os.write(terminal, b"\3")
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 11
    os.close(terminal)


def test_killing_kernfit_kills_the_program(kernfit_path, tmp_path):
    with subprocess.Popen([kernfit_path, "run", "sh", "-c", "echo ready; exec sleep 60"], stdout=subprocess.PIPE,
                          env=environment({"TMPDIR": tmp_path})) as child:
        child.stdout.readline()
        child.kill()
        start = time.monotonic()
        child.stdout.read()
    assert time.monotonic() - start < 50


def test_records_are_private(kernfit, env):
    assert kernfit("run", "sh", "-c", 'stat -c %a "$KERNFIT_RUN_RECORDS"', env=env).stdout == "700\n"


@pytest.mark.parametrize("more_env, says", [
    ({"MOCK_SUBSCRIBE": 39}, "another profiler"),
    ({"MOCK_SUBSCRIBE": 15}, "CUPTI_ERROR_MOCK"),
    ({"MOCK_NO_GPU": 1}, "no GPU"),
    ({"KERNFIT_CUPTI": DATA / "mock_cuda.h"}, "CUPTI did not start"),
])
def test_being_blind_is_no_all_clear(watch, more_env, says):
    done = watch("sync", more_env=more_env, status=2, options=["-q"])
    assert not done.report["watched"] and says in " ".join(done.report["problems"])
    assert says in done.stderr and "none failed" not in done.stderr


@pytest.mark.parametrize("script, says", [('ulimit -f 1; exec "$0" bad', "not write"),
                                          ('"$0" bad; rm -r "$KERNFIT_RUN_RECORDS"', "deleted")])
def test_lost_records_are_no_all_clear(watch, mock, script, says):
    done = watch(command=["sh", "-c", script, mock / "app"], status=2)
    assert not done.report["watched"] and says in done.stderr


def test_no_driver(kernfit, run):
    if run(sys.executable, "-c", "import ctypes; ctypes.CDLL('libcuda.so.1')", status=None).returncode == 0:
        pytest.skip("this machine has a driver")
    done = kernfit("run", "echo", "ran", status=2)
    assert done.stdout == "ran\n" and "no NVIDIA driver" in done.stderr


def test_a_run_without_launches_says_so(watch):
    assert "no kernel" in watch("sync", options=["-q"]).stderr
    assert not watch(command=["true"]).report["watched"]


@pytest.mark.parametrize("variable, layout", [
    ("CUDA_HOME", "extras/CUPTI/lib64/libcupti.so.13"),
    ("CUDA_PATH", "targets/x86_64-linux/lib/libcupti.so.13"),
    ("CONDA_PREFIX", "lib/libcupti.so.13"),
    ("VIRTUAL_ENV", "lib/python3.12/site-packages/nvidia/cu13/lib/libcupti.so.13"),
    ("", "lib/python3.11/site-packages/nvidia/cuda_cupti/lib/libcupti.so.12"),
])
def test_cupti_is_found(watch, mock, tmp_path, variable, layout):
    root = tmp_path / "odd [root]"
    (root / layout).parent.mkdir(parents=True)
    (root / layout).symlink_to(mock / "lib" / "libcuda.so.1")
    (root / "bin").mkdir()
    (root / "bin" / "sh").symlink_to(shutil.which("sh"))
    # Only the first that was found is left, so that the machine's own CUPTI plays no part.
    script = 'KERNFIT_RUN_CUPTI=${KERNFIT_RUN_CUPTI%%:*}; echo "$KERNFIT_RUN_CUPTI"; exec "$0" good'
    shell = shutil.which("sh") if variable else root / "bin" / "sh"
    cleared = dict.fromkeys(["KERNFIT_CUPTI", "CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX", "VIRTUAL_ENV"], "")
    done = watch(command=[shell, "-c", script, mock / "app"], more_env=cleared | {variable or "UNUSED": root})
    assert done.stdout == f"{root / layout}\n" and done.report["launches"] == 1


@pytest.mark.parametrize("arguments, more_env, says", [
    ([], {}, "name the program"),
    (["no-such-program"], {}, "no-such-program: No such file"),
    (["--watchdog", "soon", "echo"], {}, "--watchdog"),
    (["--jsonout", "x", "echo"], {}, "'--json-out'"),
    (["--json-out", "/no/such/folder/x", "echo"], {}, "/no/such/folder/x"),
    (["--record=", "echo"], {}, "empty"),
    (["--record", "/", "echo"], {}, "folder"),
    (["--replay", "x", "echo"], {}, "--replay"),
    (["--replay", "x", "--json-out", "x"], {}, "overwrite"),
    (["echo"], {"CUDA_INJECTION64_PATH": "libother.so"}, "CUDA_INJECTION64_PATH"),
    (["echo"], {"KERNFIT_CUPTI": "/no/libcupti.so"}, "KERNFIT_CUPTI"),
])
def test_refusals_come_before_the_program_runs(kernfit, env, arguments, more_env, says):
    done = kernfit("run", *arguments, env=env | more_env, status=2)
    assert says in done.stderr and done.stdout == ""


def test_the_library_is_found_beside_the_program_or_installed(run, kernfit_path, mock, env, tmp_path):
    for folder in ("bin", "lib/kernfit"):
        (tmp_path / folder).mkdir(parents=True)
    copy = shutil.copy(kernfit_path, tmp_path / "bin")
    assert "libkernfit-inject.so" in run(copy, "run", "true", status=2).stderr
    shutil.copy(kernfit_path.parent / "libkernfit-inject.so", tmp_path / "lib/kernfit")
    assert "block-too-large" in run(copy, "run", mock / "app", "bad", env=env, status=1).stderr


def test_the_library_exports_one_symbol_and_needs_only_libc(run, kernfit_path):
    library = kernfit_path.parent / "libkernfit-inject.so"
    assert run("nm", "-D", "--defined-only", "-j", library).stdout.split() == ["InitializeInjection"]
    assert "san" not in "".join(line for line in run("readelf", "-d", library).stdout.splitlines() if "NEEDED" in line)


@pytest.mark.parametrize("toolkit", ["nvcc", "KERNFIT_TEST_OLD_NVCC", "KERNFIT_TEST_NEW_NVCC"])
def test_the_declared_interfaces_are_the_real_ones(run, tmp_path, toolkit):
    compiler = shutil.which(os.environ.get(toolkit, toolkit)) or pytest.skip(f"needs {toolkit}")
    root = Path(compiler).resolve().parent.parent
    folders = [root / "include", root / "extras/CUPTI/include", *root.glob("targets/*/include")]
    if not any((folder / "cupti.h").exists() for folder in folders):
        pytest.skip(f"needs CUPTI's headers beside {toolkit}")
    run("c++", "-std=c++17", *(f"-I{folder}" for folder in folders), DATA / "abi_check.cpp", "-o", tmp_path / "check")
    run(tmp_path / "check")
