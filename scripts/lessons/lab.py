"""Runs an experiment's kernels through launch files, which stay behind for a closer look."""
import array
import json
import shlex
import struct
import subprocess
import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Sequence

from lessons.plot import Panel, as_json

KERNELS = Path(__file__).resolve().parents[2] / "testbench/kernels/experiments"


class RunError(Exception):
    """A run ended in another way than the experiment expects."""


@dataclass
class Buffer:
    """A kernel argument in global memory. `keys` go into the launch file as they are."""

    name: str
    count: int
    type: str = "f32"
    keys: dict[str, Any] = field(default_factory=dict)
    words: Sequence[int] = ()  # its contents, if given


@dataclass
class Outcome:
    panels: list[Panel] = field(default_factory=list)
    claims: list[tuple[bool, str]] = field(default_factory=list)

    def claim(self, holds: bool, text: str) -> None:
        self.claims.append((holds, text))


@dataclass
class Run:
    """One launch. Indexing gives its row of --stats."""

    stats: dict[str, Any]
    stem: Path
    errors: str

    def __getitem__(self, key: str) -> float:
        return float(self.stats[key])

    @property
    def seconds(self) -> float:
        return self["cycles"] / self["sm_clock_hz"]

    @property
    def dram_bytes(self) -> float:
        return self["dram_read_bytes"] + self["dram_write_bytes"]

    def saved(self, buffer: str, code: str = "I") -> list[Any]:
        """A buffer of a run with save=True, as elements of the array module's type `code`."""
        data = (self.stem / f"{buffer}.npy").read_bytes()
        return array.array(code, data[10 + int.from_bytes(data[8:10], "little"):]).tolist()


def write_words(path: Path, words: Sequence[int]) -> None:
    header = repr({"descr": "<u4", "fortran_order": False, "shape": (len(words),)}).ljust(117) + "\n"
    path.write_bytes(
        b"\x93NUMPY\1\0"
        + struct.pack("<H", len(header))
        + header.encode()
        + struct.pack(f"<{len(words)}I", *words)
    )


@dataclass
class Lab:
    heddle: Path
    module: str  # of testbench/kernels/experiments
    folder: Path

    def execute(
        self, command: Sequence[str | Path], status: int = 0, given: str | None = None
    ) -> subprocess.CompletedProcess[str]:
        self.folder.mkdir(parents=True, exist_ok=True)
        words = [str(word) for word in command]
        try:
            done = subprocess.run(words, input=given, capture_output=True, text=True)
        except OSError as error:
            raise RunError(f"cannot run {words[0]}: {error.strerror}") from error
        if done.returncode != status:
            raise RunError(f"{shlex.join(words)} ended with {done.returncode}, not {status}\n{done.stderr}")
        return done

    def figure(self, panels: Sequence[Panel]) -> str:
        """As SVG."""
        return self.execute([self.heddle, "plot"], given=as_json(panels)).stdout

    def describe(self, gpu: str) -> dict[str, Any]:
        return tomllib.loads(self.execute([self.heddle, "gpus", gpu, "--keys"]).stdout)

    def dram_peak(self, gpu: str) -> float:
        """In bytes a second."""
        memory = self.describe(gpu)["memory"]
        dram = memory["dram"]
        burst_rate = 1e6 * dram["clock_mhz"] / dram["burst_cycles"]
        return float(burst_rate * dram["burst_bytes"] * memory["l2"]["slices"])

    def run(
        self,
        kernel: str,
        variant: object,
        grid: int | list[int],
        block: int | list[int],
        arguments: Sequence[Buffer | float],
        *options: str,
        gpu: str = "h100",
        shared_bytes: int = 0,
        status: int = 0,
        save: bool = False,
    ) -> Run:
        stem = self.folder / "-".join(str(part) for part in (kernel, variant, gpu) if part != "")
        case, stats = stem.with_suffix(".toml"), stem.with_suffix(".json")
        command = ["run", str(case), "--gpu", gpu, "--cold", *options]
        self.folder.mkdir(parents=True, exist_ok=True)

        def table(header: str, keys: dict[str, Any]) -> str:
            lines = (f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in keys.items())
            return f"{header}\n{''.join(lines)}\n"

        text = table(f"# heddle {shlex.join(command)}", {"module": str(KERNELS / f"{self.module}.ptx")})
        for buffer in (argument for argument in arguments if isinstance(argument, Buffer)):
            keys = {"type": buffer.type, "count": buffer.count, **buffer.keys}
            if buffer.words:
                write_words(stem.with_suffix(".npy"), buffer.words)
                keys = {"file": stem.with_suffix(".npy").name}
            text += table(f"[buffers.{buffer.name}]", keys)
        names = [argument.name if isinstance(argument, Buffer) else argument for argument in arguments]
        text += table(
            "[[launch]]",
            {"kernel": kernel, "grid": grid, "block": block, "shared_bytes": shared_bytes, "args": names},
        )
        case.write_text(text, encoding="utf-8")
        saving = ["--save", str(stem)] if save else []
        done = self.execute([self.heddle, *command, "--quiet", "--stats", stats, *saving], status)
        return Run(json.loads(stats.read_text(encoding="utf-8"))["launches"][0], stem, done.stderr)
