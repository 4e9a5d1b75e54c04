#pragma once

#include "systemc/kernel/block.h"

namespace heddle {

// message_type_of.h defines it. One source file instantiates it for each message.
template <class T>
const MessageType& message_type();

class PortBase {
 public:
  PortBase(const PortBase&) = delete;
  PortBase& operator=(const PortBase&) = delete;

  Block& owner() const { return *clock_->blocks()[owner_]; }

 protected:
  // Null stands for the block that is being constructed.
  explicit PortBase(Block* owner);

  void enlist(const PortEntry& entry);
  const PortEntry& entry(const void* port) const;
  [[noreturn]] void bound_twice(const void* port) const;
  Cycle now() const { return clock_->now(); }

  ClockGroup* clock_;
  void* channel_ = nullptr;

 private:
  std::uint8_t owner_;  // its place in the clock group
};

// One block's end of a channel. It is no sc_port, because a chip has tens of thousands and each sc_object
// adds to the time before the first cycle.
template <class Channel>
class Port : public PortBase {
 public:
  bool bound() const { return channel_ != nullptr; }
  const PortEntry& entry() const { return PortBase::entry(this); }
  void empty_channel() {
    if (bound()) channel().clear();
  }

 protected:
  Port(Block* owner, const char* name, PortKind kind, unsigned slots) : PortBase(owner) {
    enlist({name, this, &message_type<typename Channel::Message>, kind, slots});
  }

  Block& attach(Channel& channel) {
    if (bound()) bound_twice(this);
    channel_ = &channel;
    return owner();
  }
  Channel& channel() const { return *static_cast<Channel*>(channel_); }
};

// connect(channel, a.item_o, b.item_i) joins ports through a channel.
template <class Channel, class... Ports>
void connect(Channel& channel, Ports&... ports) {
  (ports.bind(channel), ...);
}

}  // namespace heddle
