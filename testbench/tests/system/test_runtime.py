"""The CUDA runtime's threads, contexts and choice of code, as programs meet them."""
import os
import signal
import subprocess
import tempfile
from pathlib import Path

from harness import KERNELS, SILICON, Scratch, needs

SHARED = ["-arch=sm_90", "-cudart", "shared"]
MODES = [[], ["--functional"]]
SMALL_CHIP = ["--set", "chip.sms=1"]


@needs("nvcc")
class OwnersTest(Scratch):
    @classmethod
    def setUpClass(cls):
        cls.program = Path(cls.enterClassContext(tempfile.TemporaryDirectory()), "owners")
        subprocess.run(["nvcc", *SHARED, KERNELS / "owners.cu", "-lcuda", "-o", cls.program], check=True)

    def scene(self, name, *options, **more):
        done = self.heddle(
            "exec", *SMALL_CHIP, "--stats", "stats.json", *options, "--", self.program, name, **more
        )
        self.errors = done.stderr
        return [int(word) for word in done.stdout.split()]

    def finished(self):
        return [launch["finished"] for launch in self.statistics()["launches"]]

    def test_an_error_belongs_to_its_context(self):
        for mode in MODES:
            self.assertEqual(self.scene("contexts", *mode), [700, 1 + sum(range(100)), 0])
            self.assertEqual(self.finished(), [True, False, True])

    def test_a_fault_leaves_another_gpus_kernel_running(self):
        for mode in MODES:
            self.assertEqual(self.scene("gpus", "--devices", 2, *mode), [700, 0, 1 + sum(range(2000))])

    def test_a_peers_memory_needs_access(self):
        for mode in MODES:
            self.assertEqual(self.scene("peer", "--devices", 2, *mode), [0, 700])
            self.assertIn("in the memory of another GPU", self.errors)
            self.assertEqual(self.scene("pool", "--devices", 2, *mode), [700, 0])

    def test_each_gpu_has_its_own_variables_but_for_the_managed_ones(self):
        self.assertEqual(self.scene("variables", "--devices", 2), [1, 2, 1, 3])

    def test_visible_devices_are_chosen_and_ordered(self):
        chosen = {**os.environ, "CUDA_VISIBLE_DEVICES": "2,0,9,1"}
        self.assertEqual(self.scene("visible", "--devices", 3, env=chosen), [2, 3, 1])
        self.assertEqual(self.scene("visible", env=chosen), [0])
        self.assertIn("CUDA_VISIBLE_DEVICES=2,0,9,1 names none", self.errors)

    def test_a_kernel_is_stopped_when_the_only_thread_waits_for_it(self):
        for mode in MODES:
            self.assertEqual(self.scene("endless", *mode, status=3), [702])
            self.assertIn("endless loop", self.errors)

    def test_exit_leaves_a_running_kernel_unfinished(self):
        for mode in MODES:
            self.scene("unfinished", *mode)
            self.assertEqual(self.finished(), [True, False])
            self.assertTrue(self.statistics()["partial"])
            self.assertIn("1 of 2 launches did not finish", self.errors)
            self.assertIn("call cudaDeviceSynchronize", self.errors)

    def test_exit_does_not_work_through_a_backlog(self):
        for mode in MODES:
            self.scene("backlog", *mode)
            self.assertLess(len(self.finished()), 100)

    def test_a_kernel_is_not_stopped_if_the_host_can_still_release_it(self):
        for mode in MODES:
            self.assertEqual(self.scene("thread_ends", *mode), [0])
            self.assertEqual(self.scene("alarm", *mode), [0])

    def test_signals_do_what_they_would_without_heddle(self):
        self.assertEqual(self.scene("signals", status=-signal.SIGTERM), [0, 1, signal.SIGTERM])
        self.assertEqual((self.finished(), self.statistics()["partial"]), ([True], True))

    def test_a_forked_child_leaves_its_parents_memory_alone(self):
        self.assertEqual(self.scene("fork"), [2, 1])

    def test_polling_gets_further_each_time(self):
        self.assertIn(self.scene("polls")[0], range(2, 12))

    def test_an_overrun_that_a_gpu_lets_pass_is_heddles_stop(self):
        self.assertEqual(self.scene("padding", status=3), [700])

    def test_wide_system_atomics_are_refused_where_the_host_could_take_part(self):
        self.assertEqual(self.scene("wide", status=2), [801])
        self.assertIn("128-bit atomics of system scope are not supported", self.errors)

    def test_managed_variables_on_a_gpu_without_paging(self):
        self.assertEqual(self.scene("variables", "--devices", 2, "--gpu", "g80"), [1, 2, 1, 3])

    def test_a_carveout_limits_the_resident_blocks(self):
        self.scene("carveout")
        wide, narrow = self.statistics()["launches"]
        self.assertGreater(narrow["cycles"], 2 * wide["cycles"])

    def test_launches_that_overlap_keep_their_own_counts(self):
        def counts(scene):
            self.scene(scene)
            launches = sorted(self.statistics()["launches"], key=lambda launch: launch["launch"])
            keys = "warp_instructions", "thread_instructions", "shared_store_requests", "blocks"
            self.marks = [launch.get("overlapped", False) for launch in launches]
            return [[launch[key] for key in (*keys, "global_store_sectors")] for launch in launches]

        in_turn = counts("in turn")
        self.assertEqual(self.marks, [False, False])
        self.assertEqual(counts("overlap"), in_turn)
        self.assertEqual(self.marks, [True, True])

    def test_zeros_take_no_host_memory(self):
        for mode in MODES:
            self.assertEqual(self.scene("zeros", *mode), [255, 0, 1])


