#pragma once

#include <exception>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "heddle/pins.h"
#include "systemc/kernel/message_type.h"

namespace heddle {

// A chip's clock, for pin-level modules that are part of it. They count its cycles, and their clock may stop.
struct ClockGate {
  sc_core::sc_time period;
  std::function<void(Cycle)> request;  // an edge in that cycle
  std::function<void(std::exception_ptr)> fail;
};

// The inside of a pin-level module: a block, and for each of its ports a channel whose far end is on the
// pins.
//
// A stream's queue lies on the writer's side, and the reader has a skid buffer for one item. While that is
// taken, `ready` is low and the writer counts the item as still in its queue. So the two modules behave,
// cycle for cycle, as the two blocks would with one Fifo between them.
class PinCore {
 public:
  // Construct it inside the module. Without a gate, it counts the edges that it gets.
  explicit PinCore(const ClockGate* gate = nullptr);
  ~PinCore();

  ClockGroup& clock() { return clock_; }
  const Block& block() const { return *block_; }
  // `surroundings` is whatever the block refers to.
  void install(std::unique_ptr<Block> block, std::shared_ptr<void> surroundings = nullptr);
  void connect(std::span<PinSlot* const> slots);

  void drive_idle();
  void reset();
  void edge(bool in_reset);
  // Ends the simulation.
  void fail(const char* module, const std::exception& error) const;

 private:
  class FarBlock;
  struct Link {
    const PortEntry* port;
    std::span<PinSlot* const> slots;
    std::unique_ptr<FarEnd> far;
    unsigned driven = 0;  // slots whose valid is high
    bool ready = true;    // of an input stream
    bool lent = false;    // the oldest item of an output stream has moved to the reader
  };

  void sample(Link& link);
  void take(Link& link, const PinSlot& slot);
  bool drive(Link& link);

  const ClockGate* gate_;
  ClockDomain domain_;
  ClockGroup clock_{domain_};
  std::shared_ptr<void> surroundings_;
  std::unique_ptr<Block> block_, far_;
  std::vector<Link> links_;
  Bits bits_;
  Cycle last_edge_ = 0, requested_ = 0;
  bool is_reset_ = true;
};

}  // namespace heddle
