#pragma once

#include <cstdint>
#include <memory>
#include <stdexcept>
#include <string>
#include <systemc>
#include <vector>

#include "systemc/kernel/clock.h"
#include "systemc/kernel/counters.h"
#include "systemc/kernel/signals.h"

namespace heddle {

class BlockWrapper;
class MessageType;

enum class PortKind : std::uint8_t { kBusIn, kBusOut, kStreamIn, kStreamOut };

// One of a block's ports, for code that treats all messages alike.
struct PortEntry {
  const char* name;
  void* port;
  const MessageType& (*type)();
  PortKind kind;
  unsigned slots;
};

// The kind() of a module that waveforms pass over, with all that it holds.
inline constexpr const char* kUntracedKind = "heddle_untraced";

// A block has been sent something that the rules of its ports forbid.
class ProtocolError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// A base class of its own, so that it lies with the rarely used members of sc_module.
class PortList {
 public:
  // In the order of their declarations.
  const std::vector<PortEntry>& ports() const { return ports_; }
  BlockWrapper* wrapper() const { return wrapper_.get(); }

 protected:
  PortList();
  virtual ~PortList();

  std::vector<PortEntry> ports_;
  std::unique_ptr<BlockWrapper> wrapper_;
};

// A clocked module. Its tick reads what its input ports carried at the edge, updates its own state and
// drives its output ports, which others see from the next cycle on.
//
// A block sleeps unless an input wakes it or it asks to be woken. A tick with nothing to do must change
// nothing, so that sleeping cannot change a result.
class Block : public sc_core::sc_module, public PortList, public Clocked {
 public:
  ClockGroup& clock() const { return clock_; }
  std::uint64_t wake_mask() const { return wake_mask_; }

  // Puts its own members, which end at `end`, into its clock's working set.
  void keep_members_warm(const void* end) {
    const auto* start = reinterpret_cast<const char*>(static_cast<const Clocked*>(this));
    keep_warm(start, static_cast<const char*>(end) - start);
  }

  // Returns the block to its state at power-on, whatever it has in flight. It is called in place of a tick.
  virtual void reset() {}
  // Throws ProtocolError if the inputs of the coming tick break the rules of the ports. It is asked only
  // where a user's testbench or design may drive them.
  virtual void check_inputs() const {}
  static void require(bool holds, const char* port, const char* rule) {
    if (!holds) throw ProtocolError(std::string(port) + ": " + rule);
  }
  // From now on the clock ticks the wrapper, and not the block.
  void wrap(std::unique_ptr<BlockWrapper> wrapper);
  // Called in place of a tick, after another design has driven the block's outputs. It keeps up what
  // observers, counters and messages need, and drives nothing. Throws ProtocolError for a broken rule.
  virtual void follow() {}
  // While it follows: whether its work may be held up by what other blocks have in flight.
  virtual bool waits_for_others() const { return false; }

  // Shows the block's ports, and then its state, to a waveform after the edge.
  void show_signals(SignalSink& sink) const;
  // Shows its state: the same names in the same order on every call.
  virtual void show(SignalSink& /*sink*/) const {}
  // Add the block's running totals. The first asks the wrapper, if there is one.
  void report_counters(Counters& counters) const;
  virtual void report(Counters& /*counters*/) const {}

 protected:
  Block(const sc_core::sc_module_name& name, ClockGroup& clock);

  Cycle now() const { return clock_.now(); }
  void wake_at(Cycle cycle) { clock_.wake(wake_mask_, cycle); }
  void stay_awake() { clock_.wake_next(wake_mask_); }
  // See WorkingSet.
  void keep_warm(const void* start, std::size_t bytes) {
    clock_.domain().keep_warm(wake_mask_, start, bytes);
  }

  // For follow(): the item that the other design has taken from an input stream in this cycle, or null.
  auto* taken(const auto& port) const { return has_taken(port.entry()) ? port.peek() : nullptr; }
  // The driver has done, between two edges, what this item on an input bus would do.
  template <Bundle T>
  void done_by_driver(const auto& port, const T& item) const {
    if (wrapper_) tell_wrapper(port.entry(), pack(item));
  }

 private:
  friend class PortBase;
  bool has_taken(const PortEntry& port) const;
  void tell_wrapper(const PortEntry& port, const Bits& item) const;

  ClockGroup& clock_;
  std::uint64_t wake_mask_;
};

}  // namespace heddle
