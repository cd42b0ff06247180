"""What the injected library records for `kernfit tune`, in a program that uses a stand-in for the driver and CUPTI."""
from collections import namedtuple
from pathlib import Path

import pytest

DATA = Path(__file__).resolve().parent / "run_data"
Results = namedtuple("Results", "copies bytes digest unread unawaited")
LINEAR = ["plain", "default", "from-managed", "array", "to-pinned", "to-pageable", "batch"]


@pytest.fixture(scope="module")
def mock(tmp_path_factory, run):
    """The program, and the variables that it needs."""
    folder = tmp_path_factory.mktemp("mock")
    driver = folder / "libcuda.so.1"
    run("cc", "-shared", "-fPIC", "-Wl,-soname,libcuda.so.1", DATA / "mock_cuda.c", "-ldl", "-o", driver)
    run("cc", "-pthread", DATA / "mock_tuned.c", driver, "-o", folder / "app")
    return folder / "app", {"LD_LIBRARY_PATH": folder, "KERNFIT_CUPTI": driver}


@pytest.fixture
def trace(run, mock, kernfit_path, tmp_path):
    """Runs the steps, and takes away the one file with this ending."""
    def read(ending, *steps, **more):
        program, env = mock
        run(program, *steps, env=env | {
            "CUDA_INJECTION64_PATH": kernfit_path.parent / "libkernfit-inject.so", "KERNFIT_RUN_RECORDS": tmp_path,
            "KERNFIT_TUNE": tmp_path, **more})
        [path] = tmp_path.glob(f"*.{ending}")
        text = path.read_text()
        path.unlink()
        return text
    return read


@pytest.fixture
def results(trace):
    return lambda *steps, awaits=1: Results(*map(int, trace("results", *steps, KERNFIT_TUNE_AWAIT=awaits).split()))


def test_every_route_gives_the_digest_of_the_bytes_that_arrived(results):
    expected = results("plain")
    assert expected == (1, 64, expected.digest, 0, 0)
    for route in LINEAR:
        assert results(route) == expected != results("change", route), route


def test_rows_count_and_their_padding_does_not(results):
    expected = results("2d")
    assert expected[:2] == (1, 16) and results("2d") == results("3d") == expected
    assert results("change", "2d") == results("change", "3d") != expected


def test_order_does_not_count_but_number_does(results):
    assert results("plain", "2d", "to-pinned") == results("2d", "to-pinned", "plain")
    assert len({results(*["plain"] * count).digest for count in range(4)}) == 4
    assert results("threads") == results(*["plain"] * 800)


def test_what_is_not_copied_back_is_not_read(results):
    assert results("to-device", "to-managed", "on-host", "failed", "fork") == (0, 0, 0, 0, 0)


@pytest.mark.parametrize("step", ["freed", "reset", "captured", "never-awaited"])
def test_a_copy_that_is_not_known_to_have_arrived_is_left_alone(results, step):
    assert results(step) == (0, 0, 0, 1, 0)


def test_no_stream_is_held_up_unless_asked(results):
    assert results("to-pinned", "to-pageable", "gate", awaits=0) == (0, 0, 0, 0, 3)


@pytest.mark.parametrize("variables", [{}, {"MOCK_NO_SYMBOL": 1}])
def test_watched_arguments_stand_beside_their_own_launch_s_time(trace, tmp_path, variables):
    (tmp_path / "watch").write_text("k 0:0:4 0:4:2 0:6:1 1:0:8 1:6:4\n")
    lines = trace("times", "launch", 3, "no-kernel", "unwatched", "launch-ex", 4, "namesake", "replay", **variables)
    assert lines.splitlines() == [f"k 64 3 64 1 1 3 -2 7 {2 ** 33} ?", "other 64 5",
                                  f"k 64 4 64 1 1 4 -2 7 {2 ** 33} ?", "k 64 5 64 1 1 5 -2 7 ? ?",
                                  "k 64 5 64 1 1 ? ? ? ? ?"]


def test_no_argument_is_read_on_a_guess(trace, tmp_path):
    (tmp_path / "watch").write_text("k 0:0:4\n")
    assert trace("times", "launch", 3, MOCK_OLD_DRIVER=1) == "k 64 3 64 1 1 ?\n"


@pytest.mark.parametrize("steps, placement, says", [
    (["to-pinned", "plain"], "table", "Compared results with the originals': 2 copies from the device, 128 B.\n"),
    (["change-if-variant", "to-pinned"], "local", "rejected: variant 1: what the program copied back"),
    (["gate", "plain"], "table", "1 copy from the device, 64 B. Left out: 1 copy that could not be read."),
    (["captured"], "table", "not compared, since the program's copies from the device could not be read")])
def test_tune_compares_what_it_can_read(kernfit, mock, tmp_path, steps, placement, says):
    program, env = mock
    done = kernfit("tune", "--timeout", 2, "--", program, "as-told", *steps, env=env, cwd=tmp_path)
    assert says in done.stdout and (tmp_path / "kernfit.plan").read_text().endswith(f"arrays={placement}\n")
