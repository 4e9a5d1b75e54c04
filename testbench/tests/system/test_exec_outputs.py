"""What `heddle exec` leaves and returns, however its programs end and however many there are."""
import json
import os
import re
import resource
import shlex
import signal
import subprocess
import sys
from pathlib import Path

from harness import HEDDLE, Scratch, capped, needs

PROGRAM = [sys.executable, str(Path(__file__).with_name("scripted_program.py"))]
FILES = {
    "--stats": "stats.json",
    "--report": "page.html",
    "--timeline": "timeline.json",
    "--log": "issues.log",
    "--vcd": "waves.vcd",
    "--fst": "waves.fst",
}
EVERY_OUTPUT = [word for pair in FILES.items() for word in pair]
EXEC = ["exec", "--set", "chip.sms=1"]


def in_shell(script):
    """The command for a shell script, in which `app` is the program."""
    return ["sh", "-c", f'app() {{ {shlex.join(PROGRAM)} "$@"; }}; {script}']


class Outputs(Scratch):
    def execute(self, options, steps, **more):
        more.setdefault("preexec_fn", capped(resource.RLIMIT_CORE, 0))
        return self.heddle(*EXEC, *options, "--", *PROGRAM, *steps, **more)

    def file(self, option, process=1):
        path = self.folder / FILES[option]
        return path if process == 1 else path.with_suffix(f".process{process}{path.suffix}")

    def grids(self, process=1):
        return [row["grid"][0] for row in json.loads(self.file("--stats", process).read_text())["launches"]]

    def times(self, process=1):
        return [int(time) for time in re.findall(r"(?m)^#(\d+)$", self.file("--vcd", process).read_text())]

    def expect_files(self, grids, partial, process=1):
        """Every file is valid, and holds the launches that have these numbers of blocks."""
        text = {option: self.file(option, process).read_text(errors="replace") for option in FILES}
        self.assertEqual(self.grids(process), grids)
        self.assertEqual(json.loads(text["--stats"])["partial"], partial)

        page = json.loads(re.search(r'(?s)id="data">(.*?)</script>', text["--report"])[1])
        self.assertEqual([launch["grid"][0] for launch in page["launches"]], grids)
        self.assertEqual(bool(page["stoppedBy"]), partial)
        self.assertTrue(text["--report"].endswith("</html>\n"))

        timeline = json.loads(text["--timeline"])
        kernels = [event for event in timeline["traceEvents"] if event.get("cat") == "kernel"]
        self.assertEqual([event["args"]["grid"][0] for event in kernels], grids)
        self.assertEqual(timeline.get("partial", False), partial)

        self.assertEqual(text["--log"].count("# launch"), len(grids))
        self.assertEqual(text["--log"].count("EXIT") > 0, bool(grids))
        self.assertEqual(text["--log"].count("# partial"), partial)

        self.assertEqual(text["--vcd"].count("$enddefinitions"), 1)
        self.assertEqual(self.times(process), sorted(set(self.times(process))))
        self.assertEqual("schurn" in text["--vcd"], bool(grids))
        self.assertEqual("partial" in text["--vcd"].splitlines()[0], partial)
        self.assertEqual("Heddle, partial" in text["--fst"], partial)


