#include "testbench/cosim/lsu_pins.h"

namespace heddle {
namespace {

constexpr unsigned kIdBits = std::bit_width(kMaxLinesInFlight - 1);

std::uint32_t if_atomic(const LineRequest& line, unsigned /*group*/) {
  return line.op == LineOp::kAtomic || line.op == LineOp::kReduce;
}

std::uint32_t enabled_bytes(const LineRequest& line, unsigned sector) { return line.byte_enables[sector]; }

std::uint32_t compared_bytes(const LineRequest& line, unsigned sector) {
  const bool swaps = if_atomic(line, 0) != 0 && line.atomic_op == AtomicOp::kCompareAndSwap;
  return swaps ? line.byte_enables[sector] : 0;
}

std::uint32_t returned_lanes(const LsuResult& result, unsigned row) {
  return (result.rows & bit(row)) != 0 ? result.lanes : 0;
}

PinNaming line_naming() {
  return {.prefix = "line_",
          .without = {"mshr"},
          .rules = {{.field = "id", .width = kIdBits},
                    {.field = "atomic_op", .care = care_of(if_atomic)},
                    {.field = "atomic_type", .care = care_of(if_atomic)},
                    {.field = "atomic_bytes", .care = care_of(if_atomic)},
                    {.field = "byte_enables", .word = "sector"},
                    {.field = "data", .word = "byte", .care = care_of(enabled_bytes)},
                    {.field = "compare", .word = "byte", .care = care_of(compared_bytes)}}};
}

PinNaming result_naming() {
  return {.prefix = "result_",
          .rules = {{.field = "data", .item = "row", .word = "lane", .care = care_of(returned_lanes)}}};
}

}  // namespace

LsuPins::LsuPins(RtlInstance& rtl)
    : active(rtl, "active_o"),
      settings(rtl, {.prefix = "cfg_", .has_valid = false}),
      request(rtl, {.prefix = "req_"}),
      request_ready(rtl, "req_ready_o"),
      line(rtl, line_naming()),
      line_ready(rtl, "line_ready_i"),
      reply(rtl, {.prefix = "reply_", .without = {"mshr"}, .rules = {{.field = "id", .width = kIdBits}}}),
      reply_ready(rtl, "reply_ready_o"),
      result(rtl, result_naming()),
      release(rtl, {.prefix = "release_", .only = {"tag"}}, {.done = true}),
      event(rtl, {.prefix = "event_", .without = {"from_reply"}}),
      copy_event(rtl, {.prefix = "copy_event_", .only = {"tag", "wavefronts", "conflicts"}},
                 {.kind = AccessKind::kCopyAsync, .from_reply = true}) {}

void LsuPins::configure(const LsuConfig& config) {
  const SharedMemoryConfig& shared = config.shared;
  settings.set({config.coalescing, config.lines_in_flight, shared.banks, shared.half_warps, shared.multicast,
                shared.paired_loads, shared.wavefront_cycles});
}

}  // namespace heddle
