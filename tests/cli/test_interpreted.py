"""Runs each kernel after every pass in tests/interpreter, and compares its output with the original's.

KERNFIT_TEST_SEED and KERNFIT_TEST_KERNELS give the first seed and the number of random kernels. With a number,
the wrapper also builds them all under every --place. KERNFIT_TEST_ARCH is the target, sm_90 by default.
"""
import collections
import json
import math
import os
import re
from dataclasses import dataclass, replace
from pathlib import Path

import pytest

import argument_kernels
import random_kernels

SEED = int(os.environ.get("KERNFIT_TEST_SEED", 1))
IS_LONG_RUN = "KERNFIT_TEST_KERNELS" in os.environ
KERNELS = int(os.environ.get("KERNFIT_TEST_KERNELS", 32))
ARCH = os.environ.get("KERNFIT_TEST_ARCH", "sm_90")
TIMEOUT = 120 + KERNELS

# Options of the wrapper. Only its variants take the slab's address as a parameter.
WRAPPER_MODES = [""] + [f"--place {place}" for place in ["shared", "prefix", "table", "registers", "selects"]
                        if IS_LONG_RUN]
OPT_MODES = ["--place shared --static --block 96", "--place prefix --dynamic --preview", "--place table --preview",
             "--place registers --preview", "--place selects --preview"]
FORMS_MODES = ["--static --block 96", "--place shared --dynamic", "--place prefix --block 96",
               "--place registers"]

# A pass, a mistake that it could make, and the substitution that makes that mistake in its output.
PLANTED_FAULTS = [
    ("pin_fusion", "the addend is lost", r"(fma\.rn\.f32 [^;]*), [^,;]+;", r"\1, 0f00000000;"),
    ("specialise", "a constant is off by one", r"mov\.b32 (%r\d+), (-?\d+);", r"add.s32 \1, \2, 1;"),
    ("specialise", "a shield is no zero", r"(sub\.s32 (%kernfit_spec\w+), \2,) \d+;", r"\1 -7;"),
    ("prune_branches", "an unknown condition counts as false", r"@!?%p\d+ bra\s+\$L\w+;", ""),
    ("divide_by_constants", "the multiplier is too small", r"(mul\.hi\.\w+ %kernfit_divide[^;]* 0x\w+)\w\w;",
     r"\g<1>00;"),
    ("inline_calls", "an argument or a result is lost", r"mov\.b32 (%passed\d+_\d+_0), [^;]*;", r"mov.b32 \1, 0;"),
    ("inline_calls", "a return ends the thread", r"bra \$inlined\d+;", "ret;"),
    ("parameter_in_place", "the address is the start", r"(add\.s64 %kernfit_parameter\w+, \S+) %kernfit_parameter\w+;",
     r"\1 0;"),
    ("split_frame", "pointers start too late", r"(\S+), (__kernfit_object_\d+)\+\d+;", r"\1, \2+16;"),
    ("to_table", "the bytes are rotated", r"(__kernfit_table\w+\[\d+\] = \{)(\d+),(.*)\}", r"\1\3,\2}"),
    ("unroll", "every copy names one position", r"(\[__kernfit_object_\d+\+)\d+\]", r"\g<1>0]"),
    ("to_registers", "a store to a cell is lost", r"mov\.b\d+ %kernfit_cell\d+_1, [^;]*;", ""),
    ("to_registers", "two cells share a register", r"(%kernfit_cell\d+_)1\b", r"\g<1>0"),
    ("to_selects", "a store goes to every other place", r"(selp\.b\d+ (%kernfit_cell\w+),) (\S+), \2,", r"\1 \2, \3,"),
    ("to_selects", "a load takes the first place", r"selp\.b\d+ %kernfit_select[^;]*;", ""),
    ("copy_shared", "the copy is too small", r"(\.shared \.align 4 \.b8 common)\[256\]", r"\1[64]"),
    ("add_slab", "lanes share their bytes", r"(and\.b32 %kernfit_slab\w+, \S+) 31;", r"\1 3;"),
    ("add_slab", "the slab starts too late", r"(mad\.lo\.s32 (%kernfit_lane\d+),[^;]*;)", r"\1 add.s32 \2, \2, 512;"),
    ("to_shared", "rows are too close", r"(mad\.lo\.s32 %kernfit_shared\w+, \S+) 32,", r"\1 16,"),
    ("split_prefix", "the limit is off by one", r"setp\.lt((?:\.and)?\.s32 %kernfit_prefix)", r"setp.le\1"),
    ("merge_bodies", "the wrong body is picked", r"@(%kernfit_fits bra)", r"@!\1"),
]
# The pass whose output shows a fault, if that is a later one.
SHOWN_BY = {"add_slab": "to_shared"}
# Passes that change only directives, so that the interpreter can see no fault in them.
CHANGE_NO_CODE = {"limit_registers", "spill_to_shared"}
LEAST_DUMPS = 5  # different outputs that each pass must give on the kernels of `rewrites`
SPECIALISED_N = 38


