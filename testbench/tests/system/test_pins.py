"""An SM that is built from pin-level modules behaves exactly as one with light channels."""
import subprocess
import sys

from harness import ROOT, SILICON
from test_waves import Traced

DEMO = ROOT / "testbench/kernels/demo"
ASYNCHRONOUS = ROOT / "testbench/tests/rtl/stand_ins/asynchronous.toml"
TWO_SMS = ["--set", "chip.sms=2"]


def recorded(folder, *names):
    return [SILICON / folder / name for name in names]


class Pins(Traced):
    def same(self, cases, *options):
        done = subprocess.run([sys.executable, ROOT / "scripts/compare_pins", *cases, "--", *options],
                              capture_output=True, text=True)
        self.assertIn(f"{len(cases)} of {len(cases)} are the same", done.stdout, done.stderr)


class PinsTest(Pins):
    def test_values_cycles_and_counters_are_the_same(self):
        self.same([DEMO, *recorded("kernels", "bytes_halves", "warp_vote", "mma_ldmatrix")], *TWO_SMS)

    def test_with_the_asynchronous_units(self):
        self.same([ASYNCHRONOUS], *TWO_SMS)

    def test_with_verilog_in_lockstep(self):
        self.same([DEMO, ASYNCHRONOUS], *TWO_SMS, "--lsu=lockstep", "--scoreboard=lockstep",
                  "--sync-stack=lockstep")

    def test_with_dual_issue_and_one_scheduler(self):
        self.same([DEMO], *TWO_SMS, "--gpu", "gt200")

    def test_the_waveform_is_the_same(self):
        words = [DEMO, *TWO_SMS, "--trace-scope", "issue,sync_stack,lsu"]
        light, pins = self.trace(*words), self.trace(*words, "--pins")
        for name in "issue.scheduler0.issued.instruction", "sync_stack.warp0.depth[7:0]", "lsu.line_o.valid":
            self.assertGreater(len(light[f"gpu.sm0.{name}"]), 2)
            self.assertEqual(pins[f"gpu.sm0.{name}"], light[f"gpu.sm0.{name}"], name)


class PinsLongTest(Pins):
    def test_on_the_whole_chip(self):
        self.same([DEMO, *recorded("kernels", "add_strided", "nested_branches")])

    def test_calls_the_heap_and_odd_control_flow(self):
        cases = recorded("further", "linked_lists", "virtual_calls", "wide_atomics", "coroutines")
        self.same(cases, *TWO_SMS)

    def test_memory_and_barriers(self):
        self.same(recorded("kernels", "scan_block", "reduce_sequential", "add_chunked"), *TWO_SMS, "--cold")
