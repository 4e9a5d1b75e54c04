#include "systemc/sm/sm_prefetch.h"

#include "systemc/lsu/lsu_model.h"
#include "systemc/memory/host_prefetch.h"
#include "systemc/sm/sm_parts.h"

namespace heddle {

void SmPrefetch::first_step() const { HostPrefetch::indexes(*parts_.memory->bus_, *parts_.memory->l1_); }

void SmPrefetch::further_steps(Cycle end) {
  constexpr unsigned kMostReplies = 128, kMostLines = 48;
  const auto& lsu = static_cast<const LsuModel&>(*parts_.lsu);
  const SectorCache& l1 = *parts_.memory->l1_;
  const MemoryPort& port = *parts_.memory_port;
  parts_.contexts.front().lane_store.prefetch_next();
  if (!lsu.registers_) return;

  // The lines that the LSU has yet to send.
  std::array<std::uint64_t, kMostLines> lines;
  unsigned count = 0;
  const auto add_lines = [&](const LaneAddresses& addresses, LaneMask lanes) {
    std::uint64_t last = 1;
    for (unsigned lane : SetBits(lanes)) {
      if (count == kMostLines) return;
      lines[count] = addresses[lane] / kLineBytes * kLineBytes;
      count += std::exchange(last, lines[count]) != lines[count];
    }
  };
  if (lsu.progress_.valid) add_lines(lsu.registers_->access.line_addresses, lsu.progress_.line_lanes);
  for (unsigned place = 0; place < lsu.request_i.queue().size(); ++place) {
    const LsuRequest& request = lsu.request_i.queue().item(place);
    if (request.space != Space::kShared) add_lines(request.addresses, request.lanes);
  }
  for (const std::uint64_t line : std::span(lines).first(count)) HostPrefetch::tags(l1, line);

  const BusInterface& bus = *parts_.memory->bus_;
  std::array<std::uint16_t, kMostReplies> room;
  const std::span<std::uint16_t> ids = HostPrefetch::replies(bus, l1, end, room);
  const auto expected =
      std::min<unsigned>(bus.requests() - std::exchange(requests_, bus.requests()), kMostLines);
  HostPrefetch::room(bus, l1, std::max(expected, 6U), ids.size() / 2);
  const RequestTracker& tracker = lsu.tracker_;
  const auto is_tracked = [&](std::uint16_t id) { return id < tracker.lines_.size(); };
  for (const std::uint16_t id : ids) {
    if (is_tracked(id)) prefetch(tracker.lines_[id].lanes);
  }
  for (const std::uint64_t line : std::span(lines).first(count)) HostPrefetch::line(l1, line);
  for (std::uint16_t& id : ids) {
    id = is_tracked(id) ? tracker.lines_[id].tag : kLsuTags;
    if (id >= port.tags_.size()) continue;
    prefetch(tracker.accesses_[id]);
    prefetch(port.tags_[id]);
  }
  for (const std::uint16_t tag : ids) {
    if (tag < port.tags_.size() && port.tags_[tag].operation.data != nullptr)
      prefetch(port.tags_[tag].operation.data->results[0]);
  }
}

}  // namespace heddle
