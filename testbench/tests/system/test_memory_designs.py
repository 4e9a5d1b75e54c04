"""--l2 and --dram, with the small Verilog designs of memory_designs/, right and wrong."""
import os
import shutil
import tempfile
import unittest
from pathlib import Path

from harness import ROOT, SAXPY_RESULT, Scratch, needs

DESIGNS = Path(__file__).parent / "memory_designs"
DEMO = ROOT / "testbench/kernels/demo/case.toml"
FEW_SLICES = ["--set", "memory.l2.slices=8", "--set", "chip.sms=4"]
ENVIRONMENT = os.environ | {"HEDDLE_RTL_FLAGS": "-O0"}


def setUpModule():
    ENVIRONMENT["XDG_CACHE_HOME"] = unittest.enterModuleContext(tempfile.TemporaryDirectory())


@needs("verilator", "c++")
class MemoryDesignsLongTest(Scratch):
    def heddle(self, *words, **more):
        return super().heddle(*words, **{"env": ENVIRONMENT} | more)

    def designs(self, file=None, old="", new=""):
        """The options that name a copy of the designs, with one edit."""
        shutil.copytree(DESIGNS, self.folder / "rtl")
        shutil.copy(ROOT / "rtl/common/heddle_bundles_pkg.sv", self.folder / "rtl")
        if file:
            path = self.folder / "rtl" / file
            self.assertEqual(path.read_text().count(old), 1, old)
            path.write_text(path.read_text().replace(old, new))
        return ["--rtl-dir", "rtl", *FEW_SLICES]

    def test_each_design_and_both_give_the_demos_result(self):
        words = self.designs()
        for blocks in (["--l2", "rtl"], ["--dram", "rtl"], ["--l2", "rtl", "--dram", "rtl"]):
            [launch] = self.launches(DEMO, *words, *blocks, "--check")
            self.assertGreater(launch["l2_read_sectors"], 8192)
            self.assertGreater(launch["dram_read_bytes"], 32 * 8192)
            self.assertEqual(launch["l2_atomic_sectors"], 0)
        self.assertRegex(self.heddle("run", DEMO, *words, "--dram", "rtl").stdout, r"row hits +unknown, at")

    def test_a_gpu_with_one_partition_and_a_waveform(self):
        words = [*self.designs(), "--l2", "rtl", "--dram", "rtl", "--set", "memory.l2.partitions=1"]
        self.assertEqual(self.saved("y", self.case(), *words, "--trace-scope", "gpu", "--vcd", "run.vcd"),
                         SAXPY_RESULT)
        for name in ("snoop_i", "cell_read_o", "dram_port_q"):
            self.assertIn(name, (self.folder / "run.vcd").read_text())

    def test_lockstep_finds_that_their_timing_is_not_the_models(self):
        words = ["run", self.case(), *self.designs()]
        self.fails(1, [*words, "--l2", "lockstep"], "gpu.memory.l2.slice", "and the model differ on")
        self.fails(1, [*words, "--dram", "lockstep"], "gpu.memory.dram.channel", "and the model differ on")

    def test_an_l2_that_forgets_its_dirty_bytes_gives_a_wrong_result(self):
        words = self.designs("heddle_l2.sv", "line.dirty | request_q.byte_enables", "line.dirty")
        self.assertNotEqual(self.saved("y", self.case(), *words, "--l2", "rtl"), SAXPY_RESULT)

    def test_an_l2_that_answers_no_snoop_has_hung(self):
        words = self.designs("heddle_l2.sv", "state_q <= ReplyToSnoop;", "")
        self.fails(3, ["run", self.case(), *words, "--l2", "rtl", "--save", "saved"], "has hung", "snoop")

    def test_a_channel_that_answers_another_id_is_told_so(self):
        words = self.designs("heddle_dram.sv", "cell_data_data_i.id,", "cell_data_data_i.id + 16'd99,")
        self.fails(1, ["run", self.case(), *words, "--dram", "rtl"], "for id 99, which is not in flight")

    def test_the_untouched_shells_are_told_what_they_owe(self):
        for block in ("l2", "dram"):
            self.heddle("rtl", "new", block, block)
            self.fails(3, ["run", self.case(), f"--{block}", "rtl", "--rtl-dir", block], "has hung")
