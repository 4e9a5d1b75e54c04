#pragma once

#include <cstdint>
#include <vector>

#include "systemc/lsu/lane_format.h"

namespace heddle {

// A line request that waits for its reply.
struct TrackedLine {
  LaneMask lanes = 0;
  std::uint8_t tag = 0;
  bool local = false;
  std::uint8_t word = 0;  // of a local access
};

// What an access's replies need to know of it.
struct TrackedAccess {
  LineOffsets offsets{};
  LaneFormat format;
  bool is_copy = false;
  std::uint8_t unanswered = 0;
};

struct TrackedCopy {
  Row destinations{}, bytes{};
};

// Remembers the line requests in flight, so that replies can come in any order. Each id is used once before
// any is used again, and then they come round in the order in which they were freed.
class RequestTracker {
 public:
  explicit RequestTracker(unsigned capacity) : capacity_(capacity) {}

  unsigned in_flight() const { return in_flight_; }
  bool full() const { return in_flight_ == capacity_; }

  bool awaits(std::uint16_t id) const { return id < lines_.size() && lines_[id].lanes != 0; }
  bool has_open(std::uint8_t tag) const { return tag < accesses_.size() && accesses_[tag].unanswered != 0; }

  // Before the access's first line.
  void open(const DecodedAccess& access);
  std::uint16_t add(const TrackedLine& line);
  // Frees the id.
  TrackedLine take(std::uint16_t id);
  // Counts one of the access's replies as dealt with, and says whether no other is due.
  bool settle(std::uint8_t tag) { return --accesses_[tag].unanswered == 0; }

  const TrackedAccess& access(std::uint8_t tag) const { return accesses_[tag]; }
  const TrackedCopy& copy(std::uint8_t tag) const { return copies_[tag]; }

 private:
  friend class SmPrefetch;

  unsigned after(unsigned index) const { return index + 1 == capacity_ ? 0 : index + 1; }

  unsigned capacity_;
  unsigned in_flight_ = 0;
  unsigned head_ = 0, tail_ = 0;
  std::vector<std::uint16_t> free_ids_;
  std::vector<TrackedLine> lines_;
  std::vector<TrackedAccess> accesses_;
  std::vector<TrackedCopy> copies_;
};

}  // namespace heddle
