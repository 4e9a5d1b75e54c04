"""A load that misses everywhere can be followed through a waveform by its id, in every cycle."""
from bisect import bisect_right

from harness import ROOT
from test_waves import Traced, signals_of

LONE_LOAD = ROOT / "testbench/kernels/lone_load/case.toml"
WHOLE_CHIP = ["--cold", "--trace-scope", "gpu"]
NO_REQUEST = 0xFFFFFFFF
FOREVER = float("inf")

# The stages that the load passes on the H100, in order. The journey starts when the load first appears in the
# first of them, and ends when it last appears in the last.
ROUTE = [
    "sm0.lsu.line_o",
    "sm0.memory.l1.request0_i",
    "sm0.memory.l1.miss_o",
    "sm0.memory.bus.data_request_i",
    "sm0.memory.bus.outbound",
    "sm0.memory.bus.socket.request",
    "memory.crossbar.port0.socket.request",
    "memory.page_walker.queue",
    "memory.page_walker.walk",
    "memory.page_walker.tlb_lookup",
    "memory.crossbar.port0.socket.response",
    "sm0.memory.bus.socket.response",
    "sm0.memory.bus.socket.request",
    "memory.crossbar.port0.request_queue",
    "memory.crossbar_exit0.lane0",
    "memory.l2.slice0.partition0.queue",
    "memory.l2.slice0.partition1.mshr",
    "memory.l2.slice0.partition1.dram_queue",
    "memory.dram.channel1.queue",
    "memory.dram.channel1.cas_latency",
    "memory.dram.channel1.data_bus",
    "memory.dram.channel1.socket.response",
    "memory.l2.slice0.partition1.fill_path",
    "memory.l2.slice0.partition0.link",
    "memory.l2.slice0.partition0.pipeline",
    "memory.l2.slice0.partition0.socket.response",
    "memory.crossbar.port0.reply_path",
    "memory.crossbar.port0.socket.response",
    "sm0.memory.bus.socket.response",
    "sm0.memory.bus.data_reply_o",
    "sm0.memory.l1.fill_i",
    "sm0.memory.l1.returning",
    "sm0.lsu.reply_i",
    "sm0.lsu.reply",
    "sm0.lsu.data_path",
]
# These hold a load for as long as others work on it, and so would hide a gap.
WAITING_ROOMS = (".data_wait", ".l1.mshrs", ".bus.outbound")


def value_at(changes, time):
    times = list(changes)
    return changes[times[bisect_right(times, time) - 1]]


def stays_in(waves, scope):
    """Lists (id, begin, end) for each span of time in which a scope is valid with one id."""
    valid = waves[f"gpu.{scope}.valid"]
    ids = waves.get(f"gpu.{scope}.id[31:0]") or waves[f"gpu.{scope}.id[15:0]"]
    times = sorted({*valid, *ids})
    return [
        (value_at(ids, begin), begin, end)
        for begin, end in zip(times, [*times[1:], FOREVER])
        if value_at(valid, begin)
    ]


class Journey:
    """Where one request shows: the spans of time, for every scope that has a `valid` and an `id`."""

    def __init__(self, waves, request_id):
        self.waves = waves
        scopes = [name.split(".", 1)[1].rsplit(".", 1)[0] for name in waves if ".id[" in name]
        self.spans = {
            scope: [(begin, end) for shown, begin, end in stays_in(waves, scope) if shown == request_id]
            for scope in scopes
            if 1 in waves.get(f"gpu.{scope}.valid", {}).values()
        }

    def arrivals(self, route):
        """When the request reaches each stage of the route, up to the first that it does not reach."""
        times = [0]
        for stage in route:
            later = [begin for begin, _ in self.spans.get(stage, []) if begin >= times[-1]]
            if not later:
                break
            times.append(later[0])
        return times[1:]

    def hidden_cycles(self, first, last, ignored=()):
        """The SM's cycles between two times in which no scope shows the request."""
        cycles = self.waves["gpu.cycle[63:0]"]
        edges = list(cycles)
        spans = [span for scope, spans in self.spans.items() if not scope.endswith(ignored) for span in spans]
        return [
            cycles[edge]
            for edge, next_edge in zip(edges, edges[1:])
            if first <= edge <= last and not any(begin < next_edge and edge < end for begin, end in spans)
        ]


