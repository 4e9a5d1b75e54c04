"""The cycles that the model took on each recorded kernel when a change in timing was last accepted."""
import json
from collections.abc import Mapping
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
SILICON = ROOT / "testbench/data/silicon"
FILE = ROOT / "testbench/tests/system/cycle_baseline.json"
# The H100's cycles are recorded for these folders of kernels, and only its values for the last of FOLDERS.
MEASURED_FOLDERS = ("unseen", "applications", "kernels", "heldout", "more-kernels", "hopper/kernels")
FOLDERS = (*MEASURED_FOLDERS, "further")


def cases(folder: str) -> list[Path]:
    return sorted(path.parent for path in (SILICON / folder).glob("*/case.toml"))


def read(folder: str) -> dict[str, list[int]]:
    """For each kernel, the cycles of each launch with --cold."""
    cycles: dict[str, list[int]] = json.loads(FILE.read_text())[folder]
    return cycles


def text(folders: Mapping[str, Mapping[str, list[int]]]) -> str:
    """A line for each kernel, so that a diff names those that changed."""
    parts = []
    for folder, kernels in folders.items():
        lines = ",\n".join(f"    {json.dumps(name)}: {cycles}" for name, cycles in kernels.items())
        parts.append(f"  {json.dumps(folder)}: {{\n{lines}\n  }}")
    return "{\n" + ",\n".join(parts) + "\n}\n"
