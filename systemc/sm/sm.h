#pragma once

#include <memory>
#include <vector>

#include "heddle/async_messages.h"
#include "isa/machine/fault.h"
#include "systemc/config/gpu_config.h"
#include "systemc/sm/sm_monitor.h"

namespace heddle {

class SmMemory;
class StandIns;
struct SmParts;

// What all the SMs of a chip are built from. It, and all that it refers to, must outlive them.
struct SmEnvironment {
  SmEnvironment(const GpuConfig& config, const GlobalMemory& memory)
      : config(config), host{memory}, decode_cache(config.sm) {}

  const GpuConfig& config;
  HostView host;
  DecodeCache decode_cache;
  StandIns* stand_ins = nullptr;
  bool pins = false;  // each block is a pin-level module, and sc_signal joins them
};

// An SM's streams from and to the dispatcher, and the other SMs.
struct SmStreams {
  Fifo<BlockStart>::In* start_i = nullptr;
  Fifo<BlockEnd>::Out* end_o = nullptr;
  // These fences wait until the SM's writes have reached the L2.
  Fifo<FenceToken>::In* fence_i = nullptr;
  Fifo<FenceToken>::Out* fenced_o = nullptr;
  Fifo<ClusterPacket>::Out* packet_o = nullptr;
  Fifo<ClusterPacket>::In* packet_i = nullptr;  // it takes one in every cycle
};

// A streaming multiprocessor: it builds the blocks and joins their ports.
class Sm : public sc_core::sc_module {
 public:
  Sm(const sc_core::sc_module_name& name, SmEnvironment& environment, ClockDomain& clock, unsigned index);
  ~Sm() override;

  ClockGroup& clock();
  const SmStreams& streams() const;
  // The L1 and the TLB, with the SM's TLM socket.
  SmMemory& memory();
  const SmMonitor& monitor() const;

  // Resets every block. The dispatcher, and the target behind the socket, must be reset with it.
  void reset();
  // Empties fetch's caches of instructions and constants. SmMemory has the others.
  void empty_caches();

  // The warps that have not finished, and what each waits for.
  std::vector<StuckWarp> stuck_warps() const;
  // Adds the running totals of every block.
  void report(Counters& counters) const;
  // Two of them that are cheap to ask for.
  Cycle last_issue() const;
  std::uint64_t warp_instructions() const;
  // Forgets the instructions and accesses that were counted for one launch, and adds them to `counters`, if
  // given.
  void take_work(std::uint64_t launch, Counters* counters);

 private:
  std::unique_ptr<SmParts> parts_;
};

}  // namespace heddle
