"""The layouts of a user's Verilog project, its options, and the state that a design starts from."""
import os
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from harness import ROOT, SILICON, Scratch, needs
from test_waves import DEMO

SCOREBOARD = (ROOT / "rtl/scoreboard/heddle_scoreboard.sv").read_text()
PACKAGE = (ROOT / "rtl/common/heddle_bundles_pkg.sv").read_text()
BROKEN = "module {} (input logic a; assign = ;\n"
# The designs share a cache, and with it one build of Verilator's runtime.
ENVIRONMENT = os.environ | {"HEDDLE_RTL_FLAGS": "-O0"}


def setUpModule():
    ENVIRONMENT["XDG_CACHE_HOME"] = unittest.enterModuleContext(tempfile.TemporaryDirectory())


def says(value):
    return f'initial $display("SAYS %0d", {value});\n'


def module(name, body):
    return f"module {name};\n{body}\nendmodule\n"


def scoreboard(body):
    """Heddle's scoreboard, with more in it."""
    return SCOREBOARD.replace("endmodule", body + "\nendmodule")


class Project(Scratch):
    def files(self, files):
        for name, text in files.items():
            self.write(name, text)

    def words(self, *more):
        return [self.case(), "--scoreboard", "lockstep", "--set", "chip.sms=1", *more]

    def heddle(self, *words, variables=None, **more):
        return super().heddle(*words, env=ENVIRONMENT | (variables or {}), **more)

    def expect(self, values, *words, **more):
        """Runs saxpy in lockstep, and checks what the design says. Returns all of standard error."""
        errors = self.heddle("run", *self.words(*words), **more).stderr
        self.assertEqual(sorted(map(int, re.findall(r"SAYS (\d+)", errors))), values, errors)
        return errors

    def refused(self, words, *messages):
        self.fails(2, ["run", *self.words(*words)], *messages)


