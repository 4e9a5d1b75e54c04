"""The presets of older GPUs reproduce their published figures."""
import sys

from harness import HEDDLE, ROOT, Scratch


class Published(Scratch):
    def check(self, gpu, figures):
        table = self.call(sys.executable, "-B", ROOT / "scripts/published", gpu, "--heddle", HEDDLE).stdout
        self.assertEqual(table.count(f"| `{gpu}` |"), figures)


class LatenciesTest(Published):
    def test_a100(self):
        self.check("a100", 4)


class WholeChipsLongTest(Published):
    def test_g80(self):
        self.check("g80", 10)

    def test_gt200(self):
        self.check("gt200", 46)

    def test_p100(self):
        self.check("p100", 4)
