#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "systemc/config/memory_config.h"
#include "systemc/memory/transaction.h"

namespace heddle {

// Holds writes to parts of lines for a short while, so that later writes to the same lines can join them.
// Lines leave in the order of their deadlines, and all of them once the writes pause.
class StoreBuffer {
 public:
  explicit StoreBuffer(const StoreBufferConfig& config) : config_(config) {}

  bool empty() const { return entries_.empty(); }
  bool full() const { return entries_.size() == config_.lines; }
  bool holds(std::uint64_t line_address) const {
    return std::ranges::find(entries_, line_address, &Entry::line_address) != entries_.end();
  }
  // A whole line has nothing to wait for.
  bool wants(const ByteMask& bytes) const {
    return config_.lines != 0 && whole_sectors(bytes) != kAllSectors;
  }
  Cycle next_deadline() const {
    return empty() ? kNever : std::min(entries_.front().deadline, last_write_ + config_.pause);
  }

  void for_each(auto visit) const {
    for (const Entry& entry : entries_) visit(*entry.write);
  }

  // A write that waits for its turn is no pause in the writes.
  void note_write(Cycle now) { last_write_ = now; }

  void push(Transaction& write, Cycle now) {
    entries_.push_back({write.line_address, now + config_.timeout, &write});
  }
  Transaction& pop() {
    Transaction& write = *entries_.front().write;
    entries_.erase(entries_.begin());
    return write;
  }

  // Returns false if the buffer does not hold the line. Only new bytes put the deadline off, so that a word
  // that is written again and again still reaches memory.
  bool merge(const LineRequest& request, Cycle now) {
    const auto entry = std::ranges::find(entries_, request.address, &Entry::line_address);
    if (entry == entries_.end()) return false;
    Transaction& write = *entry->write;
    const ByteMask earlier = write.bytes;
    merge_bytes(write.data, request.data, request.byte_enables);
    for (unsigned sector = 0; sector < kLineSectors; ++sector)
      write.bytes[sector] |= request.byte_enables[sector];
    write.sectors |= request.sectors;
    if (write.bytes != earlier) {
      entries_.erase(entry);
      push(write, now);
    }
    return true;
  }

 private:
  struct Entry {
    std::uint64_t line_address;
    Cycle deadline;
    Transaction* write;
  };

  StoreBufferConfig config_;
  std::vector<Entry> entries_;
  Cycle last_write_ = 0;
};

}  // namespace heddle
