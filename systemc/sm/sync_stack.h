#pragma once

#include <memory>

#include "systemc/sm/sm_block.h"

namespace heddle {

// The sync stack of every warp: which lanes run, which wait, and where they reconverge. Each step but a push,
// and but the first steps of an indirect jump, is answered in the next cycle with where the warp goes on.
// This is the boundary that the SystemC and the Verilog stacks share, in both ways of diverging.
class SyncStack : public SmBlock, public SyncStackPorts<Channels> {
 public:
  using Redirects = InlineVector<Redirect, kStackBanks>;

  // For messages. Empty if the implementation cannot tell.
  virtual PathTable::Entries entries(unsigned /*warp*/) const { return {}; }

 protected:
  using SmBlock::SmBlock;

  void drive(const Redirects& redirects) {
    WarpMask arrived = 0, exited = 0;
    for (const Redirect& redirect : redirects) {
      redirect_o.send(redirect);
      arrived |= WarpMask{redirect.at_barrier} << redirect.warp;
      exited |= WarpMask{redirect.exited} << redirect.warp;
    }
    if (arrived != 0) arrived_o.send({arrived});
    if (exited != 0) exited_o.send({exited});
  }
};

// What the SystemC stack does at a clock edge.
class SyncStackLogic {
 public:
  explicit SyncStackLogic(const SmContext& context) : tables_(context) {}

  SyncStack::Redirects step(SyncStack& block);
  void check_inputs(const SyncStack& block) const;
  const PathTable& paths(unsigned warp) const { return tables_.peek(warp); }
  void show(SignalSink& sink, const SyncStack& block) const;

 private:
  PerWarp<PathTable> tables_;
  WarpMask used_ = 0;
};

std::unique_ptr<SyncStack> make_sync_stack_model(const char* name, SmContext& context);

}  // namespace heddle
