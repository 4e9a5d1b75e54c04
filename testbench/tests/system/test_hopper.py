"""Kernels and programs that use wgmma, bulk copies and clusters, against what the H100 did."""
import re
import statistics

import cycle_baseline
from harness import SILICON, needs
from test_exec import SHARED, Compiling
from test_recordings import Recordings, recorded, total, verilog

FOLDER = "hopper/kernels"
CASES = cycle_baseline.cases(FOLDER)


def named(*names):
    return [SILICON / FOLDER / name for name in names]


class Hopper(Recordings):
    def expect_the_hardwares_cycles(self, runs):
        errors = {case.name: abs(total(launches, "cycles") / total(recorded(case), "cycles") - 1)
                  for case, launches in runs.items()}
        self.assertEqual(len(errors), 11)
        self.assertLessEqual(statistics.mean(errors.values()), 0.08, errors)
        self.assertLessEqual(max(errors.values()), 0.2, errors)


class HopperKernelsTest(Hopper):
    def test_a_product_rounds_as_the_hardware_does(self):
        for options in ["--check"], ["--functional", "--sanitize"], verilog("lockstep"):
            self.passes(named("wgmma_rounding"), *options)

    def test_an_older_gpu_names_the_unit_that_it_lacks(self):
        self.fails(2, ["run", *named("wgmma_rounding"), "--gpu", "a100"], "sm.warpgroup.present")


class HopperKernelsLongTest(Hopper):
    def test_values_and_cycles(self):
        self.expect_the_hardwares_cycles(self.run_against_baseline(FOLDER))


@needs("ptxas", "nvdisasm")
class NvidiasHopperKernelsLongTest(Hopper):
    def test_values_and_cycles(self):
        self.expect_the_hardwares_cycles({case: self.launches(case, "--cold", "--code", "sass") for case in CASES})


@needs("nvcc")
class HopperPrograms(Compiling):
    def expect_recordings(self, *modes):
        sources = sorted((SILICON / "hopper/programs").glob("*.cu"))
        self.assertEqual(len(sources), 5)
        for source in sources:
            flags = re.search(r"^// nvcc: (.*)", source.read_text(), re.MULTILINE)
            self.expect_recording(source, *modes, flags=flags[1].split() if flags else SHARED)


class HopperProgramsLongTest(HopperPrograms):
    def test_timed(self):
        self.expect_recordings()


@needs("nvdisasm")
class HopperProgramsSignoffTest(HopperPrograms):
    def test_in_other_modes(self):
        self.expect_recordings(["--functional"], ["--check"], ["--code", "sass"])


class HopperKernelsSignoffTest(Hopper):
    def test_against_the_reference(self):
        self.passes(CASES, "--check")

    def test_the_sanitizer_is_silent(self):
        self.passes(CASES, "--functional", "--sanitize")

    def test_in_lockstep(self):
        self.passes(CASES, *verilog("lockstep"))
