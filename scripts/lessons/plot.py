"""The panels of a figure. `heddle plot` draws them, as testbench/tools/plot/figure.h describes."""
import json
from dataclasses import dataclass, field
from typing import Mapping, Sequence

Points = Sequence[tuple[float, float]]


@dataclass
class Lines:
    title: str
    x_label: str
    y_label: str
    series: Mapping[str, Points]
    x_base: int = 2  # of a logarithmic scale, or 0
    y_base: int = 0
    guides: Mapping[str, Points] = field(default_factory=dict)  # grey lines, named at their ends
    y_ticks: Sequence[float] = ()  # in place of those that the values would give
    joined: bool = True


@dataclass
class Bars:
    title: str
    unit: str
    values: Mapping[str, float]


@dataclass
class Spans:
    """Rows of (start, end, kind), in groups that have a heading."""

    title: str
    x_label: str
    groups: Mapping[str, Sequence[Sequence[tuple[float, float, str]]]]
    ticks: bool = True


Panel = Lines | Bars | Spans


def as_json(panels: Sequence[Panel]) -> str:
    return json.dumps([{"kind": type(panel).__name__, **vars(panel)} for panel in panels])
