"""The tables of scripts/bench that compare Heddle with itself: two binaries, or several thread counts."""
import re
import statistics
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lib.bench_runs import Heddle, buffer_megabytes, in_turn, median, name_of, print_most_memory

# Starting up is much of a shorter run, so the longer ones get a mean of their own.
LONG_SECONDS = 1.0
# The only statistics that may differ between runs. Others that start with "host", such as
# host_page_faults, are simulated.
HOST_TIME = re.compile(r"(host|wall|cpu)_(\w+_)?(seconds|time)")


@dataclass
class SpeedUp:
    kernel: str
    before: float  # seconds
    after: float

    @property
    def ratio(self) -> float:
        return self.before / self.after


def summary(title: str, speedups: Sequence[SpeedUp], baseline: str) -> str:
    long = [each for each in speedups if each.before > LONG_SECONDS]
    lines = [f"{title}:"]
    for label, group in (("all kernels", speedups), (f"those that take {baseline} over a second", long)):
        if group:
            mean = statistics.geometric_mean(each.ratio for each in group)
            least = min(group, key=lambda each: each.ratio)
            lines.append(
                f"  {label} ({len(group)}): geometric mean {mean:.2f}, "
                f"least {least.ratio:.2f} ({least.kernel})"
            )
    return "\n".join(lines)


def compare_binaries(
    this: Heddle, other: Heddle, cases: Sequence[Path], options: Sequence[str], repeat: int
) -> None:
    columns = f"{'CPU s':>9}{'wall s':>8}{'peak MB':>9}{'beyond':>8}"
    print(f"{'':20}{'this binary':>34}{'the other':>34}{'times as fast':>16}")
    print(f"{'kernel':20}{columns}{columns}{'CPU':>9}{'wall':>7}")
    speedups, beyond = [], []
    for case in cases:
        ours, theirs = map(median, in_turn([(this, 1), (other, 1)], [str(case), *options], repeat))
        name, buffers = name_of(case), buffer_megabytes(case)
        speedups.append(SpeedUp(name, theirs.cpu, ours.cpu))
        beyond.append((ours.megabytes - buffers, name))
        cells = "".join(
            f"{cost.cpu:9.3f}{cost.wall:8.3f}{cost.megabytes:9.0f}{cost.megabytes - buffers:8.0f}"
            for cost in (ours, theirs)
        )
        print(f"{name:20}{cells}{speedups[-1].ratio:9.2f}{theirs.wall / ours.wall:7.2f}", flush=True)
    print(summary("times as fast as the other, in CPU time", speedups, "the other"))
    print_most_memory(beyond)


def simulated_values(value: Any, path: str = "") -> Iterator[tuple[str, str]]:
    """Each value of a statistics file with its path, less the host's times."""
    if isinstance(value, dict) and value:
        for key, member in value.items():
            if not HOST_TIME.fullmatch(key):
                yield from simulated_values(member, f"{path}.{key}" if path else key)
    elif isinstance(value, list) and value:
        for index, member in enumerate(value):
            yield from simulated_values(member, f"{path}[{index}]")
    else:
        yield path, repr(value)


def first_difference(expected: dict[str, Any], found: dict[str, Any]) -> str | None:
    wanted, got = dict(simulated_values(expected)), dict(simulated_values(found))
    for path in wanted | got:
        if wanted.get(path) != got.get(path):
            return f"{path} is {got.get(path, 'absent')}, not {wanted.get(path, 'absent')}"
    return None


def compare_threads(
    heddle: Heddle, counts: Sequence[int], cases: Sequence[Path], options: Sequence[str], repeat: int
) -> list[str]:
    """Returns a line for each kernel and count with a run whose statistics differ from the first run's."""
    print(
        f"{'kernel':20}"
        + "".join(f"{f'wall s, {count}':>12}" for count in counts)
        + "".join(f"{f'speed-up, {count}':>14}" for count in counts[1:])
        + f"{'peak MB':>9}{'beyond':>8}"
    )
    speedups: dict[int, list[SpeedUp]] = {count: [] for count in counts[1:]}
    differences, beyond = [], []
    for case in cases:
        runs = in_turn([(heddle, count) for count in counts], [str(case), *options], repeat)
        name, costs = name_of(case), [median(each) for each in runs]
        for count, each in zip(counts, runs):
            found = (first_difference(runs[0][0].stats, run.stats) for run in each)
            if difference := next(filter(None, found), None):
                differences.append(f"{name} with --threads {count}: {difference}")
        for count, cost in zip(counts[1:], costs[1:]):
            speedups[count].append(SpeedUp(name, costs[0].wall, cost.wall))
        peak = max(cost.megabytes for cost in costs)
        beyond.append((peak - buffer_megabytes(case), name))
        print(
            f"{name:20}"
            + "".join(f"{cost.wall:12.3f}" for cost in costs)
            + "".join(f"{column[-1].ratio:14.2f}" for column in speedups.values())
            + f"{peak:9.0f}{beyond[-1][0]:8.0f}",
            flush=True,
        )
    first = f"--threads {counts[0]}"
    for count, column in speedups.items():
        print(summary(f"speed-up of --threads {count} over {first}, in wall time", column, first))
    print_most_memory(beyond)
    if not differences:
        print("the statistics are identical for every count")
    return differences
