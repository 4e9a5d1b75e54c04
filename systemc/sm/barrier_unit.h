#pragma once

#include <string>

#include "systemc/kernel/delay_line.h"
#include "systemc/sm/shelf.h"
#include "systemc/sm/sm_block.h"

namespace heddle {

// Counts the warps that arrive at each block's barriers, one at a time, and lets them go on when all are
// there. A warp that has exited is not waited for.
class BarrierUnit : public SmBlock {
 public:
  WarpStartBus::In start_i{this, "start_i"};
  BarrierRequestBus::In request_i{this, "request_i"};
  WarpsBus::In arrived_i{this, "arrived_i"};
  WarpsBus::In exited_i{this, "exited_i"};
  WarpsBus::Out resume_o{this, "resume_o"};
  OperationBus::In question_i{this, "question_i"};  // for the result of a reducing barrier
  LateResultBus::Out answer_o{this, "answer_o"};
  // For preemption; they may stay unbound. Halted warps leave the SM as if they had exited, once their last
  // arrivals have been counted and answered.
  WarpsBus::In halted_i{this, "halted_i"};
  WarpsBus::Out stopped_o{this, "stopped_o"};

  BarrierUnit(const sc_core::sc_module_name& name, SmContext& context) : SmBlock(name, context) {}

  // "barrier 0 (64 of 128 threads have arrived)", or nothing if the warp is at none.
  std::string wait_of(unsigned slot) const;
  void show(SignalSink& sink) const override;
  void report(Counters& counters) const override { counters.add("barriers", openings_); }

 private:
  struct Barrier {
    WarpMask waiting = 0;
    std::uint16_t arrivals = 0, expected = 0;  // warps; none expected means all of the block
    std::uint16_t true_votes = 0, false_votes = 0;
  };
  struct ThreadBlock {
    std::uint16_t live_warps = 0;
    std::uint16_t in_use = 0;  // a bit for each barrier that has arrivals
    std::array<Barrier, kBarriersPerBlock> barriers{};
  };
  struct Warp {
    BarrierRequest request;  // gathered from its paths
    std::uint32_t result = 0;
    std::uint8_t block_slot = 0;
  };

  void tick() override;
  void start(const WarpStart& start);
  void arrive(unsigned slot);
  void try_to_open(ThreadBlock& block, unsigned number);
  void release(WarpMask warps);
  void answer(Operation operation);

  PerWarp<Warp> warps_;
  std::vector<ThreadBlock> blocks_;
  DelayLine<std::uint8_t> arrivals_;
  DelayLine<WarpMask> releases_;
  DelayLine<Operation> answers_;
  Cycle next_arrival_ = 0;
  WarpMask waiting_ = 0, stopped_ = 0;
  DelayLine<WarpMask> stopping_;
  Shelf<std::pair<Warp, bool>> warp_shelf_;  // with whether it waits
  Shelf<ThreadBlock> block_shelf_;
  std::uint64_t openings_ = 0;
};

}  // namespace heddle
