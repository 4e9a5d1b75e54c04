"""A kernel is stopped when it is wrong or provably endless, and never otherwise."""
import itertools
import subprocess
import tempfile
from pathlib import Path

from harness import KERNELS, Scratch, churn, needs

MODES = [[], ["--functional"]]


def loop(kernel, threads, blocks=1):
    shape = ["--grid", blocks, "--block", threads, "--arg", "f=s32:64"]
    return [KERNELS / "loops.ptx", "--kernel", kernel, *shape, "--set", "chip.sms=2"]


class EndlessTest(Scratch):
    def test_a_state_that_repeats_is_stopped(self):
        kernels = {
            "spin": 1,
            "held_lock": 64,
            "same_store": 64,
            "same_reduction": 1,
            "through_barriers": 128,
            "back_off": 32,
            "two_paths": 32,
        }
        for (kernel, threads), mode in itertools.product(kernels.items(), MODES):
            with self.subTest(kernel=kernel, mode=mode):
                self.fails(
                    3, ["run", *loop(kernel, threads), *mode], f"endless loop: kernel {kernel}", "loops.ptx:"
                )

    def test_blocks_that_wait_for_those_without_room(self):
        for mode in MODES:
            self.fails(
                3, ["run", *loop("grid_barrier", 1024, 9), *mode], "5 more blocks cannot start", "barrier 0"
            )

    def test_with_the_verilog_too(self):
        verilog = ["--lsu", "rtl", "--scoreboard", "rtl", "--sync-stack", "rtl"]
        self.fails(3, ["run", *loop("held_lock", 64), *verilog], "endless loop")

    def test_slow_progress_is_not(self):
        kernels = {
            "late_release": 64,
            "count_in_memory": 1,
            "count_in_shared_memory": 64,
            "watch_the_clock": 1,
            "nested_counters": 1,
        }
        for (kernel, threads), mode in itertools.product(kernels.items(), MODES):
            with self.subTest(kernel=kernel, mode=mode):
                self.assertEqual(self.saved("f", *loop(kernel, threads), *mode)[0], 1)


class SlowKernelLongTest(Scratch):
    def test_it_is_mentioned_once_and_finishes(self):
        for rounds, mode in [(16_000_000, []), (160_000_000, ["--functional"])]:
            errors = self.heddle("run", *churn(rounds), "--set", "chip.sms=1", *mode).stderr
            self.assertEqual(errors.count("kernel churn is taking long"), 1)


def bounded(kernel, *arguments, threads=1):
    given = [word for argument in arguments for word in ("--arg", argument)]
    return [KERNELS / "bounds.ptx", "--kernel", kernel, "--block", threads, *given, "--set", "chip.sms=1"]


class BoundsTest(Scratch):
    def test_each_variable_has_its_own(self):
        for kernel, name, count, value in [
            ("write_array", "first", 32, 7),
            ("read_constant", "table", 4, 9),
            ("write_scalar", "scalar", 1, 0),
            ("write_managed", "unified", 8, 0),
        ]:
            for mode in MODES:
                with self.subTest(kernel=kernel, mode=mode):
                    self.assertEqual(
                        self.saved("out", *bounded(kernel, "out=s32:1", count - 1), *mode), [value]
                    )
                    self.fails(
                        3, ["run", *bounded(kernel, "out=s32:1", count), *mode], f"'{name}' ends just before"
                    )

    def test_a_long_overrun_does_not_reach_the_next_variable(self):
        self.fails(3, ["run", *bounded("write_array", "out=s32:1", 300)], "'first' ends")

    def test_a_stray_read_stops_the_kernel_unless_it_is_allowed(self):
        words = bounded("shift", "in=s32:64:iota", "out=s32:64", 2, threads=64)
        for mode in [*MODES, ["--check", "--sanitize"]]:
            self.fails(3, ["run", *words, *mode], "'in' ends just before")
            errors = self.heddle("run", *words, *mode, "--allow-stray-reads").stderr
            self.assertEqual(errors.count("warning: ld.global"), 1)
            values = self.saved("out", *words, *mode, "--allow-stray-reads")
            self.assertEqual(values, [*range(102, 164), 100, 100])

    def test_that_allows_no_write_and_no_far_read(self):
        for words in [
            bounded("shift", "in=s32:64", "out=s32:63", 0, threads=64),
            bounded("shift", "in=s32:64", "out=s32:64", 64 + 1024),
            bounded("shift", "in=s32:64", "out=s32:64", -1),
        ]:
            self.fails(3, ["run", *words, "--allow-stray-reads"], "outside every buffer")


@needs("nvcc")
class CorrectKernelsTest(Scratch):
    """Kernels that a GPU runs, though they come near a limit that Heddle checks."""

    @classmethod
    def setUpClass(cls):
        cls.module = Path(cls.enterClassContext(tempfile.TemporaryDirectory()), "near_limits.ptx")
        subprocess.run(
            ["nvcc", "-arch=sm_90", "-ptx", KERNELS / "near_limits.cu", "-o", cls.module], check=True
        )

    def words(self, kernel, *arguments):
        given = [word for argument in ("out=s32:1", *arguments) for word in ("--arg", argument)]
        return [self.module, "--kernel", kernel, "--block", 32, *given, "--set", "chip.sms=1"]

    def expect(self, value, *words):
        for mode in [*MODES, ["--check"]]:
            with self.subTest(kernel=words[2], mode=mode):
                self.assertEqual(self.saved("out", *words, *mode), [value])

    def test_small_atomics_on_the_last_bytes(self):
        self.expect(6, *self.words("half_bins"))
        self.expect(96, *self.words("small_objects", "bytes=u8:10"))

    def test_a_leafs_array_is_not_in_every_frame_of_a_recursion(self):
        self.expect(20 + 35 * 5, *self.words("recursion", 20))

    def test_a_lane_that_polls_with_a_float_atomic_lets_the_others_run(self):
        self.expect(31, *self.words("float_poll"))

    def test_a_stray_read_of_shared_memory_may_be_allowed_up_to_its_granule(self):
        for mode in MODES:
            self.fails(3, ["run", *self.words("shared_stray", 63), *mode], "so does --allow-stray-reads")
            self.fails(
                3, ["run", *self.words("shared_stray", 64), *mode, "--allow-stray-reads"], "shared memory"
            )
        self.expect(5, *self.words("shared_stray", 63), "--allow-stray-reads")
