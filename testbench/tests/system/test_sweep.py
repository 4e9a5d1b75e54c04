"""heddle sweep, on this machine and on a Slurm of one node."""
import csv
import json
import os
import resource
import shutil
import signal
import subprocess
import sys
import unittest
from xml.etree import ElementTree

from harness import SAXPY, Scratch, capped, needs
from lessons.plot import Bars, Lines, as_json
from slurm_node import slurm_node

GRID = [
    "--gpu",
    "g80",
    "--vary",
    "chip.sms=2,4,6,8",
    "--vary",
    "chip.sm_clock_mhz=500,900,1350",
    "--vary",
    "cold=false,true",
]
LARGER = SAXPY.replace("256", "16384").replace("[4]", "[256]")


class Sweeps(Scratch):
    def rows(self, folder="sweep"):
        with (self.folder / folder / "results.csv").open(newline="") as table:
            return list(csv.DictReader(table))

    def finished(self):
        return {path: path.stat().st_mtime_ns for path in self.folder.glob("sweep/points/*.toml")}

    def check_resuming(self, number, *options, **more):
        self.case(LARGER)
        self.heddle("sweep", "case.toml", *GRID, "--out", "unbroken")
        sweep = self.start("sweep", "case.toml", *GRID, *options, stdout=subprocess.DEVNULL, **more)
        self.wait_until(lambda: len(self.finished()) >= 12)
        sweep.send_signal(number)
        sweep.wait()
        before = self.finished()
        self.assertLess(len(before), 24)

        self.heddle("sweep", "case.toml", *GRID, *options, **more)
        self.assertLessEqual(before.items(), self.finished().items())
        self.assertEqual(len(self.rows()), 24)
        self.assertEqual(self.rows(), self.rows("unbroken"))


class SweepTest(Sweeps):
    def test_a_point_has_the_figures_of_a_run(self):
        self.heddle("sweep", self.case(), "--vary", "gpu=g80,a100", "--vary", "chip.sms=2,4")
        self.assertEqual(
            [(row["gpu"], row["chip.sms"]) for row in self.rows()],
            [("g80", "2"), ("g80", "4"), ("a100", "2"), ("a100", "4")],
        )
        (launch,) = self.launches("case.toml", "--gpu", "a100", "--set", "chip.sms=2")
        self.assertEqual(int(self.rows()[2]["cycles"]), launch["cycles"])
        self.assertEqual(len(ElementTree.parse(self.folder / "sweep/results.svg").findall(".//{*}circle")), 4)

    def test_a_killed_sweep_resumes(self):
        self.check_resuming(signal.SIGKILL, "--jobs", 1)

    def test_a_failed_point_is_recorded_beside_the_others(self):
        self.fails(
            1, ["sweep", self.case(), "--vary", "chip.sms=0,2", "--vary", "max-cycles=5,1e6"], "failed:"
        )
        self.assertEqual([row["status"] for row in self.rows()], ["failed", "failed", "failed", "ok"])
        self.assertIn("it must be from 1", self.rows()[0]["error"])
        again = ["sweep", self.case(), "--vary", "chip.sms=0,2", "--vary", "max-cycles=5,1e6"]
        self.assertIn("running 0", self.heddle(*again, status=1).stdout)
        self.assertIn("running 3", self.heddle(*again, "--retry", status=1).stdout)

    def test_the_threads_decide_no_result(self):
        self.heddle("sweep", self.case().name, "--threads", 3)
        for options in ["--threads", 1], []:
            self.assertIn("running 0", self.heddle("sweep", "case.toml", *options).stdout)
        self.fails(2, ["sweep", "case.toml", "--vary", "threads=1,2"], "threads change no result")

    def test_a_changed_case_runs_again(self):
        self.heddle("sweep", self.case())
        self.heddle("sweep", self.case(SAXPY.replace("[4]", "[2]")))
        self.assertEqual(self.rows()[0]["global_store_sectors"], "16")

    def test_a_misspelt_key_stops_it_at_once(self):
        self.fails(2, ["sweep", self.case(), "--vary", "chip.smss=1,2"], "did you mean 'chip.sms'?")

    def test_users_text_stays_text(self):
        name = '=1+1,"<b>&.toml'
        self.heddle("sweep", self.case(name=name).name, "--vary", "description=@SUM(A1),-1")
        self.assertEqual(
            [(row["case"], row["description"]) for row in self.rows()],
            [("'" + name, "'@SUM(A1)"), ("'" + name, "-1")],
        )
        self.assertIn(
            name, "".join(ElementTree.parse(self.folder / "sweep/results.svg").getroot().itertext())
        )


