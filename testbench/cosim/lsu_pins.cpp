#include "testbench/cosim/lsu_pins.h"

namespace heddle {
namespace {

constexpr unsigned kIdBits = std::bit_width(kMaxLinesInFlight - 1);

PinNaming line_naming() {
  return {.prefix = "line_",
          .without = {"mshr"},
          .rules = {{.field = "id", .width = kIdBits},
                    {.field = "byte_enables", .word = "sector"},
                    {.field = "data", .word = "byte"},
                    {.field = "compare", .word = "byte"}}};
}

PinNaming result_naming() {
  return {.prefix = "result_", .rules = {{.field = "data", .item = "row", .word = "lane"}}};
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
