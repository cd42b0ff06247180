"""What `kernfit run` must say of the programs in gpu/run_programs. The GPU tests hold live runs to it, and the
command tests hold recordings of those runs to it."""
import json
from dataclasses import dataclass
from pathlib import Path

from facts import assert_names


PROGRAMS = Path(__file__).resolve().parent / "gpu" / "run_programs"
RECORDINGS = Path(__file__).resolve().parent / "cli" / "run_data" / "recordings"


@dataclass(frozen=True)
class Case:
    code: str = ""  # of its only finding
    kernel: str = ""
    says: tuple = ()  # on any GPU
    on_h200: tuple = ()
    line: str = ""  # a piece of the source line that it points at
    count: int = 1
    launches: int = -1
    never: str = "\0"
    alone: bool = False  # it takes much of the GPU's memory, or is timed


FAULTS = {
    "fine": Case(launches=1),
    "registers-float": Case(launches=1),
    "many": Case(launches=300000),
    "swapped": Case("block-too-large", "increment(int*, int)",
                    (2048, 1024, "swapped", "<<<2048, 4>>>"),
                    line='"swapped"'),
    "block-product": Case("block-too-large", "increment", ("64 x 64 = 4096", 1024), line='"block-product"',
                          never="swap"),
    "block-z": Case("block-dimension", "increment", (" z ", 128, 64), line='"block-z"'),
    "empty-grid": Case("empty-grid", "increment", (" x ", 0, "round", "skip"), line='"empty-grid"'),
    "grid-y": Case("grid-dimension", "increment", (" y ", 70000, 65535, " x "), line='"grid-y"'),
    "launch-bounds": Case("launch-bounds", "bounded", (256, 128), line='"launch-bounds"'),
    "registers-double": Case("registers", "monte_carlo<double>", ("x 1024", 65536, "__launch_bounds__(1024)", 64),
                             ("80 x 1024", 768), line='"registers-double"'),
    "shared-opt-in": Case("shared-opt-in", "tile",
                          (65536, 49152,
                           "cudaFuncSetAttribute(tile, cudaFuncAttributeMaxDynamicSharedMemorySize, 65536)"),
                          line='"shared-opt-in"', never="had failed"),
    "shared-sum": Case("shared-opt-in", "two_tiles", ("32768 static", "20480 dynamic", 49152), line='"shared-sum"'),
    "shared-too-big": Case("shared-too-large", "tile", (307200, "had failed"),
                           (232448,), line="tile<<<1, 128, 300"),
    "local-reserved": Case("local-reserved", "scratch<15000>", ("60000 B",), ("15204 MiB",),
                           line='"local-reserved"', launches=1, alone=True),
    "local-no-memory": Case("local-no-memory", "scratch<15000>",
                            (60000, "resident threads", "MiB free", "smaller grid"),
                            line="scratch<15000>", alone=True),
    "local-over-limit": Case("local-too-large", "scratch<140000>", (560000, "512 KiB"), line='"local-over-limit"'),
    "stack-overflow": Case("kernel-fault", "recurse",
                           ("recurse", "recurses", "1024 B", "suspect", "cudaLimitStackSize"),
                           line='"stack-overflow"'),
    "cooperative": Case("cooperative-too-large", "increment", (100000,), ("8 x 132 = 1056",),
                        line='"cooperative"'),
    "cluster": Case("cluster", "clustered", (6, 4), line='"cluster"'),
    "graph": Case("block-too-large", "increment", ("capture",), line="<<<4, 2048"),
}

WAYS = {
    "driver": Case("grid-dimension", "exact", (70000,), line="1, 70000, 1"),
    "required-block": Case("launch-bounds", "exact", ("exactly", 64), line="1, 1, 1, 32"),
    "no-function": Case("unexplained", "", ("cudaErrorInvalidResourceHandle",), line="cuLaunchKernel(nullptr"),
    "ex-cluster": Case("cluster", "fill", (6, 4), line="cudaLaunchKernelEx", launches=1),
    "ex-cooperative": Case("cooperative-too-large", "fill", (100000,), line="cudaLaunchKernelEx"),
    "node": Case("block-too-large", "fill", (2048,), line="cudaGraphAddKernelNode"),
    "node-update": Case("grid-dimension", "fill", (70000,), line="cudaGraphExecKernelNodeSetParams", launches=1),
    "replay": Case(launches=10),
    "replay-frame": Case("local-reserved", "deep", ("60000 B",), line="deep<<<", launches=1, alone=True),
    "replay-no-memory": Case("local-no-memory", "deep", ("MiB free",), line="cudaGraphInstantiate", alone=True),
    "replay-fault": Case("kernel-fault", "stray", ("illegal address",), line="stray<<<", never="overflow"),
    "fault": Case("kernel-fault", "", ("stray, fill", "1 later"), line="cudaMemcpy",
                  never="finished_long_ago"),
    "fault-unseen": Case("kernel-fault", "stray", ("as the program ended",), line="stray<<<", alone=True),
    "threads": Case("block-too-large", "fill", line="i % 2", count=100, launches=100),
    "killed": Case("block-too-large", "fill", line="fill<<<1, 2048"),
    "no-arguments": Case("unexplained", "fill", ("cudaErrorInvalidValue",), line="nullptr"),
    "opted-in": Case("block-too-large", "staged", line="2048", launches=1),
    "negative-shared": Case("shared-too-large", "staged", line="bytes>>>", launches=5000),
    "late": Case("block-too-large", "fill", line="2048", launches=5000),
    "reset": Case("block-too-large", "fill", line="2048", launches=2),
    "spin": Case("watchdog-near", "spin", ("0.4 s", "split"), line="spin<<<", alone=True),
}

WRONG_ARCH = {
    "threads": Case("no-kernel-image", "fill", ("sm_80", "-gencode arch=compute_"),
                    ("-gencode arch=compute_90,code=sm_90",), line="i % 2", count=200),
}

PYTHON = {
    "train": Case(),
    "raw_kernel": Case("block-too-large", "twice", ("<<<2048, 4>>>",), line="(4,), (2048,)"),
    "triton_kernel": Case("grid-dimension", "bump", (70000,), line="(1, 70000)"),
}

WARNINGS = ("local-reserved", "watchdog-near")

WATCHDOG = Case("watchdog", "spin", ("watchdog", "split", "not the cause"),
                line="spin<<<")


def watchdog_recording():
    """The GPU that made the recordings has no watchdog. This is its long kernel, ended as a watchdog would end it."""
    recording = json.loads((RECORDINGS / "ways-spin.json").read_text())
    events = recording["processes"][0]["events"]
    timing = events.pop()
    events.append({"type": "fault", "id": timing["id"], "result": 702, "api": "cuCtxSynchronize",
                   "in_flight": [timing["launch"]]})
    return json.dumps(recording)


def check(case, status, report, is_h200=True):
    assert report["watched"]
    assert case.launches in (-1, report["launches"])
    assert [finding["code"] for finding in report["findings"]] == ([case.code] if case.code else [])
    assert status == (1 if case.code and case.code not in WARNINGS else 0)
    for finding in report["findings"]:
        assert case.kernel in finding["kernel"] if case.kernel else finding["kernel"] is None
        assert finding["count"] == case.count
        assert_names(finding["message"], *case.says, *(case.on_h200 if is_h200 else ()))
        assert case.never not in finding["message"]
        source = (PROGRAMS / Path(finding["file"]).name).read_text().splitlines()
        assert case.line in source[finding["line"] - 1]
