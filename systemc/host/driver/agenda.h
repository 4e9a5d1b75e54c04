#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <map>
#include <utility>

namespace heddle {

// The system's time line, in SM cycles, and what the driver has to do later.
class Agenda {
 public:
  static constexpr std::uint64_t kForever = std::numeric_limits<std::uint64_t>::max();

  explicit Agenda(std::uint32_t picoseconds_per_cycle) : picoseconds_per_cycle_(picoseconds_per_cycle) {}

  std::uint64_t now() const { return now_; }
  std::uint64_t cycles_in(std::uint64_t nanoseconds) const {
    return nanoseconds * 1000 / picoseconds_per_cycle_;
  }
  double seconds_of(std::uint64_t cycles) const {
    return 1e-12 * picoseconds_per_cycle_ * static_cast<double>(cycles);
  }

  void at(std::uint64_t cycle, std::function<void()> action) { actions_.emplace(cycle, std::move(action)); }
  std::uint64_t next() const { return actions_.empty() ? kForever : actions_.begin()->first; }

  // `cycle` is no later than next().
  void move_to(std::uint64_t cycle) { now_ = cycle; }
  // In the order in which they were added. Returns whether there were any.
  bool run_due() {
    const bool any = next() <= now_;
    while (next() <= now_) actions_.extract(actions_.begin()).mapped()();
    return any;
  }
  void clear() { actions_.clear(); }

 private:
  std::uint32_t picoseconds_per_cycle_;
  std::uint64_t now_ = 0;
  std::multimap<std::uint64_t, std::function<void()>> actions_;
};

}  // namespace heddle