@needs("verilator")
class BadProjectTest(Project):
    def test_options_that_would_do_nothing(self):
        self.fails(2, ["run", self.case(), "--rtl-filelist", "a.f"], "--rtl-filelist needs --lsu")
        self.refused(["--rtl-define", "A"], "--rtl-define needs --rtl-dir or --rtl-filelist")

    def test_bad_options(self):
        self.files({"p/top.sv": SCOREBOARD})
        for option, value, message in [
                ("--rtl-dir", "nowhere", "nowhere: error: --rtl-dir is not a folder"),
                ("--rtl-include", "nowhere", "nowhere: error: --rtl-include is not a folder"),
                ("--rtl-filelist", "nowhere.f", "nowhere.f: error: cannot read"),
                ("--rtl-filelist", "p", "p: error: a filelist must be a plain file"),
                ("--rtl-define", "1A=2", "--rtl-define 1A=2: error: a define is NAME or NAME=VALUE"),
                ("--rtl-parameter", "Width", "--rtl-parameter Width: error: a parameter is NAME=VALUE"),
                ("--rtl-seed", "-1", "--rtl-seed"),
                ("--rtl-option", "--timing", "option --timing is not supported"),
                ("--rtl-option", "--no-such-thing", "--no-such-thing")]:
            self.refused(["--rtl-dir", "p", option, value], message)

    def test_a_bad_filelist_is_reported_with_its_line(self):
        self.files({"top.sv": SCOREBOARD, "dpi.cpp": "", "other.f": "-f a.f"})
        for text, message in [("/* one\ntwo */ gone.sv", "a.f:3: error: there is no file 'gone.sv'"),
                              ("$HEDDLE_UNSET/x.sv", "a.f:2: error: the environment variable HEDDLE_UNSET"),
                              ("${HOME/x.sv", "a.f:2: error: expected ${NAME}"),
                              ("-f other.f", "other.f:1: error: the filelist 'a.f' includes itself"),
                              ("-y", "a.f:2: error: -y needs a value"),
                              ('"x.sv\n', "a.f:2: error: a quotation mark is not closed"),
                              ("/* x.sv", "a.f:2: error: a comment is not closed"),
                              ("dpi.cpp", "a.f:2: error: 'dpi.cpp' is not Verilog"),
                              ("--sc", "a.f:2: error: Verilator's option --sc is not supported"),
                              ("\0", "a.f: error: a filelist must be text")]:
            self.write("a.f", "top.sv\n" + text)
            self.refused(["--rtl-filelist", "a.f"], message)

    def test_errors_name_the_file_and_the_line(self):
        self.files({"my p/top.sv": scoreboard("part u_part();"), "my p/a b/ok.svh": "\n\n",
                    "my p/a b/bad.svh": "\nassign = ;\n", "my p/a b/loop.svh": '`include "loop.svh"\n'})
        for body, *messages in [
                ('`include "ok.svh"\nassign = ;', "my p/a b/my part.sv:3:", "syntax error"),
                ('`include "bad.svh"', "my p/a b/bad.svh:2:", "syntax error"),
                ('`include "ok.svh"\n`include "gone.svh"', "my p/a b/my part.sv:3: error:", "'gone.svh'"),
                ('`include "loop.svh"', "my p/a b/loop.svh:1:", "Recursive inclusion"),
                ("`endif", "my p/a b/my part.sv:2:", "`endif"),
                ("`UNDEFINED", "my p/a b/my part.sv:2:", "UNDEFINED"),
                ("gone u_gone();", "my p/a b/my part.sv:2:", "Cannot find file containing module: 'gone'"),
                ("import gone_pkg::*;", "my p/a b/my part.sv:2:", "gone_pkg")]:
            self.write("my p/a b/my part.sv", module("part", body))
            self.refused(["--rtl-dir", "my p"], "my p/top.sv: error: cannot build", *messages)

    def test_a_choice_that_only_the_user_can_make(self):
        self.files({"p/a/top.sv": SCOREBOARD, "p/b/top.sv": scoreboard(says(1))})
        self.refused(["--rtl-dir", "p"], "p/a/top.sv: error: 'heddle_scoreboard' could be", "p/b/top.sv")
        self.files({"q/top.sv": scoreboard('`include "x.svh"'), "q/a/x.svh": says(1), "q/b/x.svh": says(2)})
        self.refused(["--rtl-dir", "q"], "q/a/x.svh: error: 'x.svh' could be", "q/b/x.svh")


