"""A seeded generator of CUDA kernels with per-thread arrays.

Every kernel is free of undefined behaviour, so its output is the same under any correct compilation:
arrays are filled before they are read, indexes are in bounds and integer arithmetic is unsigned.

Usage: random_kernels.py FIRST_SEED COUNT [dense|calls] > kernels.cu
"""
import random
import sys
from dataclasses import dataclass

BLOCKS = [(32, 1, 1), (64, 1, 1), (128, 1, 1), (256, 1, 1), (1, 1, 1), (7, 1, 1), (33, 1, 1), (100, 1, 1),
          (16, 8, 1), (5, 7, 1), (3, 5, 4), (8, 4, 2), (1, 1, 37), (1024, 1, 1)]


@dataclass
class Element:
    name: str
    size: int
    fields: list  # (member or "", kind): u is any integer, f float, d double, h half
    whole: str = ""  # makes a whole element from the integer {0}


INTEGERS = [Element(name, size, [("", "u")]) for name, size in [
    ("unsigned char", 1), ("signed char", 1), ("unsigned short", 2), ("short", 2), ("unsigned", 4), ("int", 4),
    ("unsigned long long", 8)]]
FLOATS = [Element("float", 4, [("", "f")])] * 3 + [Element("double", 8, [("", "d")])]
COMPOSITES = [
    Element("Half", 2, [("", "h")]),
    Element("Packed", 8, [(".a", "u"), (".b", "u"), (".c", "u")], "packed({0})"),
    Element("Wide", 24, [(".f", "f"), (".d", "d"), (".s", "u")], "wide({0})"),
    Element("Bytes3", 3, [(".a", "u"), (".b", "u"), (".c", "u")], "bytes3({0})"),
    Element("uchar4", 4, [(".x", "u"), (".w", "u")], "make_uchar4({0}, {0} >> 3, {0} >> 7, {0} >> 11)"),
    Element("ushort2", 4, [(".x", "u"), (".y", "u")], "make_ushort2({0}, {0} >> 9)"),
    Element("uint2", 8, [(".x", "u"), (".y", "u")], "make_uint2({0}, ~{0})"),
    Element("float4", 16, [(".x", "f"), (".z", "f"), (".w", "f")], "floats({0})"),
    Element("double2", 16, [(".x", "d"), (".y", "d")], "make_double2(unit({0}), unit(~{0}))"),
]


@dataclass
class Array:
    name: str
    element: Element
    count: int
    counted: bool = False  # indexed only by the counters of counted loops
    constant: bool = False
    volatile: bool = False


