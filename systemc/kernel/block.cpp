#include "systemc/kernel/block.h"

#include <algorithm>

#include "systemc/kernel/block_wrapper.h"
#include "systemc/kernel/message_type.h"
#include "systemc/kernel/port.h"

namespace heddle {

PortList::PortList() = default;
PortList::~PortList() = default;

Block::Block(const sc_core::sc_module_name& name, ClockGroup& clock)
    : sc_module(name), clock_(clock), wake_mask_(clock.add(*this)) {}

void Block::show_signals(SignalSink& sink) const {
  for (const PortEntry& port : ports_) port.type().show(sink, port);
  wrapper_ ? wrapper_->show(sink) : show(sink);
}

void Block::report_counters(Counters& counters) const {
  wrapper_ ? wrapper_->report(counters) : report(counters);
}

void Block::wrap(std::unique_ptr<BlockWrapper> wrapper) {
  wrapper_ = std::move(wrapper);
  clock_.clocked_[std::countr_zero(wake_mask_)] = wrapper_.get();
}

bool Block::has_taken(const PortEntry& port) const { return wrapper_->has_taken(port); }
void Block::tell_wrapper(const PortEntry& port, const Bits& item) const { wrapper_->overhear(port, item); }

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
