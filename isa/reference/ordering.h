#pragma once

#include <array>
#include <cstdint>
#include <unordered_map>
#include <vector>

#include "isa/reference/monitor.h"

namespace heddle::reference {

// Who made an access, and when.
struct Stamp {
  std::uint32_t clock = 0;  // the warp's; 0 for no access
  std::uint32_t block = 0;  // the low bits of its index
  std::uint32_t pc : 21 = 0;
  std::uint32_t warp : 5 = 0;
  std::uint32_t lane : 5 = 0;
  std::uint32_t synchronizing : 1 = 0;

  bool exists() const { return clock != 0; }
};

// Which accesses of one block's warps are sure to come before which: a vector clock for each warp.
class Ordering {
 public:
  void start(const ThreadBlock& block);

  Stamp stamp(const Touch& touch, unsigned lane) const;
  // Whether `earlier` is the same warp's, or comes before `now` in every run.
  bool orders_warps(const Stamp& earlier, const Stamp& now) const {
    return !earlier.exists() ||
           (earlier.block == now.block && earlier.clock <= clocks_[now.warp][earlier.warp]);
  }

  // The warp's lanes have reconverged.
  void tick(unsigned warp) { ++clocks_[warp][warp]; }
  void arrive(const WarpState& warp);
  void open(ThreadBlock::Opening opening);
  // Through the flag, lock or mbarrier at `place`.
  void release(unsigned warp, std::uint64_t place);
  void acquire(unsigned warp, std::uint64_t place);

 private:
  static constexpr unsigned kMostWarps = 32;
  using Clock = std::array<std::uint32_t, kMostWarps>;

  static void join(Clock& into, const Clock& other);

  std::uint32_t block_ = 0;
  std::array<Clock, kMostWarps> clocks_{};
  std::array<Clock, kBarriersPerBlock> barriers_{};
  std::unordered_map<std::uint64_t, Clock> places_;
};

// Of the accesses of one kind to a piece of memory: the latest, and one before it that it did not follow.
struct Latest : std::array<Stamp, 2> {
  void record(const Stamp& now, const auto& is_ordered) {
    auto& [latest, older] = static_cast<std::array<Stamp, 2>&>(*this);
    if (!is_ordered(latest) && (is_ordered(older) || latest.block != now.block)) older = latest;
    latest = now;
  }
  // One that may come before or after the access at hand, or null.
  const Stamp* unordered(const auto& is_ordered) const {
    for (const Stamp& stamp : *this) {
      if (!is_ordered(stamp)) return &stamp;
    }
    return nullptr;
  }
};

// The pieces in which monitors follow memory: the size of the kernel's smallest access, up to a word.
unsigned granule_bytes(const Kernel& kernel);

}  // namespace heddle::reference
