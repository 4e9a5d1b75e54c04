"""The manual's links and paths lead somewhere."""
import re
import unittest
from collections.abc import Iterator
from pathlib import Path

from harness import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FOLDERS = "isa|systemc|testbench|rtl|scripts|waves|docs|\\.ci"
RELATIVE_LINK = re.compile(r"\]\((?!\w+:)([^)\s]+)\)")
OUTPUTS = (".vcd", ".fst")  # that a command on the page writes


def prose(page: Path) -> str:
    return re.sub(r"(?ms)^```.*?^```", "", page.read_text())


def anchors(page: Path) -> set[str]:
    headings = re.findall(r"(?m)^#+ (.*)$", prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def expanded(pattern: str) -> Iterator[str]:
    """As the shell expands a{b,c}."""
    choice = re.search(r"\{([^{}]*)\}", pattern)
    if not choice:
        yield pattern
        return
    for word in choice[1].split(","):
        yield from expanded(pattern[:choice.start()] + word + pattern[choice.end():])


def paths(page: Path) -> Iterator[str]:
    """In backticks or a code block. A word in capitals, such as NAME, stands for any name."""
    for code in re.findall(r"(?s)```.*?```|`[^`]+`", page.read_text()):
        for path in re.findall(rf"(?<![\w/.<-])(?:{FOLDERS})/[\w./*{{}},-]*", code):
            yield from expanded(re.sub(r"\b[A-Z]{3,}\b", "*", path.rstrip(".,")))


class DocsTest(unittest.TestCase):
    maxDiff = None

    def test_every_relative_link_leads_to_a_file_and_its_heading(self) -> None:
        links = [(page, link) for page in PAGES for link in RELATIVE_LINK.findall(prose(page))]
        self.assertGreater(len(links), len(PAGES))
        broken = []
        for page, link in links:
            name, _, anchor = link.partition("#")
            target = page.parent / name if name else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {link}")
        self.assertEqual(broken, [])

    def test_every_path_in_the_repository_exists(self) -> None:
        named = [(page, path) for page in PAGES for path in paths(page) if not path.endswith(OUTPUTS)]
        self.assertGreater(len(named), len(PAGES))
        self.assertEqual([f"{page.name}: {path}" for page, path in named if not any(ROOT.glob(path))], [])