class Kernel:
    def __init__(self, seed):
        self.seed = seed
        self.random = random.Random(seed)
        self.block = self.random.choice(BLOCKS)
        # Plain kernels use only arithmetic that cannot fuse, so that more of their arrays can go to registers.
        self.plain = self.random.random() < 0.4
        self.lines = []
        self.names = 0

    def fresh(self, prefix):
        self.names += 1
        return f"{prefix}{self.names}"

    def choose(self, *options):
        return self.random.choice(options)

    def index(self, count):
        """An expression in [0, count): the same for all lanes, or not, or a constant."""
        salt = self.random.randrange(100)
        return self.choose(f"(h >> {salt % 13}) % {count}u", f"(id + {salt}) % {count}u", f"(n + {salt}) % {count}u",
                           f"in[(id + {salt}) & 1023] % {count}u", f"(h ^ n) % {count}u", str(salt % count))

    def value(self, kind):
        if kind == "u":
            return self.choose("h", "h * 2654435761ull", "h >> 5", "h + id", "~h")
        if kind == "h":
            return "half_of(h)"
        v = kind
        options = [f"{v} * 0.75f", f"{v} * unit(h)", "unit(h)", f"-({v} * {v})", f"(h & 1 ? {v} * 0.3f : {v})"]
        if not self.plain:
            options += [f"{v} - unit(h) * {v}", "__fdividef(f, 1.5f + unit(h))", "__expf(-f * f)"]
        return self.choose(*options)

    def consume(self, place, kind):
        if kind == "u":
            return f"h = fold(h, {place});"
        if kind == "h":
            return f"h = fold(h, half_bits({place}));"
        v = kind
        options = [f"{v} = fma({v}, ({self.scalar(v)})0.5f, ({self.scalar(v)}){place});",
                   f"h = fold(h, bits({place}));", f"{v} = {v} * 0.25f + {place};", f"{v} = {place} + 0.125f;"]
        if not self.plain:
            options += [f"{v} = {place} - {v} * 0.37f;", f"{v} = ({v} + {place}) * 0.41f;",
                        f"{v} = {place} * {place} * 0.1f - {v} * 0.2f;", f"f = __sinf({place}) + f * 0.1f;"]
        return self.choose(*options)

    @staticmethod
    def scalar(kind):
        return "float" if kind == "f" else "double"

    def touch(self, array, place):
        """Reads or writes one element, whole or by a field."""
        member, kind = self.random.choice(array.element.fields)
        if array.constant or self.random.random() < 0.45:
            return self.consume(place + member, kind)
        if array.element.whole and self.random.random() < 0.4:
            return f"{place} = {array.element.whole.format('h')};"
        update = f"{place}{member} = {self.value(kind)};"
        return self.choose(update, f"{self.consume(place + member, kind)} {update}")

    def literal(self, element):
        kind = element.fields[0][1]
        if kind == "u":
            return f"({element.name}){self.random.getrandbits(8 * element.size)}ull"
        number = self.choose("1.0", "2.0", *[repr(round(self.random.uniform(-1, 1), 6))] * 6)
        return number + ("f" if kind == "f" else "")

    def declare(self):
        flavour = self.choose("dynamic", "dynamic", "dynamic", "counted", "counted", "constant")
        element = self.random.choice(INTEGERS + FLOATS + ([] if flavour == "constant" else COMPOSITES))
        count = self.choose(3, 4, 5, 6, 8) if flavour == "counted" else self.choose(5, 7, 16, 17, 24, 33)
        if flavour == "constant":
            count = self.choose(40, 64, 67)
        count = max(2, min(count, 400 // element.size))
        array = Array(self.fresh("a"), element, count, flavour == "counted", flavour == "constant")
        if array.constant:
            values = ", ".join(self.literal(element) for _ in range(self.choose(count, count, count - 3)))
            self.lines.append(f"const {element.name} {array.name}[{count}] = {{{values}}};")
            return array
        array.volatile = element in INTEGERS and self.random.random() < 0.06
        self.lines.append(f"{'volatile ' * array.volatile}{self.choose('', '', '__align__(16) ')}"
                          f"{element.name} {array.name}[{count}]{self.choose('', '', ' = {}')};")
        if self.lines[-1].endswith("= {};"):
            return array
        kind = element.fields[0][1]
        fill = element.whole or {"u": "{0}", "h": "half_of({0})"}.get(kind, "unit({0})")
        self.loop(f"int i = 0; i < {count}; i++", f"{array.name}[i] = {fill.format('(h + i * 977u)')};")
        return array

    def loop(self, header, body, pragmas=("", "", "#pragma unroll 1", "#pragma unroll 1", "#pragma unroll 2")):
        self.lines += [self.choose(*pragmas), f"for ({header}) {{ {body} }}"]

    def counted_loop(self, array):
        count, name = array.count, array.name
        header, place = self.choose((f"int i = 0; i < {count}; i++", "i"), (f"int i = {count - 1}; i >= 0; i--", "i"),
                                    (f"unsigned i = 1; i < {count}; i += 2", "i - 1"),
                                    (f"int i = 0; i < {2 * count}; i++", f"i % {count}"),
                                    (f"int i = 0; i < {count}; i++", f"{count - 1} - i"))
        body = self.touch(array, f"{name}[{place}]")
        body += self.choose("", "", " if (h % 11 == 3) break;",
                            f" if (h & 2) continue; {self.touch(array, f'{name}[0]')}",
                            " h += in[i];", " f = __fdividef(f, i + 3.0f);" * (not self.plain))
        self.loop(header, body, ("#pragma unroll 1",))

    def triangle(self, array):
        inner = f"for (int j = 0; j < i; j++) {{ {self.touch(array, f'{array.name}[j]')} }}"
        self.loop(f"int i = 1; i < {min(array.count, 6)}; i++",
                  f"\n#pragma unroll 1\n{inner} {self.touch(array, f'{array.name}[i]')}", ("#pragma unroll 1",))

    def pointer_walk(self, array):
        name, count = array.name, array.count
        limit = str(count) if array.counted else self.choose(str(count), f"({self.index(count)})")
        start, header, place = self.choose((f"{name}, *end = p + {limit}", "; p != end; p++", "p[0]"),
                                           (f"{name} + {limit}", f"; p > {name}; p--", "p[-1]"))
        self.lines.append(f"{{ auto *p = {start};")
        self.loop(header, self.touch(array, place) + self.choose("", " if (h % 7 == 2) break;"),
                  ("#pragma unroll 1",) if array.counted else ("", "#pragma unroll 1"))
        self.lines.append(self.choose("}", "}", f"h += distance(p, {name}); }}"))

    def random_access(self, array):
        self.lines.append(f"{{ auto &e = {array.name}[{self.index(array.count)}]; {self.touch(array, 'e')} }}")

    def run_time_loop(self, array):
        self.loop(f"unsigned i = 0; i < {self.index(array.count)}; i++" if self.random.random() < 0.5
                  else f"unsigned i = n % {array.count}u; i < {array.count}; i++",
                  self.touch(array, f"{array.name}[i]"))

    def products(self, array):
        """Loops in which ptxas fuses some products and not others, according to how it unrolls them."""
        if array.element not in FLOATS or self.plain:
            return
        name, last = array.name, array.count - 1
        body = self.choose(f"p = {name}[i] * x; f -= p;", f"f -= {name}[i] * x;", f"f = p + {name}[i]; p = f * x;",
                           f"f -= {name}[i] * x; h ^= bits({name}[i + 1] * x);", f"f = {name}[i] * x - f * p;",
                           f"float q = {name}[i] * x; f -= q;" + f" {name}[i] = q * f;" * (not array.constant))
        self.lines.append("{ float p = 0.5f, x = unit(h);")
        self.loop(f"unsigned i = 0; i < {self.choose(str(last), f'n % {last}u')}; i++", body, ("",))
        self.lines.append(self.choose("}", "d += p; }"))

    def copy_element(self, array):
        if not array.constant and not array.volatile:
            self.lines.append(f"{array.name}[{self.index(array.count)}] = {array.name}[{self.index(array.count)}];")

    def pun(self, array):
        if array.element not in INTEGERS or array.constant or array.volatile:
            return
        place = f"((unsigned char *){array.name})[{self.index(array.count * array.element.size)}]"
        self.lines.append(self.choose(f"{place} = h;", f"h = fold(h, {place});"))

    def select_pointer(self, array):
        if array.constant or array.volatile:
            return
        twin = self.fresh("b")
        self.lines += [f"{{ {array.element.name} {twin}[{array.count}];",
                       f"for (int i = 0; i < {array.count}; i++) {twin}[i] = {array.name}[{array.count - 1} - i];",
                       f"auto *p = h & 4 ? {array.name} : {twin};", self.touch(array, f"p[{self.index(array.count)}]"),
                       self.touch(array, f"{twin}[{self.index(array.count)}]"), "}"]

    def escape(self, array):
        if array.element in INTEGERS and not array.volatile:
            self.lines.append(self.choose(f"h += peek((const unsigned char *){array.name}, {self.index(array.count)});",
                                          f"h += (unsigned long long){array.name} % {array.element.size};"))

    def other(self, depth):
        options = ["h = spin(h);", "h = scratch(h, n);", "h += h % 5 == 0 ? in[h & 1023] : 3;",
                   "switch (h & 3) { case 0: h += 9; break; case 1: h ^= n; break; default: f = -f; }"]
        if depth == 0:
            options += ["tile[rank] = h; __syncthreads(); h += tile[threads - 1 - rank]; __syncthreads();"] * 2
        if not self.plain:
            options += ["f = sinf(f * (h & 64 ? 1e9f : 3.0f));"]
        self.lines.append(self.choose(*options))

    def statements(self, arrays, count, depth):
        for _ in range(count):
            array, roll = self.random.choice(arrays), self.random.random()
            if roll < 0.12:
                self.other(depth)
            elif roll < 0.3 and depth < 2:
                self.lines.append(self.choose(f"if (h & {1 << self.random.randrange(8)}) {{", "{",
                                              "for (unsigned r = 0; r < n % 4u; r++) {"))
                self.statements(arrays + [self.declare()] * (2 * (self.random.random() < 0.3)), 2, depth + 1)
                self.lines.append("}")
            elif array.counted:
                self.choose(self.counted_loop, self.counted_loop, self.triangle, self.pointer_walk)(array)
            elif roll > 0.98:
                self.escape(array)
            else:
                self.choose(self.random_access, self.random_access, self.run_time_loop, self.pointer_walk, self.pun,
                            self.counted_loop, self.copy_element, self.select_pointer, self.products)(array)

    def text(self):
        self.lines.append("PROLOGUE")
        arrays = [self.declare() for _ in range(self.choose(1, 2, 2, 3))]
        self.statements(arrays, self.random.randint(2, 5), 0)
        if self.random.random() < 0.3:
            self.lines.append("if (h % 3 == 0) { EPILOGUE return; }")
        for array in arrays:
            member, kind = self.random.choice(array.element.fields)
            if array.counted:
                self.loop(f"int i = 0; i < {array.count}; i++", self.consume(f"{array.name}[i]{member}", kind),
                          ("#pragma unroll 1",))
            else:
                self.lines.append(self.consume(f"{array.name}[(h >> 3) % {array.count}u]{member}", kind))
        return self.definition()

    def definition(self):
        x, y, z = self.block
        bounds = f"__launch_bounds__({x * y * z}) " if x * y * z > 256 or self.random.random() < 0.15 else ""
        body = "\n".join(line for line in self.lines if line)
        return (f'extern "C" __global__ void {bounds}k{self.seed}_{x}_{y}_{z}'
                "(const unsigned *in, unsigned *out, unsigned n)"
                f" {{\n{body}\nEPILOGUE\n}}\nREGISTER(k{self.seed}_{x}_{y}_{z}, {x}, {y}, {z})\n")


class DenseKernel(Kernel):
    """Products and sums in loops and branches, in the forms that nvcc leaves for ptxas to fuse.

    Most values stay near [-1, 1], where a rounding error shows.
    """

    def __init__(self, seed):
        super().__init__(seed)
        self.kind = self.choose("f", "f", "d")
        self.type = self.scalar(self.kind)
        self.count = self.choose(17, 20, 24, 33)
        self.variables = [self.kind, "x", "y", "z"]

    def constant(self):
        number = 0.5 if self.random.random() < 0.03 else round(self.random.uniform(0.1, 0.7), 4)
        return f"{number}{'f' * (self.kind == 'f')}"

    def product(self, place):
        return f"{self.choose(place, *self.variables)} * {self.choose(place, self.constant(), *self.variables)}"

    def assignment(self, place):
        target, other = self.random.sample(self.variables, 2)
        p, q, c = self.product(place), self.product(place), self.constant()
        return self.choose(
            f"{target} = {p} - {q};", f"{target} = {p} + {q};", f"{target} = {c} - {p};", f"{target} = {p} - {c};",
            f"{target} = ({other} - {p}) * {c};", f"{target} = {target} * {c} - {p};", f"{place} = {c} - {p};",
            f"{place} = {p} - {place} * {c};", f"{target} = {p}; {other} = {c} - {target};",
            f"{{ {self.type} t = {p}; {target} = t - {c}; {other} = {self.constant()} - t; }}",
            f"{{ {self.type} t = {p}; {target} = {c} - t; {place} = t; }}",
            f"{target} = (h & {1 << self.random.randrange(8)} ? {p} : {other}) - {c};",
            f"{target} = {c} - fabs({p});", f"{target} = {p} / ({c} + 1 + {other} * {other});",
            f"h = fold(h, bits({target})); {target} = unit(h) - {p};")

    def block_of_statements(self, place, count, depth):
        for _ in range(count):
            roll = self.random.random()
            if roll < 0.3 and depth < 2:
                i = self.fresh("i")
                limit = self.choose(f"n % {self.count}u", f"(id + n) % {self.count}u", self.count, 3)
                self.lines += [self.choose("", "", "", "#pragma unroll 1", "#pragma unroll 2"),
                               f"for (unsigned {i} = 0; {i} < {limit}; {i}++) {{"]
                self.block_of_statements(f"a[{i}]", self.random.randint(1, 3), depth + 1)
                self.lines.append("}")
            elif roll < 0.34 and depth < 2:
                # ptxas copies what stands before a test in mid-loop, and may fold that copy.
                i = self.fresh("i")
                self.lines += [self.choose("", f"x = {self.constant()};"), f"for (unsigned {i} = 0;; {i}++) {{",
                               self.assignment(f"a[{i}]"), f"if ({i} >= n % {self.count}u || x > 9) break;",
                               self.assignment(f"a[{i}]"), "}"]
            elif roll < 0.48 and depth < 3:
                condition = self.choose(f"h & {1 << self.random.randrange(8)}", f"{place} > {self.constant()}", "x < y",
                                        "n == 3")
                self.lines.append(f"if ({condition}) {{")
                self.block_of_statements(place, self.random.randint(1, 2), depth + 1)
                self.lines += self.choose([], ["} else {", self.assignment(place)]) + ["}"]
            else:
                self.lines.append(self.assignment(place))

    def text(self):
        self.lines += ["PROLOGUE", f"{self.type} a[{self.count}], x = unit(h + 1), y = unit(h + 2), "
                       f"z = {self.choose('unit(h + 3)', '0', self.constant())};"]
        self.loop(f"int i = 0; i < {self.count}; i++", "a[i] = unit(h + i * 977u);")
        self.block_of_statements(f"a[id % {self.count}u]", self.random.randint(2, 4), 0)
        self.lines.append(f"for (unsigned i = n % 3u; i < {self.count}; i++) {{")
        self.block_of_statements("a[i]", self.random.randint(1, 3), 1)
        self.lines += ["}", f"h = fold(fold(fold(fold(h, bits(a[h % {self.count}u])), bits(x)), bits(y)), bits(z));"]
        return self.definition()


def source(first_seed, count, dense=False, calls=False):
    if calls:
        import call_kernels  # which builds on this module
        return call_kernels.source(first_seed, count)
    flavour = DenseKernel if dense else Kernel
    return '#include "random_kernels.cuh"\n\n' + "\n".join(flavour(first_seed + i).text() for i in range(count))


if __name__ == "__main__":
    print(source(int(sys.argv[1]), int(sys.argv[2]), "dense" in sys.argv, "calls" in sys.argv))
