"""Runs simulators for scripts/bench, and measures what each run costs the host."""
import json
import os
import re
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

MEGABYTE = 1 << 20


@dataclass
class Cost:
    cpu: float  # seconds, user and system, of all threads
    wall: float
    megabytes: float
    stats: dict[str, Any] = field(default_factory=dict)

    def total(self, counter: str) -> int:
        return sum(launch[counter] for launch in self.stats["launches"])


def cost_of(command: list[str], allowed: tuple[int, ...] = (0,)) -> Cost:
    with tempfile.TemporaryFile("w+", errors="replace") as output:
        start = time.monotonic()
        child = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=output)
        _, status, usage = os.wait4(child.pid, 0)
        wall = time.monotonic() - start
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode not in allowed:
            output.seek(0)
            sys.exit(f"bench: {shlex.join(command)} exited with {child.returncode}\n{output.read()[-2000:]}")
    return Cost(usage.ru_utime + usage.ru_stime, wall, usage.ru_maxrss * 1024 / MEGABYTE)


class Heddle:
    """One binary. An older one has no --threads, and always uses one thread."""

    def __init__(self, path: Path) -> None:
        self.path = path.absolute()
        usage = subprocess.run([self.path, "run", "--help"], capture_output=True, text=True).stdout
        self.has_threads = "--threads" in re.findall(r"--[\w-]+", usage)

    def run(self, words: Sequence[str], threads: int = 1) -> Cost:
        option = ["--threads", str(threads)] if self.has_threads else []
        with tempfile.TemporaryDirectory() as scratch:
            stats = Path(scratch, "stats.json")
            cost = cost_of([str(self.path), "run", *words, *option, "--stats", str(stats)])
            cost.stats = json.loads(stats.read_text())
        return cost

    def quickest(self, words: Sequence[str], repeat: int) -> Cost:
        return min((self.run(words) for _ in range(repeat)), key=lambda cost: cost.cpu)


def in_turn(rivals: Sequence[tuple[Heddle, int]], words: Sequence[str], repeat: int) -> list[list[Cost]]:
    """The runs of each binary and thread count. They take turns, so a change in load falls on all alike."""
    rounds = [[heddle.run(words, threads) for heddle, threads in rivals] for _ in range(repeat)]
    return [list(runs) for runs in zip(*rounds)]


def median(runs: Sequence[Cost]) -> Cost:
    return Cost(
        statistics.median(run.cpu for run in runs),
        statistics.median(run.wall for run in runs),
        statistics.median(run.megabytes for run in runs),
    )


def name_of(case: Path) -> str:
    return case.absolute().parent.name if case.name == "case.toml" else case.stem


def npy_bytes(path: Path) -> int:
    """The size of a NumPy file's elements. From version 2 on, the header's length takes four bytes."""
    with path.open("rb") as file:
        version = file.read(8)[6]
        header = int.from_bytes(file.read(2 if version == 1 else 4), "little")
        return path.stat().st_size - file.tell() - header


def buffer_megabytes(case: Path) -> float:
    """The size of a launch file's buffers, which any simulator has to hold."""
    size = 0
    for buffer in tomllib.loads(case.read_text(encoding="utf-8-sig")).get("buffers", {}).values():
        if "file" in buffer:
            size += npy_bytes(case.parent / buffer["file"])
        else:
            size += buffer["count"] * int(buffer["type"][1:]) // 8
    return size / MEGABYTE


def spread(figures: Sequence[float], digits: int = 0) -> str:
    mean, least, most = (
        f"{value:,.{digits}f}" for value in (statistics.geometric_mean(figures), min(figures), max(figures))
    )
    return f"{mean} (geometric mean; from {least} to {most})"


def print_most_memory(beyond: Sequence[tuple[float, str]]) -> None:
    megabytes, name = max(beyond)
    print(f"most memory beyond the buffers: {megabytes:.0f} MB ({name})")
