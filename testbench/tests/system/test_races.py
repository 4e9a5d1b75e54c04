"""Runs on several threads, for the build with ThreadSanitizer: see scripts/test --threads."""
import os

from harness import SILICON, Scratch
from test_recordings import verilog
from test_threads import COUNT, SAXPY, stumble


class Sanitized(Scratch):
    def is_clean(self, *words, status=0):
        environment = os.environ | {"TSAN_OPTIONS": "halt_on_error=1 exitcode=66 verbosity=1"}
        done = self.heddle("run", *words, "--threads", 3, status=None, env=environment)
        self.assertIn("Running under ThreadSanitizer", done.stderr)
        self.assertNotIn("WARNING: ThreadSanitizer", done.stderr, done.stderr[:8000])
        self.assertEqual(done.returncode, status, done.stderr[-3000:])


class TimedRaceTest(Sanitized):
    def test_streaming_against_the_reference(self):
        self.is_clean(*SAXPY, "--check")

    def test_a_gather(self):
        recorded = SILICON / "kernels/gather"
        case = (recorded / "case.toml").read_text().split("[expect")[0]
        self.write("gather.ptx", (recorded / "gather.ptx").read_bytes())
        self.is_clean(self.write("case.toml", case.replace("1048576", "32768").replace("[4096]", "[128]")))

    def test_atomics(self):
        self.is_clean(*COUNT)

    def test_faults(self):
        self.is_clean(*stumble([3, 10], 0), status=3)


class VerilogRaceTest(Sanitized):
    def test_in_lockstep_and_alone(self):
        for mode in ("lockstep", "rtl"):
            self.is_clean(*SAXPY, *verilog(mode))


class FunctionalRaceTest(Sanitized):
    def test_kernels(self):
        for name in ("gather", "histogram", "scan_block"):
            self.is_clean(SILICON / "kernels" / name, "--functional")

    def test_faults(self):
        self.is_clean(*stumble([3, 10], 0), "--functional", status=3)
