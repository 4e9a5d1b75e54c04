"""Unmodified CUDA programs under `heddle exec`."""
import json
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import KERNELS, SILICON, SMALL, Scratch, needs

DRIVER_PROGRAM = Path(__file__).with_name("driver_program.py")
SHARED = ("-arch=sm_90", "-cudart", "shared")


class DriverTest(Scratch):
    def test_a_program_needs_no_toolkit_to_use_the_driver(self):
        done = self.heddle(
            "exec", "--stats", "stats.json", "--", sys.executable, DRIVER_PROGRAM, SMALL, status=2
        )
        self.assertEqual(
            done.stdout.splitlines(),
            [
                "cuMemAlloc_v2 CUDA_ERROR_NOT_INITIALIZED",
                "cuMemAlloc_v2 CUDA_ERROR_INVALID_CONTEXT",
                "cuModuleGetFunction CUDA_ERROR_NOT_FOUND",
                "cuGraphCreate CUDA_ERROR_NOT_SUPPORTED",
                "1.0 127.0",
            ],
        )
        self.assertIn("cuGraphCreate is not supported", done.stderr)
        self.assertEqual([launch["kernel"] for launch in self.statistics()["launches"]], ["saxpy"])

    def test_bad_ptx_is_explained(self):
        bad = self.write("bad.ptx", SMALL.read_text().replace(".entry", ".entri"))
        done = self.heddle(
            "exec", "--stats", "stats.json", "--", sys.executable, DRIVER_PROGRAM, bad, status=2
        )
        # A GPU would not take that module either.
        self.assertEqual(self.statistics()["refused"], ["cuGraphCreate"])
        self.assertIn("cuModuleLoad CUDA_ERROR_INVALID_PTX", done.stdout)
        self.assertRegex(done.stderr, r"bad\.ptx:\d+:\d+: error")

    def test_the_programs_status_is_returned(self):
        self.heddle("exec", "--", "sh", "-c", "exit 9", status=9)

    def test_a_missing_program(self):
        self.write("app", "")
        self.fails(2, ["exec", "--", "app"], "no such program on PATH", "./app")
        self.fails(2, ["exec", "--", "./app"], "cannot run it")


class Compiling(Scratch):
    def compiled(self, source, flags=SHARED):
        self.call("nvcc", *flags, source, "-o", "program")
        return self.folder / "program"

    def expect_recording(self, source, *modes, flags=SHARED):
        program = self.compiled(source, flags)
        for mode in modes or [()]:
            with self.subTest(source=source.name, mode=mode):
                output = self.heddle("exec", *mode, "--", program).stdout
                self.assertEqual(output, source.with_suffix(".expected.txt").read_text())


