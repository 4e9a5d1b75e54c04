#include "systemc/kernel/timekeeper.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "isa/machine/float_environment.h"
#include "systemc/kernel/link.h"

namespace heddle {
namespace {

// More than this touches more than the host's second-level cache holds.
constexpr std::uint64_t kEdgesThatFillCache = 1500;

// From the arrival of a fault's report until the driver is told.
constexpr Cycle kCyclesInHub = 2;

constexpr auto kRelaxed = std::memory_order_relaxed;

Time later(Time time, Time by) { return by > kNever - time ? kNever : time + by; }
Time simulated_time() { return sc_core::sc_time_stamp().value(); }

}  // namespace

Island::Island(Timekeeper& keeper, IslandKind kind) : keeper_(keeper), kind_(kind) {
  Timekeeper::Stage& stage = keeper.stage_of(kind);
  if (stage.islands.size() % 64 == 0) stage.words.emplace_back();
  awake_ = &stage.words.back().awake;
  bit_ = bit(stage.islands.size() % 64);
  stage.islands.push_back(this);
}

void Island::hold_in_step() {
  ++holds_;
  if (in_step_ || !keeper_.planned_) return;
  keeper_.catch_up();
  keeper_.plan();
}

void Island::release() { keeper_.plan_is_stale_ |= --holds_ == 0; }

void Island::set_dormant(bool dormant) {
  if (dormant == dormant_) return;
  keeper_.catch_up();
  dormant_ = dormant;
  if (keeper_.planned_) keeper_.plan();
}

Time Island::next_edge() const {
  Time next = kNever;
  for (const ClockDomain* domain : domains_) next = std::min(next, domain->next_time());
  return failed_ ? kNever : next;
}

void Island::set_next(Time time) {
  next_.store(time, kRelaxed);
  if (time != kNever && (awake_->load(kRelaxed) & bit_) == 0) awake_->fetch_or(bit_, kRelaxed);
}

void Island::wake(Time time) {
  if (running_ || failed_ || time >= next_.load(kRelaxed)) return;
  set_next(time);
  if (!keeper_.planned_) return;
  if (!in_step_) keeper_.laggard_edge_ = std::min(keeper_.laggard_edge_, time);
  keeper_.set_alarm(in_step_ ? time : keeper_.deadline(time));
}

void Island::note_mail() {
  if (!has_mail()) set_next(0);
}

void Island::take_mail() {
  if (!has_mail()) return;
  try {
    for (LinkBase* link : inbox_) {
      if (link->has_mail_ && !failed_) link->deliver_mail();
    }
  } catch (...) {
    fail(*domains_.front());
  }
  set_next(next_edge());
}

void Island::run_stretch(Time start, Time end, bool is_cold) {
  move_to(std::max<Time>(start, 1) - 1);
  running_ = true;
  const WorkingSet::Growing growing(domains_.front()->working_set_);
  if (is_cold) {
    for (const auto* links : {&inbox_, &outbox_}) {
      for (const LinkBase* link : *links) prefetch(link, 2 * kHostLineBytes);
    }
    for (ClockDomain* domain : domains_) domain->prefetch_working_set();
    for (const auto* links : {&inbox_, &outbox_}) {
      for (const LinkBase* link : *links) link->prefetch_mail();
    }
    if (prefetch_indexes) prefetch_indexes();
  }
  for (ClockDomain* domain : domains_) domain->groups_.front()->is_cold_ = is_cold;
  take_mail();
  if (is_cold && prefetch_data) prefetch_data(end);
  edges_ = 0;
  run_before(end);
  running_ = false;
}

// Of two edges at one time, either may come first.
void Island::run_before(Time end) {
  const Transcript::Listening listening(transcript_, time_);
  ClockDomain* domain = domains_.front();
  try {
    if (domains_.size() == 1 && !in_step_ && !failed_) edges_ += domain->run_stretch(end, time_);
    for (; !failed_; ++edges_) {
      for (ClockDomain* other : domains_) {
        if (other->next_time() < domain->next_time()) domain = other;
      }
      if (domain->next_time() >= end) break;
      time_ = domain->next_time();
      domain->run_next_edge();
    }
  } catch (...) {
    fail(*domain);
  }
  set_next(next_edge());
}

void Island::fail(ClockDomain& domain) {
  domain.fail(std::current_exception());
  failed_ = true;
  failed_at_ = domain.present();
  fault_at_ = std::min(fault_at_, failed_at_);
}

void Timekeeper::Stage::for_each_awake(bool in_step, auto visit) {
  for (std::size_t first = 0; Word & word : words) {
    for (unsigned index : SetBits(word.awake.load(kRelaxed) & (in_step ? word.in_step : ~word.in_step))) {
      Island& island = *islands[first + index];
      if (const Time next = island.next_.load(kRelaxed); next != kNever) {
        visit(island, next);
      } else {
        word.awake.store(word.awake.load(kRelaxed) & ~bit(index), kRelaxed);
      }
    }
    first += 64;
  }
}

Timekeeper::Timekeeper(const sc_core::sc_module_name& name, const Options& options)
    : sc_module(name), options_(options), team_(options.threads) {
  SC_HAS_PROCESS(Timekeeper);
  SC_METHOD(on_alarm);
  sensitive << alarm_;
  dont_initialize();
}

// Decides which islands are in step. All must have caught up.
void Timekeeper::plan() {
  for (Island& island : islands_) {
    const bool is_held = island.kind_ == IslandKind::kHub || island.holds_ != 0 || !options_.stretches;
    island.in_step_ = is_held || (busy_ && island.in_step_);  // none falls behind in the middle of an instant
  }
  const auto is_dormant = [](const LinkBase* link) {
    return link->from_->island()->dormant_ || link->to_->island()->dormant_;
  };
  // One that could not fall behind by more than a cycle keeps in step too.
  for (bool changed = true; std::exchange(changed, false);) {
    for (const LinkBase* link : links_) {
      Island& from = *link->from_->island();
      if (from.in_step_ || !link->to_->island()->in_step_ || link->latency_ > link->from_->period().value() ||
          is_dormant(link))
        continue;
      from.in_step_ = changed = true;
    }
  }

  for (Stage& stage : stages_) {
    stage.latency.fill(kNever);
    stage.has_laggards = !std::ranges::all_of(stage.islands, &Island::in_step_);
    stage.done = caught_up_;
    for (std::size_t first = 0; Stage::Word & word : stage.words) {
      word.in_step = 0;
      for (const Island* island : std::span(stage.islands).subspan(first) | std::views::take(64))
        word.in_step |= island->in_step_ ? island->bit_ : 0;
      first += 64;
    }
  }
  for (Island& island : islands_) {
    for (ClockDomain* domain : island.domains_) domain->own_time_ = island.in_step_ ? nullptr : &island.time_;
  }
  lead_ = kNever;
  for (LinkBase* link : links_) {
    const Island &from = *link->from_->island(), &to = *link->to_->island();
    if (from.kind_ != IslandKind::kHub && to.kind_ == IslandKind::kHub)
      grace_ = std::max<Time>(grace_, link->latency_ + kCyclesInHub * link->to_->period().value());
    link->keeps_mail_ = !from.in_step_;
    if (from.in_step_ || is_dormant(link)) continue;
    Time& least = to.in_step_ ? lead_ : stage_of(to.kind_).latency[static_cast<unsigned>(from.kind_)];
    least = std::min(least, link->latency_);
  }
  planned_ = replanned_ = true;
  plan_is_stale_ &= busy_;
  laggard_edge_ = first_edge(false);
  renew_alarm();
}

void Timekeeper::catch_up() {
  const Time now = simulated_time();
  if (!planned_ || std::exchange(settled_at_, now) == now) return;
  advance_laggards(now);
  // An island may pass its mail straight on.
  do {
    for (Island& island : islands_) {
      if (!island.in_step_) island.move_to(now - 1);
      island.take_mail();
      if (island.failed_) note_fault(island);
    }
  } while (std::ranges::any_of(islands_, &Island::has_mail));
  for (Island& island : islands_) island.move_to(now);
  laggard_edge_ = first_edge(false);
  if (plan_is_stale_ && !busy_) plan();
  renew_alarm();
}

void Timekeeper::print_transcripts() {
  std::vector<Transcript*> written;
  for (Island& island : islands_) {
    if (!island.transcript_.empty()) written.push_back(&island.transcript_);
  }
  Transcript::print(written);
}

void Timekeeper::on_alarm() {
  const Time now = simulated_time();
  alarm_at_ = kNever;
  busy_ = true;
  if (now >= deadline(laggard_edge_)) advance_laggards(now);
  run_in_step(now);
  busy_ = false;
  if (stop_at_ <= now) {
    stop_at_ = kNever;
    sc_core::sc_pause();
  }
  renew_alarm();
}

// The hubs go first. A watcher may bring more islands into step meanwhile.
void Timekeeper::run_in_step(Time now) {
  std::vector<Island*>& due = due_in_step_;
  due.clear();
  std::size_t done = 0;
  do {
    replanned_ = false;
    for (Stage& stage : stages_) {
      const auto first = std::ssize(due);
      stage.for_each_awake(true, [&](Island& island, Time next) {
        if (next <= now) due.push_back(&island);
      });
      if (options_.reverse_order) std::reverse(due.begin() + first, due.end());
    }
    for (; done < due.size(); ++done) due[done]->run_before(now + 1);
  } while (replanned_);
  for (Island* island : due) note_fault(*island);
}

void Timekeeper::advance_laggards(Time end) {
  const bool was_busy = std::exchange(busy_, true);
  for (Time idle_until = laggard_edge_; caught_up_ < end; idle_until = first_edge(false)) {
    for (Stage& stage : stages_)
      stage.done = stage.has_laggards ? std::max(stage.done, std::min(idle_until, end)) : end;
    for (Stage& stage : stages_) {
      Time horizon = end;
      for (unsigned kind = 0; kind < kKinds; ++kind)
        horizon = std::min(horizon, later(stages_[kind].done, stage.latency[kind]));
      if (horizon > stage.done) run_stage(stage, horizon);
    }
    caught_up_ = std::ranges::min_element(stages_, {}, &Stage::done)->done;
  }
  for (Stage& stage : stages_) {
    stage.for_each_awake(true, [this](Island& island, Time /*next*/) {
      island.take_mail();
      if (island.failed_) note_fault(island);
    });
  }
  laggard_edge_ = first_edge(false);
  busy_ = was_busy;
}

void Timekeeper::run_stage(Stage& stage, Time end) {
  stage.due.clear();
  stage.for_each_awake(false, [&](Island& island, Time next) {
    if (next < end) stage.due.push_back(&island);
  });
  if (options_.reverse_order) std::ranges::reverse(stage.due);

  const bool is_cold =
      std::ranges::any_of(stages_, [](const Stage& any) { return any.edges >= kEdgesThatFillCache; });
  const auto run = [&stage, end, is_cold](std::size_t index) {
    stage.due[index]->run_stretch(stage.done, end, is_cold);
  };
  if (team_.threads() > 1 && stage.edges >= options_.edges_worth_sharing) {
    team_.run(stage.due.size(), [&run](std::size_t index) {
      const FloatEnvironment floats;
      run(index);
    });
  } else {
    for (std::size_t index = 0; index < stage.due.size(); ++index) run(index);
  }

  stage.done = end;
  stage.edges = 0;
  for (Island* island : stage.due) {
    stage.edges += island->edges_;
    note_fault(*island);
  }
}

// The others may have run past a failure by then. So that this changes no count, they always go on for as
// long as the news would take to reach the hub.
void Timekeeper::note_fault(Island& island) {
  const Time time = std::exchange(island.fault_at_, kNever);
  if (time == kNever) return;
  const Time failed_at = std::exchange(island.failed_at_, kNever);
  stop_at_ = std::min(stop_at_, island.kind_ == IslandKind::kHub ? failed_at : later(failed_at, grace_));
  if (island.on_fault) island.on_fault(time);
}

Time Timekeeper::first_edge(bool in_step) {
  Time first = kNever;
  for (Stage& stage : stages_)
    stage.for_each_awake(in_step,
                         [&](const Island& /*island*/, Time next) { first = std::min(first, next); });
  return first;
}

// The laggards must catch up just before anything that they send could be due.
Time Timekeeper::deadline(Time laggard_edge) const {
  return later(std::max(laggard_edge, caught_up_), std::max<Time>(lead_, 2) - 1);
}

void Timekeeper::set_alarm(Time time) {
  if (busy_ || time >= alarm_at_) return;
  alarm_at_ = time;
  alarm_.notify(sc_core::sc_time::from_value(time - std::min(time, simulated_time())));
}

void Timekeeper::renew_alarm() {
  if (busy_) return;
  const Time first = std::min({stop_at_, deadline(laggard_edge_), first_edge(true)});
  if (first > alarm_at_) {
    alarm_.cancel();
    alarm_at_ = kNever;
  }
  set_alarm(first);
}

}  // namespace heddle
