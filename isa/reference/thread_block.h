#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "isa/machine/fault.h"
#include "isa/machine/mbarrier.h"

namespace heddle::reference {

class Cluster;

using WarpSet = std::uint64_t;

// What a warp's paths have brought to a barrier so far.
struct Arrival {
  std::uint32_t barrier = 0;
  std::uint32_t threads = 0;  // 0 for all that live
  std::uint32_t pc = 0;
  BarrierMode mode = BarrierMode::kSync;
  std::uint32_t true_votes = 0, false_votes = 0;
};

// What a warp waits for, other than a barrier of its block. It polls for a phase or for registers.
struct Wait {
  enum class Kind : std::uint8_t { kNothing, kPhase, kRegisters, kCluster, kWarpgroup };

  Kind kind = Kind::kNothing;
  std::uint32_t pc = 0;
  std::uint32_t detail = 0;  // the mbarrier's offset, or the registers that it lacks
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
  Wait wait;
  bool may_fail_test = false;        // see PhaseTests
  std::uint32_t register_limit = 0;  // for each thread
  std::vector<Row> product_sources;
};

// A block that has started: its warps, their storage, and its barriers. It can be used again for another.
class ThreadBlock {
 public:
  // `slot` tells apart the blocks that run at once.
  ThreadBlock(const Launch& launch, Cluster& cluster, std::uint32_t slot, std::uint32_t rank);

  // Its registers, shared memory and local memory start as zeros.
  void start(Dim3 index, Divergence divergence);

  Cluster& cluster() const { return cluster_; }
  std::uint32_t rank() const { return rank_; }
  std::uint32_t slot() const { return slot_; }
  std::vector<WarpState>& warps() { return warps_; }
  std::byte* shared() { return shared_.data(); }
  MbarrierState mbarrier(std::uint32_t offset) const;
  WarpSet live() const { return live_; }
  WarpSet runnable() const { return live_ & ~waiting_; }

  // A warp that polls within its block is passed over until a phase ends, or the pool gains registers.
  WarpSet awake() const { return runnable() & ~asleep_; }
  void suspend(const WarpState& warp) { asleep_ |= bit(warp.identity.warp_in_block); }
  void wake() { asleep_ = 0; }

  void hold(WarpState& warp, Wait::Kind kind);
  void release(WarpState& warp);
  // Those of the four warps from `first` on that are not held at a product.
  WarpSet missing_in_warpgroup(unsigned first) const;
  // Returns false if the pool has too few.
  bool set_registers(WarpState& warp, std::uint32_t registers);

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

  void list_live_warps(const std::string& cluster_barrier, std::vector<StuckWarp>& stuck) const;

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
  std::string wait_text(const WarpState& warp) const;

  const Launch& launch_;
  Cluster& cluster_;
  std::uint32_t slot_, rank_;
  std::vector<WarpState> warps_;
  std::vector<Row> registers_;
  std::vector<std::byte> shared_, local_;
  std::array<Barrier, kBarriersPerBlock> barriers_{};
  std::uint32_t barriers_in_use_ = 0;
  WarpSet live_ = 0, waiting_ = 0, asleep_ = 0;
  std::uint32_t register_pool_ = 0;  // for each thread of one warp
};

inline std::size_t local_stride(const Kernel& kernel) { return round_up(kernel.local_bytes, 16); }

LaunchConstants constants_of(const Launch& launch);

}  // namespace heddle::reference
