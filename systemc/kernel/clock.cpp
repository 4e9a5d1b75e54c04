#include "systemc/kernel/clock.h"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "systemc/kernel/block_wrapper.h"
#include "systemc/kernel/deferred_error.h"
#include "systemc/kernel/message_type.h"
#include "systemc/kernel/timekeeper.h"

namespace heddle {

[[gnu::always_inline]] inline void ClockGroup::move_to(Cycle cycle) {
  const bool is_next = std::exchange(now_, cycle) + 1 == cycle;
  if (buses_ == 0) return;
  if (is_next) {
    std::memcpy(bus_counts_.data(), &bus_counts_[kMaxBuses], kMaxBuses);
  } else {
    std::memset(bus_counts_.data(), 0, kMaxBuses);
  }
  std::memset(&bus_counts_[kMaxBuses], 0, kMaxBuses);
}

std::uint64_t ClockGroup::take_alarms() {
  std::uint64_t due = 0;
  while (first_alarm_ <= cursor_) {
    due |= alarms_.front().blocks;
    std::pop_heap(alarms_.begin(), alarms_.end());
    alarms_.pop_back();
    first_alarm_ = alarms_.empty() ? kNever : alarms_.front().cycle;
  }
  return due;
}

[[gnu::always_inline]] inline Cycle ClockGroup::tick() {
  cursor_ = now();
  const unsigned slot = cursor_ % kWheelSize;
  std::uint64_t due = std::exchange(next_, 0) | std::exchange(wheel_[slot], 0);
  marked_ &= ~bit(slot);
  if (first_alarm_ <= cursor_) due |= take_alarms();
  ticked_ |= due;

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
  if (watcher_ != nullptr) watcher_->after_edge(*this, due);
  ticking_ = false;

  if (next_ != 0 || options.never_sleep) return cursor_ + 1;
  if (marked_ == 0) return first_alarm_;
  return std::min(first_alarm_, cursor_ + std::countr_zero(std::rotr(marked_, static_cast<int>(slot))));
}

ClockDomain::ClockDomain(const sc_core::sc_module_name& name, const sc_core::sc_time& period,
                         ClockOptions options, Island* island)
    : sc_module(name), options_(options), period_(period), island_(island) {
  if (island != nullptr) {
    island->domains_.insert(options.reverse_order ? island->domains_.begin() : island->domains_.end(), this);
    return;
  }
  SC_HAS_PROCESS(ClockDomain);
  SC_METHOD(on_edge);
  sensitive << edge_.emplace();
  dont_initialize();
}

void ClockDomain::follow_pin(std::function<void(Cycle)> request) {
  follows_pin_ = true;
  request_ = std::move(request);
}

void ClockDomain::run_edge(const std::function<void()>& check) {
  set_now(now_ + 1);
  if (next_edge_ > now_) return;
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
  if (!ticking_) set_now(std::max<Cycle>(now_, present() / period_.value()));
}

void ClockDomain::report(Counters& counters) const {
  for (const ClockGroup* group : groups_) {
    for (const Block* block : group->blocks()) block->report_counters(counters);
  }
}

void ClockDomain::rethrow_failure() const {
  try {
    if (failure_) std::rethrow_exception(failure_);
  } catch (DeferredError& error) {
    error.complete();
  }
}

void ClockDomain::fail(const std::exception_ptr& failure) {
  if (failure_) return;
  failure_ = failure;
  failed_at_ = present();
  next_time_ = kNever;
}

void ClockDomain::announce_fault() {
  if (island_ != nullptr) island_->fault_at_ = std::min(island_->fault_at_, present());
}

void ClockDomain::let_edges_be_held(std::function<bool()> holds) {
  if (island_ != nullptr && !holds_edge_) island_->hold_in_step();
  holds_edge_ = std::move(holds);
}

void ClockDomain::release_edge() {
  if (island_ == nullptr) return edge_->notify();
  set_next_edge(next_edge_);
  island_->wake(next_time_);
}

void ClockDomain::set_now(Cycle cycle) {
  if (std::exchange(now_, cycle) == cycle) return;
  for (ClockGroup* group : groups_) group->move_to(cycle);
}

void ClockDomain::prefetch_working_set() {
  for (ClockGroup* group : groups_) working_set_.fetch(std::exchange(group->ticked_, 0));
}

void ClockDomain::set_next_edge(Cycle cycle) {
  next_edge_ = cycle;
  next_time_ = cycle == kNever || failure_ ? kNever : cycle * period_.value();
}

void ClockDomain::schedule(unsigned group, Cycle cycle) {
  due_[group] = std::min(due_[group], cycle);
  scheduled_[group / 64] |= bit(group % 64);
  if (cycle >= next_edge_) return;
  set_next_edge(cycle);
  if (ticking_) return;
  if (island_ != nullptr) return island_->wake(next_time_);
  if (!follows_pin_) return edge_->notify(time_of(cycle) - sc_core::sc_time_stamp());
  if (request_) request_(cycle);
}

void ClockDomain::on_edge() {
  if (failure_) return;
  try {
    run_next_edge();
  } catch (...) {
    fail(std::current_exception());
    sc_core::sc_pause();
  }
  if (next_time_ != kNever) edge_->notify(time_of(next_edge_ - now_));
}

void ClockDomain::run_next_edge() {
  set_now(next_edge_);
  if (holds_edge_) [[unlikely]] {
    edge_is_held_ = !edge_is_held_ && holds_edge_();
    next_time_ = kNever;
    if (edge_is_held_) return;
  }
  ticking_ = true;
  if (groups_.size() == 1) {
    next_edge_ = due_[0] = groups_[0]->tick();
  } else {
    next_edge_ = kNever;
    tick_groups();
  }
  ticking_ = false;
  set_next_edge(next_edge_);
}

unsigned ClockDomain::run_stretch(Time end, Time& present) {
  if (next_time_ >= end) return 0;
  ClockGroup& group = *groups_.front();
  const Cycle last = (end - 1) / period_.value();
  unsigned edges = 0;
  ticking_ = true;
  Cycle cycle = next_edge_;
  for (; cycle <= last; ++edges) {
    present = cycle * period_.value();
    if (std::exchange(now_, cycle) != cycle) group.move_to(cycle);
    cycle = group.tick();
  }
  ticking_ = false;
  set_next_edge(due_[0] = cycle);
  return edges;
}

void ClockDomain::tick_groups() {
  const auto visit = [&](unsigned group) {
    if (due_[group] <= now_) due_[group] = groups_[group]->tick();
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
}

ClockGroup::ClockGroup(ClockDomain& domain)
    : domain_(domain), now_(domain.now()), index_(domain.groups_.size()) {
  domain.groups_.push_back(this);
  domain.keep_warm(~std::uint64_t{0}, this, sizeof *this);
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

ClockGroup::BusCount* ClockGroup::add_bus() {
  if (buses_ == kMaxBuses) throw std::length_error("a clock group holds at most 64 buses");
  return &bus_counts_[buses_++];
}

void ClockGroup::watch(ClockWatcher* watcher) {
  const auto tell = [watcher](ClockDomain* domain) {
    if (Island* island = domain->island()) watcher != nullptr ? island->hold_in_step() : island->release();
  };
  if ((watcher != nullptr) != is_watched()) {
    tell(&domain_);
    std::ranges::for_each(seen_domains_, tell);
  }
  watcher_ = watcher;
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

}  // namespace heddle