class CrashTest(Outputs):
    def test_the_files_hold_the_finished_launches(self):
        for ending, status in (("abort", -signal.SIGABRT), ("_exit", 0), ("kill", -signal.SIGKILL)):
            with self.subTest(ending):
                self.execute(EVERY_OUTPUT, [5])
                self.expect_files([5], partial=False)
                self.execute(EVERY_OUTPUT, [1, 2, ending], status=status)
                self.expect_files([1, 2], partial=True)
                self.assertEqual(sorted(path.name for path in self.folder.iterdir()), sorted(FILES.values()))

    def test_no_older_file_is_left(self):
        for command, status, partial in (
            (["true"], 0, False),
            (["sh", "-c", "kill -9 $$"], -signal.SIGKILL, True),
            ([*PROGRAM, "kill"], -signal.SIGKILL, True),
        ):
            with self.subTest(command):
                self.execute(EVERY_OUTPUT, [5])
                self.heddle(*EXEC, *EVERY_OUTPUT, "--", *command, status=status)
                self.expect_files([], partial)

    def test_an_abort_after_a_fault_keeps_the_cycles_before_it(self):
        self.execute([*EVERY_OUTPUT, "--trace-before-fault", 50], [1, 2, "fault"])
        whole = self.times()
        self.execute([*EVERY_OUTPUT, "--trace-before-fault", 50], [1, 2, "fault", "kill"], status=None)
        self.expect_files([1, 2, 1], partial=True)
        self.assertLessEqual(set(whole[1:-2]), set(self.times()))
        self.assertLess(len(self.times()), 2 * len(whole))

    def test_the_files_go_on_after_a_fault_and_a_reset(self):
        self.execute(EVERY_OUTPUT, [1, "fault"])
        before = self.times()
        self.execute(EVERY_OUTPUT, [1, "fault", "reset", 3])
        self.expect_files([1, 1, 3], partial=True)
        after_reset = self.file("--vcd").read_text().split(f"#{before[-3]}\n")[1]
        self.assertIn("sEXIT", after_reset)

    def test_killing_heddle_ends_the_program_and_leaves_the_files(self):
        words = [*EXEC, "--stats", "stats.json", "--max-cycles", 10**15, "--", *PROGRAM, 3, "say", "endless"]
        process = self.start(*words, stdout=subprocess.PIPE)
        process.stdout.readline()
        process.kill()
        self.assertEqual(process.stdout.read(), b"")  # which waits until the program is gone
        self.assertEqual(self.grids(), [3])
        self.assertTrue(self.statistics()["partial"])

    def test_a_pipe_gets_the_statistics_of_every_process(self):
        text = self.heddle(*EXEC, "--stats", "-", "--", *in_shell("app 1 kill; app 2")).stdout
        first, end = json.JSONDecoder().raw_decode(text)
        found = [(run["launches"][0]["grid"][0], run["partial"]) for run in (first, json.loads(text[end:]))]
        self.assertEqual(found, [(1, True), (2, False)])
        self.fails(2, [*EXEC, "--stats", "/dev/full", "--", *PROGRAM, 1], "No space left")

    def test_an_output_and_the_program_share_a_redirected_standard_output(self):
        self.call("sh", "-c", '"$@" >out', "sh", HEDDLE, *EXEC, "--log", "-", "--", *PROGRAM, 1, "say")
        text = (self.folder / "out").read_text()
        self.assertTrue(text.startswith("#  cycle"))
        self.assertIn("here", text)

    def test_a_full_disk_is_an_error_and_leaves_a_valid_file(self):
        for option in FILES:
            with self.subTest(option):
                self.execute([option, FILES[option]], [1])
                limit = capped(resource.RLIMIT_FSIZE, self.file(option).stat().st_size + 200)
                words = [*EXEC, option, FILES[option], "--", *in_shell("app times=20; true")]
                self.fails(2, words, f"{FILES[option]}: error: cannot write", preexec_fn=limit)
        self.assertTrue(self.statistics()["partial"])
        self.assertTrue(json.loads(self.file("--timeline").read_text())["partial"])


@needs("fst2vcd")
class CrashedFstTest(Outputs):
    def test_it_holds_what_a_whole_one_does(self):
        def values(*steps):
            self.execute(["--fst", "waves.fst", "--trace-scope", "issue"], steps, status=None)
            text = self.call("fst2vcd", "waves.fst").stdout
            return text.partition("$enddefinitions")[2]

        crashed = values(1, 2, 3, "kill")
        self.assertEqual(crashed.count("schurn"), 1)
        self.assertGreater(crashed.count("\n#"), 1000)
        whole = values(1, 2, 3)
        self.assertEqual(crashed, whole[: len(crashed)])
        self.assertLess(whole.removeprefix(crashed).count("\n#"), 4)


class ProcessesTest(Outputs):
    def test_programs_in_turn_have_files_of_their_own(self):
        self.heddle(*EXEC, *EVERY_OUTPUT, "--", *in_shell("app 1; app 2 _exit; cd /; app 3"))
        for process, partial in ((1, False), (2, True), (3, False)):
            self.expect_files([process], partial, process)

        self.execute(EVERY_OUTPUT, [4])
        self.assertEqual(sorted(path.name for path in self.folder.iterdir()), sorted(FILES.values()))

    def test_programs_at_once(self):
        self.heddle(*EXEC, "--stats", "stats.json", "--", *in_shell("app 1 & app 2 & app 3 & wait"))
        self.assertEqual(sorted(self.grids(process) for process in (1, 2, 3)), [[1], [2], [3]])

    def test_a_forked_child_has_files_of_its_own(self):
        self.execute(EVERY_OUTPUT, [1, "fork", 2, "join", 3])
        self.expect_files([1, 3], partial=False)
        self.expect_files([2], partial=False, process=2)

    def test_a_forked_child_that_makes_no_call_writes_nothing(self):
        self.execute(EVERY_OUTPUT, [1, "fork", "join", 3])
        self.expect_files([1, 3], partial=False)
        self.assertEqual(len(list(self.folder.iterdir())), len(FILES))

    def test_memory_does_not_grow_with_the_launches(self):
        steps = ["times=200", "memory", "times=1000", "memory"]
        before, after = self.execute(["--stats", "stats.json"], steps).stdout.split()
        self.assertEqual(len(self.grids()), 1200)
        self.assertLess((int(after) - int(before)) * resource.getpagesize(), 1000 * 1000)


