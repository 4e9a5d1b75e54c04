"""The operands of the instruction sweep: edge cases first, then seeded random ones aimed at rounding.

The recorded checksums depend on every value here: after a change, record the sweep again.
"""
import math
import random
import struct
from collections.abc import Callable
from dataclasses import dataclass

THREADS = 2048
Triple = tuple[int, int, int]


@dataclass(frozen=True)
class Format:
    exponent: int
    fraction: int

    @property
    def bias(self) -> int:
        return (1 << (self.exponent - 1)) - 1

    @property
    def sign(self) -> int:
        return 1 << (self.exponent + self.fraction)

    @property
    def infinity(self) -> int:
        return self.sign - (1 << self.fraction)

    def value(self, code: int) -> float:
        """Of a positive normal number."""
        return math.ldexp(
            1 + code % (1 << self.fraction) / (1 << self.fraction), (code >> self.fraction) - self.bias
        )

    def code(self, value: float) -> int:
        """Of a positive normal number, rounded down."""
        fraction, exponent = math.frexp(value)
        return ((exponent - 2 + self.bias) << self.fraction) + int(fraction * (2 << self.fraction))

    def edges(self) -> list[int]:
        one, unit = self.bias << self.fraction, 1 << self.fraction
        signed = [0, 1, unit - 1, unit, one - 1, one, self.infinity - 1, self.infinity]
        return (
            signed
            + [code | self.sign for code in signed]
            + [
                one + 1,
                one - unit,
                one + unit * 3 // 2,
                self.sign | (one + unit + unit // 4),
                self.infinity + 1,
                self.infinity + unit // 2,
                2 * self.sign - 1,
                self.sign | (self.infinity + unit // 2 + 5),
            ]
        )

    def near(self, source: random.Random, exponent: int, spread: int = 1) -> int:
        """A number around 2^exponent, often with a fraction that ends in a run of zeros or ones."""
        field = min(max(self.bias + exponent + below(source, 2 * spread + 1) - spread, 0), 2 * self.bias)
        fraction, run = source.getrandbits(self.fraction), (1 << below(source, self.fraction + 1)) - 1
        fraction = (fraction, fraction & ~run, fraction | run)[below(source, 3)]
        return source.getrandbits(1) * self.sign | field << self.fraction | fraction


F16, BF16, F32, F64 = Format(5, 10), Format(8, 7), Format(8, 23), Format(11, 52)


def below(source: random.Random, limit: int) -> int:
    # Of the generator's methods, only getrandbits is the same in every version of Python.
    return source.getrandbits(48) % limit


def crossed(edges: list[int]) -> list[Triple]:
    return [
        (a, b, edges[(5 * i + 7 * j + i * j) % len(edges)])
        for i, a in enumerate(edges)
        for j, b in enumerate(edges)
    ]


def random_floats(form: Format, source: random.Random) -> Triple:
    kind = below(source, 8)
    near = form.near
    if kind == 0:
        return near(source, 0, form.bias), near(source, 0, form.bias), near(source, 0, form.bias)
    if kind == 1:  # where integers and narrower floats end
        limit = (-149, -133, -127, -25, -15, -10, -7, 7, 8, 15, 31, 63, 127)[below(source, 13)]
        return near(source, limit), near(source, limit), near(source, 0, 40)
    if kind == 2:
        return near(source, 10, 14), near(source, 0, form.fraction + 2), near(source, 0, 2 * form.fraction)
    if kind == 3:
        return near(source, -form.bias, 3), near(source, 0, 3), near(source, -form.bias, 3)
    if kind == 4:
        return near(source, form.bias, 2), near(source, 0, 2), near(source, form.bias, 2)
    a, b, nudge = near(source, 0, 3), near(source, 0, 3), below(source, 3) - 1
    size_a, size_b = form.value(a & ~form.sign), form.value(b & ~form.sign)
    if kind == 5:  # a product next to the smallest normal number
        shift = form.bias // 2
        partner = form.code(1 / size_a) + nudge - ((form.bias - 1 - shift) << form.fraction)
        return a - (shift << form.fraction), partner, below(source, 3)
    if kind == 6:  # a sum that cancels
        return a, b, (form.code(size_a * size_b) + nudge) | (~(a ^ b) & form.sign)
    return a, b, near(source, 0, 3)


def floats(form: Format, source: random.Random) -> list[Triple]:
    triples = crossed(form.edges())
    return triples + [random_floats(form, source) for _ in range(THREADS - len(triples))]


def doubles(source: random.Random) -> list[Triple]:
    """With at most one NaN: which of two survives depends on how ptxas orders the operands."""

    def thinned(triple: Triple) -> Triple:
        nans = [index for index, code in enumerate(triple) if code & ~F64.sign > F64.infinity]
        a, b, c = (F64.code(3) if index in nans[1:] else code for index, code in enumerate(triple))
        return a, b, c

    return [thinned(triple) for triple in floats(F64, source)]


def packed(low: list[Triple], source: random.Random) -> list[Triple]:
    high = [low[below(source, THREADS)] for _ in low]
    return [(a | x << 16, b | y << 16, c | z << 16) for (a, b, c), (x, y, z) in zip(low, high)]


def drawn(draw: Callable[[int], int], first: int = 0) -> list[Triple]:
    return [(draw(thread), draw(thread), draw(thread)) for thread in range(first, THREADS)]


def integers(bits: int, source: random.Random) -> list[Triple]:
    top = 1 << bits
    edges = [0, 1, 2, 3, 7, 127, 128, 255, 256, -1, -2, -3, -128, -129, top // 2, top // 2 - 1, top // 2 + 1]
    edges += [
        (1 << position) + step for position in (bits // 2 - 1, bits // 2, bits * 3 // 4) for step in (-1, 0)
    ]
    triples = crossed([edge % top for edge in edges + [top // 3]])

    def draw(_: int) -> int:
        value = source.getrandbits(bits)
        short = value >> below(source, bits)
        return (value, short, -short, short << below(source, bits))[below(source, 4)] % top

    return triples + drawn(draw, len(triples))


def matrix_element(form: Format, source: random.Random, thread: int) -> int:
    """Each eighth of the threads has elements of another size, and the last has infinities and NaNs."""
    part = thread * 8 // THREADS
    if part == 7 and below(source, 40) == 0:
        return form.edges()[below(source, 24)]
    if below(source, 12 if part != 4 else 2) == 0:
        return source.getrandbits(1) * form.sign
    centre, spread = (
        (0, 1),
        (0, 4),
        (0, 12),
        (-form.bias // 2, 8),
        (-form.bias, 4),
        (form.bias // 2, 2),
        (0, form.bias),
        (0, 2),
    )[part]
    return form.near(source, centre, spread)


def make_pools() -> dict[str, tuple[int, list[Triple]]]:
    """Each pool's element size in bytes, and three operands for each thread."""
    source = random.Random(1)

    def halves(form: Format) -> list[Triple]:
        return drawn(
            lambda thread: matrix_element(form, source, thread) | matrix_element(form, source, thread) << 16
        )

    return {
        "noise": (4, drawn(lambda _: source.getrandbits(32))),
        "i16": (2, integers(16, source)),
        "i32": (4, integers(32, source)),
        "i64": (8, integers(64, source)),
        "count": (
            4,
            drawn(lambda _: (below(source, 34), below(source, 70), below(source, 300))[below(source, 3)]),
        ),
        "few": (4, drawn(lambda thread: below(source, 1 + thread // 32 % 5))),
        "f16": (2, floats(F16, source)),
        "bf16": (2, floats(BF16, source)),
        "f32": (4, floats(F32, source)),
        "f64": (8, doubles(source)),
        "f16x2": (4, packed(floats(F16, source), source)),
        "bf16x2": (4, packed(floats(BF16, source), source)),
        "mf16": (4, halves(F16)),
        "mbf16": (4, halves(BF16)),
        "mf32": (4, drawn(lambda thread: matrix_element(F32, source, thread))),
        "mf64": (8, drawn(lambda _: F64.near(source, 0, 8))),
        "nans": (8, floats(F64, source)),
    }


def pool_bytes(size: int, triples: list[Triple]) -> bytes:
    """All the first operands, then the second, then the third."""
    code = {2: "H", 4: "I", 8: "Q"}[size]
    return b"".join(struct.pack(f"<{THREADS}{code}", *column) for column in zip(*triples))