def gencode(virtual, real=None):
    return ["-gencode", f"arch=compute_{virtual},code={f'sm_{real}' if real else f'compute_{virtual}'}"]


@needs("nvcc", "ptxas", "nvdisasm")
class ChoiceOfCodeLongTest(Scratch):
    def build(self, *flags):
        self.call("nvcc", "-cudart", "shared", *flags, KERNELS / "architecture.cu", "-o", "program")

    def ran(self, *options, **more):
        words = "exec", "--quiet", "--stats", "stats.json", *SMALL_CHIP, *options
        done = self.heddle(*words, "--", "./program", **more)
        self.errors = done.stderr
        return done.stdout

    def code(self):
        return self.statistics()["launches"][0]["code"]

    def test_the_newest_ptx_that_is_not_newer_than_the_gpu(self):
        self.build(*gencode(75), *gencode(80), *gencode(89), *gencode(100))
        self.assertEqual((self.ran(), self.errors), ("0 890", ""))
        self.assertEqual(self.ran("--gpu", "a100"), "0 800")
        self.assertEqual(self.ran("--gpu", "p100"), "0 750")
        self.assertEqual(self.errors.count("its oldest PTX, which is for sm_75"), 1)

    def test_machine_code_stands_for_the_ptx_that_it_was_made_from(self):
        for packing in ([], ["-Xfatbin", "-compress-all"]):
            self.build(*gencode(80, 90), *gencode(80), *gencode(90), *packing)
            self.assertEqual(self.ran(), "0 800")

    def test_sass_is_the_programs_own_or_else_comes_from_ptxas(self):
        without_ptxas = {**os.environ, "HEDDLE_PTXAS": "/nowhere/ptxas"}
        packed = ["-Xfatbin", "-compress-all"]
        for packing in [], packed, [*packed, "--compress-mode=speed"]:
            self.build(*gencode(80, 90), *gencode(80), *gencode(90), *packing)
            self.assertEqual((self.ran("--code", "sass", env=without_ptxas), self.code()), ("0 800", "sass"))
        self.ran("--code", "sass", "--max-registers", 32, env=without_ptxas, status=2)
        self.build(*gencode(80, 80), *gencode(89))
        self.assertEqual((self.ran("--code", "sass"), self.code()), ("0 890", "sass"))
        self.assertEqual(self.ran("--gpu", "a100", status=2), "209 0")
        self.assertIn("would run the sm_80 machine code", self.errors)

    def test_machine_code_without_its_ptx_runs_by_itself(self):
        self.build(*gencode(90, 90), *gencode(80), *gencode(120))
        self.assertEqual((self.ran(), self.errors, self.code()), ("0 900", "", "sass"))
        self.assertEqual(self.ran(status=2, env={**os.environ, "HEDDLE_NVDISASM": "absent"}), "209 0")
        self.assertIn("cuda-nvdisasm", self.errors)
        self.assertEqual(self.ran("--code", "ptx", status=2), "209 0")
        self.assertIn("would run the sm_90 machine code", self.errors)
        self.assertEqual(self.ran(env={**os.environ, "CUDA_FORCE_PTX_JIT": "1"}), "0 800")
        self.assertEqual(self.ran("--gpu", "a100"), "0 800")

    def test_code_for_one_architecture_does_not_stand_for_the_plain_kind(self):
        for real, virtual in ("90a", "90"), ("90", "90a"):
            self.build(*gencode(real, real), *gencode(virtual))
            self.assertEqual((self.ran(), self.code()), ("0 900", "sass"))
            self.assertEqual(self.ran("--code", "ptx", status=2), "209 0")
            self.assertIn(f"arch=compute_{real},code=compute_{real}\n", self.errors)
        self.build("-arch=sm_90a")
        self.assertEqual((self.ran(), self.code()), ("0 900", "ptx"))

    def test_separate_compilation_leaves_only_machine_code(self):
        self.build("-arch=sm_90", "-rdc=true")
        self.assertEqual((self.ran(), self.code()), ("0 900", "sass"))
        self.assertEqual(self.ran("--code", "ptx", status=2), "209 0")
        self.assertIn("compiled separately", self.errors)
        self.assertNotIn("hold no PTX", self.errors)


@needs("nvcc")
class EverydayLongTest(Scratch):
    def expect_recording(self, source, modes=MODES):
        second_line = source.read_text().splitlines()[1]
        flags = second_line.split()[2:] if second_line.startswith("// nvcc:") else SHARED
        self.call("nvcc", source, *flags, "-o", "program")
        for mode in modes:
            with self.subTest(source=source.name, mode=mode):
                done = self.heddle("exec", "--quiet", *mode, "--", "./program")
                self.assertEqual(done.stdout, source.with_suffix(".expected.txt").read_text())
        return done.stderr

    def test_the_recorded_programs(self):
        errors = {
            source.stem: self.expect_recording(source) for source in sorted(SILICON.glob("everyday/*.cu"))
        }
        self.assertEqual(errors["nvrtc_load"], "")

    def test_contexts(self):
        self.expect_recording(SILICON / "cuda_api/contexts.cu")

    def test_settings(self):
        self.expect_recording(SILICON / "cuda_api/settings.cu")

    def test_concurrency(self):
        self.expect_recording(SILICON / "cuda_api/concurrency.cu")

    @needs("nvdisasm")
    def test_bulk_and_tensor_copies(self):
        modes = [[*mode, "--set", "chip.sms=4", "--code", code] for mode in MODES for code in ("ptx", "sass")]
        self.expect_recording(SILICON / "cuda_api/bulk_copies.cu", modes)

    def test_cube_maps_gathers_and_borders(self):
        self.expect_recording(SILICON / "cuda_api/texture_corners.cu")
