#pragma once

#include <map>
#include <tuple>

#include "systemc/sm/sm_block.h"

namespace heddle {

class ContextStoreState {
 public:
  explicit ContextStoreState(const SmContext& /*context*/) {}

 protected:
  using Key = std::tuple<std::uint64_t, ContextOwner, unsigned>;  // the launch, and SavedContext's slot
  // A launch has at most one entry for each owner and slot, and the driver limits the launches on a GPU.
  std::map<Key, SavedContext> contexts_;
};

// Keeps what the other blocks knew of preempted warps. They send it as the routine that saves a warp's
// registers starts. It comes back one cycle after the warp's kResume.
class ContextStore final : public SmUnit<ContextStorePorts, ContextStoreState> {
 public:
  using SmUnit::SmUnit;

  void show(SignalSink& sink) const override { sink.bits("contexts", 16, contexts_.size()); }

 private:
  void tick() override {
    for (const SavedContext& saved : save_i.read())
      contexts_[{saved.launch, saved.owner, saved.slot}] = saved;
    for (const WarpStart& start : start_i.read()) {
      if (start.kind != StartKind::kResume) continue;
      using enum ContextOwner;
      for (const ContextOwner owner : {kFetch, kSyncStack, kBarrierWarp}) restore(start, owner, start.warp);
      if (start.first) restore(start, kBarrierBlock, start.block_slot);
    }
  }

  void restore(const WarpStart& start, ContextOwner owner, unsigned slot) {
    if (const auto saved = contexts_.extract({start.kernel.launch, owner, slot}))
      restore_o.send(saved.mapped());
  }
};

}  // namespace heddle