def interpreted_block(kernel):
    shape = argument_kernels.block_of(kernel)
    return shape if math.prod(shape) <= 70 else [5, 4, 2]


@dataclass(frozen=True)
class Dump:
    module: Path  # the original
    path: Path
    kernel: str
    pass_name: str
    text: str
    # Pinning writes out the fusions that ptxas made, so its output equals its input only if no fma is fused.
    is_pinned: bool

    def launches(self):
        """The settings that the original gets too, and those that it does not, for each way to launch it."""
        shape = interpreted_block(self.kernel)
        threads = math.prod(shape)
        kernel = f"kernel={self.kernel} split_fma={int(self.is_pinned)} blocks={1 + (threads < 32)}"
        if self.module.stem == "arguments":
            kernel += f" n={SPECIALISED_N}"
        launch = f"{kernel} block={','.join(map(str, shape))}"
        if re.search(r"\.extern \.shared .*__kernfit_slab", self.text):
            enough = self.slab_bytes() * math.ceil(threads / 32)
            yield launch, f"dynamic={enough}"
            if self.pass_name == "merge_bodies":
                yield launch, f"dynamic={enough // 2}"
            return
        # The wrapper's slab lies behind whatever the launch asks for.
        yield f"{launch} dynamic=20", f"slab={self.slab_bytes()}"
        if self.pass_name == "merge_bodies" and ".maxntid" not in self.text:
            yield f"{kernel} block=97", ""

    def slab_bytes(self):
        """For each warp. The dump has to say, since a variant that was dropped is not in the JSON."""
        if "__kernfit_slab" not in self.text:
            return 0
        return int(re.search(r"shr\.u32 (%kernfit_slab\w+), \S+ 5;\s+mad\.lo\.s32 \1, \1, (\d+),", self.text)[2])


def read_dumps(module, folder):
    pinned = {path.name.split(".")[0] for path in folder.glob("*-pin_fusion.ptx")}
    for path in sorted(folder.iterdir()):
        kernel, _, _, step, _ = path.name.split(".")
        yield Dump(module, path, kernel, step.split("-", 1)[1], path.read_text(), kernel in pinned)


@pytest.fixture(scope="module")
def interpret(run, kernfit_path):
    """Gives the interpreter's answer to each line of settings."""
    program = kernfit_path.parent / "tests" / "interpreter" / "interpreter"
    assert program.exists(), f"{program} is not built; the target unit-tests builds it"

    def answers(module, lines):
        output = run(program, module, input="".join(f"{line}\n" for line in lines), cwd=module.parent, timeout=TIMEOUT)
        assert len(output.stdout.splitlines()) == len(lines)
        return output.stdout.splitlines()
    return answers


@pytest.fixture(scope="module")
def differences(interpret):
    """For each dump whose output is not its original's, says what it is."""
    def compare(dumps):
        found = {}
        for module in {dump.module for dump in dumps}:
            runs = [(dump, common, f"{common} dump={dump.path.relative_to(module.parent)} {own}".strip())
                    for dump in dumps if dump.module == module for common, own in dump.launches()]
            lines = sorted({line for _, *pair in runs for line in pair})
            answer = dict(zip(lines, interpret(module, lines)))
            for dump, original, changed in runs:
                assert not answer[original].startswith("fault"), f"{module}: {original}: {answer[original]}"
                if answer[changed] != answer[original]:
                    found[dump] = f"{module}: {changed}: {answer[changed]}, not {answer[original]}"
        return found
    return compare


