#pragma once

#include <deque>
#include <functional>
#include <utility>
#include <vector>

#include "systemc/chip/grid_messages.h"
#include "systemc/kernel/fifo.h"

namespace heddle {

// Where the driver meets the chip. It feeds the driver's commands to the dispatcher, and interrupts the
// driver when a grid ends: through the event if there is one, or else by pausing the simulation.
class CommandProcessor : public Block {
 public:
  using FaultHandler = std::function<void(const SmFault&)>;  // the driver's

  Fifo<GridCommand>::Out command_o{this, "command_o"};
  Fifo<GridEnd>::In end_i{this, "end_i"};
  Fifo<SmFault>::In fault_i{this, "fault_i"};

  CommandProcessor(const sc_core::sc_module_name& name, ClockGroup& clock, sc_core::sc_event* interrupt,
                   FaultHandler on_fault)
      : Block(name, clock), interrupt_(interrupt), on_fault_(std::move(on_fault)) {}

  void reset() override {
    commands_.clear();
    ended_.clear();
  }

  // For the driver, between two edges.
  void submit(const GridCommand& command) {
    commands_.push_back(command);
    clock().domain().catch_up();
    stay_awake();
  }
  std::vector<GridEnd> take_ended() { return std::exchange(ended_, {}); }

 private:
  void tick() override {
    if (const SmFault* fault = fault_i.peek()) {
      fault_i.pop();
      on_fault_(*fault);
    }
    if (!commands_.empty() && command_o.ready()) {
      command_o.push(commands_.front());
      commands_.pop_front();
      stay_awake();
    }
    if (const GridEnd* end = end_i.peek()) {
      ended_.push_back(*end);
      end_i.pop();
      interrupt_ ? interrupt_->notify(sc_core::SC_ZERO_TIME) : sc_core::sc_pause();
    }
  }

  sc_core::sc_event* interrupt_;
  FaultHandler on_fault_;
  std::deque<GridCommand> commands_;  // both lie in the host's memory
  std::vector<GridEnd> ended_;
};

}  // namespace heddle
