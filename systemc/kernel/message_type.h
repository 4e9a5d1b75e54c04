#pragma once

#include <memory>

#include "systemc/kernel/block.h"

namespace heddle {

// The other end of a block's port, with the channel between them. Only bits pass through it.
class FarEnd {
 public:
  virtual ~FarEnd() = default;

  // For an input of the block.
  virtual void put(const Bits& bits) = 0;
  // For an output: packs the item at `place` if it can be seen in the next cycle. An item of a bus is then
  // gone.
  virtual bool get(unsigned place, Bits& bits) = 0;
  // For a stream.
  virtual void pop() {}
  virtual bool empty() const { return true; }
};

// A block's own end of a channel, for a wrapper that watches or drives it. Only bits pass through it.
class NearEnd {
 public:
  virtual ~NearEnd() = default;

  virtual bool bound() const = 0;
  // The items on an input bus in this cycle, sent on an output bus so far, or in a stream's queue.
  virtual unsigned size() const = 0;
  virtual void get(unsigned place, Bits& bits) const = 0;
  // For an output. Throws std::runtime_error if the bits are no such message.
  virtual void put(const Bits& bits) = 0;
  // For an input: uses up all the items of a bus, or the oldest of a stream.
  virtual void consume() = 0;

  // For a stream.
  virtual Cycle arrival(unsigned /*place*/) const { return kNever; }
  virtual unsigned popped_now() const { return 0; }
  virtual void shape_queue(unsigned /*depth*/) {}
};

// What can be done with a port without knowing its message.
class MessageType {
 public:
  virtual const Layout& layout() const = 0;
  // A scope for each slot, with `valid`, a stream's `ready`, and the fields. Nothing if the port is unbound.
  virtual void show(SignalSink& sink, const PortEntry& port) const = 0;
  virtual void empty_channel(const PortEntry& port) const = 0;
  // Binds the port. The new end belongs to `far`.
  virtual std::unique_ptr<FarEnd> far_end(const PortEntry& port, Block& far) const = 0;
  virtual std::unique_ptr<NearEnd> near_end(const PortEntry& port) const = 0;

 protected:
  ~MessageType() = default;
};

}  // namespace heddle
