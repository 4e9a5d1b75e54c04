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
  // The launch that was last asked for is kept apart, since it is nearly always asked for again.
  Counts& operator[](std::uint64_t launch) {
    if (launch != latest_.first) [[unlikely]] {
      turn_to(launch);
    }
    return latest_.second;
  }

  // The counts that have not been taken.
  void for_each(auto visit) const {
    visit(latest_.second);
    for (const Entry& entry : others_) visit(entry.second);
  }

  // What was counted since the last call.
  std::optional<Counts> take(std::uint64_t launch) {
    if (launch == latest_.first) return std::exchange(latest_, {kNone, {}}).second;
    const auto found = std::ranges::find(others_, launch, &Entry::first);
    if (found == others_.end()) return std::nullopt;
    const Counts counts = found->second;
    others_.erase(found);
    return counts;
  }

 private:
  using Entry = std::pair<std::uint64_t, Counts>;
  static constexpr std::uint64_t kNone = ~std::uint64_t{0};

  [[gnu::noinline]] void turn_to(std::uint64_t launch) {
    const Counts counts = take(launch).value_or(Counts{});
    if (latest_.first != kNone) others_.push_back(latest_);
    latest_ = {launch, counts};
  }

  Entry latest_{kNone, {}};
  std::vector<Entry> others_;
};

}  // namespace heddle
