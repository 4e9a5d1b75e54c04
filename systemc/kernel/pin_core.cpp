#include "systemc/kernel/pin_core.h"

#include <fmt/core.h>
#include <utility>

#include "isa/support/error.h"
#include "systemc/kernel/block_wrapper.h"

namespace heddle {

// Owns the far ends of the channels.
class PinCore::FarBlock final : public Block {
 public:
  FarBlock(const sc_core::sc_module_name& name, ClockGroup& clock) : Block(name, clock) {}
  const char* kind() const override { return kUntracedKind; }

 private:
  void tick() override {}
};

PinCore::PinCore(const ClockGate* gate)
    : gate_(gate), domain_("clock", gate != nullptr ? gate->period : sc_core::sc_time::from_value(1)) {
  std::function<void(Cycle)> request;
  if (gate != nullptr) {
    request = [this](Cycle cycle) {
      if (cycle > last_edge_ && std::exchange(requested_, cycle) != cycle) gate_->request(cycle);
    };
  }
  domain_.follow_pin(request);
}

PinCore::~PinCore() = default;

void PinCore::install(std::unique_ptr<Block> block, std::shared_ptr<void> surroundings) {
  surroundings_ = std::move(surroundings);
  block_ = std::move(block);
  far_ = std::make_unique<FarBlock>("pins", clock_);
}

// The pins and the block's ports come from one declaration, and so in one order.
void PinCore::connect(std::span<PinSlot* const> slots) {
  for (const PortEntry& port : block_->ports()) {
    links_.push_back({&port, slots.first(port.slots), port.type().far_end(port, *far_)});
    slots = slots.subspan(port.slots);
  }
}

void PinCore::drive_idle() {
  for (Link& link : links_) {
    link.driven = 0;
    link.lent = false;
    link.ready = true;
    for (PinSlot* slot : link.slots) {
      slot->drive(nullptr);
      slot->drive_ready(true);
    }
  }
}

void PinCore::reset() {
  if (!std::exchange(is_reset_, true)) clock_.reset();
  drive_idle();
}

void PinCore::edge(bool in_reset) {
  const Cycle cycle =
      gate_ != nullptr ? sc_core::sc_time_stamp().value() / gate_->period.value() : last_edge_ + 1;
  last_edge_ = cycle;
  domain_.approach_edge(cycle);
  if (in_reset) {
    reset();
    return domain_.run_edge([] {});
  }
  is_reset_ = false;
  for (Link& link : links_) sample(link);
  domain_.run_edge(
      [this] { block_->wrapper() != nullptr ? block_->wrapper()->check_inputs() : block_->check_inputs(); });
  bool busy = false;
  for (Link& link : links_) busy |= drive(link);
  if (busy && gate_ != nullptr) gate_->request(cycle + 1);
}

void PinCore::sample(Link& link) {
  switch (link.port->kind) {
    case PortKind::kBusIn:
      for (const PinSlot* slot : link.slots) take(link, *slot);
      break;
    case PortKind::kStreamIn:
      if (link.ready) take(link, *link.slots[0]);
      break;
    case PortKind::kStreamOut:
      if (!link.slots[0]->is_ready()) break;
      if (link.lent) link.far->pop();
      link.lent = link.driven != 0;
      break;
    case PortKind::kBusOut:
      break;
  }
}

void PinCore::take(Link& link, const PinSlot& slot) {
  const void* item = slot.item();
  if (item == nullptr) return;
  try {
    bundles::pack(link.port->type().layout(), item, bits_);
    link.far->put(bits_);
  } catch (const std::runtime_error& error) {
    throw ProtocolError(slot.name() + ": " + error.what());
  }
}

// Returns whether the port needs another edge.
bool PinCore::drive(Link& link) {
  if (link.port->kind == PortKind::kBusIn) return false;
  if (link.port->kind == PortKind::kStreamIn) {
    link.slots[0]->drive_ready(link.ready = link.far->empty());
    return false;
  }
  unsigned count = 0;
  for (; count < link.slots.size() && link.far->get(count + link.lent, bits_); ++count)
    link.slots[count]->drive(&bits_);
  for (unsigned slot = count; slot < link.driven; ++slot) link.slots[slot]->drive(nullptr);
  link.driven = count;
  return count != 0 || !link.far->empty();
}

void PinCore::fail(const char* module, const std::exception& error) const {
  const bool is_protocol = dynamic_cast<const ProtocolError*>(&error) != nullptr;
  const std::string text = fmt::format("{}{}{}", module, is_protocol ? "." : ": ", error.what());
  if (gate_ == nullptr) {
    SC_REPORT_ERROR("heddle", text.c_str());
  } else {
    gate_->fail(is_protocol ? std::make_exception_ptr(
                                  MismatchError(fmt::format("error: cycle {}: {}", last_edge_, text)))
                            : std::current_exception());
  }
}

}  // namespace heddle
