#include "testbench/cosim/wrappers.h"

#include <fmt/core.h>

namespace heddle {
namespace {

void checked(Block& block, const Blame& blame, auto tick) {
  if (!blame) return tick();
  try {
    block.check_inputs();
    tick();
  } catch (const ProtocolError& error) {
    blame(block, error);
  } catch (const std::logic_error& error) {  // a queue has overflowed
    blame(block, error);
  }
}

}  // namespace

void Guard::tick() {
  checked(block(), blame_, [this] { tick_block(); });
}

void Recording::tick() {
  ends_.sample_inputs(now());
  ends_.add_overheard();
  checked(block(), blame_, [this] { tick_block(); });
  ends_.sample_outputs(now());
  care_->note(ends_.pins());
  writer_.add(now(), ends_.pins(), *care_);
  if (ends_.is_busy(now())) block().clock().wake_next(block().wake_mask());
}

bool DesignWrapper::prepare() {
  if (std::exchange(prepared_, now()) == now()) return has_edge_;
  ends_.sample_inputs(now());
  has_edge_ = referee_->wants_edge(now(), ends_.pins());
  if (has_edge_) ends_.add_overheard();
  return has_edge_;
}

bool DesignWrapper::foresee() {
  if (!block().clock().is_due(block())) return false;
  if (prepare()) referee_->foresee(now(), ends_.pins());
  return has_edge_;
}

void DesignWrapper::reset() {
  ends_.reset();
  referee_->reset();
}

void DesignWrapper::stay_awake_if_busy() {
  if (referee_->runs_on(now()) || ends_.is_busy(now())) block().clock().wake_next(block().wake_mask());
}

void Lockstep::reset() {
  DesignWrapper::reset();
  care_.reset();
}

void Lockstep::tick() {
  const bool has_edge = prepare();
  checked(block(), blame_, [this] { tick_block(); });
  ends_.sample_outputs(now());
  const Frame& model = ends_.pins();
  if (!care_) {
    care_ = referee_->kind().new_care();
    outputs_ = idle_frame(referee_->kind().ports());
  }
  care_->note(model);
  if (has_edge) referee_->take_edge(now(), model, outputs_);
  referee_->compare(now(), model, outputs_, [&](unsigned port, unsigned slot) {
    return care_->mask_of(port, model[port].data[slot]);
  });
  stay_awake_if_busy();
}

void Lockstep::show(SignalSink& sink) const {
  block().show(sink);
  referee_->design().show(sink, now());
}

Replacement::Replacement(Block& block, std::shared_ptr<Referee> referee, Blame blame)
    : DesignWrapper(block, std::move(referee), std::move(blame)) {
  ends_.shorten_queues();
}

void Replacement::tick() {
  Frame& pins = ends_.pins();
  const std::span<const CatalogPort> ports = referee_->kind().ports();
  if (prepare()) {
    referee_->take_edge(now(), pins, pins);
    if (const std::optional<unsigned> port = ends_.find_moves()) {
      referee_->blame(now(), fmt::format("withdrew or changed the item on {} while {} was low",
                                         ports[*port].name, pin_name(ports[*port], "ready")));
    }
    referee_->check(pins);
    for (unsigned port = 0; port < pins.size(); ++port) {
      for (unsigned slot : SetBits(ports[port].is_output ? pins[port].moved : 0)) send(port, slot);
    }
  }
  follow();
  ends_.consume_inputs();

  const Cycle deadline = referee_->watch(now(), pins, [this] { return block().waits_for_others(); });
  if (deadline != kNever && (alarm_ <= now() || deadline < alarm_)) wake_at(alarm_ = deadline);
  stay_awake_if_busy();
}

void Replacement::send(unsigned port, unsigned slot) {
  const BlockKind& kind = referee_->kind();
  const std::string_view name = kind.ports()[port].name;
  if (!ends_.is_bound(port))
    referee_->blame(now(), fmt::format("sent an item on {}, which leads nowhere", name));
  const Bits& item = ends_.pins()[port].data[slot];
  try {
    return ends_.send(port, item);
  } catch (const std::runtime_error&) {  // NOLINT(bugprone-empty-catch): the bad value may have no meaning
  }
  Bits meant = Care(kind.ports()).mask_of(port, item);
  for (std::size_t word = 0; word < item.size(); ++word) meant[word] &= item[word];
  try {
    ends_.send(port, meant);
  } catch (const std::runtime_error& error) {
    referee_->blame(now(), fmt::format("sent a bad item on {}: {}", name, error.what()));
  }
}

void Replacement::follow() {
  try {
    block().follow();
  } catch (const ProtocolError& error) {
    const std::string_view text = error.what();
    if (blame_ && !text.substr(0, text.find(':')).ends_with("_o")) blame_(block(), error);
    referee_->blame(now(), fmt::format("broke a rule of {}", text));
  }
}

void Replacement::show(SignalSink& sink) const {
  if (referee_->kind().follows_state) block().show(sink);
  referee_->design().show(sink, now());
}

void Replacement::report(Counters& counters) const {
  if (referee_->kind().follows_counters) block().report(counters);
}

}  // namespace heddle