class PlotTest(Scratch):
    def draw(self, *panels, status=0):
        return self.heddle("plot", input=as_json(panels), status=status)

    def places(self, panel, element, attribute):
        figure = ElementTree.fromstring(self.draw(panel).stdout)
        return [float(found.get(attribute)) for found in figure.findall(f"{{*}}g/{{*}}{element}")]

    def test_distances_follow_the_values(self):
        lines = Lines("", "", "", {"": [(1, 0), (4, 10), (16, 30)]})
        x, y = self.places(lines, "circle", "cx"), self.places(lines, "circle", "cy")
        self.assertAlmostEqual(x[2] - x[1], x[1] - x[0], delta=0.2)
        self.assertAlmostEqual(y[1] - y[2], 2 * (y[0] - y[1]), delta=0.2)
        self.assertGreater(min(x[1] - x[0], y[0] - y[1]), 10)
        short, long = self.places(Bars("", "", {"a": 1, "b": 3}), "rect", "width")
        self.assertAlmostEqual(long, 3 * short, delta=0.2)

    def test_what_cannot_be_drawn_is_an_error(self):
        at_zero = Lines("", "size", "", {"": [(0, 1)]})
        self.assertIn("'size' needs values above 0", self.draw(at_zero, status=2).stderr)
        for text in "", "[{}]", "[1]":
            self.fails(2, ["plot"], "not a list of panels", input=text)