@pytest.fixture(scope="module")
def rewrites(kernfit, nvcc, ptxas, root, tmp_path_factory):
    """Rewrites in every mode. Gives the dumps of each, and for the wrapper's, the kernels of its JSON."""
    folder = tmp_path_factory.mktemp("interpreted")
    (folder / "random.cu").write_text(random_kernels.source(SEED, KERNELS))
    (folder / "calls.cu").write_text(random_kernels.source(SEED, KERNELS if IS_LONG_RUN else 12, calls=True))
    (folder / "forms.ptx").write_text((root / "tests" / "ptx" / "forms.ptx").read_text())
    done = []

    def rewrite(module, *arguments):
        dumps = folder / f"dumps{len(done)}"
        dumps.mkdir()
        kernfit(*arguments, env={"KERNFIT_DUMP": dumps}, cwd=folder, timeout=TIMEOUT)
        return list(read_dumps(folder / module, dumps))

    def build(name, mode, *flags):
        (folder / "wrapper.json").unlink(missing_ok=True)
        dumps = rewrite(f"{name}.ptx", *mode.split(), "--json-out", "wrapper.json", nvcc, f"-arch={ARCH}", "-w", "-c",
                        "--keep", *flags)
        done.append((dumps, json.loads((folder / "wrapper.json").read_text())["kernels"]))

    for mode in WRAPPER_MODES:
        build("random", mode, f"-I{root / 'tests' / 'random'}", "random.cu")
        build("calls", mode, f"-I{root / 'tests' / 'random'}", "calls.cu")
    build("calls", "--place parameter", f"-I{root / 'tests' / 'random'}", "calls.cu")
    (folder / "dense.cu").write_text(random_kernels.source(SEED, 2 * LEAST_DUMPS, dense=True))
    build("dense", "--place shared", f"-I{root / 'tests' / 'random'}", "dense.cu")
    (folder / "arguments.cu").write_text(argument_kernels.source(SEED, KERNELS if IS_LONG_RUN else 14))
    build("arguments", "--place local", f"-I{root / 'tests' / 'random'}", "arguments.cu")
    (folder / "plan").write_text(argument_kernels.plan(done[-1][1], [SPECIALISED_N], interpreted_block))
    build("arguments", "--place local --plan plan", f"-I{root / 'tests' / 'random'}", "arguments.cu")
    build("pointer_kernels", "--place shared", root / "tests" / "random" / "pointer_kernels.cu")
    build("shapes", "", "-rdc=true", root / "tests" / "interpreter" / "shapes.cu")
    for module, modes in [("random.ptx", OPT_MODES), ("forms.ptx", FORMS_MODES)]:
        for mode in modes:
            done.append((rewrite(module, "opt", module, "-o", "out.ptx", "--arch", ARCH, *mode.split()), []))
    return done


@pytest.fixture(scope="module")
def dumps(rewrites):
    """Each text once."""
    return list({(dump.pass_name, dump.text): dump for dumps, _ in rewrites for dump in dumps}.values())


def test_every_pass_keeps_the_output(dumps, differences):
    assert list(differences(dumps).values()) == []


def test_specialised_kernels_put_arrays_in_registers_and_are_wrong_for_other_values(rewrites, interpret):
    dumps, kernels = next(done for done in rewrites if any(dump.pass_name == "specialise" for dump in done[0]))
    reasons = collections.Counter(item["reason_code"] for kernel in kernels for item in kernel["declined"])
    print(dict(reasons))
    assert not reasons.keys() & {"did-not-assemble", "invalid-ptx"} and sum(reasons.values()) < 0.6 * len(kernels)
    assert any("registers" in variant["placements"] for kernel in kernels for variant in kernel["variants"])
    specialised = [dump for dump in dumps if dump.pass_name == "specialise"][:LEAST_DUMPS]
    missed = [(next(dump.launches())[0].replace(f"n={SPECIALISED_N}", "n=3"), dump.path) for dump in specialised]
    lines = [line for launch, path in missed for line in [launch, f"{launch} dump={path}"]]
    answers = interpret(dumps[0].module, lines)
    assert all(original != variant for original, variant in zip(answers[::2], answers[1::2]))


def test_an_indirect_call_holds_no_kernel_back(dumps):
    assert {"from_table_33_1_1", "through_class_33_1_1"} <= {dump.kernel for dump in dumps}


