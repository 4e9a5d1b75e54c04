"""Triton kernels. Run with Triton installed, this writes the named ones' cases beside sources/."""
import sys
from pathlib import Path

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from make_cases import launch_file, without_machine_paths  # noqa: E402


@triton.jit
def triton_scan_sort(x: tl.tensor, y: tl.tensor) -> None:
    at = tl.program_id(0) * 256 + tl.arange(0, 256)
    v = tl.load(x + at)
    tl.store(y + at, tl.cumsum(tl.sort(v), 0) ^ tl.argmax(v, 0) ^ tl.flip(v, 0))


@triton.jit
def triton_attention(x: tl.tensor, y: tl.tensor) -> None:
    tile = tl.arange(0, 32)[:, None] * 16 + tl.arange(0, 16)[None, :]
    q = tl.load(x + tile).to(tl.float16)
    peak = tl.full([32], -1e9, tl.float32)
    total = tl.zeros([32], tl.float32)
    result = tl.zeros([32, 16], tl.float32)
    for step in range(3):
        k = tl.load(x + 512 + step * 512 + tile).to(tl.float16)
        v = tl.load(x + 2048 + step * 512 + tile).to(tl.float16)
        scores = tl.dot(q, tl.trans(k))
        higher = tl.maximum(peak, tl.max(scores, 1))
        weights = tl.exp2(scores - higher[:, None])
        scale = tl.exp2(peak - higher)
        total = total * scale + tl.sum(weights, 1)
        result = result * scale[:, None] + tl.dot(weights.to(tl.float16), v)
        peak = higher
    tl.store(y + tile, result / total[:, None])


@triton.jit
def triton_dropout(x: tl.tensor, y: tl.tensor) -> None:
    at = tl.program_id(0) * 256 + tl.arange(0, 256)
    v = tl.load(x + at, mask=at < 500, other=0.0).to(tl.bfloat16).to(tl.float32)
    centred = v - tl.sum(v, 0) / 256
    normal = centred * tl.rsqrt(tl.sum(centred * centred, 0) / 256)
    tl.store(y + at, tl.where(tl.rand(11, at) > 0.3, normal * tl.sigmoid(normal) + tl.erf(v), 0.0))


