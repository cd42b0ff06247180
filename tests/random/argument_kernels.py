"""Random kernels whose loops, indexes, divisors and factors come from their arguments, and plans that fix those.

Each takes a struct after `n`, which the launch seeds with `n`. So a plan for one `n` misses the other launches.
"""
import re

from random_kernels import DenseKernel, Kernel

COUNTS = [3, 38, 1001]  # as in digest.h
MEMBERS = ["s.a", "s.b", "s.c", "s.d", "s.e", "s.pair.x", "s.pair.y", "n"]


class Arguments:
    """What both flavours add to their kernels."""

    def member(self):
        return self.random.choice(MEMBERS)

    def small(self, count):
        """An expression in [0, count) that a plan makes constant."""
        return self.choose(f"((unsigned){self.member()} % {count}u)", f"((unsigned){self.member()} % {count}u)",
                           f"((threads + {self.member()}) % {count}u)" if self.random.random() < 0.5
                           else f"(blockDim.x % {count}u)")

    def factor(self):
        """A float that becomes 0, 1, 2, 4 or another small number."""
        return self.choose(f"(float){self.small(5)}", f"(float)(1 << {self.small(4)})",
                           f"({self.member()} & 1 ? 4.0f : 1.0f)", f"({self.member()} & 2 ? 0.3f : unit(h))")

    def division(self):
        kind = self.choose("unsigned", "int", "unsigned long long", "long long")
        divisor = self.choose(f"({self.small(100)} + 1)", f"(1u << {self.small(31)})", f"({self.member()} | 2)",
                              f"(({kind}){self.member()} << {self.small(8)} | 2)" if "unsigned" in kind
                              else f"(-2 - (int){self.small(9)})")
        if "unsigned" not in kind and "|" in divisor:
            divisor = f"({divisor} & ~1)"  # never -1
        return f"h = fold(h, ({kind})(h * 0x9e3779b97f4a7c15ull) {self.choose('/', '%')} ({kind}){divisor});"

    def fragile(self):
        """What ptxas computes otherwise once it knows an operand. Some results are tiny, and some NaN."""
        k, bound = self.factor(), self.small(5)
        value = self.choose(
            f"__fdividef(unit(h), {k} + 0.7f)", f"__fdividef({k}, unit(h))", f"__expf({k} * 0.37f)",
            f"__log2f({k} + 1.3f)", f"rsqrtf({k} + 2.0f)", f"__sinf({k})", f"unit(h) / ({k} + 3.0f)",
            f"__fdividef(unit(h) * 1e-38f, 3.0f + unit(~h)) * {k}", f"__fdividef(unit(h) * unit(~h) * 1e-38f, {k})",
            f"fmaxf(fminf(h & 1 ? __uint_as_float(h | 0x7fc00000) : unit(h), {k}), 0.0f)",
            f"(rank == {bound} ? __log2f(rank + 1.3f) : 0.5f)", f"sqrtf({k} + 0.3f)", f"expf({k} * 0.37f)")
        return self.choose(f"h = fold(h, bits({value}));", f"h = fold(h, bits({value}));",
                           f"{{ float t = 1.7f; for (unsigned q = 0; q < {bound}; q++) t = rsqrtf(t + 1); "
                           "h = fold(h, bits(t)); }")

    def definition(self):
        for _ in range(self.choose(1, 2, 3)):
            self.lines.append(self.division())
        for _ in range(self.choose(0, 0, 1, 2)):
            self.lines.append(self.fragile())
        self.lines.append(f"if ({self.member()} & 4) h += in[h & 1023]; else f = unit(h) * {self.factor()};")
        text = super().definition().replace("unsigned n)", "unsigned n, Sizes s)", 1)
        return re.sub(r"REGISTER\((.*)\)", r"REGISTER_WITH(\1, n, seeded<Sizes>(n))", text)


class ArrayKernel(Arguments, Kernel):
    def index(self, count):
        return self.small(count) if self.random.random() < 0.7 else super().index(count)

    def counted_loop(self, array):
        limit = self.small(array.count + 1)
        header, place = self.choose((f"unsigned i = 0; i < {limit}; i++", "i"),
                                    (f"int i = {limit}; i > 0; i--", "i - 1"),
                                    (f"unsigned i = 0; i < {limit}; i++", f"(i + n) % ({self.small(array.count)} + 1)"))
        self.loop(header, self.touch(array, f"{array.name}[{place}]"))


class ProductKernel(Arguments, DenseKernel):
    def constant(self):
        return f"({self.factor()} * 0.17f)" if self.random.random() < 0.15 else super().constant()


def source(first_seed, count):
    kernels = [(ArrayKernel if seed % 3 else ProductKernel)(seed) for seed in range(first_seed, first_seed + count)]
    return '#include "call_kernels.cuh"\n\n' + "\n".join(kernel.text() for kernel in kernels)


def argument_bytes(position, n):
    """As seeded() in call_kernels.cuh."""
    if position == 2:
        return n.to_bytes(4, "little")
    states = [n]
    for _ in range(64):
        states.append((states[-1] * 1664525 + 1013904223) % 2**32)
    return bytes(state >> 24 for state in states[1:])


def block_of(symbol):
    return [int(side) for side in symbol.split("_")[-3:]]


def plan(kernels, counts, block_of=block_of):
    """From the wrapper's JSON: for each kernel and each n, an entry with most of that launch's values."""
    lines = ["kernfit-plan 1"]
    for index, kernel in enumerate(kernels):
        for n in counts:
            fields = []
            for place, argument in enumerate(kernel["integer_arguments"]):
                data = argument_bytes(argument["position"], n)[argument["offset"]:][:argument["bytes"]]
                if not place or (index + place) % 7:
                    fields.append(f"{argument['name']}={int.from_bytes(data, 'little', signed=index % 2 == 0)}")
            if index % 5:
                fields.append("blockdim=" + "x".join(map(str, block_of(kernel["mangled"]))))
            lines.append(" ".join([kernel["plan_entry"].split(" arrays=")[0], *fields]))
    return "\n".join(lines) + "\n"
