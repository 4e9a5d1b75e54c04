#!/usr/bin/env python3
"""Compile the given files of sources/ into the cases beside it, ready to be recorded on a GPU.

A source's `// case:` line gives its launch, its buffers, any tolerance, and the builds to make of it.
"""
import re
import subprocess
import sys
from pathlib import Path

NVCC = ["nvcc", "-arch=sm_90", "-ptx"]
CLANG = ["clang-19", "-x", "cuda", "--cuda-device-only", "-nocudainc", "-nocudalib", "-S",
         "--cuda-gpu-arch=sm_90", "--cuda-feature=+ptx80", "-Wno-unknown-cuda-version"]
BUILDS = {
    "nvcc": NVCC,
    "debug": [*NVCC, "-G"],
    "fast": [*NVCC, "--use_fast_math", "-lineinfo"],
    "turing": ["nvcc", "-arch=sm_75", "-ptx"],
    "clang": [*CLANG, "-O2"],
    "clang_debug": [*CLANG, "-O0"],
}


def launch_file(settings: dict[str, str]) -> str:
    in_type = settings.get("in", "u32")
    out_type, count = settings["out"].split(":")
    lines = ['module = "kernel.ptx"', "", "[buffers.in]", f'type = "{in_type}"', "count = 4096",
             'fill = "random"', "seed = 7"]
    if in_type.startswith("f"):
        lines.append("range = [-1.0, 1.0]")
    lines += ["", "[buffers.out]", f'type = "{out_type}"', f"count = {count}", "", "[[launch]]",
              'kernel = "run"', f"grid = [{settings['grid']}]", f"block = [{settings['block']}]"]
    if "shared" in settings:
        lines.append(f"shared_bytes = {settings['shared']}")
    lines += ['args = ["in", "out"]', "", "[expect.out]", 'file = "out.expected.npy"']
    lines += [f"{key} = {settings[key]}" for key in ("rtol", "atol") if key in settings]
    return "\n".join(lines) + "\n"


def without_machine_paths(ptx: str) -> str:
    """Cut the folders from source files' names, and drop the DWARF that repeats them."""
    ptx = re.sub(r'(?m)^(\s*\.file\s+\d+\s+")[^"]*?(/include/[^"]*|[^/"]*)"', r'\1\2"', ptx)
    return re.sub(r"(?s)(\.section\s+\.debug_(?:info|loc|ranges)\s*\{).*?\}", r"\1 }", ptx)


def make_cases(source: Path) -> None:
    line = source.read_text().split("// case:")[1].splitlines()[0]
    settings = dict(setting.split("=") for setting in line.split())
    for build in settings.get("builds", "nvcc").split(","):
        folder = source.parent.parent / (source.stem if build == "nvcc" else f"{source.stem}_{build}")
        folder.mkdir(exist_ok=True)
        ptx = folder / "kernel.ptx"
        subprocess.run([*BUILDS[build], "-std=c++17", str(source), "-o", str(ptx)], check=True)
        ptx.write_text(without_machine_paths(ptx.read_text()))
        (folder / "case.toml").write_text(launch_file(settings))


if __name__ == "__main__":
    for name in sys.argv[1:]:
        make_cases(Path(name).resolve())
