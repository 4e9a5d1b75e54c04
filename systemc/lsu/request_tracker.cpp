#include "systemc/lsu/request_tracker.h"

#include <numeric>
#include <utility>

namespace heddle {

void RequestTracker::open(const DecodedAccess& access) {
  if (lines_.empty()) {
    lines_.resize(capacity_);
    free_ids_.resize(capacity_);
    std::iota(free_ids_.begin(), free_ids_.end(), 0);
    accesses_.resize(kLsuTags);
  }
  TrackedAccess& tracked = accesses_[access.tag];
  LineOffsets offsets;
  for (unsigned lane = 0; lane < kWarpSize; ++lane) offsets[lane] = access.line_addresses[lane] % kLineBytes;
  tracked = {offsets, access.format, access.access.kind == AccessKind::kCopyAsync};
  if (!tracked.is_copy) return;
  if (copies_.empty()) copies_.resize(kLsuTags);
  copies_[access.tag] = {access.shared_addresses, access.copy_bytes};
}

std::uint16_t RequestTracker::add(const TrackedLine& line) {
  const std::uint16_t id = free_ids_[head_];
  head_ = after(head_);
  ++in_flight_;
  ++accesses_[line.tag].unanswered;
  lines_[id] = line;
  return id;
}

TrackedLine RequestTracker::take(std::uint16_t id) {
  free_ids_[tail_] = id;
  tail_ = after(tail_);
  --in_flight_;
  return std::exchange(lines_[id], {});
}

}  // namespace heddle