@needs("verilator", "c++")
class LayoutLongTest(Project):
    def test_nested_subfolders_without_a_copy_of_the_package(self):
        self.files({"p/hw/sm/heddle_scoreboard.sv": scoreboard("outer u_outer();"),
                    "p/hw/lib/a/outer.sv": module("outer", "inner u_inner();"),
                    "ip/deep/inner.sv": module("inner", says(1))})
        (self.folder / "p/ip").symlink_to("../ip")
        (self.folder / "p/hw/loop").symlink_to("..")
        self.expect([1], "--rtl-dir", "p")

    def test_the_projects_own_copy_of_the_package(self):
        self.files({"p/top.sv": scoreboard(says("heddle_bundles_pkg::Mine")),
                    "p/pkg/bundles.sv": PACKAGE.replace("endpackage", "localparam Mine = 7;\nendpackage")})
        self.expect([7], "--rtl-dir", "p")

    def test_include_folders_inside_and_outside(self):
        includes = "".join(f'`include "{name}"\n' for name in ("one.svh", "sub/two.vh", "three.svh"))
        self.files({"p/src/top.sv": scoreboard(includes + "a u_a();\nb u_b();"),
                    "p/include/one.svh": says(1), "p/include/sub/two.vh": '`include "../beside.svh"\n',
                    "p/include/beside.svh": says(2), "outside/three.svh": says(3),
                    "p/a/a.sv": module("a", '`include "defs.svh"'), "p/a/defs.svh": says(4),
                    "p/b/b.sv": module("b", '`include "defs.svh"'), "p/b/defs.svh": says(5)})
        self.expect([1, 2, 3, 4, 5], "--rtl-dir", "p", "--rtl-include", "outside")

    def test_any_extension(self):
        self.files({"p/top.rtl": scoreboard('a u_a();\nb u_b();\n`include "c.inc"'),
                    "p/top.rtl~": scoreboard(says(9)), "p/a.verilog": module("a", says(1)),
                    "p/b": module("b", says(2)), "p/x/c.inc": says(3)})
        self.expect([1, 2, 3], "--rtl-dir", "p")

    def test_a_v_top_and_a_file_of_macros(self):
        self.files({"p/heddle_scoreboard.v": "\ufeff" + scoreboard(says("`WIDTH")).replace("\n", "\r\n"),
                    "p/z/macros.v": "`timescale 1ns/1ps\n`define WIDTH 12\n"})
        self.expect([12], "--rtl-dir", "p")

    def test_packages_that_depend_on_each_other(self):
        def package(name, body):
            return f"package {name};\n{body}\nendpackage : {name}\n"

        self.files({"p/top.sv": scoreboard("import first::*;\n" + says("A")),
                    "p/a.sv": package("first", "localparam A = second::B + third::C;"),
                    "p/z/m.sv": package("second", '`include "imports.svh"\nlocalparam B = 10 * C;'),
                    "p/imports.svh": "import third::C;\n",
                    "p/types.svh": package("third", "localparam C = 2;")})
        self.expect([22], "--rtl-dir", "p")

    def test_several_modules_in_a_file_of_another_name(self):
        self.files({"p/all.sv": module("a", says(1)) + scoreboard("a u_a();\nb #(.N(2)) u_b();"),
                    "p/cells.sv": "module b #(parameter N = 0);\nlink l();\nc u_c[1:0](l);\n" + says("N")
                                  + "endmodule\nmodule c(link l);\n" + says("l.Three") + "endmodule\n",
                    "p/wires.sv": "interface link;\nint Three = 3;\nendinterface\n"})
        self.expect([1, 2, 3, 3], "--rtl-dir", "p")

    def test_a_testbench_and_broken_files_that_the_top_does_not_use(self):
        bench = module("bench", "import uvm_pkg::*;\nheddle_scoreboard dut();\nvendor u();\n`oops")
        body = "// unused u();\n`ifdef ASIC\nvendor u();\n`endif\nlogic unused, bus;\npart u_part();"
        self.files({"p/top.sv": scoreboard(body) + bench.replace("bench", "inline_bench"),
                    "p/part.sv": module("part", says(1)), "p/old/part.sv": module("part", says(2)),
                    "p/tb/bench.sv": bench, "p/tb/bad_pkg.sv": "package bad_pkg; ???",
                    "p/tb/bus.sv": "interface bus; ??? endinterface",
                    "p/vendor.sv": BROKEN.format("vendor"), "p/unused.v": BROKEN.format("unused"),
                    "p/README.md": "The module heddle_scoreboard (ours) ends with endmodule.",
                    "p/.git/top.sv": BROKEN.format("heddle_scoreboard"), "p/noise.sv": bytes(range(256))})
        os.mkfifo(self.folder / "p/pipe.sv")
        errors = self.expect([1], "--rtl-dir", "p")
        self.assertIn("'part' is taken from p/part.sv, not from p/old/part.sv", errors)
        self.write("p/tb/bench.sv", "edited")
        self.assertNotIn("Building", self.expect([1], "--rtl-dir", "p"))

    def test_a_module_that_another_file_includes(self):
        self.files({"p/top.sv": scoreboard("a u_a();\nb u_b();"), "p/a.v": module("a", says(1)),
                    "p/b.v": '`include "a.v"\n' + module("b", "a u_a();")})
        self.expect([1, 1], "--rtl-dir", "p")

    def test_an_earlier_folder_overrides_a_later_one(self):
        self.files({"base/top.sv": scoreboard("part u_part();"), "base/part.sv": module("part", says(1)),
                    "mine/x/better.sv": module("part", says(2))})
        self.expect([2], "--rtl-dir", "mine", "--rtl-dir", "base")

    def test_filelists(self):
        body = '`include "one.svh"\n' + says("`TWO") + "three u_3();\nfour u_4();\nfive u_5();\n"
        self.files({
            "p/sim/all.f": "// the design\r\n# more\r\n+incdir+../none+../inc /* two\r\nlines */\r\n"
                           "+define+TWO=2+SIX -GNumRetires=25 --top-module bench -Wno-WIDTH\r\n"
                           "--timescale 1ns/1ps ../src/unit.sv\r\n"
                           "-F ../src/src.f // nested\r\n-f p/sim/libs.f\r\n",
            "p/src/src.f": 'top.sv top.sv late_pkg.sv bench.sv\n"${FIVE}/five.sv" checks.sv\n',
            "p/sim/libs.f": "-y p/cells +libext+.v\n-v $(LIBRARY)\n",
            "p/src/unit.sv": "`ifdef SIX\nlocalparam Six = 6;\n`endif\n",
            "p/src/top.sv": scoreboard(body + says("Six") + says("late_pkg::Seven")),
            "p/src/late_pkg.sv": "package late_pkg;\nlocalparam Seven = 7;\nendpackage\n",
            "p/src/checks.sv": module("checks", says(8)) + "bind heddle_scoreboard checks u_checks();\n",
            "p/src/bench.sv": module("bench", "gone u_gone();\nheddle_scoreboard dut();"),
            "p/src/unlisted.sv": scoreboard(says(99)), "p/inc/one.svh": says(1),
            "p/cells/three.v": module("three", says(3)), "p/cells/bad.v": BROKEN.format("bad"),
            "p/lib.v": module("spare", "") + module("four", says(4)), "a b/five.sv": module("five", says(5))})
        variables = {"FIVE": str(self.folder / "a b"), "LIBRARY": "p/lib.v"}
        self.expect([1, 2, 3, 4, 5, 6, 7, 8], "--rtl-filelist", "p/sim/all.f", variables=variables)

    def test_defines(self):
        self.files({"p/top.sv": scoreboard("`ifdef FAST\n`PART u_part();\n`include `HEADER\n`endif"),
                    "p/parts.sv": module("quick", says("`SUM")), "h.svh": says(4)})
        defines = ["FAST", "PART=quick", "SUM=1 + 2", f'HEADER="{self.folder}/h.svh"']
        words = ["--rtl-dir", "p", *(f"--rtl-define={define}" for define in defines)]
        self.expect([3, 4], *words)
        self.write("h.svh", says(5))
        self.expect([3, 5], *words)

    def test_a_parameter_goes_to_the_tops_that_have_it(self):
        shutil.copytree(ROOT / "rtl/sync_stack", self.folder / "p")
        self.write("p/top.sv", scoreboard(says("Mine")).replace("#(", "#(parameter Mine = 1,", 1))
        words = ["--rtl-dir", "p", "--sync-stack", "lockstep"]
        self.expect([1], *words)
        errors = self.expect([42], *words, "--rtl-parameter", "Mine=5", "--rtl-parameter", "Mine=8'h2a")
        self.assertNotIn("Building heddle_sync_stack", errors)
        for _ in ("built", "cached"):
            self.refused([*words, "--rtl-parameter", "Depth=3"], "no top module has the parameter 'Depth'")

    def test_verilators_options(self):
        self.files({"p/top.sv": scoreboard("old u_old();"),
                    "p/old.v": module("old", "wire bit = 2;" + says(1))})
        self.refused(["--rtl-dir", "p"], "p/old.v:2:", "syntax error")
        words = ["--rtl-dir", "p", "--rtl-option", "+1364-2005ext+v"]
        self.assertIn("%Warning-WIDTH", self.expect([1], *words))
        self.refused([*words, "--rtl-option", "--error-limit 5 -Werror-WIDTH"], "%Error-WIDTH")
        self.write("p/lint/waivers.vlt", '`verilator_config\nlint_off -rule WIDTH -file "*/old.v"\n')
        self.assertNotIn("%Warning-WIDTH", self.expect([1], *words))

    def test_a_parameter_that_names_a_data_file(self):
        body = "logic [7:0] rom[1];\ninitial begin\n$readmemh(Table, rom);\n" + says("rom[0]")[8:] + "end"
        self.files({"p/top.sv": scoreboard(body).replace("#(", '#(parameter Table = "",', 1),
                    "a rom": "11\n"})
        words = ["--rtl-dir", "p", "--rtl-parameter", 'Table="a rom"']
        self.expect([17], *words)
        self.refused([*words, "--stats", "a rom"], "this is an input")

    def test_paths_with_spaces_and_a_shells_marks(self):
        folder = "my $HOME; `id` é 100%"
        self.files({f"{folder}/the top.sv": scoreboard('`include "a header.svh"\npart u_part();'),
                    f"{folder}/in c/a header.svh": says(1),
                    f"{folder}/x y/my part.sv": module("part", "initial assert (`OK);\n" + says(2))})
        (self.folder / "t m p").mkdir()
        variables = {"TMPDIR": str(self.folder / "t m p")}
        self.expect([1, 2], "--rtl-dir", folder, "--rtl-define", "OK=1", variables=variables)
        self.fails(1, ["run", *self.words("--rtl-dir", folder, "--rtl-define", "OK=0")], "my part.sv:2")

    def test_loops_that_must_be_unrolled(self):
        body = f"""logic [7:0] memory[32];
                   always_ff @(posedge clk_i) for (int i = 0; i < 32; i++) memory[i] <= memory[31 - i] + 1;
                   always_ff @(posedge clk_i) if (memory[0] == 0 && memory[1] == 0 && !rst_ni) $display;
                   for (genvar i = 0; i < 200; i++) begin : g_many
                     if (i == 199) {says("i")}
                   end"""
        self.write("p/top.sv", scoreboard(body))
        self.expect([199], "--rtl-dir", "p")


