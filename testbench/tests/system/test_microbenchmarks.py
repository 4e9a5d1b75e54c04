"""Each launch of the microbenchmarks against what the H100 measured, with the machine code that it ran."""
from functools import partial

import microbenchmarks
from harness import Scratch, needs

# For each case: how many launches are within 10%, and how many are beyond 35%. docs/accuracy.md has the same
# figures. Only ever make them stricter.
REACHED = {
    "cold_start": (12, 1),
    "front_end": (24, 0),
    "hopper_bulk_copy": (74, 13),
    "hopper_cluster": (54, 14),
    "hopper_cluster_launch": (4, 2),
    "hopper_mbarrier": (43, 19),
    "hopper_mma": (59, 2),
    "hopper_wgmma": (299, 22),
    "memory_banks": (92, 0),
    "memory_cold": (25, 0),
    "memory_latency": (33, 0),
    "memory_patterns": (13, 0),
    "memory_rates": (54, 0),
    "memory_stores": (24, 3),
    "memory_streams": (36, 3),
    "memory_tlb": (9, 0),
    "shared_counting": (10, 0),
    "sm": (77, 0),
}
HOPPER = [case for case in microbenchmarks.cases() if case.name.startswith("hopper_")]


@needs("ptxas", "nvdisasm")
class Microbenchmarks(Scratch):
    def run_case(self, case, *options):
        # A case that times itself fails its expectation as soon as one of its times is off.
        done = self.heddle("run", case, "--code", "sass", "--stats", "stats.json", *options, status=None)
        self.assertIn(done.returncode, (0, 1) if "--save" in options else (0,), done.stderr)
        return self.statistics()["launches"]

    def check(self, cases):
        self.assertTrue(cases)
        for case in cases:
            with self.subTest(case.name):
                run = partial(self.run_case, case)
                launches = microbenchmarks.compare(case, self.folder / case.name, run)
                errors = {f"{index} {launch['kernel']}": round(pair.error, 4)
                          for index, (launch, pair) in enumerate(launches) if abs(pair.error) > 0.1}
                close, far = REACHED[case.name]
                self.assertGreaterEqual(len(launches) - len(errors), close, errors)
                self.assertLessEqual(sum(abs(error) > 0.35 for error in errors.values()), far, errors)


class WholeChipMicrobenchmarksLongTest(Microbenchmarks):
    CASES = ("memory_cold", "memory_streams")

    def test_launches(self):
        self.check([microbenchmarks.FOLDER / name for name in self.CASES])


class OtherMicrobenchmarksLongTest(Microbenchmarks):
    def test_launches(self):
        self.check([case for case in microbenchmarks.cases()
                    if case.name not in WholeChipMicrobenchmarksLongTest.CASES and case not in HOPPER])


class HopperMicrobenchmarksSignoffTest(Microbenchmarks):
    def test_launches(self):
        self.check(HOPPER)
