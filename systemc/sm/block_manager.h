#pragma once

#include <map>

#include "systemc/sm/sm_block.h"

namespace heddle {

class BlockManagerState {
 public:
  explicit BlockManagerState(const SmContext& /*context*/) {}

 protected:
  WarpMask unstarted_ = 0;  // warps of the block that is being started
  WarpMask resident_ = 0;
  std::uint32_t blocks_ = 0, ended_ = 0;  // a bit for each slot
  std::array<WarpMask, kMaxBlocks> block_warps_{};
  std::array<std::uint64_t, kMaxBlocks> launches_{};
  std::array<WarpMask, kMaxBlocks> stopped_{};  // each block's warps that a halt has stopped
  std::uint32_t triggered_ = 0, untold_ = 0;    // blocks that let dependent grids start
  FaultReport fault_;
  bool fault_sent_ = false;

  Cycle counted_to_ = 0;
  std::uint64_t active_cycles_ = 0, warp_cycles_ = 0;
  std::map<unsigned, BlockStart> followed_;  // by slot, for follow()
};

// Starts the warps of each thread block, one a cycle, and reports the block's end when all have drained. It
// passes on the SM's first fault, and then does nothing more.
class BlockManager final : public SmUnit<BlockManagerPorts, BlockManagerState> {
 public:
  BlockManager(const sc_core::sc_module_name& name, SmContext& context) : SmUnit(name, context) {
    end_o.shape_queue(config().max_blocks);
  }

  WarpMask resident_warps() const { return resident_; }
  void check_inputs() const override;
  void follow() override;
  void show(SignalSink& sink) const override;
  void report(Counters& counters) const override;

 private:
  void tick() override;
  void start_next_warp(const BlockStart& block);
  WarpMask warps_of_launch(std::uint64_t launch) const;
  void trigger(WarpMask warps);
  void retire(WarpMask warps);
  void set_resident(WarpMask warps, std::uint32_t blocks);
};

}  // namespace heddle
