#pragma once

#include "systemc/kernel/delay_line.h"
#include "systemc/lsu/lsu_ports.h"
#include "systemc/sm/sm_block.h"

namespace heddle {

// Where the memory queue's instructions go with their operands, one a cycle. It forms and checks addresses,
// sends each access to the unit that serves it, gathers the LSU's results by tag, and holds a warp at a fence
// or at a wait for copies until the accesses before it are complete.
class MemoryPort : public SmBlock {
 public:
  WarpStartBus::In start_i{this, "start_i"};
  Fifo<Operation>::In operation_i{this, "operation_i"};
  Fifo<LsuRequest>::Out request_o{this, "request_o"};
  LsuResultBus::In result_i{this, "result_i"};
  LsuEventBus::In event_i{this, "event_i"};
  Fifo<FenceToken>::Out fence_o{this, "fence_o"};
  Fifo<FenceToken>::In fenced_i{this, "fenced_i"};
  Fifo<Operation>::Out shuffle_o{this, "shuffle_o"};
  Fifo<Operation>::Out constant_o{this, "constant_o"};
  Fifo<Operation>::Out texture_o{this, "texture_o"};
  LateResultBus::Out result_o{this, "result_o"};
  WarpsBus::Out resume_o{this, "resume_o"};

  MemoryPort(const sc_core::sc_module_name& name, SmContext& context) : SmBlock(name, context) {
    ask_to_look_ahead();
  }

  void show(SignalSink& sink) const override;

 private:
  static constexpr unsigned kResultsPerCycle = 2;

  struct Warp {
    WarpIdentity identity;
    std::uint64_t local_base = 0;
    Cycle wavefronts_done = 0;
    std::uint32_t shared_base = 0;
    std::uint32_t committed_groups = 0;
    std::uint32_t awaited = 0;  // accesses that `held` waits for
    Operation held;
  };
  struct InFlight {
    Operation operation;  // with no instruction while the tag is free
    std::uint32_t copy_group = 0;
    std::uint32_t return_cycles = 0;
    bool awaited = false;
  };

  void tick() override;
  bool look_ahead() const override;
  void look_further() const override;
  bool accept(const Operation& operation);
  bool send_access(const Operation& operation);
  bool send_constant_load(const Operation& operation);
  void check(const Operation& operation, LaneAddresses& addresses) const;
  void note(const LsuEvent& event);
  void gather(const LsuResult& result);
  void hold(const Operation& operation);
  void end_wait(unsigned slot);
  void finish(Operation operation, Cycle delay);

  DelayLine<Operation> finished_;
  WarpMask fencing_ = 0;  // their fences have yet to be sent to the L1
  std::vector<InFlight> tags_;
  std::vector<std::uint8_t> free_tags_;
  std::unique_ptr<std::array<Warp, kMaxWarps>> warps_;  // in one place, since requests point at identities
};

}  // namespace heddle
