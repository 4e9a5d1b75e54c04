#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

namespace heddle {

// Counts for each of the few launches that an SM holds at once. They are statistics, not hardware.
template <class Counts>
class PerLaunch {
 public:
  Counts& operator[](std::uint64_t launch) {
    const auto found = std::ranges::find(entries_, launch, &Entry::first);
    return (found != entries_.end() ? *found : entries_.emplace_back(launch, Counts{})).second;
  }

  // What was counted since the last call.
  std::optional<Counts> take(std::uint64_t launch) {
    const auto found = std::ranges::find(entries_, launch, &Entry::first);
    if (found == entries_.end()) return std::nullopt;
    const Counts counts = found->second;
    entries_.erase(found);
    return counts;
  }

 private:
  using Entry = std::pair<std::uint64_t, Counts>;
  std::vector<Entry> entries_;
};

}  // namespace heddle
