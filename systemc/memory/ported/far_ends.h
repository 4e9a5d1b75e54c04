#pragma once

#include <optional>

#include "systemc/kernel/channels.h"

namespace heddle {

// Makes a Ports struct the far ends of a block's ports, each with its channel. Their user acts between two
// edges of the block's clock, and so adds no cycle: the block sees an input at the next edge, and an output
// can be read as soon as the block has sent it.
struct FarEnds {
  // NOLINTBEGIN(google-explicit-constructor)
  template <class T>
  class StreamIn {
   public:
    StreamIn(const char* name) : end_(nullptr, name) {}
    void join(typename Fifo<T>::In& port) { connect(queue_, end_, port); }
    // A block pops an item only when it is ready for the next, and may wait to see that one first.
    bool ready() const { return size() < 2; }
    unsigned size() const { return queue_.size(); }
    T& push() { return end_.push(); }
    const char* name() const { return end_.entry().name; }

   private:
    Fifo<T> queue_{3};  // a place is free again only in the cycle after its pop
    typename Fifo<T>::Out end_;
  };

  template <class T>
  class StreamOut {
   public:
    StreamOut(const char* name) : end_(nullptr, name) {}
    void join(typename Fifo<T>::Out& port) { connect(queue_.emplace(port.make_queue()), port, end_); }
    // Call it after each edge.
    void advance() {
      if (std::exchange(taken_, false) && end_.peek() != nullptr) end_.pop();
    }
    const T* peek() const { return taken_ ? nullptr : end_.coming(); }
    // The block sees its item leave as it would with any reader: one in a cycle, and not before it arrives.
    void pop() {
      taken_ = end_.peek() == nullptr || end_.popped() != nullptr;
      if (!taken_) end_.pop();
    }
    bool empty() const { return queue_->size() == (taken_ ? 1U : 0U); }
    const char* name() const { return end_.entry().name; }

   private:
    std::optional<Fifo<T>> queue_;
    typename Fifo<T>::In end_;
    bool taken_ = false;
  };

  template <class T, unsigned Slots>
  class BusIn {
   public:
    BusIn(const char* name) : end_(nullptr, name, Slots) {}
    void join(typename Bus<T>::In& port) { connect(bus_, end_, port); }
    T& send() { return end_.send(); }

   private:
    Bus<T> bus_{Slots};
    typename Bus<T>::Out end_;
  };

  template <class T, unsigned Slots>
  class BusOut {
   public:
    BusOut(const char* name) : end_(nullptr, name, Slots) {}
    void join(typename Bus<T>::Out& port) { connect(bus_, port, end_); }
    std::span<const T> read() const { return end_.coming(); }
    const char* name() const { return end_.entry().name; }

   private:
    Bus<T> bus_{Slots};
    typename Bus<T>::In end_;
  };
  // NOLINTEND(google-explicit-constructor)
};

// Owns the far ends. Its clock has an edge whenever an item reaches one.
template <template <class> class Ports>
class FarSide final : public Block, public Ports<FarEnds> {
 public:
  FarSide(const sc_core::sc_module_name& name, ClockGroup& clock) : Block(name, clock) {}

 private:
  void tick() override {}
};

}  // namespace heddle