class StatusTest(Outputs):
    def test_a_refusal_is_not_a_success(self):
        steps = [1, "unsupported", "unsupported"]
        self.assertIn("--allow-refusals", self.execute(EVERY_OUTPUT, steps, status=2).stderr)
        self.expect_files([1], partial=True)
        (refused,) = self.statistics()["refused"]
        self.assertIn("cuGraphCreate", refused)
        self.execute([], [*steps, "_exit"], status=2)
        self.execute([], [*steps, "exit=7"], status=7)
        self.heddle(*EXEC, "--", *in_shell("app unsupported; app 1"), status=2)
        self.execute(["--allow-refusals"], steps)

    def test_a_stop_is_not_a_success(self):
        options = ["--max-cycles", 5000, "--allow-refusals", "--stats", "stats.json"]
        self.execute(options, ["endless"], status=3)
        self.assertTrue(self.statistics()["partial"])

    def test_a_fault_is_the_programs_affair(self):
        self.execute(["--stats", "stats.json"], ["fault"])
        self.assertTrue(self.statistics()["partial"])

    def test_input_and_signals_reach_the_program(self):
        self.assertEqual(self.heddle("exec", "--", "cat", input="text").stdout, "text")
        script = "trap 'exit 5' USR1; echo; while sleep 0.01; do :; done"
        for number, status in ((signal.SIGUSR1, 5), (signal.SIGTERM, -signal.SIGTERM)):
            process = self.start("exec", "--", "sh", "-c", script, stdout=subprocess.PIPE)
            process.stdout.readline()
            process.send_signal(number)
            self.assertEqual(process.wait(300), status)

    def test_the_program_inherits_what_heddle_did(self):
        def unusual():
            signal.signal(signal.SIGCHLD, signal.SIG_IGN)
            signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR2])

        show = ["grep", "^Sig[BI]", "/proc/self/status"]
        alone = self.call(*show, preexec_fn=unusual).stdout
        self.assertEqual(self.call(HEDDLE, "exec", "--", *show, preexec_fn=unusual).stdout, alone)


class InputsTest(Outputs):
    def test_no_output_replaces_what_the_program_may_read(self):
        data = self.write("data.bin", "precious")
        for argument in ("data.bin", "--input=data.bin", "-idata.bin", data):
            self.fails(2, ["exec", "--log", "data.bin", "--", "true", argument], "this is an input")
        with data.open() as redirected:
            self.fails(2, ["exec", "--log", "data.bin", "--", "true"], "this is an input", stdin=redirected)
        self.write("data.process2.bin", "precious")
        self.fails(2, ["exec", "--log", "data.bin", "--", "true", "data.process2.bin"], "this is an input")
        self.assertEqual(data.read_text(), "precious")

        self.write("module.ptx", "precious")
        os.chmod(self.write("script", "#!/bin/sh\n"), 0o755)
        for name in ("module.ptx", "script"):
            self.fails(2, ["exec", "--log", name, "--", "sh", "-c", "exec ./script"], "or a program")

    @needs("cc")
    def test_no_output_replaces_a_file_that_the_program_names(self):
        self.write("reader.c", '#include <stdio.h>\nint main() { return !fopen("./my-stats.json", "r"); }\n')
        self.call("cc", "reader.c", "-o", "reader")
        data = self.write("my-stats.json", "precious")
        for command in (["./reader"], ["sh", "-c", "./reader | cat"]):
            self.fails(2, ["exec", "--stats", data, "--", *command], "./reader names this file")
        self.assertEqual(data.read_text(), "precious")
        self.write("stats.json", "old")
        self.heddle("exec", "--stats", "stats.json", "--", "./reader")

    def test_a_replaced_file_that_is_then_opened_is_kept(self):
        for script, kept in (
            ("cat data.txt; app 1", "data.txt.orig"),
            ("app 1; : >>data.txt", "data.txt.orig2"),
        ):
            self.write("data.txt", script)
            self.fails(0, [*EXEC, "--log", "data.txt", "--", *in_shell(script)], "warning", kept)
            self.assertEqual((self.folder / kept).read_text(), script)

    def test_other_older_files_are_just_replaced(self):
        read_all = "app 1; cat * >/dev/null"
        for older, script in (("old", "app 1"), (None, read_all), ("", read_all)):
            for name in FILES.values() if older is not None else ():
                self.write(name, older)
            self.heddle(*EXEC, *EVERY_OUTPUT, "--", *in_shell(script))
            self.expect_files([1], partial=False)
            self.assertEqual(sorted(path.name for path in self.folder.iterdir()), sorted(FILES.values()))

    def test_a_command_that_cannot_start_leaves_older_files(self):
        self.write("stats.json", "old")
        self.fails(2, ["exec", "--stats", "stats.json", "--", "./absent"], "cannot run it")
        self.assertEqual(self.file("--stats").read_text(), "old")
