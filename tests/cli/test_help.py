"""Help, suggestions for slips, and bash completion."""
import os
import pty
import re
import subprocess

import pytest
from facts import assert_names

COMMANDS = ["diff", "jit", "launch", "nvcc", "opt", "report", "run", "tune", "why"]


def test_the_overview_and_the_version(kernfit, root):
    assert re.findall(r"^  ([a-z]+)  +[a-z]", kernfit("--help").stdout, re.MULTILINE) == COMMANDS
    assert kernfit("help", "help").stdout == kernfit("help", "--help").stdout == kernfit("--help").stdout
    version = re.search(r"project\(kernfit VERSION (\S+)", (root / "CMakeLists.txt").read_text())[1]
    assert kernfit("--version").stdout == f"kernfit {version}\n"


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_has_help_with_an_example(kernfit, command):
    text = kernfit("help", command).stdout
    assert re.search(rf"\nExamples?:\n  kernfit .*{command} ", text)
    assert command == "nvcc" or kernfit(command, "--help").stdout == kernfit(command, "-h").stdout == text


def test_nvccs_help_is_ours_on_a_terminal_and_its_own_in_a_pipe(kernfit, kernfit_path, run, nvcc):
    assert kernfit("nvcc", "--help").stdout == run(nvcc, "--help").stdout
    ours, terminal = pty.openpty()
    with subprocess.Popen([kernfit_path, "nvcc", "--help"], stdout=terminal) as process:
        start = os.read(ours, 100)
        process.kill()
    os.close(ours)
    os.close(terminal)
    assert start.startswith(b"Usage: kernfit")


@pytest.mark.parametrize("line, meant", [
    ("reprot", "report"), ("hwy", "why"), ("hlep", "help"), ("help lanuch", "launch"), ("--verison", "--version"),
    ("--pan p nvcc", "--plan"), ("why --bulid b", "--build"), ("diff --hepl", "--help"),
    ("launch --grd 1", "--grid"), ("launch --smss 1", "--sms"), ("report -json", "--json"),
    ("why -arch=sm_90 a.cu", "--arch"), ("why a.cu -try", "--try"), ("run -quiet app", "--quiet"),
    ("tun", "tune"), ("run --json out app", "--json-out"), ("--json=out nvcc", "--json-out"),
    ("report a.o --expl", "--explain"), ("why a.cu --arc sm_90", "--arch"),
    ("tune --budgte=3 app", "--budget"), ("frobnicate", None), ("report -z", None), ("opt --nothing-like-it", None)])
def test_a_slip_gets_the_nearest_word(kernfit, line, meant):
    complaint = kernfit(*line.split(), status=2).stderr
    assert "unknown" in complaint and re.findall(r"did you mean '(.*?)'", complaint) == [meant] * bool(meant)


@pytest.mark.parametrize("line", ["--json report ./app", "--json-out report ./app", "--arch sm_90 report ./app"])
def test_options_before_a_command_run_and_write_nothing(kernfit, tmp_path, line):
    (tmp_path / "app").write_text("#!/bin/sh\ntouch ran\n")
    (tmp_path / "app").chmod(0o755)
    assert "'kernfit report " in kernfit(*line.split(), cwd=tmp_path, status=2).stderr
    assert os.listdir(tmp_path) == ["app"]


def test_a_compilers_argument_may_be_a_commands_name(kernfit):
    assert kernfit("--remarks", "/bin/echo", "-o", "run").stdout == "-o run\n"


def test_a_value_may_look_like_an_option(kernfit):
    log = "ptxas info : Compiling entry function 'k' for 'sm_90'\nptxas info : Used 8 registers\n"
    assert_names(kernfit("report", "-k", "-json", input=log, status=2).stderr, "no kernel", "'-json'")


@pytest.fixture
def complete(run, root, kernfit_path):
    """The completions of the last word. None leaves it to bash, which then completes file names."""
    script = """source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
                _kernfit "$1" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[@]}" """

    def complete_line(line):
        done = run("bash", "-c", script, root / "packaging" / "completion.bash", kernfit_path, *line.split(" "))
        assert done.stderr == ""
        return done.stdout.split()
    return complete_line


@pytest.mark.parametrize("command", COMMANDS)
def test_help_lists_and_completion_offers_exactly_the_options_that_are_taken(complete, kernfit, command):
    rows = re.findall(r"^  (?:(-\w), |    )(--[a-z-]+)( \S+)?  ", kernfit("help", command).stdout, re.MULTILINE)
    offered = complete("--remarks --" if command == "nvcc" else f"{command} --")
    assert offered == [name for _, name, _ in rows] + ["--help"]
    start = ["--remarks"] if command == "nvcc" else [command]
    for letter, name, value in rows:
        for option in filter(None, [letter, name]):
            if value:
                assert_names(kernfit(*start, option, status=2).stderr, f"'{option}'", "value")
            else:
                assert kernfit(*start, option, "--help").stdout.startswith("Usage:")


@pytest.mark.parametrize("line, words", [
    ("r", ["report", "run"]), ("help t", ["tune"]), ("--v", ["--version"]), ("--remarks ", ["nvcc"]),
    ("--plan ", []), ("--plan p n", ["nvcc"]), ("--place sh", ["shared"]), ("nvcc --", []), ("--remarks nvcc --", []),
    ("why ", []), ("why a.cu -- --", []), ("why --arch sm_9", ["sm_90"]), ("why --arch = sm_9", ["sm_90"]),
    ("launch --gpu rtx-409", ["rtx-4090", "rtx-4090-d"]), ("run -- shopt", ["shopt"]), ("run -- app --", []),
    ("nothing --x", []), ("why -a sm_9", ["sm_90"]), ("opt --place p", ["prefix", "parameter"]),
    ("jit -- shopt", ["shopt"])])
def test_completion(complete, line, words):
    assert complete(line) == words


def test_completed_values_are_the_ones_taken(complete, kernfit):
    keys = re.search(r"the keys are: (.*?)\)", kernfit("report", "--sort", "?", status=2).stderr)[1]
    assert complete("report --sort ") == keys.split()
    cards = complete("launch --gpu ")
    sample = cards[::10]
    named = {kernfit("launch", "--gpu", card, "--block", 32).stdout.splitlines()[0] for card in sample}
    assert len(named) == len(sample) > 5
