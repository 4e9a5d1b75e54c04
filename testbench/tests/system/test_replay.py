"""`heddle run --record`, `heddle rtl replay`, and the plain bench of `heddle rtl bench` in two simulators."""
import os
import re
import resource
import shutil
import subprocess
import unittest

from harness import FORMATS, ROOT, SAXPY, SILICON, Scratch, capped, needs
from test_waves import DEMO

CLASSIC = ["--set", "sm.dependences=scoreboard"]
ONE_SM = ["--set", "chip.sms=1"]
VERILATOR, ICARUS = "# Verilator", "# Icarus"
STACK_BANK = "heddle_sync_stack_bank.sv"
WRONG_PC = (STACK_BANK, "<= next_pc;", "<= next_pc | 32'h8000;")
NO_RESET = (STACK_BANK, "if (!rst_ni) redirect_valid_o <= 1'b0;", "if (!rst_ni) ;")
PC_REPORT = r"cycle \d+: redirect_data_o\[\d+:\d+\] \(slot \d, pc\) is 'h80(\w\w), but the recording has 'h\1"


def icarus_version():
    if not shutil.which("iverilog"):
        return 0
    banner = subprocess.run(["iverilog", "-V"], capture_output=True, text=True).stdout
    return int(re.search(r"version (\d+)", banner)[1])


needs_icarus = unittest.skipIf(icarus_version() < 13, "needs Icarus Verilog 13 or later")


class Recordings(Scratch):
    def record(self, block, *words, case=DEMO, status=0):
        self.heddle("run", case, *words, "--record", f"{block}.ports", "--record-block", block, status=status)
        return f"{block}.ports"

    def replay(self, *words):
        return self.heddle("rtl", "replay", *words).stdout.strip()

    def edit(self, name, old, new):
        text = (self.folder / name).read_text()
        self.assertIn(old, text)
        self.write(name, text.replace(old, new, 1))

    def project(self, block, *changes):
        """The options for a copy of a folder of rtl/, changed by each (file, old text, new text)."""
        shutil.rmtree(self.folder / "mine", ignore_errors=True)
        shutil.copytree(ROOT / "rtl" / block, self.folder / "mine")
        for name, old, new in changes:
            self.edit(f"mine/{name}", old, new)
        return ["--rtl-dir", "mine"]

    def bench(self, recording, *words, folder="bench"):
        shutil.rmtree(self.folder / folder, ignore_errors=True)
        self.printed = self.heddle("rtl", "bench", recording, folder, *words).stdout

    def simulate(self, simulator, passes=True):
        """Runs the commands that were printed for it, and returns what they wrote."""
        commands = re.search(rf"(?ms)^{simulator}.*?(?=^# |\Z)", self.printed)[0]
        environment = os.environ | {"MAKEFLAGS": "OPT_FAST=-O0 OPT_GLOBAL=-O0"}
        done = self.call("sh", "-c", commands, status=None, env=environment,
                         preexec_fn=capped(resource.RLIMIT_CORE, 0))
        self.assertEqual((done.returncode == 0, "\nPASS" in "\n" + done.stdout), (passes, passes),
                         done.stderr[-2000:] + done.stdout[-2000:])
        return done.stdout + done.stderr

    def check_bad_vectors(self, *program):
        whole = (self.folder / "bench/vectors.txt").read_text()
        first_item = re.search(r"item .*\n", whole)[0]
        cuts = [0, 25, whole.index("\ncycle"), whole.index("item") + 7, len(whole) // 2, whole.rindex("end"),
                -2]
        texts = [(whole[:cut], "cut short") for cut in cuts] + [
            (whole.replace(first_item, 2 * first_item, 1), "items are missing"),
            (whole.replace("sync-stack", "lsu"), "for the block lsu"),
            (whole.replace("item 0 0", "item 0 1", 1), "out of range"),
            (whole.replace("key sm.divergence", "key other"), "a key that the design takes is missing"),
            (whole[:whole.index("\ncycle")] + "\nend 0 32\n", "sent nothing"),
            (None, "cannot open the vectors")]
        for text, message in texts:
            with self.subTest(message):
                name = "absent.txt" if text is None else self.write("bad.txt", text).name
                done = self.call(*program, f"+vectors={name}", status=None,
                                 preexec_fn=capped(resource.RLIMIT_CORE, 0))
                self.assertNotEqual(done.returncode, 0)
                self.assertRegex(done.stdout + done.stderr, f"{name}: .*{message}")


