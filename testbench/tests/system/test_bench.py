"""scripts/bench, mostly on stand-ins for Heddle that note how they were called. Nothing here is timed."""
import sys
import unittest

from harness import HEDDLE, ROOT, SAXPY, Scratch
from lib.bench_comparisons import SpeedUp, summary
from lib.bench_runs import Cost, buffer_megabytes, median

STAND_IN = """#!/bin/sh
[ "$2" = --help ] && echo "{usage}" && exit
threads=none
while [ $# -gt 0 ]; do
  case $1 in
    --threads) threads=$2 ;;
    --stats) stats=$2 ;;
  esac
  shift
done
echo "{name}:$threads" >>calls
cat >"$stats" <<END
{{"launches": [{{"cycles": 10, "warp_instructions": 20{more}}}]}}
END
"""


class BenchTest(Scratch):
    def stand_in(self, name, usage="--threads N", more=""):
        self.write(name, STAND_IN.format(name=name, usage=usage, more=more)).chmod(0o755)
        return name

    def bench(self, heddle, *words, **more):
        script = ROOT / "scripts/bench"
        return self.call(sys.executable, "-B", script, self.case(name="saxpy.toml"), "--heddle", heddle,
                         *words, **more)

    def calls(self):
        return (self.folder / "calls").read_text().split()

    def test_it_reads_what_the_real_binary_writes(self):
        self.assertRegex(self.bench(HEDDLE, "--mode", "timed", "--size", "sm").stdout, r"\nsaxpy +\d")

    def test_cpu_time_is_taken_on_one_thread(self):
        self.assertIn("wall s", self.bench(self.stand_in("new")).stdout)
        self.bench("new", "--scaling")
        self.assertEqual(set(self.calls()), {"new:1"})

    def test_two_binaries_take_turns_and_an_old_one_gets_no_thread_count(self):
        old = self.stand_in("old", usage="--block X  Threads in a block")
        printed = self.bench(self.stand_in("new"), "--against", old, "--repeat", 2).stdout
        self.assertEqual(self.calls(), ["new:1", "old:none"] * 2)
        self.assertIn("all kernels (1): geometric mean", printed)

    def test_thread_counts_take_turns_and_may_differ_in_host_time(self):
        heddle = self.stand_in("new", more=', "host_seconds": $threads')
        printed = self.bench(heddle, "--threads", "1,2,5", "--repeat", 2).stdout
        self.assertEqual(self.calls(), ["new:1", "new:2", "new:5"] * 2)
        self.assertIn("speed-up of --threads 5 over --threads 1", printed)
        self.assertIn("identical", printed)

    def test_a_counter_that_differs_in_any_run_fails(self):
        heddle = self.stand_in("new", more=', "host_page_faults": $(($(wc -l <calls) == 4))')
        done = self.bench(heddle, "--threads", "1,2", "--repeat", 3, status=1)
        self.assertIn("saxpy with --threads 2: launches[0].host_page_faults is 1, not 0", done.stderr)
        self.assertNotIn("identical", done.stdout)

    def test_wrong_options_are_refused(self):
        new, old = self.stand_in("new"), self.stand_in("old", usage="")
        for words, message in (
            ([old, "--threads", "1,2"], "has no --threads"),
            ([new, "--threads", "1,0"], "distinct positive counts"),
            ([new, "--threads", "2,2"], "distinct positive counts"),
            ([new, "--against", "absent"], "absent is not built"),
            ([new, "--against", old, "--threads", "1,2"], "not allowed with"),
        ):
            with self.subTest(words):
                self.assertIn(message, self.bench(*words, status=2).stderr)

    def test_buffers_are_sized_by_their_count_or_their_file(self):
        self.write("z.npy", b"\x93NUMPY\x01\x00\x76\x00" + bytes(0x76 + 1024))
        self.assertEqual(buffer_megabytes(self.case(SAXPY + '[buffers.z]\nfile = "z.npy"\n')), 3 / 1024)


class BenchFiguresTest(unittest.TestCase):
    def test_each_figure_has_its_own_median(self):
        self.assertEqual(median([Cost(1, 9, 20), Cost(2, 4, 10), Cost(9, 5, 90)]), Cost(2, 5, 20))

    def test_long_kernels_get_a_mean_of_their_own(self):
        speedups = [SpeedUp("a", 0.5, 1), SpeedUp("b", 2, 1), SpeedUp("c", 4, 0.5)]
        self.assertEqual(summary("ratio", speedups, "the other").splitlines(), [
            "ratio:",
            "  all kernels (3): geometric mean 2.00, least 0.50 (a)",
            "  those that take the other over a second (2): geometric mean 4.00, least 2.00 (b)",
        ])
