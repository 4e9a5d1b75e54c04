#include "testbench/tools/report/warp_timeline.h"

#include <algorithm>

namespace heddle {

WarpTimeline::WarpTimeline(unsigned sm, unsigned slots, CycleWindow window, std::size_t max_events)
    : sm_(sm), slots_(slots), window_(window), max_events_(max_events), residents_(slots), buckets_(slots) {}

void WarpTimeline::start(Cycle cycle, const WarpIdentity& warp) {
  residents_[warp.warp_slot] = {warp.warp_slot, cycle, cycle, warp.block_index, warp.warp_in_block};
  buckets_[warp.warp_slot].resize(kBuckets);
}

void WarpTimeline::finish(Cycle cycle, unsigned slot) {
  Stay& stay = residents_[slot];
  stay.end = cycle;
  if (stay.start < window_.end && cycle > window_.first) stays_.push_back(stay);
}

void WarpTimeline::spend(unsigned slot, unsigned state, std::uint32_t pc, Cycle from, Cycle to) {
  while ((to - 1) >> shift_ >= kBuckets) coarsen();
  for (Cycle cycle = from; cycle < to;) {
    const Cycle bucket = cycle >> shift_, next = std::min(to, (bucket + 1) << shift_);
    buckets_[slot][bucket][state] += next - cycle;
    cycle = next;
  }
  from = std::max(from, window_.first);
  to = std::min(to, window_.end);
  if (state == kIssuing || from >= to) return;
  waits_.push_back({from, static_cast<std::uint32_t>(to - from), pc, static_cast<std::uint8_t>(slot),
                    static_cast<std::uint8_t>(state)});
}

void WarpTimeline::coarsen() {
  ++shift_;
  for (std::vector<StateCycles>& row : buckets_) {
    for (std::size_t bucket = 0; bucket < row.size(); ++bucket) {
      for (unsigned state = 0; state < kWarpStates; ++state) {
        row[bucket][state] =
            2 * bucket < row.size() ? row[2 * bucket][state] + row[2 * bucket + 1][state] : 0;
      }
    }
  }
}

void WarpTimeline::issue(Cycle cycle, const InstructionEvent& event) {
  if (cycle < window_.first || cycle >= window_.end) return;
  issues_.push_back({cycle, event.serial, event.pc, event.warp_slot, event.lanes, event.lanes});
  if (events() >= max_events_) window_.end = cycle + 1;
}

WarpTimeline::Issue* WarpTimeline::find(std::uint32_t serial) {
  if (issues_.empty()) return nullptr;
  // Serial numbers wrap around.
  const auto age = [first = issues_.front().serial](std::uint32_t number) { return number - first; };
  if (age(serial) > age(issues_.back().serial)) return nullptr;
  const auto found = std::ranges::lower_bound(issues_, age(serial), {},
                                              [&](const Issue& issue) { return age(issue.serial); });
  return found->serial == serial ? &*found : nullptr;
}

}  // namespace heddle
