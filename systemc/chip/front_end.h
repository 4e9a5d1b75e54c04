#pragma once

#include <vector>

#include "systemc/chip/cluster_network.h"
#include "systemc/chip/command_processor.h"
#include "systemc/chip/context_routines.h"
#include "systemc/chip/dispatcher.h"
#include "systemc/chip/sm_link.h"

namespace heddle {

// What the driver asks for, in its own terms. All that it points at must last until the grid has ended.
struct GridOrder {
  GridCommandKind kind = GridCommandKind::kStart;
  const Launch* launch = nullptr;
  std::int32_t priority = 0;                  // the lowest goes first
  const ContextRoutines* routines = nullptr;  // to preempt with
  bool reports_trigger = false;               // see GridEnd
  std::uint64_t awaited = 0;                  // the launch that it waits for, if it awaits grids
};

GridCommand command_for(const GridOrder& order);

// The command processor, the dispatcher and the network between SMs, wired to each other and to the SMs, with
// the driver's side of them. Construct it inside the module that is to hold them. A kernel's fault stops the
// clock with a KernelError: see ClockDomain::rethrow_failure.
class FrontEnd {
 public:
  // See CommandProcessor for `interrupt`, and Dispatcher for `device`. The network may have a clock on an
  // island of its own.
  FrontEnd(SmEnvironment& environment, ClockDomain& clock, sc_core::sc_event* interrupt = nullptr,
           unsigned device = 0, std::vector<DeviceObserver*> observers = {},
           ClockDomain* network_clock = nullptr);

  // Each SM in turn.
  void attach(Sm& sm);

  // Between two edges.
  void submit(const GridOrder& order);
  std::vector<GridEnd> take_ended();
  void reset();
  const Dispatcher& dispatcher() const { return dispatcher_; }
  const ClusterNetwork& network() const { return network_; }

 private:
  SmEnvironment& environment_;
  ClockGroup clock_, network_clock_;
  CommandProcessor command_processor_;
  Dispatcher dispatcher_;
  SmLinks links_;
  ClusterNetwork network_;
  Fifo<GridCommand> commands_;
  Fifo<GridEnd> ends_;
  Fifo<SmFault> faults_;
  std::vector<const Sm*> sms_;
};

}  // namespace heddle
