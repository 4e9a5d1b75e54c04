"""Kernels and programs that use wgmma, bulk copies and clusters, against what the H100 did."""
import re
import statistics

import cycle_baseline
from harness import SILICON, Scratch, needs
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

    def test_an_older_gpu_says_what_it_lacks(self):
        self.fails(2, ["run", *named("wgmma_rounding"), "--gpu", "a100"], "no warpgroup instructions")


class MbarrierTest(Scratch):
    def result(self, body, threads):
        source = f""".version 8.3
.target sm_90
.address_size 64
.entry k(.param .u64 base) {{
  .reg .b32 own, word; .reg .b64 out; .reg .pred p;
  .shared .align 16 .b8 memory[512];
  ld.param.u64 out, [base];
  mov.u32 own, memory;
  mov.u32 word, %tid.x;
  mad.lo.u32 own, word, 16, own;
  mad.wide.u32 out, word, 4, out;
  mbarrier.init.shared.b64 [own], 1;
  {body}
  st.global.u32 [out], word;
}}"""
        return self.saved("out", self.write("k.ptx", source), "--grid", 1, "--block", threads,
                          "--arg", f"out=u32:{threads}", "--max-cycles", 100000)

    def test_its_memory_can_be_reused_after_inval(self):
        body = """bar.sync 0; mbarrier.arrive.shared.b64 _, [own]; bar.sync 0;
                  mbarrier.inval.shared.b64 [own]; bar.sync 0; st.shared.u32 [own], 77;
                  nanosleep.u32 2000; bar.sync 0; ld.volatile.shared.u32 word, [own];"""
        self.assertEqual(self.result(body, 32), 32 * [77])

    def test_a_lone_block_can_store_to_itself(self):
        body = """mbarrier.arrive.expect_tx.shared.b64 _, [own], 4; mov.u32 word, 77;
                  st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.u32 [own + 8], word, [own];
                  again: mbarrier.try_wait.parity.shared.b64 p, [own], 0; @!p bra again;
                  ld.shared.u32 word, [own + 8];"""
        self.assertEqual(self.result(body, 1), [77])


class HopperKernelsLongTest(Hopper):
    def test_values_and_cycles(self):
        self.assertEqual(len(self.run_against_baseline(FOLDER)), 11)


@needs("ptxas", "nvdisasm")
class NvidiasHopperKernelsLongTest(Hopper):
    def test_values(self):
        self.passes(CASES, "--functional", "--code", "sass")


@needs("ptxas", "nvdisasm")
class HopperCyclesSignoffTest(Hopper):
    def test_both_front_ends(self):
        for code in "ptx", "sass":
            with self.subTest(code):
                runs = {case: self.launches(case, "--cold", "--code", code) for case in CASES}
                self.expect_the_hardwares_cycles(runs)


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
