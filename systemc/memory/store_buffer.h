#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "systemc/config/memory_config.h"
#include "systemc/kernel/delay_line.h"
#include "systemc/memory/address_map.h"
#include "systemc/memory/transaction.h"

namespace heddle {

// Holds writes to parts of lines for a short while, so that later writes to the same lines can join them.
// Lines leave in the order of their deadlines, and all of them once the writes pause.
class StoreBuffer {
 public:
  explicit StoreBuffer(const StoreBufferConfig& config) : config_(config) {}

  bool empty() const { return entries_.empty(); }
  bool full() const { return entries_.size() == config_.lines; }
  bool holds(std::uint64_t line_address) const { return place_of(line_address) != entries_.size(); }
  // A whole line has nothing to wait for.
  bool wants(const ByteMask& bytes) const {
    return config_.lines != 0 && (bytes[0] & bytes[1] & bytes[2] & bytes[3]) != kWholeSector;
  }
  Cycle next_deadline() const {
    return empty() ? kNever : std::min(entries_.next_due(), last_write_ + config_.pause);
  }

  // A write that waits for its turn is no pause in the writes.
  void note_write(Cycle now) { last_write_ = now; }

  void push(Transaction& write, Cycle now) {
    entries_.push(now + config_.timeout, {write.line_address, &write});
    ++lines_with_hash(write.line_address);
  }
  Transaction& pop() {
    const Entry oldest = entries_.pop();
    --lines_with_hash(oldest.line_address);
    return *oldest.write;
  }

  // Returns false if the buffer does not hold the line. Only new bytes put the deadline off, so that a word
  // that is written again and again still reaches memory.
  bool merge(const LineRequest& request, Cycle now) {
    const unsigned place = place_of(request.address);
    if (place == entries_.size()) return false;
    const Entry entry = entries_[place];
    Transaction& write = *entry.write;
    const ByteMask earlier = write.bytes;
    merge_bytes(write.data, request.data, request.byte_enables);
    for (unsigned sector = 0; sector < kLineSectors; ++sector)
      write.bytes[sector] |= request.byte_enables[sector];
    write.sectors |= request.sectors;
    if (write.bytes != earlier) {
      entries_.erase(place);
      entries_.push(now + config_.timeout, entry);
    }
    return true;
  }

 private:
  friend struct HostPrefetch;

  struct Entry {
    std::uint64_t line_address;
    Transaction* write;
  };

  static unsigned hash(std::uint64_t line_address) { return (line_address * 0x9e37'79b9'7f4a'7c15) >> 56; }
  std::uint16_t& lines_with_hash(std::uint64_t line_address) { return hashed_[hash(line_address)]; }
  // The number of entries if none has the line.
  unsigned place_of(std::uint64_t line_address) const {
    if (empty() || hashed_[hash(line_address)] == 0) return entries_.size();
    unsigned place = 0;
    while (place < entries_.size() && entries_[place].line_address != line_address) ++place;
    return place;
  }

  StoreBufferConfig config_;
  DelayLine<Entry> entries_;
  Cycle last_write_ = 0;
  std::array<std::uint16_t, 256> hashed_{};  // spares most searches
};

}  // namespace heddle
