#pragma once

#include <array>
#include <deque>

#include "systemc/chip/dispatcher.h"
#include "systemc/kernel/link.h"
#include "systemc/sm/sm.h"

namespace heddle {

// The end of the dispatcher's wires at one SM. It passes each block's end on. When the last block of a grid
// has left the SM, it also sends a fence through the L1, and tells the dispatcher of the answer.
class DispatchPort : public Block {
 public:
  struct Start {
    BlockStart block;
    Cycle due;
  };
  struct News {
    bool is_fenced;  // or else a block has ended or triggered
    Cycle due;
    BlockEnd end;
    FenceToken fence;
  };

  Link<News> news_o;

  // News takes `latency` cycles to the dispatcher.
  DispatchPort(const sc_core::sc_module_name& name, ClockGroup& clock, const SmStreams& streams,
               unsigned max_blocks, Cycle latency);
  const char* kind() const override { return kUntracedKind; }

  void receive(std::span<const Start> starts);
  void reset() override { state_ = {}; }

 private:
  struct Tenant {
    std::uint64_t launch = 0;
    Cycle since = kNever;
  };
  struct State {
    std::array<Tenant, kMaxBlocks> tenants;  // by block slot
    std::uint16_t ends = 0;                  // that it has passed on
    bool wants_fence = false, fencing = false;
  };

  void tick() override;
  void pass_on(const BlockEnd& end);

  Fifo<BlockEnd>::In end_i{this, "end_i"};
  Fifo<FenceToken>::Out fence_o{this, "fence_o"};
  Fifo<FenceToken>::In fenced_i{this, "fenced_i"};
  Fifo<BlockStart> starts_;
  Fifo<BlockEnd> ends_;
  Fifo<FenceToken> fences_, fenced_;
  Cycle latency_;
  State state_;
};

// The wires between the dispatcher and the SMs. They need no credits: the dispatcher sends a block only to a
// free slot, and has room for news of every block that it has sent.
class SmLinks : public Block {
 public:
  SmLinks(const sc_core::sc_module_name& name, ClockGroup& clock, const GpuConfig& config);
  const char* kind() const override { return kUntracedKind; }

  void join(Dispatcher::SmPorts& ports, Sm& sm);

 private:
  struct Wires {
    Wires(Sm& sm, const GpuConfig& config);

    Fifo<BlockStart> starts;
    Fifo<BlockEnd> ends;
    Fifo<FenceToken> fenced;
    Link<DispatchPort::Start> start_o;
    DispatchPort port;
  };

  void tick() override;

  const GpuConfig& config_;
  std::deque<Fifo<BlockStart>::In> starts_i_;
  std::deque<Wires> wires_;
};

}  // namespace heddle
