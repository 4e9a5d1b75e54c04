"""Each experiment still shows its effect, and the GeForce 8800 behaves as the textbooks say."""
import json
from pathlib import Path
from xml.etree import ElementTree

from harness import HEDDLE, Scratch
from lessons import EXPERIMENTS, banks
from lessons.lab import Buffer, Lab
from test_waves import read_vcd


class Experiment(Scratch):
    def lab(self, module):
        return Lab(Path(HEDDLE), module, self.folder)

    def check(self, name):
        outcome = EXPERIMENTS[name](self.lab(name))
        self.assertGreater(len(outcome.claims), 2)
        self.assertEqual([text for holds, text in outcome.claims if not holds], [])
        figure = ElementTree.fromstring(self.lab(name).figure(outcome.panels))
        self.assertEqual(len(figure.findall("{*}g")), len(outcome.panels))


class LatencyLongTest(Experiment):
    def test_effect(self):
        self.check("latency")


class CoalescingLongTest(Experiment):
    def test_effect(self):
        self.check("coalescing")


class BanksLongTest(Experiment):
    def test_effect(self):
        self.check("banks")


class DivergenceTest(Experiment):
    def test_effect(self):
        self.check("divergence")


class OccupancyLongTest(Experiment):
    def test_effect(self):
        self.check("occupancy")


class DramLongTest(Experiment):
    def test_effect(self):
        self.check("dram")


class ContentionLongTest(Experiment):
    def test_effect(self):
        self.check("contention")


class RooflineLongTest(Experiment):
    def test_effect(self):
        self.check("roofline")


class StreamsLongTest(Experiment):
    def test_effect(self):
        self.check("streams")


class G80Test(Experiment):
    def test_strides_conflict_and_a_permutation_does_not(self):
        def ways(name, words):
            return (
                banks.wavefronts(self.lab("banks"), name, words, gpu="g80") / 2
            )  # each half-warp on its own

        self.assertEqual([ways(stride, range(0, 32 * stride, stride)) for stride in (1, 2, 8)], [1, 2, 8])
        self.assertEqual(ways("permutation", banks.PERMUTATION), 1)

    def test_a_warp_instruction_holds_the_lanes_for_4_cycles(self):
        def run(warps, steps, *options):
            return self.lab("latency").run(
                "four_chains", steps, 1, 32 * warps, [Buffer("out", 512), 0.5, steps], *options, gpu="g80"
            )

        # With enough warps the lanes never rest, so each further instruction adds the time that it takes.
        short, long = run(16, 640), run(16, 1280)
        added = {key: long[key] - short[key] for key in ("cycles", "warp_instructions")}
        self.assertAlmostEqual(added["cycles"] / added["warp_instructions"], 4, delta=0.1)

        run(1, 64, "--vcd", str(self.folder / "w.vcd"))
        waves = read_vcd((self.folder / "w.vcd").read_text())
        edges = [waves["gpu.cycle[63:0]"][time] for time in waves["gpu.sm0.lanes.scheduler0.busy"]]
        busy = [end - start for start, end in zip(edges[1::2], edges[2::2])]
        self.assertEqual((min(busy), {length % 4 for length in busy}), (4, {0}))

    def issued(self, kernel, threads, arguments, mnemonic):
        """The instructions with this mnemonic, as (executions, lanes that did work), from the report."""
        page = self.folder / "report.html"
        self.lab("divergence").run(kernel, "", 1, threads, arguments, "--report", str(page), gpu="g80")
        data = json.loads(page.read_text().split('id="data">')[1].split("</script>")[0])
        code = data["kernels"][0]["code"]
        return [
            (row[1], row[3])
            for row in data["launches"][0]["instructions"]
            if row[1] and mnemonic in code[row[0]][0]
        ]

    def test_half_the_lanes_work_in_each_arm_of_a_divergent_branch(self):
        self.assertEqual(self.issued("long_arms", 32, [Buffer("out", 32), 0.5, 0, 1], "FFMA"), [(1, 16)] * 48)

    def test_a_lane_that_is_predicated_off_does_no_work(self):
        self.assertEqual(
            self.issued("short_arms", 32, [Buffer("even", 64), Buffer("odd", 64)], "STG"), [(1, 16)] * 2
        )

    def test_a_uniform_branch_skips_the_unused_arm(self):
        self.assertEqual(self.issued("long_arms", 32, [Buffer("out", 32), 0.5, 5, 1], "FFMA"), [(1, 32)] * 24)
