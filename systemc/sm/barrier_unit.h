#pragma once

#include <string>

#include "systemc/kernel/delay_line.h"
#include "systemc/sm/sm_block.h"

namespace heddle {

class BarrierUnitState {
 public:
  explicit BarrierUnitState(const SmContext& context)
      : warps_(context), blocks_(context.stands_alone ? kMaxBlocks : 0) {}

 protected:
  struct Barrier {
    WarpMask waiting = 0;
    std::uint16_t arrivals = 0, expected = 0;  // warps; none expected means all of the block
    std::uint16_t true_votes = 0, false_votes = 0;
  };
  struct ThreadBlock {
    std::uint32_t live_warps = 0;
    std::uint32_t in_use = 0;  // a bit for each barrier that has arrivals
    std::array<Barrier, kBarriersPerBlock> barriers{};
  };
  struct Warp {
    // Its request, gathered from its paths.
    std::uint32_t threads = 0;
    BarrierKind kind = BarrierKind::kSync;
    std::uint8_t barrier = 0, true_votes = 0, false_votes = 0;
    std::uint16_t result = 0;
    std::uint8_t block_slot = 0;
    bool waits = false;  // only while it is saved
  };

  PerWarp<Warp> warps_;
  std::vector<ThreadBlock> blocks_;
  // A warp is stopped while it is in any of these three.
  DelayLine<std::uint8_t> arrivals_{kMaxWarps};
  DelayLine<WarpMask> releases_{kMaxWarps}, stopping_{kMaxWarps};
  DelayLine<LightOperation> answers_{kMaxWarps * kMaxRows};  // each has a row of its own to write
  Cycle next_arrival_ = 0;
  WarpMask waiting_ = 0, stopped_ = 0;
  std::uint64_t openings_ = 0;
};

// Counts the warps that arrive at each block's barriers, one at a time, and lets them go on when all are
// there. A warp that has exited is not waited for.
class BarrierUnit final : public SmUnit<BarrierPorts, BarrierUnitState> {
 public:
  using SmUnit::SmUnit;

  // "barrier 0 (64 of 128 threads have arrived)", or nothing if the warp is at none.
  std::string wait_of(unsigned slot) const;
  void check_inputs() const override;
  void follow() override;
  void show(SignalSink& sink) const override;
  void report(Counters& counters) const override { counters.add("barriers", openings_); }

 private:
  void tick() override;
  void start(const WarpStart& start);
  void restore(const SavedContext& saved);
  bool could_be_saved(const SavedContext& saved) const;
  void gather(const BarrierRequest& request);
  void arrive(unsigned slot);
  void leave(WarpMask warps);
  void try_to_open(ThreadBlock& block, unsigned number);
  void release(WarpMask warps);
  void answer(LightOperation operation);
};

}  // namespace heddle
