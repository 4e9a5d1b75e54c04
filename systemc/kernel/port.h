#pragma once

#include <stdexcept>
#include <string>

#include "systemc/kernel/block.h"

namespace heddle {

// One block's end of a channel. It is no sc_port, because a chip has tens of thousands and each sc_object
// adds to the time before the first cycle.
template <class Channel>
class Port {
 public:
  Port(Block* owner, const char* name) : owner_(owner), name_(name) {}
  Port(const Port&) = delete;
  Port& operator=(const Port&) = delete;

  const char* name() const { return name_; }
  bool bound() const { return channel_ != nullptr; }

 protected:
  Block& attach(Channel& channel) {
    if (bound()) throw std::logic_error(std::string(owner_->name()) + "." + name_ + " is bound twice");
    channel_ = &channel;
    return *owner_;
  }

  Cycle now() const { return owner_->now(); }

  Channel* channel_ = nullptr;

 private:
  Block* owner_;
  const char* name_;
};

// connect(channel, a.item_o, b.item_i) joins ports through a channel.
template <class Channel, class... Ports>
void connect(Channel& channel, Ports&... ports) {
  (ports.bind(channel), ...);
}

}  // namespace heddle
