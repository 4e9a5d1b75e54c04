"""Shuffles, votes, matches and reductions between lanes at different places, against what the H100 gave."""
from harness import SILICON, Scratch

CASES = sorted(path.parent for path in SILICON.glob("further/exchange_*/case.toml"))


class ExchangesTest(Scratch):
    def pass_with(self, *options):
        self.assertTrue(CASES)
        for case in CASES:
            with self.subTest(case.name):
                self.assertIn("as expected", self.heddle("run", case, "--set", "chip.sms=1", *options).stdout)

    def test_in_lockstep_with_the_verilog(self):
        self.pass_with("--sync-stack", "lockstep", "--scoreboard", "lockstep")

    def test_with_the_fewest_registers(self):
        self.pass_with("--max-registers", "16")

    def test_on_another_chip_with_independent_threads(self):
        self.pass_with("--gpu", "a100")
