#!/usr/bin/env python3
"""Makes a kernel for each form of wgmma, and for many of mma. As a program, records them on a GPU.

    matrix_sweep.py CHECKSUMS.txt [OUTPUTS.zip]    needs an H100, CuPy and ptxas

Each line of CHECKSUMS.txt is the CRC-32 of a kernel's output, and the kernel's name.
"""
import importlib
import re
import subprocess
import sys
import tempfile
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product
from pathlib import Path

from matrix_pools import FORMATS, KINDS, PART_WORDS, TILE_BYTES, pool

THREADS = 128
BITS = {"f16": 16, "bf16": 16, "tf32": 32, "e4m3": 8, "e5m2": 8, "s8": 8, "u8": 8, "s4": 4, "u4": 4, "b1": 1}
FLOAT_TYPES = [("f32", "f16", "f16"), ("f16", "f16", "f16"), ("f32", "bf16", "bf16"), ("f32", "tf32", "tf32")]
FP8_TYPES = list(product(("f32", "f16"), ("e4m3", "e5m2"), ("e4m3", "e5m2")))
BYTE_TYPES = list(product(("s32", "satfinite.s32"), ("s8", "u8"), ("s8", "u8")))
NIBBLE_TYPES = list(product(("s32", "satfinite.s32"), ("s4", "u4"), ("s4", "u4")))
BIT_TYPES = ("s32", "b1", "b1")
Types = tuple[str, str, str]  # of D, A and B
Shape = tuple[int, int]  # rows and depth