@needs("nvcc")
class HabitsTest(Scratch):
    @classmethod
    def setUpClass(cls):
        cls.program = Path(cls.enterClassContext(tempfile.TemporaryDirectory()), "habits")
        subprocess.run(["nvcc", *SHARED, KERNELS / "habits.cu", "-o", cls.program], check=True)

    def habit(self, name, *options, **more):
        done = self.heddle("exec", *options, "--", self.program, name, **more)
        self.errors = done.stderr
        return done.stdout.split()

    def test_files_are_whole_after_an_early_exit(self):
        self.assertEqual(
            self.habit("exit", "--stats", "stats.json", "--vcd", "a.vcd", status=7), ["cudaSuccess"]
        )
        self.assertEqual([launch["grid"][0] for launch in self.statistics()["launches"]], [2, 1])
        self.assertIn("$enddefinitions", (self.folder / "a.vcd").read_text())

    def test_a_fault_is_explained_and_sticks_until_a_reset(self):
        illegal = "cudaErrorIllegalAddress"
        for mode in ["--quiet", "--functional"]:
            self.assertEqual(
                self.habit("overrun", mode, status=3), ["cudaSuccess", illegal, illegal, "cudaSuccess", "5"]
            )
            self.assertIn("'cudaMalloc #1'", self.errors)

    def test_a_failed_assertion(self):
        self.assertEqual(self.habit("assert"), ["cudaErrorAssert"])
        self.assertIn("value == 1", self.errors)

    def test_the_cycle_limit(self):
        self.assertEqual(
            self.habit("forever", "--max-cycles", 5000, status=3), ["started", "cudaErrorLaunchTimeout"]
        )

    def test_an_unsupported_call_is_named_once(self):
        self.assertEqual(self.habit("unsupported", status=2), 3 * ["cudaErrorNotSupported"] + ["cudaSuccess"])
        self.assertEqual(self.errors.count("cudaGraphCreate is not supported"), 1)

    def test_a_captured_graph_runs_only_when_it_is_launched(self):
        errors = [f"cudaErrorStreamCapture{cause}" for cause in ("Unsupported", "Invalidated", "Unjoined")]
        self.assertEqual(self.habit("graph"), ["cudaSuccess", "0", "31", "62", "cudaSuccess", *errors])
        self.assertIn("cudaStreamSynchronize is not allowed during a stream capture", self.errors)

    def test_several_host_threads(self):
        self.assertEqual(self.habit("threads"), ["5", "35"])

    def test_a_callback_comes_while_the_program_only_waits(self):
        self.assertEqual(self.habit("callback"), ["cudaErrorNotPermitted", "3"])

    def test_a_cooperative_launch(self):
        for mode in ["--check", "--functional"]:
            self.assertEqual(self.habit("cooperative", mode), ["cudaSuccess", "100", "44"])

    def test_two_gpus(self):
        self.assertEqual(self.habit("peers", "--devices", 2), ["cudaSuccess", "2", "7", "96"])

    def test_events_tell_simulated_time(self):
        self.assertEqual(self.habit("timing"), ["cudaErrorNotReady", "1.00"])
        self.assertEqual(self.habit("timing", "--gpu", "a100"), ["cudaErrorNotReady", "2.00"])

    def test_a_filter_times_one_launch(self):
        self.habit("exit", "--timed-launch", 1, "--stats", "stats.json", status=7)
        self.assertEqual([launch["timed"] for launch in self.statistics()["launches"]], [False, True])

    def test_ctrl_c_leaves_partial_statistics(self):
        words = ["exec", "--stats", "stats.json", "--", self.program, "forever"]
        process = self.start(*words, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        process.stdout.readline()
        process.send_signal(signal.SIGINT)
        self.assertEqual(process.wait(), -signal.SIGINT)
        self.assertIn("stopped", json.dumps(self.statistics()))


@needs("nvcc")
class BuildFlagsLongTest(Compiling):
    SOURCE = SILICON / "programs/vector_add.cu"

    def test_the_static_runtime_is_refused_with_the_flag(self):
        self.fails(2, ["exec", "--", self.compiled(self.SOURCE, ["-arch=sm_90"])], "-cudart shared")

    def test_a_program_without_ptx_is_told_the_flag(self):
        program = self.compiled(self.SOURCE, ["-gencode", "arch=compute_90,code=sm_90", "-cudart", "shared"])
        self.fails(1, ["exec", "--code", "ptx", "--", program], "without its PTX", "-arch=sm_90")

    def test_other_ways_to_build(self):
        for flags in [
            ["--no-compress"],
            ["--compress-mode=speed"],
            ["--default-stream", "per-thread"],
            ["-G"],
        ]:
            self.expect_recording(self.SOURCE, flags=[*SHARED, *flags])


@needs("nvcc", "nvdisasm")
class ProgramsLongTest(Compiling):
    def test_the_recorded_programs(self):
        for source in sorted((SILICON / "programs").glob("*.cu")):
            self.expect_recording(source, [], ["--functional"], ["--lsu", "rtl"], ["--code", "sass"])

    def test_both_codes_agree_in_corners(self):
        program = self.compiled(KERNELS / "both_codes.cu")
        for code in "ptx", "sass":
            output = self.heddle("exec", "--code", code, "--", program).stdout
            self.assertEqual(output, "texels 45 45\nshared 128 1088\nhas an address 0\n", code)

    def test_edge_cases_get_the_hardwares_answers(self):
        self.expect_recording(SILICON / "cuda_api/edge_cases.cu")

    def test_attributes_are_the_hardwares_or_say_that_a_feature_is_absent(self):
        source = SILICON / "cuda_api/attributes.cu"
        got = self.heddle("exec", "--", self.compiled(source)).stdout.splitlines()
        wanted = source.with_suffix(".expected.txt").read_text().splitlines()
        differing = [line for line, right in zip(got, wanted, strict=True) if line != right]
        present = [line.split(":")[0] for line in differing if ": 0, " not in line]
        # The bus number, memory domains, and the printf buffer, which is larger here.
        self.assertEqual(present, ["attribute 33", "attribute 126", "limit 1"])