class StaleResultsTest(Sweeps):
    def cycles(self, *words, **more):
        self.heddle("sweep", "case.toml", "--set", "chip.sms=1", *words, **more)
        return self.rows()[0]["cycles"]

    def test_an_edit_during_a_sweep_changes_no_point(self):
        # The first point waits to open its log, which is a pipe, until the inputs are gone.
        words = ["sweep", "cases", "--gpu", "gpu.toml", "--vary", "chip.sms=1,2,3", "--jobs", 1]
        self.case(name="cases/case.toml")
        self.write("base.toml", 'extends = "g80"\n')
        self.write("gpu.toml", 'extends = "base.toml"\n')
        self.heddle(*words, "--out", "undisturbed")
        log = self.folder / "sweep/points" / (self.rows("undisturbed")[0]["point"] + ".log")
        log.parent.mkdir(parents=True)
        os.mkfifo(log)
        sweep = self.start(*words, stdout=subprocess.PIPE)
        sweep.stdout.readline()
        shutil.rmtree(self.folder / "cases")
        self.write("base.toml", 'extends = "a100"\n')
        log.read_text()
        self.assertEqual(sweep.wait(300), 0)
        self.assertEqual(self.rows(), self.rows("undisturbed"))

    @needs("clang++-19")
    def test_a_header_or_the_compiler_is_part_of_a_point(self):
        kernel = "__global__ void k(int* x) { for (int i = 0; i < N; ++i) *x *= *x + 1; }"
        self.write("k.cu", f'#include "n.h"\n{kernel}\n')
        buffer = '[buffers.x]\ntype = "s32"\ncount = 1\n'
        self.write("case.toml", f'module = "k.cu"\n{buffer}[[launch]]\ngrid = 1\nblock = 1\nargs = ["x"]\n')
        clang = os.environ | {"HEDDLE_CUDA_COMPILER": "clang++-19"}
        self.write("n.h", "#error not yet\n")
        self.cycles(env=clang, status=1)
        self.write("n.h", "#define N 1\n")
        short = self.cycles(env=clang)
        self.write("n.h", "#define N 50\n")
        self.assertGreater(int(self.cycles(env=clang)), int(short))
        before = self.finished()
        self.cycles(env=clang)
        self.assertEqual(self.finished(), before)
        self.cycles(env=clang | {"HEDDLE_CUDA_FLAGS": "-O1"})
        self.assertEqual(len(self.finished()), len(before) + 1)

    def check_all_that_the_compiler_goes_by(self, compiler, options_file):
        # nvcc names what is private to the file after its own temporary folder.
        self.write(
            "k.cu",
            """#if __has_include("more.h")
            #define MORE 20
            #else
            #define MORE 0
            #endif
            namespace {
            __device__ __noinline__ int step(int x) { return x * x + 1; }
            __device__ int twice(int x) { return step(step(x)); }
            __global__ void k(int* x) { for (int i = 0; i < FLAG + WRAPPER + MORE; ++i) *x = twice(*x); }
            }
            void* used = (void*)k;
            """,
        )
        buffer = '[buffers.x]\ntype = "s32"\ncount = 1\n'
        self.write("case.toml", f'module = "k.cu"\n{buffer}[[launch]]\ngrid = 1\nblock = 1\nargs = ["x"]\n')
        wrapper = self.write(f"my-{compiler}", f'#!/bin/sh\nexec {compiler} -DWRAPPER=1 "$@"\n')
        wrapper.chmod(0o755)
        self.write("flags.txt", "-DFLAG=1\n")
        flags = options_file + "flags.txt"
        env = os.environ | {"HEDDLE_CUDA_COMPILER": str(wrapper), "HEDDLE_CUDA_FLAGS": flags}
        cycles = self.cycles(env=env)
        self.cycles(env=env)
        self.assertEqual(len(self.finished()), 1)
        self.fails(2, ["run", "case.toml", "--log", "flags.txt"], "this is an input", env=env)
        edits = {"flags.txt": "-DFLAG=20", wrapper: wrapper.read_text().replace("=1", "=20"), "more.h": ""}
        for name, text in edits.items():
            self.write(name, text)
            cycles, before = self.cycles(env=env), cycles
            self.assertGreater(int(cycles), int(before), name)

    @needs("clang++-19")
    def test_all_that_clang_goes_by_is_part_of_a_point(self):
        self.check_all_that_the_compiler_goes_by("clang++-19", "@")

    @needs("nvcc")
    def test_all_that_nvcc_goes_by_is_part_of_a_point(self):
        self.check_all_that_the_compiler_goes_by("nvcc", "--options-file ")

    def test_only_the_results_of_another_build_are_redone(self):
        self.case()
        right = self.cycles()
        (result,) = self.finished()
        start = 'status = 0\nerror = ""\nfigures = {"cycles" = "1"}\n'
        result.write_text(start)  # as the first release wrote it
        self.assertEqual(self.cycles(), "1")
        result.write_text(start + 'build = "another"\n')
        self.assertEqual(self.cycles(), right)

    def test_a_full_disk_is_no_result(self):
        words = ["sweep", self.case(), "--set", "chip.sms=1"]
        self.fails(2, words, ".json: error: cannot write", preexec_fn=capped(resource.RLIMIT_FSIZE, 2000))
        self.assertIn("running 1", self.heddle(*words).stdout)

    def test_the_table_replaces_no_input(self):
        self.case()
        self.write("sweep/results.csv", 'extends = "g80"\n')
        self.fails(2, ["sweep", "case.toml", "--gpu", "sweep/results.csv"], "this is an input")