class RecordTest(Recordings):
    def test_a_recording_changes_no_cycle_and_replays(self):
        plain = self.launches(self.case(), *ONE_SM)
        self.assertEqual(self.launches("case.toml", *ONE_SM, "--record", "lsu.ports", "--record-block",
                                       "lsu"), plain)
        # Each of 8 warps makes two loads, which get replies, and a store.
        self.assertRegex(self.replay("lsu.ports"),
                         r"^40 inputs and 72 outputs in \d+ cycles, all as recorded$")

    def test_the_first_format_still_replays(self):
        self.assertRegex(self.replay(FORMATS / "lsu.ports"), r"^40 inputs and 72 outputs in 3458 cycles")

    def test_another_copy_and_another_gpu(self):
        self.record("lsu", "--gpu", "g80", "--record-index", 1, case=self.case())
        self.assertIn("all as recorded", self.replay("lsu.ports"))
        self.fails(2, ["run", "case.toml", *ONE_SM, "--record", "x", "--record-block", "lsu",
                       "--record-index", 1],
                   "copy 1 of the block 'lsu' is not in the chip")

    def test_a_kernel_that_faults_leaves_what_came_before(self):
        short = self.case(SAXPY.replace("count = 256\nfill = 1.0", "count = 200\nfill = 1.0"))
        self.assertIn("all as recorded", self.replay(self.record("lsu", *ONE_SM, case=short, status=3)))

    def test_a_run_that_is_stopped_in_the_middle_of_an_access(self):
        """What the design sends after the recording's last cycle is then no difference."""
        for limit in range(652, 668, 3):
            self.record("lsu", *ONE_SM, "--max-cycles", limit, case=self.case(), status=3)
            self.assertIn("all as recorded", self.replay("lsu.ports"))

    def test_bad_usage(self):
        run = ["run", self.case(), "--record", "x.ports"]
        self.fails(2, run, "needs both --record and --record-block")
        self.fails(2, [*run, "--record-block", "alu"], "there is no block 'alu'")
        self.fails(2, [*run, "--record-block", "lsu", "--lsu", "rtl"], "must be the model")
        self.fails(2, [*run, "--record-block", "lsu", "--functional"], "needs the timed model")
        self.fails(2, [*run, "--record-block", "fp64"], "had no input")
        self.assertFalse((self.folder / "x.ports").exists())
        self.fails(2, ["rtl", "replay"], "takes a file")
        self.fails(2, ["rtl", "replay", "absent"], "absent: error: cannot read")
        self.fails(2, ["rtl", "replay", "case.toml"], "case.toml: error: this is no recording")
        self.fails(2, ["rtl", "replay", self.record("decode", case="case.toml")], "no Verilog of its own")

    def test_it_replaces_no_input(self):
        self.case()
        for name in ("case.toml", "small.ptx"):
            before = (self.folder / name).read_text()
            self.fails(2, ["run", "case.toml", "--record", name, "--record-block", "lsu"], name, "replace")
            self.assertEqual((self.folder / name).read_text(), before)

    def test_a_full_disk_keeps_the_old_file(self):
        old = self.write("old.ports", "old")
        run = ["run", self.case(), "--record-block", "lsu", "--record"]
        self.fails(2, [*run, old], "old.ports: error: cannot write",
                   preexec_fn=capped(resource.RLIMIT_FSIZE, 200))
        self.assertEqual(old.read_text(), "old")
        self.assertEqual(sorted(os.listdir(self.folder)), ["case.toml", "old.ports", "small.ptx"])
        self.fails(2, [*run, "/dev/full"], "No space left")

    def test_damage_is_never_blamed_on_the_design(self):
        whole = (self.folder / self.record("lsu")).read_bytes()
        for place in range(len(whole) // 20, len(whole), len(whole) // 20):
            self.write("bad.ports", whole[:place] + bytes([whole[place] ^ 16]) + whole[place + 1:])
            self.fails(2, ["rtl", "replay", "bad.ports"], "bad.ports: error: the recording is")
        self.write("bad.ports", whole[:-2])
        self.fails(2, ["rtl", "replay", "bad.ports"], "cut short")


@needs("verilator")
class BenchFilesTest(Recordings):
    def test_verilator_has_no_warning(self):
        self.bench(self.record("sync-stack"))
        self.call("sh", "-c",
                  "cd bench && verilator --lint-only --timing --top-module heddle_bench -f bench.f")

    def test_it_replaces_no_work_and_leaves_nothing_after_an_error(self):
        ports = self.record("sync-stack")
        self.write("cut.ports", (self.folder / ports).read_bytes()[:-9])
        self.fails(2, ["rtl", "bench", "cut.ports", "bench"], "cut short")
        self.fails(2, ["rtl", "bench", ports], "and a folder")
        self.fails(2, ["rtl", "bench", self.record("decode"), "bench"], "no Verilog of its own")
        self.fails(2, ["rtl", "bench", ports, "bench", *self.project("scoreboard")],
                   "module heddle_sync_stack")
        self.fails(2, ["rtl", "bench", ports, "bench", *self.project("sync_stack"), "--rtl-parameter",
                       "Entries=1"],
                   "has no parameter 'Entries'")
        (self.folder / "mine").rename(self.folder / "my own")
        self.fails(2, ["rtl", "bench", ports, "bench", "--rtl-dir", "my own"], "cannot name a path with ' '")
        self.assertFalse((self.folder / "bench").exists())
        self.write("bench/bench.sv", "a week's work")
        self.fails(2, ["rtl", "bench", ports, "bench"], "bench.sv: error: this file exists")
        self.assertEqual(os.listdir(self.folder / "bench"), ["bench.sv"])

    def test_ports_that_do_not_fit(self):
        words = ["rtl", "bench", self.record("decode"), "bench", "--rtl-dir", "mine"]
        self.heddle("rtl", "new", "decode", "mine")
        self.edit("mine/heddle_decode.sv", "rst_ni,", "rst_ni, input logic cfg_sm_max_warp_i,")
        self.fails(2, words, "cfg_sm_max_warp_i names no key", "did you mean 'cfg_sm_max_warps_i'")
        self.edit("mine/heddle_decode.sv", " decoded_valid_o,", " valid_o,")
        self.fails(2, words, "lacks the ports decoded_valid_o")


@needs("verilator")
@needs_icarus
class IcarusTest(Recordings):
    def test_the_adapters_count_as_replay_does(self):
        for block in ("lsu", "scoreboard", "sync-stack"):
            with self.subTest(block):
                self.bench(self.record(block), folder="it's $HOME")
                self.assertIn("PASS: " + self.replay(f"{block}.ports"), self.simulate(ICARUS))

    def test_a_planted_bug_a_missing_reset_and_an_unknown_bit(self):
        self.record("sync-stack")
        for change, report in ((WRONG_PC, PC_REPORT),
                               (NO_RESET, "redirect_valid_o is 'hx after the reset"),
                               ((STACK_BANK, "<= at_barrier;", "<= 1'bz;"), r", at_barrier\) is 'hX"),
                               ((STACK_BANK, "assert ((next_head.live", "assert (1'b0 && (next_head.live"),
                                f"{STACK_BANK}:")):
            with self.subTest(report):
                self.bench("sync-stack.ports", *self.project("sync_stack", change))
                self.assertRegex(self.simulate(ICARUS, False), report)

    def test_bad_vectors(self):
        self.bench(self.record("sync-stack", case=self.case()))
        self.simulate(ICARUS)
        self.check_bad_vectors("vvp", "-N", "bench/bench.vvp")

    def test_the_rules_of_the_pins(self):
        top = "bench/heddle_lsu_block.sv"
        for name, old, new, report in (
            ("bench/heddle_skid.sv", "ready_o = !full_q;", "ready_o = 1'b1;",
             "_ready_o is 'h1, but the recording has"),
            (top, "lines_q != '0;", "lines_q != '0 || request_valid_i;",
             "line_o changed between two clock edges"),
            (top, "active_o = core_active ||", "active_o =", "_valid_o is 'h0, but"),
            (top, "{bare_result, result};", "{bare_result, result} ^ 1 << 45 + 3 * 32;",
             r"slot 0, data\[0\]\[3\]"),
        ):
            with self.subTest(report):
                self.bench(FORMATS / "lsu.ports")
                self.edit(name, old, new)
                self.assertRegex(self.simulate(ICARUS, False), report)

    def test_a_project_with_includes_macros_and_parameters(self):
        words = self.project("sync_stack", (STACK_BANK, "<= next_pc;", "<= next_pc | `FLAW;"),
                             (STACK_BANK, "<= at_barrier;", '<=\n`include "sub/barrier.svh"\n;'))
        self.write("mine/deep/macros.svh", "`define FLAW `GIVEN\n")
        self.write("headers/sub/barrier.svh", "at_barrier\n")
        self.write("mine/broken_testbench.sv", "module unused; nonsense endmodule\n")
        words += ["--rtl-include", "headers"]
        self.bench(self.record("sync-stack"), *words, "--rtl-define", "GIVEN=(1 + -1)")
        self.simulate(ICARUS)
        self.edit("mine/deep/macros.svh", "`GIVEN", "32'h8000")
        self.assertRegex(self.simulate(ICARUS, False), PC_REPORT)

        self.bench(self.record("scoreboard", *CLASSIC), *self.project("scoreboard"),
                   "--rtl-parameter", "NumRows=2")
        self.assertIn("ready_", self.simulate(ICARUS, False))

    def test_optional_pins(self):
        """One bench takes the vectors of any GPU."""
        self.bench(self.record("issue", "--gpu", "g80", case=self.case()), folder="g80")
        self.bench(self.record("issue", case="case.toml"), *self.project("issue"))
        self.simulate(ICARUS)
        run = ["vvp", "-N", "bench/bench.vvp", "+vectors=g80/vectors.txt"]
        totals = re.search(r"in (\d+) cycles.*\((\d+) clock", self.call(*run).stdout)
        cycles, edges = map(int, totals.groups())
        self.assertLess(edges, cycles)
        self.assertIn(f"({cycles + 32} clock edges)", self.call(*run, "+every_cycle", "+vcd=run.vcd").stdout)
        self.assertIn("cfg_sm_issue_policy_i", (self.folder / "run.vcd").read_text())

        self.edit("g80/vectors.txt", "key sm.issue.schedulers 1", "key sm.issue.schedulers 8")
        self.assertIn("cfg_sm_issue_schedulers_i has too few bits", self.call(*run, status=1).stdout)
        self.edit("mine/heddle_issue.sv", "[1:0]                                       exited_valid_i",
                  "[2:0] exited_valid_i")
        self.assertIn("exited_valid_i must have a width of 2", self.simulate(ICARUS, False))


@needs("verilator")
@needs_icarus
class IcarusLongTest(Recordings):
    def test_recorded_kernels(self):
        for block, kernel in (("lsu", "bytes_halves"), ("scoreboard", "scan_block"),
                              ("sync-stack", "warp_vote"), ("issue", "warp_vote"), ("lanes", "warp_vote")):
            with self.subTest(block=block, kernel=kernel):
                self.bench(self.record(block, case=SILICON / "kernels" / kernel))
                self.simulate(ICARUS)

    def test_each_shell_is_clean_and_fails_its_bench(self):
        idle = {"context-store", "sfu", "fp64", "tensor", "shuffle", "constant-cache", "texture",
                "mbarrier", "tma", "cluster-port", "warpgroup"}
        for block in (line.split()[0] for line in self.heddle("rtl", "list").stdout.splitlines()):
            with self.subTest(block):
                files = self.heddle("rtl", "new", block, block).stdout.split()[::-1]
                self.call("verilator", "--lint-only", "-Wall", "--assert", *files)
                self.assertEqual(self.call("iverilog", "-g2012", "-o", "shell.vvp", *files).stderr, "")
                if block not in idle:
                    self.bench(self.record(block, *ONE_SM), "--rtl-dir", block)
                    self.assertRegex(self.simulate(ICARUS, False),
                                     r"cycle \d+: \w+_(valid|ready)_o is 'h0, but")


@needs("verilator", "c++", "make")
class VerilatorLongTest(Recordings):
    def test_recorded_kernels(self):
        for block, kernel in (("lsu", "transpose_tiled"), ("scoreboard", "scan_block"),
                              ("issue", "warp_vote")):
            with self.subTest(block):
                self.bench(self.record(block, case=SILICON / "kernels" / kernel))
                self.simulate(VERILATOR)

    def test_bad_vectors_a_planted_bug_and_a_missing_reset(self):
        ports = self.record("sync-stack")
        self.bench(ports, *self.project("sync_stack"))
        self.assertIn("PASS: " + self.replay(ports), self.simulate(VERILATOR))
        self.check_bad_vectors("bench/obj_dir/Vheddle_bench")
        self.project("sync_stack", WRONG_PC)
        self.assertRegex(self.simulate(VERILATOR, False), PC_REPORT)
        self.project("sync_stack", NO_RESET)
        self.assertIn("after the reset", self.simulate(VERILATOR, False))

    def test_replay_finds_the_planted_bug_too(self):
        environment = os.environ | {"HEDDLE_RTL_FLAGS": "-O0", "XDG_CACHE_HOME": str(self.folder / "cache")}
        self.fails(1, ["rtl", "replay", self.record("sync-stack"), *self.project("sync_stack", WRONG_PC)],
                   "differ on redirect_pc_o", "heddle-failure.vcd", env=environment)
