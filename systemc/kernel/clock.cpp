#include "systemc/kernel/clock.h"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "systemc/kernel/block_wrapper.h"
#include "systemc/kernel/message_type.h"

namespace heddle {
namespace {

// The host's lines that hold a group's masks and first blocks, and most of a block's ports and state.
constexpr unsigned kGroupLines = 4, kBlockLines = 6;

}  // namespace

ClockDomain::ClockDomain(const sc_core::sc_module_name& name, const sc_core::sc_time& period,
                         ClockOptions options)
    : sc_module(name), options_(options), period_(period) {
  SC_HAS_PROCESS(ClockDomain);
  SC_METHOD(on_edge);
  sensitive << edge_;
  dont_initialize();
}

void ClockDomain::follow_pin(std::function<void(Cycle)> request) {
  follows_pin_ = true;
  request_ = std::move(request);
}

void ClockDomain::run_edge(const std::function<void()>& check) {
  if (next_edge_ > ++now_) return;
  check();
  next_edge_ = kNever;
  ticking_ = true;
  tick_groups();
  ticking_ = false;
  if (next_edge_ != kNever && request_) request_(next_edge_);
}

void ClockDomain::catch_up() {
  if (follows_pin_ && !request_) return;
  // An edge at this very time that has yet to run counts as the present, whichever process came first.
  if (!ticking_) now_ = std::max<Cycle>(now_, sc_core::sc_time_stamp().value() / period_.value());
}

void ClockDomain::report(Counters& counters) const {
  for (const ClockGroup* group : groups_) {
    for (const Block* block : group->blocks()) block->report_counters(counters);
  }
}

void ClockDomain::rethrow_failure() const {
  if (failure_) std::rethrow_exception(failure_);
}

void ClockDomain::schedule(unsigned group, Cycle cycle) {
  due_[group] = std::min(due_[group], cycle);
  scheduled_[group / 64] |= bit(group % 64);
  if (cycle >= next_edge_) return;
  next_edge_ = cycle;
  if (ticking_) return;
  if (!follows_pin_) return edge_.notify(time_of(cycle) - sc_core::sc_time_stamp());
  if (request_) request_(cycle);
}

void ClockDomain::on_edge() {
  if (failure_) return;
  now_ = next_edge_;
  if (holds_edge_) [[unlikely]] {
    edge_is_held_ = !edge_is_held_ && holds_edge_();
    if (edge_is_held_) return;
  }
  next_edge_ = kNever;
  ticking_ = true;
  looked_ahead_ = nullptr;
  try {
    tick_groups();
  } catch (...) {
    failure_ = std::current_exception();
    sc_core::sc_pause();
    return;
  }
  ticking_ = false;
  if (next_edge_ != kNever) edge_.notify(next_edge_ == now_ + 1 ? period_ : time_of(next_edge_ - now_));
}

void ClockDomain::tick_groups() {
  unsigned ticked = 0;
  const auto visit = [&](unsigned group) {
    if (due_[group] <= now_) {
      due_[group] = crowded_ ? tick_in_crowd(group) : groups_[group]->tick();
      ++ticked;
    }
    if (due_[group] == kNever) scheduled_[group / 64] &= ~bit(group % 64);
    next_edge_ = std::min(next_edge_, due_[group]);
  };
  if (options_.reverse_order) {
    for (unsigned group = groups_.size(); group-- > 0;) visit(group);
  } else {
    for (unsigned word = 0; word < scheduled_.size(); ++word) {
      for (unsigned group : SetBits(scheduled_[word])) visit(word * 64 + group);
    }
  }
  crowded_ = ticked >= options_.crowd;
}

// While one group ticks, the host fetches the next one's blocks, and the clock of the one after that.
Cycle ClockDomain::tick_in_crowd(unsigned index) {
  if (index + 2 < groups_.size()) prefetch_lines<kGroupLines>(groups_[index + 2]);
  if (index + 1 < groups_.size()) {
    const ClockGroup& next = *groups_[index + 1];
    for (unsigned block : SetBits(next.next_)) prefetch_lines<kBlockLines>(next.clocked_[block]);
  }
  ClockGroup& group = *groups_[index];
  const Cycle due = group.tick();
  if (looked_ahead_ != nullptr) looked_ahead_->look_further();
  group.look_ahead();
  looked_ahead_ = &group;
  return due;
}

ClockGroup::ClockGroup(ClockDomain& domain) : domain_(domain), index_(domain.groups_.size()) {
  domain.groups_.push_back(this);
  domain.due_.push_back(kNever);
  domain.scheduled_.resize(index_ / 64 + 1);
  if (domain.options_.never_sleep) domain.schedule(index_, 1);
}

std::uint64_t ClockGroup::add(Block& block) {
  if (blocks_.size() == clocked_.size()) throw std::length_error("a clock group holds at most 64 blocks");
  clocked_[blocks_.size()] = &block;
  blocks_.push_back(&block);
  return bit(blocks_.size() - 1);
}

// Wake-ups that were asked for still come, and find nothing to do.
void ClockGroup::reset() {
  for (Block* block : blocks_) {
    block->reset();
    if (BlockWrapper* wrapper = block->wrapper()) wrapper->reset();
    for (const PortEntry& port : block->ports()) port.type().empty_channel(port);
  }
}

bool ClockGroup::is_due(const Block& block) const {
  if (domain_.due_[index_] > now()) return false;
  return ((next_ | wheel_[now() % kWheelSize]) & block.wake_mask()) != 0 || first_alarm_ <= now();
}

void ClockGroup::wake_slowly(std::uint64_t blocks, Cycle cycle) {
  if (marked_ == 0 && !ticking_ && now() > 0) cursor_ = now() - 1;
  if (cycle - cursor_ < kWheelSize) {
    mark(blocks, cycle);
  } else {
    alarms_.push_back({cycle, blocks});
    std::push_heap(alarms_.begin(), alarms_.end());
    first_alarm_ = alarms_.front().cycle;
  }
  if (!ticking_) domain_.schedule(index_, cycle);
}

Cycle ClockGroup::tick() {
  cursor_ = now();
  const unsigned slot = cursor_ % kWheelSize;
  std::uint64_t due = std::exchange(next_, 0);
  if ((marked_ & bit(slot)) != 0) {
    due |= std::exchange(wheel_[slot], 0);
    marked_ &= ~bit(slot);
  }
  while (first_alarm_ <= cursor_) {
    due |= alarms_.front().blocks;
    std::pop_heap(alarms_.begin(), alarms_.end());
    alarms_.pop_back();
    first_alarm_ = alarms_.empty() ? kNever : alarms_.front().cycle;
  }

  const ClockOptions& options = domain_.options_;
  if (options.never_sleep) due = low_bits(blocks_.size());
  ticking_ = true;
  if (options.reverse_order) {
    for (unsigned index = blocks_.size(); index-- > 0;) {
      if ((due & bit(index)) != 0) clocked_[index]->tick();
    }
  } else {
    for (unsigned index : SetBits(due)) clocked_[index]->tick();
  }
  // A watcher may look at the ports again later in the cycle.
  if (watcher_ != nullptr) {
    watcher_->after_edge(*this, due);
  } else {
    traffic_[cursor_ % 2] = 0;
  }
  ticking_ = false;

  if (next_ != 0 || options.never_sleep) return cursor_ + 1;
  if (marked_ == 0) return first_alarm_;
  return std::min(first_alarm_, cursor_ + std::countr_zero(std::rotr(marked_, static_cast<int>(slot))));
}

void ClockGroup::look_ahead() {
  const unsigned slot = (cursor_ + 1) % kWheelSize;
  looking_further_ = 0;
  const std::uint64_t coming = next_ | ((marked_ & bit(slot)) != 0 ? wheel_[slot] : 0);
  for (unsigned index : SetBits(coming & looking_ahead_)) {
    if (clocked_[index]->look_ahead()) looking_further_ |= bit(index);
  }
}

void ClockGroup::look_further() {
  for (unsigned index : SetBits(looking_further_)) clocked_[index]->look_further();
}

}  // namespace heddle
