#!/usr/bin/env python3
"""Turns lines of PTX into kernels that apply them to many operands. As a program, records them on a GPU.

    sweep.py FORMS.txt [OUTPUTS.zip]    rewrites the checksums in FORMS.txt; needs CuPy and ptxas

Each line of FORMS.txt is a CRC-32 of the kernel's output, and statements that use these names:

    %f32_0, %i64_2, ...     an operand from a pool of operand_pools.py; %flag is a predicate
    %h0, %r0, %w0, %p0 ...  results of 16, 32 and 64 bits, and predicates; all start as zero
    %cell, %scell           16 bytes of global and of shared memory for the thread
    %tile, %stile, %otile   a matrix in global and in shared memory, and room for one in the output
"""
import importlib
import re
import subprocess
import sys
import tempfile
import zipfile
import zlib
from functools import cache
from pathlib import Path

from operand_pools import THREADS, make_pools, pool_bytes

BLOCK = 256
TILE_BYTES = 16384
RESULT_TYPES = {"h": "b16", "r": "b32", "w": "b64", "p": "pred"}


# What gives each of the other names its value. %end is the first byte of the output after the results.
SET_UP = {
    "%flag": ".reg .pred %flag; popc.b32 %t, %index; and.b32 %t, %t, 1; setp.ne.u32 %flag, %t, 0;",
    "%cell": ".reg .b64 %cell; mad.wide.u32 %cell, %index, 16, %end;",
    "%scell": f""".reg .b32 %scell; .shared .align 16 .b8 cells[{16 * BLOCK}];
        mov.u32 %scell, cells; mov.u32 %t, %tid.x; mad.lo.u32 %scell, %t, 16, %scell;""",
    "%tile": ".reg .b64 %tile; mov.b64 %tile, %in;",
    "%otile": ".reg .b64 %otile; mov.b64 %otile, %end;",
    "%stile": f""".reg .b32 %stile, %c<4>; .reg .pred %more; .shared .align 32 .b8 tile[{TILE_BYTES}];
        mov.u32 %stile, tile; shl.b32 %t, %index, 4;
        copy: cvt.u64.u32 %at, %t; add.u64 %at, %at, %in; ld.global.v4.b32 {{%c0, %c1, %c2, %c3}}, [%at];
        add.u32 %t, %t, %stile; st.shared.v4.b32 [%t], {{%c0, %c1, %c2, %c3}}; sub.u32 %t, %t, %stile;
        add.u32 %t, %t, 512; setp.lt.u32 %more, %t, {TILE_BYTES}; @%more bra copy; bar.sync 0;""",
}


@cache
def operands() -> tuple[bytes, dict[str, tuple[int, int]]]:
    """The kernels' input, and each pool's offset and element size."""
    data, places = b"", {}
    for name, (size, triples) in make_pools().items():
        places[name] = (len(data), size)
        data += pool_bytes(size, triples)
    return data, places


class Kernel:
    def __init__(self, name: str, statements: str) -> None:
        self.name, self.statements = name, statements
        self.threads = 32 if "tile" in statements else THREADS
        self.block = min(self.threads, BLOCK)
        self.sources = sorted(set(re.findall(r"%(\w+)_(\d+)", statements)))
        self.results = sorted(set(re.findall(r"%([hrwp]\d)\b", statements)))
        self.result_bytes = sum(8 if name[0] == "w" else 4 for name in self.results) * self.threads
        self.output_bytes = (
            self.result_bytes + ("%cell" in statements) * 16 * THREADS + ("%otile" in statements) * TILE_BYTES
        )

    def prologue(self) -> list[str]:
        lines = []
        for pool, number in self.sources:
            offset, size = operands()[1][pool]
            turn, column = divmod(int(number), 3)  # past the third, operands come from the next warps
            lines += [
                f".reg .b{8 * size} %{pool}_{number};",
                f"xor.b32 %t, %index, {32 * turn};",
                f"mad.wide.u32 %at, %t, {size}, %in;",
                f"ld.global.b{8 * size} %{pool}_{number}, [%at+{offset + column * size * THREADS}];",
            ]
        for name in self.results:
            lines += [f".reg .{RESULT_TYPES[name[0]]} %{name};", f"mov.{RESULT_TYPES[name[0]]} %{name}, 0;"]
        lines += [code for name, code in SET_UP.items() if name in self.statements]
        return [f".reg .b64 %end; add.u64 %end, %out, {self.result_bytes};", *lines]

    def epilogue(self) -> list[str]:
        lines, offset = [], 0
        for name in self.results:
            size = 8 if name[0] == "w" else 4
            lines.append(f"mad.wide.u32 %at, %index, {size}, %out;")
            if name[0] == "p":
                lines.append(f"selp.u32 %t, 1, 0, %{name}; st.global.b32 [%at+{offset}], %t;")
            else:
                lines.append(f"st.global.{RESULT_TYPES[name[0]]} [%at+{offset}], %{name};")
            offset += size * self.threads
        return lines

    def ptx(self) -> str:
        return "\n".join(
            [
                f".visible .entry {self.name}(.param .u64 in, .param .u64 out) {{",
                ".reg .b32 %index, %t; .reg .b64 %in, %out, %at;",
                "ld.param.u64 %in, [in]; ld.param.u64 %out, [out];",
                f"mov.u32 %index, %ctaid.x; mov.u32 %t, %tid.x; mad.lo.u32 %index, %index, {BLOCK}, %t;",
                *self.prologue(),
                self.statements,
                *self.epilogue(),
                "ret;\n}\n",
            ]
        )


def module(kernels: list[Kernel]) -> str:
    return ".version 8.8\n.target sm_90\n.address_size 64\n" + "".join(kernel.ptx() for kernel in kernels)


def read_forms(path: Path) -> list[tuple[str, Kernel]]:
    """Each line's checksum, and its kernel, which is named after the line."""
    return [
        (line[:8], Kernel(f"line{number}", line[9:]))
        for number, line in enumerate(path.read_text().splitlines(), 1)
    ]


def run_on_gpu(kernels: list[Kernel]) -> list[bytes]:
    cupy = importlib.import_module("cupy")
    data = cupy.frombuffer(operands()[0], dtype="u1")
    outputs = []
    with tempfile.TemporaryDirectory() as folder:
        source, binary = Path(folder, "sweep.ptx"), Path(folder, "sweep.cubin")
        source.write_text(module(kernels))
        subprocess.run(["ptxas", "-arch=sm_90", str(source), "-o", str(binary)], check=True)
        loaded = cupy.RawModule(path=str(binary))
        for kernel in kernels:
            output = cupy.zeros(kernel.output_bytes, dtype="u1")
            loaded.get_function(kernel.name)(
                (kernel.threads // kernel.block,), (kernel.block,), (data, output)
            )
            outputs.append(output.get().tobytes())
    return outputs


def main() -> None:
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    path = Path(sys.argv[1])
    kernels = [kernel for _, kernel in read_forms(path)]
    outputs = run_on_gpu(kernels)
    path.write_text(
        "".join(f"{zlib.crc32(output):08x} {kernel.statements}\n" for kernel, output in zip(kernels, outputs))
    )
    if len(sys.argv) == 3:
        with zipfile.ZipFile(sys.argv[2], "w", zipfile.ZIP_DEFLATED) as archive:
            for kernel, output in zip(kernels, outputs):
                archive.writestr(kernel.name, output)


if __name__ == "__main__":
    main()
