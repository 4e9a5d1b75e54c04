#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "systemc/kernel/message_type.h"
#include "testbench/cosim/frame.h"

namespace heddle {

// Turns what crosses a block's light channels into the pins of its module, and back.
//
// At the pins, a stream's reader has a skid register for one item, and `ready` is low while that is taken. In
// the light channel, that item is the oldest, and is called lent. See PinCore.
class PortEnds {
 public:
  explicit PortEnds(const Block& block);

  const Frame& pins() const { return pins_; }
  Frame& pins() { return pins_; }
  void reset();

  // At the start of a cycle: sets what the neighbours drive.
  void sample_inputs(Cycle now);
  // Keeps an item for an input bus until add_overheard().
  void overhear(const PortEntry& port, const Bits& item);
  void add_overheard();
  // Whether the streams need another look in the next cycle.
  bool is_busy(Cycle now) const;

  // After the block has ticked: sets what it drives.
  void sample_outputs(Cycle now);

  // For a block at rest, whose outputs a design has set. Before the ports are bound:
  void shorten_queues();
  // After each edge, in this order. The first returns an output stream that has changed while it was stalled.
  std::optional<unsigned> find_moves();
  bool is_bound(unsigned port) const { return ends_[port].end->bound(); }
  void send(unsigned port, const Bits& item) { ends_[port].end->put(item); }
  bool has_taken(const PortEntry& port) const { return pins_[index_of(port)].moved != 0; }
  void consume_inputs();

 private:
  struct End {
    std::unique_ptr<NearEnd> end;
    PortKind kind;
    bool lent = false;
    bool offered = false;   // an input's item is on the pins already
    bool stalled = false;   // an output's item was not taken in this cycle
    unsigned held = 0;      // by an output's queue at the end of the last cycle, with that cycle's pops
    Bits shown, overheard;  // the stalled item; see overhear()
  };

  unsigned index_of(const PortEntry& port) const { return &port - block_.ports().data(); }
  static void sample_bus(const NearEnd& end, PortPins& pins);

  const Block& block_;
  std::vector<End> ends_;
  Frame pins_;
  bool has_sampled_ = false;
};

}  // namespace heddle
