"""`heddle rtl list` and `new`, and designs with the standard pins that start from a shell."""
import os
import tempfile
import unittest

from harness import ROOT, SILICON, Scratch, needs
from test_waves import DEMO

DESIGNS = ROOT / "testbench/tests/system/designs"
ONE_SM = ["--set", "chip.sms=1"]
# The designs share a cache, and with it one build of Verilator's runtime.
ENVIRONMENT = os.environ | {"HEDDLE_RTL_FLAGS": "-O0"}


def setUpModule():
    ENVIRONMENT["XDG_CACHE_HOME"] = unittest.enterModuleContext(tempfile.TemporaryDirectory())


class Blocks(Scratch):
    def heddle(self, *words, **more):
        return super().heddle(*words, **{"env": ENVIRONMENT} | more)

    def names(self):
        return [line.split()[0] for line in self.heddle("rtl", "list").stdout.splitlines()]

    def design(self, block, body="", ports=""):
        """The arguments that run a block's shell, with `body` in place of its idle outputs."""
        self.heddle("rtl", "new", block, block)
        top = self.folder / block / f"heddle_{block.replace('-', '_')}.sv"
        text = top.read_text().replace("rst_ni,", f"rst_ni, {ports}", 1)
        top.write_text(text[:text.index("  // Your design")] + body + "endmodule\n" if body else text)
        return ["--rtl-dir", block, f"--{block}"]


class CommandsTest(Blocks):
    def test_every_block_that_is_listed_has_an_option_and_a_shell(self):
        names = self.names()
        self.assertGreaterEqual(set(names), {"fetch", "issue", "register-file", "lanes", "l1", "l2", "dram"})
        self.assertEqual(len(names), 28)
        helps = [self.heddle(command, "--help").stdout for command in ("run", "exec", "sweep")]
        manual = (ROOT / "docs/own-verilog.md").read_text()
        for name in names:
            for text in helps:
                self.assertIn(f"--{name} MODE", text)
            self.assertIn(f"`{name}`", manual)
            shell = self.heddle("rtl", "new", name, "shells").stdout.split()[0]
            self.assertIn("What it owes:\n// - ", (self.folder / shell).read_text())

    def test_new_replaces_no_work(self):
        self.heddle("rtl", "new", "register_file", "mine")
        self.write("mine/heddle_register_file.sv", "a week's work")
        (self.folder / "mine/heddle_bundles_pkg.sv").unlink()
        self.fails(2, ["rtl", "new", "register-file", "mine"], "_file.sv: error: this file exists")
        self.assertEqual((self.folder / "mine/heddle_register_file.sv").read_text(), "a week's work")
        self.assertFalse((self.folder / "mine/heddle_bundles_pkg.sv").exists())

    def test_bad_usage(self):
        self.fails(2, ["rtl"], "rtl list", "rtl new")
        self.assertIn("rtl replay", self.heddle("rtl", "--help").stdout)
        self.assertIn("BLOCK", self.heddle("help", "rtl", "new").stdout)
        self.fails(2, ["rtl", "lst"], "did you mean 'rtl list'")
        self.fails(2, ["rtl", "new", "issue"], "takes a block and a folder")
        self.fails(2, ["rtl", "new", "alu", "mine"], "there is no block 'alu'", "lanes")
        self.write("file", "")
        self.fails(2, ["rtl", "new", "issue", "file"], "file")
        self.fails(2, ["run", self.case(), "--fetch", "rtl"], "no Verilog of its own", "heddle rtl new fetch")

    def test_a_block_without_work_is_noted(self):
        self.assertNotIn("no work", self.heddle("run", self.case(), "--lsu", "rtl").stderr)
        self.write("idle.ptx", ".version 8.0\n.target sm_90\n.address_size 64\n.entry idle() { ret; }\n")
        self.assertIn("the block 'lsu' had no work",
                      self.heddle("run", "idle.ptx", "--block", 32, "--lsu", "rtl").stderr)


@needs("verilator", "c++")
class ShellsLongTest(Blocks):
    SAMPLE = ["barrier", "write-back", "texture", "fetch", "lsu", "l1", "l2", "dram"]

    def blocks(self):
        return self.SAMPLE

    def test_each_shell_builds_and_is_told_what_it_has_not_done(self):
        unused_by_the_demo = {"context-store", "sfu", "fp64", "tensor", "shuffle", "constant-cache",
                              "texture", "mbarrier", "tma", "cluster-port", "warpgroup"}
        verdicts = {"barrier": (3, "may be the cause: it has not resumed warp"),
                    "write-back": (1, "has not written the early result")}
        for name in self.blocks():
            with self.subTest(name):
                words = ["run", DEMO, *ONE_SM, *self.design(name)]
                if name in unused_by_the_demo:
                    self.assertIn(f"the block '{name}' had no work", self.heddle(*words, "rtl").stderr)
                    continue
                status, verdict = verdicts.get(name, (3, "has hung since cycle"))
                self.fails(status, [*words, "rtl"], verdict, "heddle-failure")
                self.fails(1, [*words, "lockstep"], "the Verilog and the model differ on", "heddle-failure")


class ShellsSignoffTest(ShellsLongTest):
    def blocks(self):
        return [name for name in self.names() if name not in self.SAMPLE]


@needs("verilator", "c++")
class StandardPinsLongTest(Blocks):
    def memory_queue(self):
        return self.design("memory-queue", (DESIGNS / "memory_queue_body.svh").read_text(),
                           "input logic [31:0] cfg_sm_texture_depth_i, input logic [63:0] cycle_i,")

    def test_designs_with_their_own_timing_give_the_right_values(self):
        words = self.memory_queue() + ["rtl"]
        words += self.design("write-back", (DESIGNS / "write_back_body.svh").read_text(),
                             "output logic active_o, input logic cfg_sm_dependences_i,")
        words += ["rtl", "--lsu", "lockstep", "--set", "chip.sms=2", "--check"]
        for case in (DEMO, SILICON / "kernels/nested_branches"):
            launches = self.launches(case, *words)
            for other in ("--no-sleep", "--pins"):
                self.assertEqual(self.launches(case, *words, other), launches)
        run = self.heddle("run", DEMO, *words, "--vcd", "run.vcd", "--report", "run.html")
        self.assertIn("your Verilog has no heddle_lsu, so Heddle's runs", run.stderr)
        self.assertIn("u_protocol", (self.folder / "run.vcd").read_text())

    def test_broken_rules(self):
        words = ["run", DEMO, *ONE_SM, *self.memory_queue(), "rtl", "--set"]
        reports = {2: ["changed issued_valid_o between two clock edges"],
                   3: ["has dequeued_valid_o high after its reset"],
                   4: ["the item on issued_o while issued_ready_i was low", "demo.ptx:"],
                   5: ["sent a bad item on issued_o: MicroOp.holds is 15", "demo.ptx:"],
                   6: ["another block cannot take", "gpu.sm0.memory_port: operation_i: "]}
        for flaw, messages in reports.items():
            with self.subTest(flaw):
                self.fails(1, [*words, f"sm.texture.depth={flaw}"], "gpu.sm0.memory_queue", *messages)

    def test_ports_that_do_not_fit(self):
        words = self.design("decode", ports="input logic [1:0] cfg_sm_max_warps_i,")
        self.fails(2, ["run", DEMO, *words, "rtl"], "cfg_sm_max_warps_i has 2 bits, too few for its value 64")
        words = self.design("sfu", ports="input logic cfg_sm_warps_i,")
        self.fails(2, ["run", DEMO, *words, "rtl"], "the input cfg_sm_warps_i is not one that Heddle drives")