def test_slabs_have_the_size_that_the_runtime_is_told(rewrites):
    for dumps, kernels in rewrites:
        checked = {(dump.kernel, dump.slab_bytes()) for dump in dumps}
        assert {(kernel["mangled"], variant["shared_bytes_per_warp"])
                for kernel in kernels for variant in kernel["variants"]} <= checked


def test_every_pass_is_exercised_and_has_a_planted_fault(dumps):
    counts = collections.Counter(dump.pass_name for dump in dumps)
    print(dict(counts))
    assert set(counts) - CHANGE_NO_CODE == {fault[0] for fault in PLANTED_FAULTS}
    assert min(counts.values()) >= LEAST_DUMPS, counts


@pytest.mark.parametrize("pass_name, mistake, pattern, replacement", PLANTED_FAULTS,
                         ids=[f"{name}: {mistake}" for name, mistake, *_ in PLANTED_FAULTS])
def test_a_planted_fault_is_caught(dumps, differences, pass_name, mistake, pattern, replacement):
    faulty = []
    for dump in dumps:
        if dump.pass_name != SHOWN_BY.get(pass_name, pass_name) or len(faulty) == 12:
            continue
        text = re.sub(pattern, replacement, dump.text)
        if text != dump.text:
            faulty.append(replace(dump, path=dump.module.with_name(f"faulty{len(faulty)}.ptx"), text=text))
            faulty[-1].path.write_text(text)
    caught = differences(faulty)
    print(f"{len(caught)} of {len(faulty)}", *caught.values(), sep="\n")
    assert not [why for why in caught.values() if re.search(r"fault: (unknown|\S+\.ptx:)", why)], "the plant is invalid"
    # Some kernels never run the changed code, or never read what it spoils.
    assert caught and 3 * len(caught) >= len(faulty), f"{len(caught)} of {len(faulty)} show that {mistake}"


# The interpreter itself. Each body leaves its answer in %r0.

