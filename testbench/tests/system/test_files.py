"""Files as people save them are read, and no output is lost or left half-written."""
import fcntl
import json
import os
import re
import resource
import signal
import subprocess
from pathlib import Path

from harness import HEDDLE, SAXPY, SAXPY_RESULT, SMALL, Scratch, capped, churn, needs

OUTPUTS = ("--stats", "--vcd", "--fst", "--log", "--timeline", "--report")


class SavedFormsTest(Scratch):
    def test_text_from_any_editor(self):
        forms = {
            "CRLF": lambda text, comment: text.replace("\n", "\r\n"),
            "byte-order mark": lambda text, comment: "\ufeff" + text,
            "tabs": lambda text, comment: re.sub(" +", "\t", text),
            "accents": lambda text, comment: text.replace("\n", f" {comment} größe → 線\n"),
            "no final newline": lambda text, comment: text.rstrip(),
        }
        gpu = 'extends = "g80"\n[chip]\nsms = 2\n'
        clean = self.launches(self.case(), "--gpu", self.write("gpu.toml", gpu))
        for name, form in forms.items():
            with self.subTest(name):
                case = self.write("mes données/case é.toml", form(SAXPY, "#"))
                self.write("mes données/small.ptx", form(SMALL.read_text(), "//"))
                options = ["--gpu", self.write("ma carte.toml", form(gpu, "#")), "--stats", "stats.json"]
                self.assertEqual(self.saved("y", case, *options), SAXPY_RESULT)
                self.assertEqual(self.statistics()["launches"], clean)

    def test_floats_as_c_writes_them(self):
        for text, value in (("2.0f", 2.0), (".5", 0.5), ("-3.", -3.0), ("1.5e20F", 1.5e20)):
            words = [SMALL, "--kernel", "saxpy", "--block", 1, f"--arg={text}"]
            words += ["--arg", "x=f32:1:1", "--arg", "y=f32:1"]
            self.assertAlmostEqual(self.saved("y", *words)[0] / value, 1, places=6)

    def test_a_float_for_an_integer_draws_a_warning(self):
        done = self.heddle("run", *churn(0.0), "--max-cycles", 9, status=None)
        self.assertIn("warning: argument 0 is a float", done.stderr)

    def test_an_untyped_parameter_takes_the_type_that_the_kernel_uses(self):
        module = self.write(
            "untyped.ptx",
            """.version 8.0 .target sm_90 .address_size 64
            .entry k(.param .b64 out, .param .b32 real, .param .b32 whole, .param .b64 wide) {
              .reg .b32 r<4>; .reg .b64 d<2>;
              ld.param.b64 d0, [out]; ld.param.b32 r0, [real]; ld.param.b32 r1, [whole];
              ld.param.b64 d1, [wide]; mov.b32 r3, r0;
              neg.f32 r0, r3; cvt.rn.f32.s32 r1, r1; cvt.rn.f32.f64 r2, d1;
              st.b32 [d0], r0; st.b32 [d0+4], r1; st.b32 [d0+8], r2;
            }""",
        )
        for real, wanted in ((2, -2), (-2, 2), (2.5, -2.5), (0x3F800000, -1)):
            words = [module, "--block", 1, "--arg", "y=f32:3", f"--arg={real}", "--arg", 3, "--arg", 4]
            self.assertEqual(list(self.saved("y", *words)), [wanted, 3, 4])
            self.assertEqual("bits of a float" in self.heddle("run", *words).stderr, wanted == -1)

    def test_other_spellings(self):
        for old, new in (
            ("[4]", "4"),
            ('"f32"', '"F32"'),
            ("iota", "Iota"),
            ("256", "2.56e2"),
            ("2.0", "2"),
            ("[[launch]]", "[launch]"),
            ('"small.ptx"', r"'.\small.ptx'"),
        ):
            with self.subTest(new):
                self.assertEqual(self.saved("y", self.case(SAXPY.replace(old, new))), SAXPY_RESULT)


