#include "systemc/kernel/block.h"

#include <algorithm>

#include "systemc/kernel/message_type.h"
#include "systemc/kernel/port.h"

namespace heddle {

Block::Block(const sc_core::sc_module_name& name, ClockGroup& clock)
    : sc_module(name), domain_(clock.domain()), clock_(clock), wake_mask_(clock.add(*this)) {}

void Block::show_signals(SignalSink& sink) const {
  for (const PortEntry& port : ports_) port.type().show(sink, port);
  show(sink);
}

PortBase::PortBase(Block* owner) {
  if (owner == nullptr) owner = static_cast<Block*>(sc_core::sc_get_curr_simcontext()->hierarchy_curr());
  clock_ = &owner->clock();
  owner_ = std::countr_zero(owner->wake_mask());
}

void PortBase::enlist(const PortEntry& entry) {
  constexpr std::size_t kUsualPorts = 12;
  owner().ports_.reserve(kUsualPorts);
  owner().ports_.push_back(entry);
}

const PortEntry& PortBase::entry(const void* port) const {
  return *std::ranges::find(owner().ports_, port, &PortEntry::port);
}

void PortBase::bound_twice(const void* port) const {
  throw std::logic_error(std::string(owner().name()) + "." + entry(port).name + " is bound twice");
}

}  // namespace heddle