@needs("verilator", "c++")
class ProjectInputsLongTest(Project):
    WORDS = ["--rtl-filelist", "p/a.f", "--rtl-include", "first", "--rtl-include", "second"]
    INPUTS = ["p/a.f", "p/b.f", "p/top.rtl", "lib/part.v", "second/x.inc"]

    def setUp(self):
        super().setUp()
        top = scoreboard('`include "x.inc"\npart u_part();\n' + says("`A") + says("Mine"))
        self.files({"p/a.f": "top.rtl -F b.f", "p/b.f": "+define+A=$A -y ../lib", "first/other": "",
                    "p/top.rtl": top.replace("#(", "#(parameter Mine = 40,", 1),
                    "lib/part.v": module("part", says(20)), "second/x.inc": says(30)})

    def heddle(self, *words, variables=None, **more):
        return super().heddle(*words, variables=variables or {"A": "10"}, **more)

    def test_the_cache_notices_every_change(self):
        self.expect([10, 20, 30, 40], *self.WORDS)
        self.assertNotIn("Building", self.expect([10, 20, 30, 40], *self.WORDS))
        self.expect([11, 20, 30, 40], *self.WORDS, variables={"A": "11"})
        self.write("lib/part.v", module("part", says(21)))
        self.expect([10, 21, 30, 40], *self.WORDS)
        self.write("first/x.inc", says(31))
        self.expect([10, 21, 31, 40], *self.WORDS)
        for library in Path(ENVIRONMENT["XDG_CACHE_HOME"]).glob("heddle/rtl/*.so"):
            library.write_text("damaged")
        self.assertIn("Building", self.expect([10, 21, 31, 40], *self.WORDS))

    def test_no_output_replaces_an_input(self):
        for name in self.INPUTS:
            self.refused([*self.WORDS, "--stats", name], "this is an input")

    def test_a_program_that_changes_its_folder(self):
        self.write("p/b.f", "+define+A=10 -y lib")
        self.write("p/a.f", "p/top.rtl -f p/b.f")
        program = [sys.executable, ROOT / "testbench/tests/system/scripted_program.py", 1]
        elsewhere = ["sh", "-c", 'cd / && "$@"', "sh"]
        done = self.heddle("exec", *self.words(*self.WORDS)[1:], "--", *elsewhere, *program)
        self.assertIn("SAYS 20", done.stderr)

    def test_a_sweep_varies_a_parameter_and_keeps_its_snapshot(self):
        words = ["sweep", *self.words(*self.WORDS), "--vary", "rtl-parameter=Mine=40,Mine=41"]
        logs = self.folder / "sweep/points"

        def said():
            return sorted(sorted(re.findall(r"SAYS (\d+)", log.read_text())) for log in logs.glob("*.log"))

        self.heddle(*words)
        self.heddle(*words)
        self.assertEqual(said(), [["10", "20", "30", "40"], ["10", "20", "30", "41"]])
        first = sorted(logs.glob("*.log"))
        self.heddle(*words, variables={"A": "11"})
        self.assertEqual(len(said()), 4)

        # The points wait to open their logs, which are pipes, until the project is gone.
        shutil.rmtree(logs)
        logs.mkdir()
        for log in first:
            os.mkfifo(log)
        running = self.start(*words, stdout=subprocess.PIPE, env=ENVIRONMENT | {"A": "10"})
        running.stdout.readline()
        for name in self.INPUTS:
            (self.folder / name).unlink()
        for reader in [subprocess.Popen(["cat", log], stdout=subprocess.PIPE, text=True) for log in first]:
            self.assertIn("SAYS 30", reader.communicate(timeout=300)[0])
        self.assertEqual(running.wait(), 0)