# Notes each call. As sbatch it spoils the case, and then runs the tasks; with HOLD set they stay queued.
MOCK_SLURM = """
import json, os, re, subprocess, sys
tool, words = os.path.basename(sys.argv[0]), sys.argv[1:]
with open("calls", "a") as calls:
    print(json.dumps([tool, words, [name for name in os.environ if name.startswith("SQUEUE_")]]), file=calls)
if tool == "squeue" and os.path.exists("queued"):
    print("task:1_0")
if tool == "sbatch" and "HOLD" in os.environ:
    open("queued", "w").close()
elif tool == "sbatch":
    open("case.toml", "w").close()
    first, last = re.findall(r"--array=(\\d+)-(\\d+)", " ".join(words))[-1]
    script = next(place for place, word in enumerate(words) if word.endswith("task.sh"))
    for task in range(int(first), int(last) + 1):
        subprocess.run(["sh", *words[script:]], env=os.environ | {"SLURM_ARRAY_TASK_ID": str(task)})
"""


class MockSlurmTest(Sweeps):
    SWEEP = ["sweep", "case.toml", "--gpu", "g80", "--vary", "chip.sms=1,2,3"]

    def setUp(self):
        super().setUp()
        for tool in ("sbatch", "squeue", "scancel"):
            self.write(f"bin/{tool}", f"#!{sys.executable}{MOCK_SLURM}").chmod(0o755)
        path = f"{self.folder}/bin:{os.environ['PATH']}"
        self.environment = os.environ | {"PATH": path, "SQUEUE_STATES": "PD"}

    def calls(self, tool):
        calls = [json.loads(line) for line in (self.folder / "calls").read_text().splitlines()]
        self.assertEqual([name for _, _, settings in calls for name in settings], [])
        return [words for name, words, _ in calls if name == tool]

    def test_the_tasks_run_from_the_inputs_as_they_were(self):
        self.case()
        self.heddle(*self.SWEEP, "--out", "here")
        self.heddle(*self.SWEEP, "--slurm", env=self.environment)
        self.assertEqual(self.rows(), self.rows("here"))
        self.assertEqual(list(self.folder.glob("sweep/points/*.snapshot")), [])

    def test_the_users_clusters_and_throttle_hold(self):
        self.case()
        for options, variables in (
            (["--clusters=far", "--array=%2"], {}),
            (["-M", "far", "-a", "0-99%2"], {}),
            (["-Mnear", "--cluster", "far", "--cluster-constraint=x", "-a0%2"], {}),
            ([], {"SBATCH_CLUSTERS": "far", "SBATCH_ARRAY_INX": "0%2"}),
        ):
            with self.subTest(options):
                words = [*self.SWEEP, "--slurm", *(f"--sbatch={option}" for option in options)]
                environment = self.environment | variables | {"HOLD": "1"}
                sweep = self.start(*words, env=environment, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
                self.wait_until((self.folder / "queued").exists)
                sweep.send_signal(signal.SIGINT)
                sweep.wait(300)
                for tool in ("squeue", "scancel"):
                    self.assertIn("--clusters=far", self.calls(tool)[-1])
                self.assertIn("--array=0-2%2", self.calls("sbatch")[-1])
                (self.folder / "queued").unlink()


@needs("sbatch", "slurmctld", "slurmd", "munged")
@unittest.skipUnless(os.geteuid() == 0, "slurmd needs root")
class SlurmLongTest(Sweeps):
    def test_an_interrupted_array_resumes(self):
        with slurm_node() as environment:
            self.check_resuming(signal.SIGINT, "--slurm", env=environment)

    def test_a_killed_sweep_finds_its_array_again(self):
        with slurm_node() as environment:
            self.check_resuming(signal.SIGKILL, "--slurm", "--sbatch=--time=5", env=environment)
            self.assertEqual(len(list(self.folder.glob("sweep/points/slurm-*.log"))), 24)
