#pragma once

#include "systemc/kernel/block.h"

namespace heddle {

// Takes a block's place on its clock: see Block::wrap. It may tick the block and watch its ports, or leave
// the block at rest and drive the ports itself.
class BlockWrapper : public Clocked {
 public:
  explicit BlockWrapper(Block& block) : block_(block) {}
  BlockWrapper(const BlockWrapper&) = delete;
  BlockWrapper& operator=(const BlockWrapper&) = delete;
  virtual ~BlockWrapper() = default;

  // It follows the block's own reset.
  virtual void reset() {}
  // These are called in place of the block's.
  virtual void check_inputs() const { block_.check_inputs(); }
  virtual void show(SignalSink& sink) const { block_.show(sink); }
  virtual void report(Counters& counters) const { block_.report(counters); }
  // Between two edges, the driver has done what this item on the input bus `port` would do.
  virtual void overhear(const PortEntry& /*port*/, const Bits& /*item*/) {}
  // For Block::follow: whether the oldest item of this input stream has been taken in this cycle.
  virtual bool has_taken(const PortEntry& /*port*/) const { return false; }

 protected:
  Block& block() const { return block_; }
  Cycle now() const { return block_.clock().now(); }
  void tick_block() { static_cast<Clocked&>(block_).tick(); }
  void wake_at(Cycle cycle) { block_.clock().wake(block_.wake_mask(), cycle); }

 private:
  Block& block_;
};

}  // namespace heddle
