#pragma once

#include <algorithm>
#include <bit>
#include <boost/container/small_vector.hpp>
#include <cstdint>

#include "systemc/config/memory_config.h"

namespace heddle {

// An SM's fully associative TLB, with pages of any size up to the configured one. Addresses are not changed:
// an entry only says where its page lies.
class FirstTlb {
 public:
  struct Entry {
    std::uint64_t page;
    std::uint8_t page_bits;
    bool remote, read_only;

    bool holds(std::uint64_t address) const { return address >> page_bits == page; }
  };

  explicit FirstTlb(const TlbConfig& config)
      : capacity_(config.first_entries), largest_page_bits_(std::countr_zero(config.page_bytes)) {}

  std::uint64_t largest_page_of(std::uint64_t address) const { return address >> largest_page_bits_; }

  // Null on a miss.
  const Entry* look_up(std::uint64_t address, bool write) {
    const auto found =
        std::ranges::find_if(entries_, [=](const Entry& entry) { return entry.holds(address); });
    if (found == entries_.end() || (write && found->read_only)) return nullptr;
    if (found != entries_.begin()) std::rotate(entries_.begin(), found, found + 1);
    return entries_.data();
  }

  void insert(const Entry& entry) {
    const auto overlapping = std::ranges::remove_if(entries_, [&](const Entry& old) {
      return old.holds(entry.page << entry.page_bits) || entry.holds(old.page << old.page_bits);
    });
    entries_.erase(overlapping.begin(), entries_.end());
    if (entries_.size() == capacity_) entries_.pop_back();
    entries_.insert(entries_.begin(), entry);
  }

  void invalidate() { entries_.clear(); }

 private:
  boost::container::small_vector<Entry, 4> entries_;  // the most recently used first
  unsigned capacity_, largest_page_bits_;
};

}  // namespace heddle