MODULE = """.version 8.0
.target sm_75
.address_size 64
.const .align 4 .u32 primes[3] = {2, 3, 5};
.extern .func missing();
.func (.param .b32 result) factorial(.param .b32 n) {
    .local .align 4 .b8 kept[4];
    .reg .b32 %n, %f; .reg .pred %p;
    ld.param.u32 %n, [n]; st.local.u32 [kept], %n; mov.u32 %f, 1;
    setp.lt.u32 %p, %n, 2; @%p bra DONE;
    { .param .b32 a; .param .b32 r; sub.u32 %n, %n, 1; st.param.b32 [a], %n; call (r), factorial, (a);
      ld.param.b32 %f, [r]; }
    ld.local.u32 %n, [kept]; mul.lo.u32 %f, %f, %n;
DONE: st.param.b32 [result], %f; ret;
}
"""
KERNEL = """.entry k{number}(.param .u64 in, .param .u64 out, .param .u32 n, .param .u64 __kernfit_slab) {{
    .local .align 8 .b8 cells[8];
    .shared .align 4 .b8 tile[8];
    .reg .pred %p; .reg .b16 %h; .reg .b32 %r<3>; .reg .b64 %d<2>;
    {body}
    ld.param.u64 %d0, [out]; st.global.u32 [%d0], %r0;
}}
"""
SLAB = "ld.param.u32 %r0, [__kernfit_slab];"
ANSWERS = {
    "mul.hi.s32 %r0, -2, 0x40000001;": "ffffffff",
    "mul.hi.u64 %d0, -1, 7; cvt.u32.u64 %r0, %d0;": "00000006",
    "mad.wide.s32 %d0, -3, 5, 1; mov.b64 {_, %r0}, %d0;": "ffffffff",
    "rem.s32 %r0, -7, 3;": "ffffffff",
    "shr.s32 %r0, 0x80000000, 40;": "ffffffff",
    "shl.b32 %r0, 1, 32;": "00000000",
    "shf.l.wrap.b32 %r0, 0x80000000, 1, 33;": "00000003",
    "prmt.b32 %r0, 0x44332211, 0x88776655, 0xF140;": "ff225511",
    "bfe.s32 %r0, 0xA00, 8, 4;": "fffffffa",
    "bfi.b32 %r0, 0xFF, 0, 4, 4;": "000000f0",
    "setp.lo.u32 %p, 1, -1; setp.lt.and.s32 %p, -1, 1, !%p; selp.b32 %r0, 1, 2, %p;": "00000002",
    "fma.rn.f32 %r0, 0f3F800001, 0f3F7FFFFF, 0fBF800000;": "337ffffe",
    "mul.f32 %r0, 0f3F800001, 0f3F7FFFFF; add.f32 %r0, %r0, 0fBF800000;": "00000000",
    "add.rp.f32 %r0, 1.0, 0f00000001;": "3f800001",
    "add.rp.ftz.f32 %r0, 1.0, 0f00000001;": "3f800000",
    "cvt.rni.s32.f32 %r0, 2.5;": "00000002",
    "cvt.rzi.s32.f32 %r0, -1e20;": "80000000",
    "cvt.rn.f16.f32 %h, 0.3; add.f16 %h, %h, %h; cvt.u32.u16 %r0, %h;": "000038cd",
    "setp.ltu.f32 %p, 0f7FC00000, 1.0; selp.b32 %r0, 1, 2, %p;": "00000001",
    "ld.const.u32 %r0, [primes+8];": "00000005",
    "cvta.local.u64 %d0, cells; st.v2.u8 [%d0+2], {1, 0x80}; ld.local.s8 %r0, [cells+3];": "ffffff80",
    "st.local.u8 [cells], 7; ld.local.u32 %r0, [cells]; and.b32 %r0, %r0, 255;": "00000007",
    "{ .param .b32 a; .param .b32 r; st.param.b32 [a], 5; call (r), factorial, (a); ld.param.b32 %r0, [r]; }":
        "00000078",
    "mov.u32 %r1, %tid.x; mov.u32 %r2, tile; mad.lo.u32 %r2, %r1, 4, %r2; st.shared.u32 [%r2], %r1; bar.sync 0;"
    "ld.shared.u32 %r0, [tile+4]; setp.ne.u32 %p, %r1, 0; @%p exit;": "00000001",
    "st.local.u8 [cells], 7; ld.local.u32 %r0, [cells];": "global memory is uninitialised",
    "ld.shared.u32 %r0, [tile];": "global memory is uninitialised",
    "@%p bra END; END:": "the guard is uninitialised",
    "ld.u32 %r0, [%d1];": "the address is uninitialised",
    "ld.local.u32 %r0, [cells+8];": "is out of bounds",
    "ld.local.v2.u32 {%r0, %r1}, [cells+-8];": "is out of bounds",
    "ld.local.u32 %r0, [cells+2];": "is misaligned",
    "mov.u64 %d0, cells; ld.u32 %r0, [%d0];": "is in no space",
    "cvta.const.u64 %d0, primes; st.u32 [%d0], 1;": "is read-only",
    f"{SLAB} st.shared.u8 [%r0+128], 1;": "is out of bounds",
    f"{SLAB} st.shared.u8 [%r0+127], 1;": "threads 0 and 1 both touch byte 127 of the slab",
    "mov.u32 %r0, %tid.x; bar.sync %r0;": "different barriers",
    "AGAIN: bra AGAIN;": "runs more than",
    "call missing, ();": "has no definition",
    "activemask.b32 %r0;": "unknown instruction 'activemask.b32'",
    "add.cc.u32 %r0, 1, 2;": "unknown modifier '.cc'",
    "mov.u32 %r0, %clock;": "unknown name '%clock'",
}


def test_the_interpreter_gives_known_answers(interpret, tmp_path):
    module = tmp_path / "known.ptx"
    module.write_text(MODULE + "".join(KERNEL.format(number=i, body=body) for i, body in enumerate(ANSWERS)))
    answers = interpret(module, [f"kernel=k{i} block=2 slab=128 words=1" for i in range(len(ANSWERS))])
    assert {body: answer for (body, expected), answer in zip(ANSWERS.items(), answers) if expected not in answer} == {}


def test_a_split_fma_equals_its_product_and_sum(interpret, tmp_path):
    module = tmp_path / "split.ptx"
    module.write_text(MODULE + KERNEL.format(number=0, body="fma.rn.f32 %r0, 0f3F800001, 0f3F7FFFFF, 0fBF800000;"))
    assert interpret(module, ["kernel=k0 words=1 split_fma=1"]) == ["00000000"]