class NothingLostTest(Scratch):
    def names(self):
        return sorted(path.name for path in self.folder.rglob("*"))

    def test_an_unwritable_path_is_reported_before_the_run(self):
        self.write("file", "")
        for option in (*OUTPUTS, "--save"):
            with self.subTest(option):
                self.fails(2, ["run", *churn(1), "--max-cycles", 100, option, "file/out"], "file/out: error:")
        self.assertEqual(self.names(), ["file"])

    def test_no_output_replaces_an_input_or_another_output(self):
        self.heddle("run", self.case(), "--save", ".")
        before = (self.folder / "y.npy").read_bytes()
        expecting = self.case(SAXPY + '[expect.y]\nfile = "y.npy"\n')
        self.fails(2, ["run", expecting, "--save", "."], "y.npy: error: this is an input")
        saxpy = ["run", SMALL, "--kernel", "saxpy", "--block", 32, "--arg", 2.0, "--arg", "x=f32:32", "--arg"]
        self.fails(2, [*saxpy, "y=y.npy", "--save", "."], "y.npy: error: this is an input")
        self.fails(2, [*saxpy, "y=f32:32", "--save", "new", "--stats", "new/y.npy"], "two outputs")
        self.fails(2, ["exec", "--stats", "y.npy", "--", "./y.npy"], "this is an input")
        self.assertEqual((self.folder / "y.npy").read_bytes(), before)

    def test_no_output_replaces_an_extended_description(self):
        base = self.write("base.toml", 'extends = "g80"\n')
        self.write("gpu.toml", 'extends = "base.toml"\n')
        (self.folder / "link").symlink_to("base.toml")
        for option in OUTPUTS:
            self.fails(2, ["run", *churn(2), "--gpu", "gpu.toml", option, "link"], "this is an input")
        self.fails(2, ["exec", "--gpu", "gpu.toml", "--stats", "base.toml", "--", "true"], "this is an input")
        self.assertEqual(base.read_text(), 'extends = "g80"\n')

    @needs("clang++-19")
    def test_no_output_replaces_an_included_file(self):
        self.write("k.cu", '#include "outer.h"\n__global__ void k() {}\n')
        self.write("outer.h", '#include "table.txt"\n')
        self.write("table.txt", "// precious\n")
        clang = os.environ | {"HEDDLE_CUDA_COMPILER": "clang++-19"}
        self.fails(2, ["run", "k.cu", "--block", 1, "--log", "table.txt"], "this is an input", env=clang)

    def test_no_output_replaces_a_standard_stream(self):
        for command in (["run", *churn(2), "--log", "all.log"], ["exec", "--log", "all.log", "--", "true"]):
            for redirection in (">>", "2>>", "<"):
                log = self.write("all.log", "precious")
                self.call("sh", "-c", f'"$@" {redirection} all.log', "sh", HEDDLE, *command, status=2)
                self.assertTrue(log.read_text().startswith("precious"))
        for name in ("-", "/dev/stdout", "/dev/fd/1"):
            words = ["run", *churn(2), "--quiet", "--stats", name]
            self.call("sh", "-c", '"$@" > stats.json', "sh", HEDDLE, *words)
            self.assertFalse(self.statistics()["partial"])

    def test_saving_costs_no_more_for_each_of_many_buffers(self):
        def seconds(count):
            buffers = "".join(f'[buffers.b{index}]\ntype = "u8"\ncount = 1\n' for index in range(count))
            before = sum(os.times()[2:4])
            self.heddle("run", self.case(SAXPY + buffers), "--functional", "--save", "saved")
            return sum(os.times()[2:4]) - before

        self.assertLess(seconds(1600), 16 * seconds(200) + 2)

    def test_an_option_is_not_a_file_name(self):
        for option in (*OUTPUTS, "--save", "--gpu", "--rtl-dir"):
            for after in ("--check", "--chekc", "-h", "--"):
                self.fails(2, ["run", *churn(2), option, after], f"{option} needs", f"'{after}'")
        self.fails(2, ["run", *churn(2), "--stats=", "--check"], "--stats is empty")
        self.fails(2, ["exec", "--report", "--check", "--", "true"], "--report needs")
        self.fails(2, ["sweep", SMALL, "--out", "--retry"], "--out needs")
        self.assertEqual(self.names(), [])
        self.heddle("run", *churn(2), "--stats", "./--check", "--log=-log")
        self.assertEqual(self.names(), ["--check", "-log"])

    def test_only_stale_part_files_are_cleared(self):
        gone = subprocess.Popen(["true"])
        gone.wait()
        kept = [f".heddle-{os.getpid()}-0.part", f".heddle-{gone.pid}-1.part", f".heddle-{gone.pid}-2.pt"]
        for name in (f".heddle-{gone.pid}-0.part", *kept):
            self.write(name, "")
        with (self.folder / kept[1]).open() as written_elsewhere:
            fcntl.flock(written_elsewhere, fcntl.LOCK_EX)
            self.heddle("run", *churn(2), "--stats", "stats.json")
        self.assertEqual(self.names(), sorted([*kept, "stats.json"]))

    def test_a_disk_that_fills_during_the_run_is_an_error(self):
        for option in OUTPUTS:
            with self.subTest(option):
                words = ["run", *churn(4000), "--set", "chip.sms=1", option, "/dev/full"]
                others = {"stats", "fst"} - {option[2:]}
                errors = self.heddle(*words, *(f"--{name}={name}" for name in others), status=2).stderr
                self.assertEqual(errors.count("No space left"), 1)
                for name in others:
                    (self.folder / name).unlink()

    def test_a_killed_run_replaces_older_files(self):
        stats = self.write("stats.json", '{"partial": false}')
        run = self.start("run", *churn(1), "--max-cycles", 10**15, "--stats", "stats.json")
        self.wait_until(lambda: "launches" in stats.read_text())
        run.kill()
        self.assertTrue(self.statistics()["partial"])

    def test_a_killed_run_leaves_no_older_buffers(self):
        buffer = self.folder / "saved/out.npy"
        words = ["--set", "chip.sms=1", "--save", "saved"]
        self.heddle("run", *churn(2), *words, "--stats", "stats.json")
        run = self.start("run", *churn(1), *words, "--stats", "stats.json")
        self.wait_until(lambda: self.statistics()["partial"])
        run.kill()
        self.assertFalse(buffer.exists())

        self.heddle("run", *churn(2), *words)
        self.start("run", *churn(1), *words)
        self.wait_until(lambda: not buffer.exists())

    def test_a_saved_buffer_keeps_its_link_and_permissions(self):
        self.write("saved/x.npy", "old").chmod(0o600)
        target = self.write("elsewhere.npy", "old")
        (self.folder / "saved/y.npy").symlink_to(target)
        self.assertEqual(self.saved("y", self.case(), "--stats", "stats.json"), SAXPY_RESULT)
        self.assertTrue((self.folder / "saved/y.npy").is_symlink())
        self.assertEqual((self.folder / "saved/x.npy").stat().st_mode & 0o777, 0o600)

    def test_a_run_without_hazard_checks_says_so(self):
        words = ["run", *churn(2), "--max-cycles", 9999, "--quiet", "--set"]
        self.fails(None, [*words, "sm.hazard_check=false"], "hazard checks are off")
        self.assertEqual(self.heddle(*words, "sm.hazard_check=true").stderr, "")

    def test_statistics_on_standard_output_stand_alone(self):
        for name in ("/dev/stdout", "-"):
            done = self.heddle("run", *churn(2), "--stats", name)
            self.assertEqual(json.loads(done.stdout)["launches"][0]["kernel"], "churn")
            self.assertIn("cycles", done.stderr)
        self.assertFalse((self.folder / "-").exists())

    def test_a_full_disk_is_an_error_and_keeps_the_old_file(self):
        self.case()
        for option, target in [(option, "x.npy") for option in OUTPUTS] + [("--save", ".")]:
            with self.subTest(option):
                old = self.write("x.npy", "old")
                self.fails(
                    2,
                    ["run", "case.toml", option, target],
                    "x.npy: error: cannot write",
                    preexec_fn=capped(resource.RLIMIT_FSIZE, 200),
                )
                self.assertEqual(old.read_text(), "old")
                self.assertEqual(self.names(), ["case.toml", "small.ptx", "x.npy"])

    def test_a_full_standard_output_is_an_error(self):
        with open("/dev/full", "w") as full:
            done = subprocess.run(
                [HEDDLE, "run", self.case()], stdout=full, stderr=subprocess.PIPE, text=True
            )
        self.assertEqual(done.returncode, 2)
        self.assertIn("No space left", done.stderr)

    def test_a_buffers_name_cannot_leave_the_folder(self):
        case = self.case(SAXPY + '[buffers."../escaped"]\ntype = "u8"\ncount = 1\n')
        self.fails(2, ["run", case, "--save", "saved"], "cannot name a buffer")
        self.assertEqual(self.names(), ["case.toml", "small.ptx"])

    def test_a_fault_leaves_partial_statistics(self):
        self.fails(3, ["run", *churn(1), "--max-cycles", 5000, "--stats", "stats.json"])
        self.assertTrue(self.statistics()["partial"])
        self.assertFalse(self.statistics()["launches"][0]["finished"])

    def test_a_fault_leaves_no_older_buffers(self):
        self.heddle("run", *churn(2), "--save", "saved")
        self.fails(3, ["run", *churn(1), "--max-cycles", 5000, "--save", "saved"])
        self.assertEqual(self.names(), ["saved"])

    def interrupt(self, number, *options):
        run = self.start(
            "run",
            *churn(1),
            "--max-cycles",
            10**15,
            "--stats",
            "stats.json",
            *options,
            stderr=subprocess.DEVNULL,
        )
        process = Path(f"/proc/{run.pid}")

        def under_way():
            caught = int(re.search(r"SigCgt:\s*(\w+)", (process / "status").read_text())[1], 16)
            user_ticks = int((process / "stat").read_text().split()[13])
            return caught >> (number - 1) & 1 and user_ticks > 25

        self.wait_until(under_way)
        run.send_signal(number)
        self.assertEqual(run.wait(300), -number)
        self.assertTrue(self.statistics()["partial"])

    def test_ctrl_c_leaves_valid_files(self):
        self.interrupt(signal.SIGINT, "--vcd", "run.vcd", "--timeline", "run.json")
        self.assertGreater(self.statistics()["launches"][0]["cycles"], 0)
        self.assertIn("traceEvents", json.loads((self.folder / "run.json").read_text()))
        waves = (self.folder / "run.vcd").read_text()
        self.assertRegex(waves, r"(?s)\$enddefinitions.*\n#\d+\n")
        self.assertTrue(waves.endswith("\n"))
        self.assertEqual(self.names(), ["run.json", "run.vcd", "stats.json"])

    def test_an_untimed_run_stops_too(self):
        self.interrupt(signal.SIGTERM, "--functional")