class LoadJourneyTest(Traced):
    def follow(self, *words):
        """The journey of the first request that leaves SM 0's LSU."""
        waves = self.trace(LONE_LOAD, *WHOLE_CHIP, *words)
        load = next(shown for shown, _, _ in stays_in(waves, ROUTE[0]) if shown >> 16 == 0)
        return Journey(waves, load)

    def test_the_load_passes_every_stage_and_shows_in_every_cycle(self):
        journey = self.follow()
        arrivals = journey.arrivals(ROUTE)
        self.assertEqual(ROUTE[len(arrivals):], [], "it never reached these")
        self.assertEqual(journey.hidden_cycles(arrivals[0], arrivals[-1], WAITING_ROOMS), [])
        without_one_stage = journey.hidden_cycles(arrivals[0], arrivals[-1], (*WAITING_ROOMS, ".reply_path"))
        self.assertGreater(len(without_one_stage), 53)  # crossbar.reply_latency
        left_at = journey.spans[ROUTE[-1]][0][1]
        self.assertEqual(value_at(journey.waves["gpu.sm0.lsu.result_o0.valid"], left_at), 1)

    def test_it_shows_in_every_cycle_on_other_gpus(self):
        for gpu in "a100", "p100", "gt200":
            with self.subTest(gpu):
                journey = self.follow("--gpu", gpu)
                first, last = journey.arrivals([ROUTE[0], ROUTE[-1]])
                self.assertEqual(journey.hidden_cycles(first, last, (".l1.mshrs",)), [])

    def test_the_dram_commands_and_the_socket_phases_carry_its_id(self):
        journey = self.follow()

        def shown(scope, signal):
            changes = journey.waves[f"gpu.{scope}.{signal}"]
            return [value_at(changes, begin) for begin, _ in journey.spans[scope]]

        self.assertEqual(shown("memory.dram.channel1", "command"), ["ACT", "RD"])
        request, response = "sm0.memory.bus.socket.request", "sm0.memory.bus.socket.response"
        for scope, phases in (request, ["BEGIN_REQ", "END_REQ"]), (response, ["BEGIN_RESP", "END_RESP"]):
            self.assertEqual(shown(scope, "command")[:2], ["translate", "read"])
            self.assertEqual(shown(scope, "address[63:0]")[1] % 8192, 4 * 1536)
            for phase in phases:
                self.assertEqual(shown(scope, phase)[:2], [1, 1])

    def test_every_signal_of_the_layout_changes(self):
        waves = self.follow().waves
        for name in signals_of(ROOT / "waves/load.gtkw"):
            least = 1 if name.endswith("line_o.id[15:0]") else 2  # the first id is 0, as at the reset
            self.assertGreaterEqual(len(set(waves[name].values())), least, name)

    def test_an_id_names_its_sm_and_a_write_back_has_none(self):
        small_l2 = ["--set", "memory.l2.slices=2", "--set", "memory.l2.dirty_percent=0"]
        waves = self.trace(self.case(), "--cold", *small_l2, "--trace-scope", "dram")
        sms = {"read": set(), "write": set()}
        for scope in "memory.dram.channel0.data_bus", "memory.dram.channel1.data_bus":
            for shown, begin, _ in stays_in(waves, scope):
                sms[value_at(waves[f"gpu.{scope}.command"], begin)].add(shown >> 20)
        self.assertEqual(len(sms["read"]), 4)
        self.assertEqual(sms["write"], {NO_REQUEST >> 20})
