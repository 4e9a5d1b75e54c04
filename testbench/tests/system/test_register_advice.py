"""A block that needs too many registers is refused with advice, and each piece of advice works."""
import re

from harness import SILICON, Scratch

RUN = ["run", SILICON / "kernels/device_calls", "--functional"]


class RegisterAdviceTest(Scratch):
    def advice(self, registers):
        return self.heddle(*RUN, "--set", f"sm.registers.count={registers}", status=2).stderr

    def test_where_no_block_fits_it_asks_only_for_a_larger_register_file(self):
        advice = self.advice(1024)
        self.assertIn("not even the smallest block fits", advice)
        self.assertNotIn("at most", advice)
        self.assertNotIn("--max-registers", advice)
        count = re.search(r"raise sm.registers.count to (\d+)", advice)[1]
        self.heddle(*RUN, "--set", f"sm.registers.count={count}")

    def test_it_names_a_register_limit_that_fits(self):
        limit = re.search(r"--max-registers (\d+)", self.advice(3072))[1]
        self.heddle(*RUN, "--set", "sm.registers.count=3072", "--max-registers", limit)
