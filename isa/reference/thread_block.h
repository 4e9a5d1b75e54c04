#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "isa/machine/fault.h"

namespace heddle::reference {

using WarpSet = std::uint64_t;

// What a warp's paths have brought to a barrier so far.
struct Arrival {
  std::uint32_t barrier = 0;
  std::uint32_t threads = 0;  // 0 for all that live
  std::uint32_t pc = 0;
  BarrierMode mode = BarrierMode::kSync;
  std::uint32_t true_votes = 0, false_votes = 0;
};

struct WarpState {
  WarpIdentity identity;
  PathTable paths;
  std::uint32_t pc = 0;
  Row* registers = nullptr;
  std::byte* local = nullptr;  // one range for each lane
  // The AND and the OR of the offsets in it that may have been written, which bound them.
  std::uint32_t local_low = ~0U, local_high = 0;
  Arrival arrival;
  std::uint32_t barrier_result = 0;
  std::uint64_t executed = 0;
};

// A block that has started: its warps, their storage, and its barriers. It can be used again for another.
class ThreadBlock {
 public:
  // `slot` tells apart the blocks that run at once.
  ThreadBlock(const Launch& launch, std::uint32_t slot);

  // Its registers, shared memory and local memory start as zeros.
  void start(std::uint64_t index, Divergence divergence);

  std::uint64_t index() const { return index_; }
  std::uint32_t slot() const { return slot_; }
  std::vector<WarpState>& warps() { return warps_; }
  std::byte* shared() { return shared_.data(); }
  WarpSet live() const { return live_; }
  WarpSet runnable() const { return live_ & ~waiting_; }

  // Counts the warp in at the barrier of its `arrival`.
  void arrive(WarpState& warp);
  void retire(const WarpState& warp) { live_ &= ~bit(warp.identity.warp_in_block); }
  // Holds for good a warp whose paths all wait for each other.
  void abandon(const WarpState& warp) { waiting_ |= bit(warp.identity.warp_in_block); }

  struct Opening {
    unsigned barrier = 0;
    WarpSet released = 0;
  };
  // Opens one barrier that is complete, if there is any.
  std::optional<Opening> open_barrier();

  void list_live_warps(std::vector<StuckWarp>& stuck) const;

 private:
  struct Barrier {
    std::uint32_t arrivals = 0, expected = 0;  // warps; 0 expects all that live
    std::uint32_t true_votes = 0, false_votes = 0;
    WarpSet waiting = 0;
  };

  std::uint32_t expected_at(const Barrier& barrier) const {
    return barrier.expected != 0 ? barrier.expected : count_ones(live_);
  }

  void clear_local(WarpState& warp) const;

  const Launch& launch_;
  std::uint32_t slot_;
  std::uint64_t index_ = 0;
  std::vector<WarpState> warps_;
  std::vector<Row> registers_;
  std::vector<std::byte> shared_, local_;
  std::array<Barrier, kBarriersPerBlock> barriers_{};
  std::uint32_t barriers_in_use_ = 0;
  WarpSet live_ = 0, waiting_ = 0;
};

inline std::size_t local_stride(const Kernel& kernel) { return round_up(kernel.local_bytes, 16); }

LaunchConstants constants_of(const Launch& launch);

}  // namespace heddle::reference