@dataclass
class Kernel:
    """Each thread gets words of the four `pools` in %a0.., %b0.., %c0.. and %e0, and stores %d0.."""

    name: str
    pools: tuple[str, str, str, str]
    statements: str
    results: int
    blocks: int = len(KINDS)

    def __post_init__(self) -> None:
        self.name = re.sub(r"\W+", "_", self.name)
        self.output_bytes = 4 * self.results * THREADS * self.blocks

    def loads(self) -> Iterator[str]:
        for letter, first in ("a", 0), ("b", PART_WORDS // 2), ("c", 0), ("e", 0):
            yield f"ld.param.u64 %from_{letter}, [{letter}]; add.u64 %from_{letter}, %from_{letter}, %part;"
            yield f"mad.wide.u32 %at, %thread, 4, %from_{letter};"
            for number in sorted({int(n) for n in re.findall(rf"%{letter}(\d+)\b", self.statements)}):
                yield f"ld.global.b32 %{letter}{number}, [%at+{(first + number * THREADS) % PART_WORDS * 4}];"

    def ptx(self) -> str:
        return "\n".join(
            [
                f".visible .entry {self.name}(.param .u64 a, .param .u64 b, .param .u64 c, .param .u64 e,",
                ".param .u64 out) {",
                ".reg .b32 %thread, %block, %t, %a<4>, %b<4>, %e0;",
                f".reg .b32 %c<{max(self.results, 8)}>, %d<{self.results}>;",
                ".reg .b64 %at, %part, %out, %from_a, %from_b, %from_c, %from_e;",
                "mov.u32 %thread, %tid.x; mov.u32 %block, %ctaid.x;",
                f"mul.wide.u32 %part, %block, {4 * PART_WORDS}; ld.param.u64 %out, [out];",
                f"mad.wide.u32 %out, %block, {4 * self.results * THREADS}, %out;",
                *self.loads(),
                self.statements,
                "mad.wide.u32 %at, %thread, 4, %out;",
                *(f"st.global.b32 [%at+{4 * THREADS * n}], %d{n};" for n in range(self.results)),
                "ret;\n}\n",
            ]
        )


def vector(letter: str, count: int) -> str:
    return "{" + ", ".join(f"%{letter}{number}" for number in range(count)) + "}"


def pools_of(types: Types, metadata: str = "ordered") -> tuple[str, str, str, str]:
    d, a, b = types
    if a not in FORMATS:
        return "noise", "noise", "s32", metadata
    return a, b, f"{d}_{a}", "whole" if a == "tf32" else metadata


def mma(types: Types, shape: Shape, variant: str = "", selector: int = 0, suffix: str = "") -> Kernel:
    (d, a, b), (rows, depth) = types, shape
    sparse = variant != ""
    sums = rows // (8 if d == "f16" else 4)
    opcode = f"mma{variant}.sync.aligned.m{rows}n8k{depth}.row.col.{d}.{a}.{b}.{d[-3:]}{suffix}"
    operands = [vector("d", sums), vector("a", rows * depth * BITS[a] // (2048 if sparse else 1024))]
    operands += [vector("b", depth * BITS[b] // 128), vector("c", sums), *["%e0", str(selector)] * sparse]
    name = opcode.replace(".sync.aligned", "").replace(".row.col", "") + f".selector{selector}" * sparse
    pools = pools_of(types, "unordered" if variant == ".sp" else "ordered")
    return Kernel(name, pools, f"{opcode} {', '.join(operands)};", sums)


def warp_forms() -> Iterator[Kernel]:
    for types in FLOAT_TYPES + FP8_TYPES:
        yield from (mma(types, (16, bits // BITS[types[1]])) for bits in (128, 256))
    for types, bits in product(FLOAT_TYPES + BYTE_TYPES + NIBBLE_TYPES + FP8_TYPES[:4], (256, 512)):
        width = BITS[types[1]]
        if types not in FP8_TYPES or bits == 512:
            for selector in range((1024 if width >= 16 else 512) // bits):
                yield mma(types, (16, bits // width), ".sp::ordered_metadata", selector)
            yield mma(types, (16, bits // width), ".sp")
    for shape, operation in product(((8, 128), (16, 128), (16, 256)), ("and", "xor")):
        yield mma(BIT_TYPES, shape, suffix=f".{operation}.popc")
    for layouts in map(".".join, product(("row", "col"), repeat=2)):
        operands = f"{vector('d', 8)}, {vector('a', 2)}, {vector('b', 2)}, {vector('c', 4)}"
        statement = f"mma.sync.aligned.m8n8k4.{layouts}.f32.f16.f16.f16 {operands};"
        yield Kernel(f"mma.m8n8k4.{layouts}.f32.f16.f16.f16", pools_of(("f16", "f16", "f16")), statement, 8)
    for operation, stride, layout in ("and", "", "row"), ("xor", ", 384", "col"):
        shape = "sync.aligned.{}.m8n8k128".format
        statements = f"""wmma.load.a.{shape("row")}.global.b1 {{%t}}, [%from_a]{stride};
            wmma.load.b.{shape("col")}.global.b1 {{%b0}}, [%from_b+2048]{stride};
            wmma.load.c.{shape(layout)}.global.s32 {{%c0, %c1}}, [%from_c];
            wmma.mma.{operation}.popc.{shape("row.col")}.s32.b1.b1.s32
                {{%d0, %d1}}, {{%t}}, {{%b0}}, {{%c0, %c1}};"""
        yield Kernel(f"wmma.b1.{operation}", pools_of(BIT_TYPES), statements, 2, blocks=1)


def descriptor(swizzle: int, start: int, leading: int, stride: int, base_offset: int = 0) -> int:
    """All but the base offset are in bytes, and `start` counts from the tile."""
    code = {0: 0, 128: 1, 64: 2, 32: 3}[swizzle]
    return start >> 4 | leading >> 4 << 16 | stride >> 4 << 32 | base_offset << 49 | code << 62


@dataclass
class Wgmma:
    """A product for each pair of descriptors, or else one in each block, with its own kind of numbers."""

    types: Types
    columns: int
    sparse: bool = False
    selector: int = 0
    registers: bool = False
    adds: bool = True
    scales: tuple[int, int] = (1, 1)
    transposes: tuple[int, int] = (0, 0)
    descriptors: Sequence[tuple[int, int]] = ()
    layout: str = ""

    def opcode(self) -> str:
        d, a, b = self.types
        depth = (512 if self.sparse else 256) // BITS[a]
        return (f"wgmma.mma_async{'.sp' * self.sparse}.sync.aligned.m64n{self.columns}k{depth}.{d}.{a}.{b}"
                + ".and.popc" * (a == "b1"))

    def name(self) -> str:
        words = [self.opcode().replace(".mma_async", "").replace(".sync.aligned", ""), self.layout]
        words += [f"selector{self.selector}"] * self.sparse + ["registers"] * self.registers
        words += [f"negate_{side}" for side, scale in zip("ab", self.scales) if scale < 0]
        words += [f"transpose_{side}" for side, turned in zip("ab", self.transposes) if turned]
        return ".".join(filter(None, words + ["replace"] * (not self.adds)))

    def fill_tile(self) -> Iterator[str]:
        half = 2 * PART_WORDS
        size = TILE_BYTES if self.descriptors else 2 * half
        yield f".shared .align 1024 .b8 tile[{size}]; .reg .b32 %tile, %w<4>; mov.u32 %tile, tile;"
        yield "mad.lo.u32 %t, %thread, 16, %tile;"
        for offset in range(0, size, 16 * THREADS):
            yield f"mad.wide.u32 %at, %thread, 16, %from_{'a' if offset < half else 'b'};"
            yield f"ld.global.v4.b32 {vector('w', 4)}, [%at+{offset}];"
            yield f"st.shared.v4.b32 [%t+{offset}], {vector('w', 4)};"
        yield "fence.proxy.async.shared::cta; bar.sync 0;"

    def operands(self, sums: int, index: int) -> str:
        left = vector("a", 4) if self.registers else f"%left{index}"
        operands = [vector("d", sums), left, f"%right{index}"]
        operands += ["%e0", str(self.selector)] * self.sparse + ["%adds" if index == 0 else "1"]
        operands += map(str, self.scales * (self.types[1] in FORMATS))
        operands += map(str, self.transposes[self.registers:] * (BITS[self.types[1]] == 16))
        return ", ".join(operands)

    def kernel(self) -> Kernel:
        sums = self.columns // (4 if self.types[0] == "f16" else 2)
        pairs = self.descriptors or ((descriptor(0, 0, 1024, 128), descriptor(0, 2048, 512, 128)),)
        lines = list(self.fill_tile())
        lines.append(f".reg .b64 %base, %left<{len(pairs)}>, %right<{len(pairs)}>; .reg .pred %adds;")
        lines.append("and.b32 %t, %tile, 0x3ffff; shr.u32 %t, %t, 4; cvt.u64.u32 %base, %t;")
        lines.append(f"setp.{'lt' if self.adds else 'ge'}.u32 %adds, %block, {len(KINDS)};")
        for index, (left, right) in enumerate(pairs):
            lines.append(f"add.u64 %left{index}, %base, {left:#x}; add.u64 %right{index}, %base, {right:#x};")
        lines += [f"mov.b32 %d{number}, %c{number};" for number in range(sums)]
        lines.append("wgmma.fence.sync.aligned;")
        lines += [f"{self.opcode()} {self.operands(sums, index)};" for index in range(len(pairs))]
        lines.append("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;")
        pools = pools_of(self.types)
        if not self.descriptors:
            return Kernel(self.name(), pools, "\n".join(lines), sums)
        return Kernel(self.name(), ("tile", "tile", pools[2], pools[3]), "\n".join(lines), sums, blocks=1)


def arithmetic_forms() -> Iterator[Wgmma]:
    for types, sparse in product(FLOAT_TYPES + FP8_TYPES + BYTE_TYPES, (False, True)):
        yield Wgmma(types, 32, sparse)
        yield Wgmma(types, 8, sparse, selector=int(sparse and BITS[types[1]] >= 16), registers=True)
    for types in FLOAT_TYPES + FP8_TYPES[1::5]:
        yield Wgmma(types, 16, scales=(-1, 1))
        yield Wgmma(types, 16, registers=True, adds=False, scales=(1, -1))
        yield Wgmma(types, 24, sparse=True, registers=True, scales=(-1, -1))
    yield Wgmma(BYTE_TYPES[5], 24, adds=False)
    yield Wgmma(BIT_TYPES, 32)
    yield Wgmma(BIT_TYPES, 8, registers=True, adds=False)


def layout_forms() -> Iterator[Wgmma]:
    for swizzle, sparse, transposes in product((0, 32, 64, 128), (False, True), product((0, 1), repeat=2)):
        form = partial(Wgmma, FLOAT_TYPES[0], sparse=sparse, transposes=transposes)
        at, atom = partial(descriptor, swizzle), 8 * max(swizzle, 16)
        starts = 0, 1024 + swizzle // 2
        usual = [(at(start, 2 * atom, 5 * atom), at(start + 2048, 3 * atom, atom)) for start in starts]
        yield form(72, descriptors=usual, layout=f"swizzle{swizzle}")
        if transposes[0] == transposes[1]:
            # Patterns that start within their period, with and without the base offset that says so.
            shifted = [
                (at(128 * row, atom, 2 * atom, base), at(128 * (row + 2), 4 * atom, atom, base))
                for row, base in ((1, 1), (3, 0), (0, 6), (5, 7))
            ]
            yield form(16, descriptors=shifted, layout=f"shifted{swizzle}")
            odd = [(at(start, 208, 1200), at(start + 96, 1072, 336)) for start in (16, 112, 976)]
            yield form(80, descriptors=odd, layout=f"unaligned{swizzle}")


def wide_forms() -> Iterator[Wgmma]:
    widths = (256, 248, 200, 128, 104, 96, 64, 40)
    all_types = FLOAT_TYPES + [FP8_TYPES[1], FP8_TYPES[6], BYTE_TYPES[1], BIT_TYPES]
    for (index, types), sparse in product(enumerate(all_types), (False, True)):
        columns = widths[(index + 3 * sparse) % 8] if types[1] in FORMATS else (256, 48)[sparse]
        swizzle = (128, 64, 32)[(index + sparse) % 3]
        at = partial(descriptor, swizzle, leading=8192, stride=8 * swizzle)
        chain = [(at(start), at(start + 4096)) for start in (0, 1024, 2048)]
        if not (sparse and types == BIT_TYPES):
            yield Wgmma(types, columns, sparse, adds=index % 2 == 0, descriptors=chain,
                        layout=f"swizzle{swizzle}")


def all_kernels() -> list[Kernel]:
    return [*warp_forms(), *(form.kernel() for form in (*arithmetic_forms(), *layout_forms(), *wide_forms()))]


def module(kernels: list[Kernel]) -> str:
    return ".version 8.8\n.target sm_90a\n.address_size 64\n" + "".join(kernel.ptx() for kernel in kernels)


def run_on_gpu(kernels: list[Kernel]) -> Iterator[bytes]:
    cupy = importlib.import_module("cupy")
    with tempfile.TemporaryDirectory() as folder:
        source, binary = Path(folder, "sweep.ptx"), Path(folder, "sweep.cubin")
        source.write_text(module(kernels))
        subprocess.run(["ptxas", "-arch=sm_90a", str(source), "-o", str(binary)], check=True)
        loaded = cupy.RawModule(path=str(binary))
        for kernel in kernels:
            output = cupy.zeros(kernel.output_bytes, dtype="u1")
            inputs = [cupy.frombuffer(pool(name), dtype="u1") for name in kernel.pools]
            loaded.get_function(kernel.name)((kernel.blocks,), (THREADS,), (*inputs, output))
            yield output.get().tobytes()


def main() -> None:
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    kernels = all_kernels()
    outputs = {kernel.name: output for kernel, output in zip(kernels, run_on_gpu(kernels))}
    lines = [f"{zlib.crc32(output):08x} {name}\n" for name, output in outputs.items()]
    Path(sys.argv[1]).write_text("".join(lines))
    if len(sys.argv) == 3:
        with zipfile.ZipFile(sys.argv[2], "w", zipfile.ZIP_DEFLATED) as archive:
            for name, output in outputs.items():
                archive.writestr(name, output)


if __name__ == "__main__":
    main()
