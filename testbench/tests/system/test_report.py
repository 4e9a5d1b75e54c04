"""--report, driven in a browser, and --log and --timeline, each against --stats."""
import json
import re
import tempfile
from collections import Counter

from browser import Browser
from harness import KERNELS, ROOT, SAXPY, Scratch, churn, needs

DEMO = ROOT / "testbench/kernels/demo/case.toml"
EXPERIMENTS = ROOT / "testbench/kernels/experiments"


def kernel(module, name, grid, block, *arguments):
    return [
        EXPERIMENTS / f"{module}.ptx",
        "--kernel",
        name,
        "--grid",
        grid,
        "--block",
        block,
        *(word for argument in arguments for word in ("--arg", argument)),
    ]


DIVERGENT = kernel("divergence", "long_arms", 132, 256, "out=f32:33792", 0.5, 0, 20)
CONFLICTED = kernel("banks", "transpose", "32,32", "32,8", "in=f32:1048576", "out=f32:1048576", 1024)
STREAMING = kernel("latency", "read_16_bytes", 264, 1024, "in=f32:8650752", "out=f32:1", 8)


def number(text):
    return float(text.replace(",", "").rstrip("%"))


class LogAndTimelineTest(Scratch):
    def logged(self, *words):
        launches = self.launches(*words, "--log", "run.log")
        lines = (self.folder / "run.log").read_text().splitlines()
        return launches, [line.split(maxsplit=8) for line in lines if not line.startswith("#")]

    def test_the_log_has_every_instruction_and_its_lanes(self):
        (stats,), rows = self.logged(DEMO)
        self.assertEqual(len(rows), stats["warp_instructions"])
        self.assertEqual(sum(int(row[5], 16).bit_count() for row in rows), stats["thread_instructions"])
        self.assertEqual(rows, self.logged(DEMO, "--lsu", "rtl")[1])

    def test_the_log_follows_the_selection(self):
        _, every = self.logged(DEMO)
        self.assertEqual(self.logged(DEMO, "--trace-sm", 3)[1], [row for row in every if row[1] == "sm3"])
        self.assertEqual(
            self.logged(DEMO, "--trace-block", 7)[1], [row for row in every if row[3] == "(7,0,0)"]
        )
        first = int(every[len(every) // 2][0])
        self.assertEqual(
            self.logged(DEMO, "--trace-cycles", f"{first}:{first + 50}")[1],
            [row for row in every if first <= int(row[0]) < first + 50],
        )

    def test_a_trigger_starts_at_a_line_in_a_warp(self):
        _, every = self.logged(DEMO)
        barrier = next(row for row in every if row[8].startswith("BAR") and row[3:5] == ["(2,0,0)", "warp3"])
        _, rows = self.logged(
            DEMO,
            "--trace-from-line",
            barrier[7].removeprefix("line="),
            "--trace-from-warp",
            19,
            "--trace-cycles",
            ":1",
        )
        self.assertIn(barrier, rows)
        self.assertEqual({row[0] for row in rows}, {barrier[0]})

    def test_the_timeline_has_each_block_inside_its_launch(self):
        launches = self.launches(
            self.case(SAXPY + SAXPY[SAXPY.index("[[launch]]"):]), "--timeline", "t.json"
        )
        events = json.loads((self.folder / "t.json").read_text())["traceEvents"]
        kernels = [event for event in events if event.get("cat") == "kernel"]
        blocks = [event for event in events if event.get("cat") == "block"]
        self.assertEqual(
            [event["args"]["cycles"] for event in kernels], [each["cycles"] for each in launches]
        )
        self.assertEqual(Counter(event["args"]["launch"] for event in blocks), {0: 4, 1: 4})
        for block in blocks:
            launch = kernels[block["args"]["launch"]]
            self.assertTrue(
                launch["ts"]
                <= block["ts"]
                < block["ts"] + block["dur"]
                <= launch["ts"] + launch["dur"] + 1e-5
            )

    def test_a_stopped_run_leaves_whole_files(self):
        self.launches(*churn(1), "--max-cycles", 5000, "--timeline", "t.json", "--report", "r.html", status=3)
        events = json.loads((self.folder / "t.json").read_text())["traceEvents"]
        self.assertEqual(
            [event["args"]["unfinished"] for event in events if event["ph"] == "X"], [True, True]
        )
        self.assertTrue((self.folder / "r.html").read_text().endswith("</html>\n"))


@needs("chromium")
class InBrowser(Scratch):
    @classmethod
    def setUpClass(cls):
        cls.page = Browser(cls.enterClassContext(tempfile.TemporaryDirectory(ignore_cleanup_errors=True)))
        cls.addClassCleanup(cls.page.close)

    def tearDown(self):
        self.assertEqual(self.page.complaints(), [])

    def report(self, *words, status=0):
        launches = self.launches(*words, "--report", "report.html", status=status)
        self.page.open(self.folder / "report.html")
        return launches

    def choose_launch(self, index):
        self.page.evaluate(
            f"byId('launch-choice').selectedIndex = {index};"
            "byId('launch-choice').dispatchEvent(new Event('change'))"
        )


class ReportLongTest(InBrowser):
    def view(self):
        return [int(end) for end in self.page.evaluate("byId('timeline').dataset.view").split(":")]

    def test_its_numbers_are_those_of_the_statistics(self):
        for gpu in "h100", "g80":
            (stats,) = self.report(DEMO, "--gpu", gpu)
            self.assertEqual(number(self.page.text("#figure-cycles")), stats["cycles"])
            self.assertEqual(number(self.page.text("#figure-instructions")), stats["warp_instructions"])
            self.assertAlmostEqual(
                number(self.page.text("#figure-occupancy")), 100 * stats["occupancy"], delta=0.5
            )
            self.assertAlmostEqual(
                number(self.page.text("#figure-row-hits")), 100 * stats["dram_row_hit_rate"], delta=0.5
            )
            counters = dict(
                zip(self.page.texts("#counters code"), map(number, self.page.texts("#counters span")))
            )
            self.assertGreater(len(counters), 30)
            self.assertEqual(counters, {name: stats[name] for name in counters})
            # The lines are counted apart from the statistics, by following each instruction.
            for tab in "CUDA", "PTX", "Machine code":
                self.page.click("#source-tabs button", holding=tab)
                totals = {
                    column: sum(number(text) for text in self.page.texts(f"#source tbody .{column}") if text)
                    for column in ("executed", "sectors", "conflicts")
                }
                self.assertEqual(
                    totals,
                    {
                        "executed": stats["warp_instructions"],
                        "sectors": stats["global_load_sectors"] + stats["global_store_sectors"],
                        "conflicts": stats["shared_load_conflicts"] + stats["shared_store_conflicts"],
                    },
                )
            self.assertEqual(self.page.evaluate("launch.total.activeLanes"), stats["thread_instructions"])
            self.assertAlmostEqual(
                self.page.evaluate("launch.total.time") / stats["active_warp_cycles"], 1, delta=0.02
            )

    def test_the_timeline_zooms_and_picks_an_instruction(self):
        self.report(DEMO)
        whole = self.view()
        self.page.click("#zoom-in")
        first, end = self.view()
        self.assertAlmostEqual(end - first, whole[1] / 3, delta=2)
        self.page.click("#zoom-all")
        self.assertEqual(self.view(), whole)
        self.page.click("#timeline", x=0.06, y=0.97)
        self.assertIn("warp 7 of block (0,0,0)", self.page.text("#pipeline-caption"))
        self.page.click("#pipeline .row:nth-of-type(3)", x=0.1)
        self.assertRegex(self.page.text("#inspector [aria-pressed=true]"), r"^ +2  ")

    def test_a_line_shows_its_banks_its_sectors_or_its_stack(self):
        self.report(DEMO)
        for line, words in (
            ("tile[8 * t] = x", ["Lanes to banks", "8 wavefronts."]),
            ("x = table[x]", ["Lanes to sectors", "32 sectors."]),
            ("x = index[i]", ["4 sectors.", "128 of the 128 bytes"]),
            ("t % 32 < 12", ["split a warp 256 times", "meet again at pc", "wait to run from pc"]),
        ):
            self.page.click("#source tr[data-line]", holding=line)
            self.assertIn(line, self.page.text("#source .picked"))
            for expected in words:
                self.assertIn(expected, self.page.text("#inspector"))

    def test_the_verdict_names_what_limits_each_kernel(self):
        for words, limit in (
            (DIVERGENT, "divergence"),
            (CONFLICTED, "bank conflicts"),
            (STREAMING, "DRAM bandwidth"),
        ):
            self.report(*words, "--cold")
            self.assertEqual(self.page.text("#verdict h2"), f"Limited by {limit}")

    def test_names_from_the_users_files_stay_text(self):
        markup = "</script><img src=x onerror=alert(1)><!--"
        self.write(
            "demo.cu",
            re.sub("//.*", f"// {markup}", DEMO.with_name("demo.cu").read_text()).encode() + b"\xff",
        )
        self.write("<b>&.ptx", DEMO.with_name("demo.ptx").read_bytes())
        self.report(
            self.write("case.toml", DEMO.read_text().replace("demo.ptx", "<b>&.ptx")),
            "--set",
            f'chip.product="{markup}"',
        )
        self.assertIn(markup, self.page.text("#launch-shape"))
        self.assertIn(markup, self.page.text("#source"))
        self.page.click("#source-tabs button", holding="PTX")
        self.assertIn("<b>&.ptx", self.page.text("#source"))
        self.assertEqual(self.page.texts("img, #source b"), [])

    def test_it_offers_each_launch_and_says_why_a_run_stopped(self):
        launches = self.report(self.case(SAXPY + SAXPY[SAXPY.index("[[launch]]"):]))
        self.choose_launch(1)
        self.assertEqual(number(self.page.text("#figure-cycles")), launches[1]["cycles"])
        self.report(*churn(1), "--max-cycles", 5000, status=3)
        self.assertIn("partial", self.page.text("#notices"))
        self.assertEqual(self.page.text("#verdict h2"), "This launch did not finish")

    def test_ten_million_instructions_fit_in_ten_megabytes(self):
        (stats,) = self.report(*kernel("divergence", "long_arms", 2, 1024, "out=f32:2048", 0.5, 0, 3000))
        self.assertGreater(stats["warp_instructions"], 10_000_000)
        self.assertLess((self.folder / "report.html").stat().st_size, 10_000_000)
        self.assertEqual(number(self.page.text("#figure-instructions")), stats["warp_instructions"])
        self.page.click("#timeline", x=0.9, y=0.9)
        self.assertIn("--trace-cycles", self.page.text("#timeline-caption"))


class ReportAdviceLongTest(InBrowser):
    def advice(self, name, value, *options, grid=1, block=64, status=0):
        """Runs a kernel of advice.cu on one SM."""
        (stats,) = self.report(
            KERNELS / "advice.ptx",
            "--kernel",
            name,
            "--grid",
            grid,
            "--block",
            block,
            "--arg",
            "data=u32:32768:iota",
            "--arg",
            value,
            "--set",
            "chip.sms=1",
            *options,
            status=status,
        )
        return stats

    def inspect(self, line):
        self.page.click("#source tr[data-line]", holding=line)
        return self.page.text("#inspector")

    def test_a_latency_links_to_the_load_that_arrives_last(self):
        self.advice("two_loads", 33, "--cold")
        self.assertEqual(self.page.text("#verdict h2"), "Limited by memory latency")
        self.assertIn("takes 32 sectors a request", self.page.text("#verdict p"))
        self.inspect("near + far")
        self.page.click("#verdict p .link")
        self.assertIn("far = data[", self.page.text("#source .picked"))
        self.assertIn("LDG", self.page.text("#inspector .choices [aria-pressed=true]"))
        self.assertIn("32 sectors.", self.page.text("#inspector"))

    def test_a_shared_latency_links_to_its_load_too(self):
        self.advice("shared_chase", 200)
        self.assertEqual(self.page.text("#verdict h2"), "Limited by shared memory latency")
        self.assertIn("LDS", self.page.text("#inspector .choices [aria-pressed=true]"))

    def test_atomics_on_one_word_are_told_from_bank_conflicts(self):
        for stride, limit in (0, "atomics on one word"), (32, "bank conflicts"):
            stats = self.advice("shared_atomics", stride, block=256)
            self.assertEqual(self.page.text("#verdict h2"), f"Limited by {limit}")
            self.assertEqual("conflict" in self.page.text("#verdict"), stride != 0)
            self.assertEqual(number(self.page.text("#source tfoot .conflicts")), 31 * 8 * 32 if stride else 0)
            self.assertEqual(stats["shared_atomic_conflicts"], 31 * 8 * 32 if stride else 0)
            self.assertEqual(self.turns_of_each_group(), [32])

    def test_global_atomics_on_one_word_are_not_called_uncoalesced(self):
        for stride in 0, 32:
            self.advice("global_atomics", stride)
            self.assertEqual("ncoalesced" in self.page.text("#verdict"), stride != 0)

    def assert_verdict(self, limit, instruction):
        """The headline, and the machine instruction to which its link leads."""
        self.assertEqual(self.page.text("#verdict h2"), f"Limited by {limit}")
        self.page.click("#verdict p .link")
        self.assertIn(instruction, self.page.text("#inspector .choices [aria-pressed=true]"))

    def test_a_scattered_store_is_blamed_for_the_loads_that_queue_behind_it(self):
        for sms in 1, 8:
            self.advice("strided_store", 1, "--set", f"chip.sms={sms}", grid=16, block=256)
            self.assert_verdict("uncoalesced accesses", "STG")
            self.advice("strided_store", 128, "--set", f"chip.sms={sms}", grid=16, block=256)
            self.assertNotIn("ncoalesced", self.page.text("#verdict"))

    def test_more_warps_are_advised_only_if_they_fit_and_would_have_work(self):
        for grid, block, steps, advice in (
            (4, 1024, 8, None),
            (2, 1024, 8, None),
            (1, 32, 1, None),
            (1, 32, 8, "share the loop's work"),
            (64, 32, 8, "for lack of block slots"),
        ):
            with self.subTest(grid=grid, block=block, steps=steps):
                self.advice("chase", steps, "--cold", grid=grid, block=block)
                self.assert_verdict("memory latency", "LDG")
                text = self.page.text("#verdict p")
                self.assertEqual("more warps" in text.lower(), advice is not None, text)
                self.assertIn(advice or "", text)

    def test_global_atomics_on_one_word_are_named(self):
        for name, value, grid, instruction in (
            ("float_sum", 32, 1, "REDG"),
            ("float_sum", 1, 16, "REDG"),  # no two lanes of a warp meet
            ("exchanges", 8, 4, "ATOMG"),
        ):
            with self.subTest(name, value=value):
                self.advice(name, value, "--set", "chip.sms=32", grid=grid, block=256)
                self.assert_verdict("atomics on one word", instruction)
                self.assertIn("global memory", self.page.text("#verdict p"))
                self.assertNotRegex(self.page.text("#verdict"), "(?i)more warps|small grid|wider")

    def test_a_wait_for_copies_links_to_the_copy(self):
        self.advice("copies", 1, "--cold", block=32)
        self.assert_verdict("asynchronous copies", "LDGSTS")
        self.assertIn("COPY_16(mine, older)", self.page.text("#source .picked"))
        self.assertIn("takes 16 sectors a request", self.page.text("#verdict p"))

    def test_waits_that_share_a_state_are_told_apart(self):
        for name, limit, instruction in (
            ("fences", "fences", "MEMBAR"),
            ("shuffles", "shuffle latency", "SHFL"),
            ("constant_chase", "constant memory latency", "LDC"),
        ):
            with self.subTest(name):
                self.advice(name, 200, block=32)
                self.assert_verdict(limit, instruction)

    def test_a_copy_draws_its_banks_and_its_sectors(self):
        # The H100 reads a sector twice if its halves land apart.
        for stride, sectors, turns in (1, 16, [1] * 4), (8, 32, [4] * 8):
            self.advice("copies", stride, block=32)
            text = self.inspect("COPY_16(mine, older)")
            self.assertIn(f"{sectors} sectors.", text)
            self.assertEqual(self.turns_of_each_group(), turns)

    def test_a_launch_that_ran_nothing_has_no_divergence(self):
        stats = self.advice("shared_atomics", 0, "--max-cycles", 100, block=256, status=3)
        self.assertEqual(stats.get("warp_instructions", 0), 0)
        self.assertNotRegex(self.page.text("#verdict") + self.page.text("#figures"), "Divergence|lanes")

    def test_each_bank_picture_has_the_wavefronts_that_were_counted(self):
        for gpu in "h100", "gt200", "g80":
            for name, value in ("wide_loads", 2), ("wide_loads", 3), ("shared_atomics", 8), ("copies", 2):
                with self.subTest(name, gpu=gpu, value=value):
                    self.advice(name, value, "--gpu", gpu, block=32)
                    pairs = self.page.evaluate(
                        """launch.instructions.filter(each => each.wavefronts).map(each => {
                          pickInstruction(each);
                          const drawn = sum([...document.querySelectorAll('.group')], e => +e.dataset.turns);
                          return [drawn, each.accesses[0].wavefronts];
                        })"""
                    )
                    self.assertTrue(pairs)
                    self.assertEqual(*zip(*pairs))

    def turns_of_each_group(self):
        return self.page.evaluate("[...document.querySelectorAll('.group')].map(e => +e.dataset.turns)")

    def test_wide_loads_draw_the_groups_that_were_served(self):
        for gpu, expected in (
            ("h100", {"own": [1] * 4, "paired": [1] * 2, "spread": [2] * 2, "narrow": [1]}),
            ("gt200", {"own": [2] * 4, "paired": [2] * 4}),
        ):
            stats = self.advice("wide_loads", 2, "--gpu", gpu)
            for name, turns in expected.items():
                with self.subTest(name, gpu=gpu):
                    self.assertIn(f"{sum(turns)} wavefront", self.inspect(f" {name} = "))
                    self.assertEqual(self.turns_of_each_group(), turns)
            self.assertEqual(
                number(self.page.text("#source tfoot .conflicts")),
                stats["shared_load_conflicts"] + stats["shared_store_conflicts"],
            )

    def test_a_stopped_launch_has_sane_means(self):
        stats = self.advice("stray_store", 1 << 20, block=1024, status=3)
        text = self.inspect("* stride] =")
        self.assertRegex(text, r"\d+ warps still waited")
        wait = number(re.search(r"global memory ([\d,]+)", text)[1])
        self.assertTrue(100 < wait < stats["cycles"], wait)
        self.assertEqual(set(self.page.texts("#source tr[data-line] .lanes")), {"32"})
        # Here the stop catches accesses that the LSU has not served yet.
        self.advice("shared_atomics", 32, "--max-cycles", 2500, block=256, status=3)
        self.assertIn("takes 32 in place of 1;", self.page.text("#verdict"))

    def test_a_switch_of_path_is_not_a_split(self):
        self.advice("two_loops", 200, block=32)
        for line in "++even", "++odd":
            self.assertNotIn("split", self.inspect(line))
            self.assertIn("A switch of path", self.page.text("#inspector .outcome"))
        self.assertIn("split a warp 1 time.", self.inspect("threadIdx.x % 2"))
        self.assertIn("A split", self.page.text("#inspector .outcome"))

    def test_after_going_back_the_menu_and_the_page_agree(self):
        launches = self.report(self.case(SAXPY + SAXPY[SAXPY.index("[[launch]]"):].replace("[4]", "[1]")))
        for index in 0, 1:
            self.choose_launch(index)
            self.page.leave_and_go_back()
            self.assertEqual(self.page.evaluate("byId('launch-choice').selectedIndex"), index)
            self.assertEqual(
                number(self.page.text("#figure-instructions")), launches[index]["warp_instructions"]
            )