@needs("verilator", "c++")
class ResetTest(Project):
    def test_a_scoreboard_without_its_reset_fails_on_the_demo(self):
        self.assertEqual(SCOREBOARD.count("if (!rst_ni) begin"), 1)
        self.write("p/top.sv", SCOREBOARD.replace("if (!rst_ni) begin", "if (1'b0) begin"))
        for mode in ("rtl", "lockstep"):
            # SYNTHESIS takes out its own assertions, which would find the fault first.
            words = ["run", DEMO, "--scoreboard", mode, "--rtl-dir", "p", "--rtl-define", "SYNTHESIS"]
            self.fails(1, words, "scoreboard: the Verilog")
            self.heddle(*words, "--rtl-seed", 0)


@needs("verilator", "c++")
class RandomStateLongTest(Project):
    def test_a_seed_gives_each_instance_its_own_state_in_every_run(self):
        self.write("p/top.sv", scoreboard("logic [47:0] loose_q;\nalways_ff @(posedge clk_i) loose_q++;\n"
                                          + says("loose_q")))

        def states(*words):
            errors = self.heddle("run", *self.words("--rtl-dir", "p", "--set", "chip.sms=2", *words)).stderr
            return re.findall(r"SAYS (\d+)", errors)

        self.assertEqual(states(), states("--rtl-seed", 1))
        self.assertEqual(len({*states(), *states("--rtl-seed", 2), *states("--rtl-seed", 3)}), 6)
        self.assertEqual(states("--rtl-seed", 0), ["0", "0"])

    def test_assertions_wait_for_the_reset(self):
        body = """logic [31:0] one_hot_q;
                  always_ff @(posedge clk_i) one_hot_q <= rst_ni ? one_hot_q << 1 : 1;
                  always_comb assert ($onehot(one_hot_q)) else $error("at %x", one_hot_q);"""
        self.write("p/top.sv", scoreboard(body))
        self.fails(1, ["run", DEMO, "--scoreboard", "rtl", "--rtl-dir", "p"], "at 00000000")

    def test_heddles_designs_pass_from_random_state(self):
        blocks = ["--lsu", "lockstep", "--scoreboard", "lockstep", "--sync-stack", "lockstep"]
        for seed in range(1, 5):
            for case in (DEMO, SILICON / "kernels/nested_branches"):
                self.heddle("run", case, "--rtl-dir", ROOT / "rtl", "--rtl-seed", seed, *blocks, "--check")
