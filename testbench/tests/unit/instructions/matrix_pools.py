"""The operands of the matrix sweep. A pool has a part for each block, with numbers of another kind in each.

The recorded checksums depend on every value here: after a change, record the sweep again.
"""
import random
import struct
from collections.abc import Callable
from functools import cache

from operand_pools import BF16, F16, F32, Format, below

FORMATS = {"f16": F16, "bf16": BF16, "tf32": F32, "f32": F32, "e4m3": Format(4, 3), "e5m2": Format(5, 2)}
KINDS = ("close", "apart", "far", "small", "subnormal", "large", "huge", "any", "special", "zeros", "full")
PART_WORDS = 1024
TILE_BYTES = 40960
NIBBLES = {
    "ordered": (4, 8, 9, 12, 13, 14),
    "unordered": (1, 2, 3, 4, 6, 7, 8, 9, 11, 12, 13, 14),
    "whole": (4, 14),  # for TF32, whose elements take two places
}


def size_of(kind: str, factor: Format) -> tuple[int, int]:
    """The middle of the factors' exponents, and how far they spread."""
    bias = factor.bias
    sizes = {"apart": (0, 4), "far": (0, 12), "small": (-bias // 2, 8), "subnormal": (-bias, 4)}
    sizes |= {"large": (bias // 2, 2), "huge": (bias, 2), "any": (0, bias)}
    return sizes.get(kind, (0, 1))


def element(source: random.Random, kind: str, form: Format, exponent: int, spread: int) -> int:
    if kind == "full":  # the largest sums that an alignment can hold
        return ((form.bias + 1) << form.fraction) - 1 - below(source, 2)
    if kind == "special" and below(source, 20) == 0:
        return form.edges()[below(source, 24)]
    if below(source, 12) < {"subnormal": 6, "zeros": 11}.get(kind, 1):
        return source.getrandbits(1) * form.sign
    return form.near(source, exponent, spread)


def parts(bits: int, draw: Callable[[str], int]) -> bytes:
    values = [draw(kind) for kind in KINDS for _ in range(PART_WORDS * 32 // bits)]
    return struct.pack(f"<{len(values)}{ {8: 'B', 16: 'H', 32: 'I'}[bits]}", *values)


def floats(source: random.Random, form: Format, factor: Format, is_addend: bool) -> bytes:
    sizes = {kind: size_of(kind, factor) for kind in KINDS}
    if is_addend:
        sizes = {kind: (2 * exponent, 2 * spread + 1) for kind, (exponent, spread) in sizes.items()}
    return parts(form.sign.bit_length(), lambda kind: element(source, kind, form, *sizes[kind]))


def near_zero_or_limit(source: random.Random) -> int:
    value = (source.getrandbits(1) << 31) + below(source, 1 << below(source, 20))
    return value ^ source.getrandbits(1) * 0xFFFFFFFF


@cache
def pool(name: str) -> bytes:
    """`name` is a factor's type, an addend's type and its factors' (`f32_e4m3`), or a kind of metadata."""
    source = random.Random(int.from_bytes(name.encode(), "little"))
    own, _, factor = name.partition("_")
    if own in FORMATS:
        return floats(source, FORMATS[own], FORMATS[factor or own], bool(factor))
    if own == "s32":
        return parts(32, lambda _: near_zero_or_limit(source))
    if own in NIBBLES:
        pairs = [low | high << 4 for low in NIBBLES[own] for high in NIBBLES[own]]
        return parts(8, lambda _: pairs[below(source, len(pairs))])
    size = 4 * PART_WORDS * len(KINDS)
    noise = source.getrandbits(8 * size).to_bytes(size, "little")
    # The tile's numbers are finite and of similar size, whatever type they are read as.
    return bytes(byte & 0x8F | 0x30 for byte in noise) if own == "tile" else noise
