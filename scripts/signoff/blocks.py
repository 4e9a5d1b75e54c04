"""The Verilog blocks, as testbench/tests/rtl/*/signoff.toml describes them, and the tools for them."""
import argparse
import os
import shutil
import subprocess
import sys
import tomllib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn

ROOT = Path(__file__).resolve().parents[2]
RTL = ROOT / "rtl"
BUILD = ROOT / os.environ.get("HEDDLE_BUILD_DIR", "build")
Table = Mapping[str, Any]


def fail(message: str) -> NoReturn:
    print(f"{Path(sys.argv[0]).name}: error: {message}", file=sys.stderr)
    sys.exit(2)


@dataclass(frozen=True)
class Block:
    folder: Path
    table: Table

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def top(self) -> str:
        return str(self.table["top"])

    def sources(self, rtl: Path = RTL) -> list[Path]:
        """With those that all blocks share. Packages come first."""
        files = {file for pattern in ["common/*.sv", *self.table["sources"]] for file in rtl.glob(pattern)}
        return sorted(files, key=lambda file: (not file.stem.endswith("_pkg"), file.name))

    def work_folder(self, job: str) -> Path:
        """An empty one in the build folder, left afterwards for its logs."""
        folder = BUILD / "signoff" / job / self.name
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        return folder


def parse(parser: argparse.ArgumentParser, tools: Iterable[str]) -> tuple[argparse.Namespace, list[Block]]:
    """Adds the choice of blocks to a script's options, and checks that its tools are installed."""
    blocks = [Block(file.parent, tomllib.loads(file.read_text()))
              for file in sorted(ROOT.glob("testbench/tests/rtl/*/signoff.toml"))]
    names = [block.name for block in blocks]
    parser.add_argument("blocks", nargs="*", metavar="BLOCK", help=f"{', '.join(names)} (default: all)")
    options = parser.parse_args()
    for name in set(options.blocks) - set(names):
        fail(f"there is no block '{name}'; choose from {', '.join(names)}")
    for tool in tools:
        if not shutil.which(tool):
            fail(f"'{tool}' is not on PATH; on Debian: apt-get install verilator yosys z3")
    return options, [block for block in blocks if block.name in (options.blocks or names)]


def run(
    command: Sequence[str | Path], cwd: Path, **variables: str | Path
) -> subprocess.CompletedProcess[str]:
    environment = os.environ | {name: str(value) for name, value in variables.items()}
    return subprocess.run(command, cwd=cwd, env=environment, text=True, errors="replace",
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT)


def run_or_fail(command: Sequence[str | Path], cwd: Path, **variables: str | Path) -> str:
    done = run(command, cwd, **variables)
    if done.returncode:
        fail(f"{Path(command[0]).name} failed\n{done.stdout[-4000:]}")
    return done.stdout


def build_tests(programs: Iterable[str]) -> None:
    # CTest has built them, and runs several of these scripts at once in one build folder.
    if os.environ.get("HEDDLE_ALREADY_BUILT"):
        return
    if not (BUILD / "CMakeCache.txt").exists():
        run_or_fail(["cmake", "-S", ROOT, "-B", BUILD, "-G", "Ninja"], ROOT)
    run_or_fail(["cmake", "--build", BUILD, "--target", *programs], ROOT)


def run_tests(tests: Table, builds: Path, **variables: str | Path) -> subprocess.CompletedProcess[str]:
    """Runs GoogleTest cases, up to the first that fails, on the libraries or the netlist in `builds`."""
    command: list[str | Path] = [BUILD / "tests" / tests["program"], "--gtest_fail_fast",
                                 f"--gtest_filter={tests.get('filter', '*')}"]
    done = run(command, builds, HEDDLE_RTL_BUILDS=builds, **variables)
    if "[ RUN      ]" not in done.stdout:
        fail(f"{tests['program']} ran no test\n{done.stdout}")
    return done


def build_library(top: str, rtl: Path, builds: Path, options: Sequence[str | Path] = (),
                  flags: str = "-O0") -> None:
    """Makes builds/TOP/design.so, as --rtl-dir does."""
    script = ROOT / "testbench/cosim/verilated/build_library.sh"
    run_or_fail(["sh", script, top, rtl, builds / top, BUILD / "signoff", *options], ROOT,
                HEDDLE_RTL_FLAGS=flags)


def copy_for_yosys(sources: Iterable[Path], work: Path) -> None:
    """With the scripts of signoff/yosys, since Yosys cannot quote a path."""
    for file in [*sources, *(ROOT / "scripts/signoff/yosys").iterdir()]:
        shutil.copy(file, work)


def faulty_copy(fault: Table, folder: Path) -> Path:
    """A copy of rtl/ in which the text `from` of `file`, which must occur just once, has become `to`."""
    shutil.copytree(RTL, folder)
    file = folder / fault["file"]
    text = file.read_text()
    if text.count(fault["from"]) != 1:
        fail(f"rtl/{fault['file']} has {text.count(fault['from'])} times, not once: {fault['from']}")
    file.write_text(text.replace(fault["from"], fault["to"]))
    return folder


def print_table(rows: Sequence[Sequence[object]]) -> None:
    """In Markdown, with the first row as its head and numbers to the right."""
    cells = [[f"{cell:,}" if isinstance(cell, int) else str(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells)]
    right = [isinstance(cell, int) for cell in rows[-1]]
    rule = ["-" * (width - 1) + (":" if number else "-") for width, number in zip(widths, right)]
    for row in [cells[0], rule, *cells[1:]]:
        padded = (cell.rjust(width) if number else cell.ljust(width)
                  for cell, width, number in zip(row, widths, right))
        print(f"| {' | '.join(padded)} |", flush=True)
