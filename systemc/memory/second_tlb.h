#pragma once

#include <cstdint>
#include <vector>

#include "systemc/config/memory_config.h"
#include "systemc/memory/address_map.h"
#include "systemc/memory/tag_array.h"

namespace heddle {

// A set-associative TLB of the second level's size, with an Entry for each page.
template <class Entry>
class SecondTlb {
 public:
  struct Found {
    Entry& entry;
    bool hit;
  };

  explicit SecondTlb(const TlbConfig& config)
      : sets_(config.second_entries / config.second_ways),
        tags_(sets_.places(), config.second_ways),
        oldest_way_(static_cast<int>(config.second_ways) - 1) {}

  // After a miss, the page has the entry of the least recently used, with its stale value.
  Found look_up(std::uint64_t page, unsigned page_bits) {
    TagSet set = tags_[sets_(page).place];
    if (const int way = set.find(key_of(page, page_bits)); way != TagSet::kNoWay) {
      set.touch(way);
      return {entries_[set.slot(0)], true};
    }
    std::uint32_t slot = entries_.size();
    if (set.full()) {
      slot = set.slot(oldest_way_);
      set.remove(oldest_way_);
    } else {
      entries_.emplace_back();
    }
    set.insert(key_of(page, page_bits), slot);
    return {entries_[slot], false};
  }

  // This does not count as a use. Null if the page is not there.
  Entry* find(std::uint64_t page, unsigned page_bits) {
    const TagSet set = tags_[sets_(page).place];
    const int way = set.find(key_of(page, page_bits));
    return way == TagSet::kNoWay ? nullptr : &entries_[set.slot(way)];
  }

  void invalidate() {
    tags_.clear();
    entries_.clear();
  }

 private:
  static std::uint64_t key_of(std::uint64_t page, unsigned page_bits) { return page * 32 + page_bits; }

  Spread sets_;
  TagArray tags_;
  int oldest_way_;
  std::vector<Entry> entries_;
};

}  // namespace heddle
