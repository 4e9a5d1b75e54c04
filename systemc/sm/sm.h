#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "isa/machine/fault.h"
#include "systemc/config/gpu_config.h"
#include "systemc/kernel/fifo.h"
#include "systemc/lsu/lsu_ports.h"
#include "systemc/sm/block_messages.h"
#include "systemc/sm/observer.h"

namespace heddle {

class Decoder;
class Scoreboard;
class SmMemory;
class SyncStack;
struct SmContext;

// Stand-ins for an SM's blocks, such as Verilog. An empty one means the SystemC model.
struct SmFactories {
  template <class Part>
  using Factory = std::function<std::unique_ptr<Part>(const char* name, SmContext& context)>;

  LsuFactory lsu;
  Factory<Scoreboard> scoreboard;
  Factory<SyncStack> sync_stack;
};

// What all the SMs of a chip are built from. It, and all that it refers to, must outlive them.
struct SmEnvironment {
  SmEnvironment(const GpuConfig& config, ClockDomain& clock, const GlobalMemory& memory);
  ~SmEnvironment();

  const GpuConfig& config;
  ClockDomain& clock;
  const GlobalMemory& memory;  // for bounds checks and messages: data comes through the TLM socket
  SmFactories factories;
  std::vector<SmObserver*> observers;
  std::unique_ptr<Decoder> decoder;  // decodes each kernel once for the whole chip
};

// A streaming multiprocessor: it builds the blocks and joins their ports. A kernel's fault stops the clock
// with a KernelError: see ClockDomain::rethrow_failure.
class Sm : public sc_core::sc_module {
 public:
  Sm(const sc_core::sc_module_name& name, SmEnvironment& environment, unsigned index);
  ~Sm() override;

  Fifo<BlockStart>::In& start_i();
  Fifo<BlockEnd>::Out& end_o();
  // The L1 and the TLB, with the SM's TLM socket.
  SmMemory& memory();
  ClockGroup& clock();

  // Empties the first-level instruction and constant caches. SmMemory has the others.
  void empty_caches();

  // The warps that have not finished, and what each waits for.
  std::vector<StuckWarp> stuck_warps() const;
  // Running totals that are cheap to ask for. The clock's report() has all the counters.
  Cycle last_issue() const;
  std::uint64_t warp_instructions() const;
  std::uint64_t finished_warps() const;
  // Forgets the instructions and accesses that were counted for one launch, and adds them to `counters`, if
  // given.
  void take_work(std::uint64_t launch, Counters* counters);

 private:
  struct Blocks;
  std::unique_ptr<Blocks> blocks_;
};

}  // namespace heddle
