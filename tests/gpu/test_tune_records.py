"""What the injected library records for `kernfit tune`, under the real driver."""
from concurrent.futures import ThreadPoolExecutor

import pytest

LINEAR = ["plain", "default", "symbol", "symbol-async", "driver", "driver-async", "pageable", "registered", "event",
          "host-function", "overwritten", "from-managed"]
ROWS = ["2d", "2d-async", "2d-array", "3d", "3d-async"]
OTHERS = ["threads", "not-back", "captured", "no-kernel"]
# `tune` starts this in place of the program. It keeps the records of the first run, and so ends the tuning.
KEEP = """echo 'fill 1:4:2 1:6:1 2:0:4' > "$KERNFIT_TUNE/watch"
KERNFIT_TUNE_AWAIT=1 ../app "$0" && cat "$KERNFIT_TUNE"/*.results > results && mv "$KERNFIT_TUNE"/*.times times"""


@pytest.fixture(scope="module")
def folder(kernfit, nvcc, root, gpu_arch, tmp_path_factory):
    folder = tmp_path_factory.mktemp("copies")
    kernfit(nvcc, f"-arch={gpu_arch}", root / "tests" / "gpu" / "copies.cu", "-lcuda", "-o", "app", cwd=folder)
    return folder


@pytest.fixture(scope="module")
def results(kernfit, folder):
    """For each route: copies, bytes, digest, unread and unawaited; or what went wrong."""
    def record(route):
        (folder / route).mkdir()
        done = kernfit("tune", "--", "sh", "-c", KEEP, route, cwd=folder / route, status=2)
        kept = folder / route / "results"
        return [int(word) % 2 ** 64 for word in kept.read_text().split()] if kept.exists() else done.stderr

    with ThreadPoolExecutor(4) as pool:
        return dict(zip(LINEAR + ROWS + OTHERS, pool.map(record, LINEAR + ROWS + OTHERS)))


@pytest.mark.parametrize("route", LINEAR + ROWS)
def test_every_route_gives_the_same_digest(results, route):
    assert results[route] == [1, 4096, results["plain" if route in LINEAR else "2d"][2], 0, 0]


def test_threads_add_up_and_other_copies_are_left_alone(results):
    assert results["threads"] == [4 * number % 2 ** 64 for number in results["plain"]]
    assert results["not-back"] == results["no-kernel"] == [0] * 5 and results["captured"] == [0, 0, 0, 1, 0]


@pytest.mark.parametrize("route", ["plain", "no-kernel"])
def test_a_kernel_s_only_launch_has_its_values(results, folder, route):
    symbol, threads, _, *values = (folder / route / "times").read_text().split()
    assert (symbol, threads, values) == ("fill", "128", ["128", "1", "1", "20000", "-3", "0"])


def test_a_variant_with_other_results_is_ruled_out(kernfit, folder):
    done = kernfit("tune", "--", "./app", "event", cwd=folder, env={"WRONG": 1})
    assert "rejected: variant 1: what the program copied back" in done.stdout
    assert (folder / "kernfit.plan").read_text().endswith(" arrays=local\n")