@triton.jit
def triton_scatter(x: tl.tensor, y: tl.tensor) -> None:
    at = tl.program_id(0) * 512 + tl.arange(0, 512)
    v = tl.load(x + at)
    tl.atomic_add(y + (v & 63), v // 7 % 1000, mask=v > 0)
    tl.atomic_max(y + 64 + (v >> 8 & 31), v)
    tl.atomic_add(y + 96 + tl.arange(0, 32), tl.histogram(v >> 3 & 31, 32))


@triton.jit
def triton_tf32(x: tl.tensor, y: tl.tensor) -> None:
    tile = tl.arange(0, 32)[:, None] * 32 + tl.arange(0, 32)[None, :]
    result = tl.zeros([32, 32], tl.float32)
    for step in range(3):
        result += tl.dot(tl.load(x + step * 1024 + tile), tl.load(x + 3072 - step * 1024 + tile))
    tl.store(y + tile, tl.trans(result))


@triton.jit
def join_moments(mean: tl.tensor, spread: tl.tensor, count: tl.tensor, other_mean: tl.tensor,
                 other_spread: tl.tensor, other_count: tl.tensor) -> tuple[tl.tensor, tl.tensor, tl.tensor]:
    total = count + other_count
    delta = other_mean - mean
    return (mean + delta * other_count / total,
            spread + other_spread + delta * delta * count * other_count / total, total)


@triton.jit
def triton_welford(x: tl.tensor, y: tl.tensor) -> None:
    rows, columns = tl.arange(0, 4)[:, None], tl.arange(0, 128)[None, :]
    block = tl.make_block_ptr(x, (30, 100), (100, 1), (tl.program_id(0) * 4, 0), (4, 128), (1, 0))
    v = tl.load(block, boundary_check=(0, 1), padding_option="zero", eviction_policy="evict_last").to(tl.float64)
    mean, spread, _ = tl.reduce((v, v * 0, v * 0 + 1), 1, join_moments)
    normal = ((v - mean[:, None]) / tl.sqrt(spread[:, None] / 128)).to(tl.float32)
    tl.store(y + tl.program_id(0) * 512 + rows * 128 + columns, tl.clamp(normal, -1.5, 1.5))


@triton.jit
def triton_locked_sum(x: tl.tensor, y: tl.tensor) -> None:
    at = tl.arange(0, 128)
    v = tl.load(x + tl.program_id(0) * 128 + at)
    low, high = tl.split(tl.reshape(v, (64, 2)))
    v = tl.interleave(tl.umulhi(low.to(tl.uint32), high.to(tl.uint32)).to(tl.int32), high.to(tl.int8).to(tl.int32))
    while tl.atomic_cas(y + 128, 0, 1) == 1:
        pass
    tl.store(y + at, tl.load(y + at, volatile=True) + v)
    tl.debug_barrier()
    tl.atomic_xchg(y + 128, 0)


@triton.jit
def triton_int8(x: tl.tensor, y: tl.tensor) -> None:
    tile = tl.arange(0, 32)[:, None] * 32 + tl.arange(0, 32)[None, :]
    small = x.to(tl.pointer_type(tl.int8))
    result = tl.zeros([32, 32], tl.int32)
    for step in tl.range(0, 4 + tl.program_id(0), num_stages=3):
        result = tl.dot(tl.load(small + step * 1024 + tile), tl.load(small + 8192 + step * 1024 + tile),
                        result, out_dtype=tl.int32)
    tl.store(y + tile, result >> 3)


@triton.jit
def triton_cross_entropy(x: tl.tensor, y: tl.tensor) -> None:
    at = tl.arange(0, 256)
    v = tl.load(x + tl.program_id(0) * 201 + at, mask=at < 201, other=-float("inf")) * 9
    shifted = v - tl.max(v, 0)
    loss = tl.log(tl.sum(tl.exp(shifted), 0)) - tl.gather(shifted, at * 7 % 201, 0)
    rounded = loss.to(tl.float8e4nv).to(tl.float32)
    tl.store(y + tl.program_id(0) * 256 + at, rounded + tl.cumprod(1 + loss / 1000, 0) + tl.randn(5, at))


# Each kernel's grid, words of output, tolerance if it works on floats, and architecture.
CASES: dict[str, tuple[int, int, str, int]] = {
    "triton_scan_sort": (2, 512, "", 80),
    "triton_attention": (1, 512, "2e-3", 80),
    "triton_dropout": (2, 512, "1e-4", 80),
    "triton_scatter": (3, 128, "", 80),
    "triton_tf32": (1, 1024, "1e-4", 80),
    "triton_welford": (2, 1024, "1e-6", 90),
    "triton_locked_sum": (5, 129, "", 90),
    "triton_int8": (1, 1024, "", 90),
    "triton_cross_entropy": (2, 512, "1e-5", 90),
}


def write_case(kernel: triton.JITFunction, grid: int, count: int, tolerance: str, architecture: int) -> None:
    pointer, element = ("*fp32", "f32") if tolerance else ("*i32", "u32")
    aligned = {(index,): [["tt.divisibility", 16]] for index in range(2)}
    source = triton.compiler.ASTSource(kernel, {"x": pointer, "y": pointer}, attrs=aligned)
    compiled = triton.compile(source, target=GPUTarget("cuda", architecture, 32), options={"num_warps": 2})
    settings = {"in": element, "out": f"{element}:{count}", "grid": str(grid), "block": "64",
                "shared": str(compiled.metadata.shared)}
    if tolerance:
        settings |= {"rtol": tolerance, "atol": tolerance}
    folder = Path(__file__).resolve().parents[1] / compiled.name
    folder.mkdir(exist_ok=True)
    (folder / "kernel.ptx").write_text(without_machine_paths(compiled.asm["ptx"]))
    text = launch_file(settings).replace('"run"', f'"{compiled.name}"')
    (folder / "case.toml").write_text(text.replace('"out"]', '"out", 0, 0]'))  # two scratch pointers


if __name__ == "__main__":
    for name in sys.argv[1:]:
        write_case(globals()[name], *CASES[name])
