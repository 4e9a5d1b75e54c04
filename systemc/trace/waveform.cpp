#include "systemc/trace/waveform.h"

#include <algorithm>
#include <utility>

#include "isa/support/error.h"
#include "systemc/kernel/pin_core.h"
#include "systemc/trace/scope_filter.h"

namespace heddle {
namespace {

constexpr const char* kTopScope = "gpu";

std::uint64_t simulated_time() { return sc_core::sc_time_stamp().value(); }

void visit_blocks(const sc_core::sc_object& parent, ScopePath& path, const ScopeFilter& filter, auto visit) {
  for (const sc_core::sc_object* child : parent.get_child_objects()) {
    if (child->kind() == std::string_view(kUntracedKind) || !filter.may_enter(child->basename())) continue;
    path.emplace_back(child->basename());
    // A pin-level module stands for the block inside it, so that signals have the same names with --pins.
    const auto* module = dynamic_cast<const PinModuleBase*>(child);
    if (const auto* block = module != nullptr ? &module->core().block() : dynamic_cast<const Block*>(child))
      visit(*block);
    if (module == nullptr) visit_blocks(*child, path, filter, visit);
    path.pop_back();
  }
}

}  // namespace

// The traced blocks of one clock group. To look at a block that sleeps, it wakes the group with no block in
// the mask, so tracing never adds a tick.
class Waveform::Group final : public ClockWatcher {
 public:
  Group(Waveform& waveform, ClockGroup& clock) : waveform_(waveform), clock_(clock) { clock.watch(this); }
  ~Group() override { clock_.watch(nullptr); }

  ClockGroup& clock() const { return clock_; }

  void add(const Block& block, std::unique_ptr<SignalProbe> probe) {
    traced_ |= block.wake_mask();
    probes_[std::countr_zero(block.wake_mask())].probe = std::move(probe);
  }

  // Takes what the blocks show now, perhaps in the middle of a cycle.
  void look() {
    clock_.domain().catch_up();
    for (unsigned index : SetBits(traced_)) probes_[index].probe->sample(waveform_.changes_, true);
  }

  void rehearse() {
    clock_.domain().catch_up();
    for (unsigned index : SetBits(traced_)) probes_[index].probe->rehearse();
  }

  void resume() {
    look();
    stale_ = traced_;
    clock_.wake(0, clock_.now() + 1);
  }

  void after_edge(ClockGroup& /*group*/, std::uint64_t ticked) override {
    if (!waveform_.advance(simulated_time())) return;
    const Cycle now = clock_.now();
    ticked &= traced_;
    // What a port carried is gone a cycle later, whether or not its block then ticks.
    std::uint64_t due = ticked | std::exchange(just_ticked_, ticked) | stale_;
    if (ticked != 0) clock_.wake(0, now + 1);
    for (unsigned index : SetBits(expecting_ & ~due)) {
      if (probes_[index].look <= now) due |= bit(index);
    }
    for (unsigned index : SetBits(due)) {
      auto& [probe, look] = probes_[index];
      probe->sample(waveform_.changes_, stale_ != 0);
      const Cycle next = probe->next_look() > now ? probe->next_look() : kNever;
      if (std::exchange(look, next) != next && next != kNever) clock_.wake(0, next);
      expecting_ = next == kNever ? expecting_ & ~bit(index) : expecting_ | bit(index);
    }
    stale_ = 0;
    waveform_.flush();
  }

 private:
  struct Traced {
    std::unique_ptr<SignalProbe> probe;
    Cycle look = kNever;
  };

  Waveform& waveform_;
  ClockGroup& clock_;
  std::uint64_t traced_ = 0, just_ticked_ = 0, expecting_ = 0, stale_ = 0;  // a bit for each block
  std::array<Traced, 64> probes_;
};

Waveform::Waveform(TraceGate& gate, std::uint64_t period_ps, std::vector<std::unique_ptr<WaveWriter>> writers)
    : gate_(gate), period_(period_ps), outputs_{std::move(writers)} {
  if (const std::uint64_t cycles = gate.selection().before_fault) {
    for (auto& writer : outputs_.writers) writer = keep_recent(std::move(writer), cycles * period_);
  }
  declare_top();
  gate.on_change = [this] { follow_gate(); };
}

Waveform::~Waveform() = default;

void Waveform::declare_top() {
  signals_.clear();
  clock_.emplace(kTopScope, period_, signals_);
  kernel_name_.emplace(
      ScopePath{kTopScope}, [this](SignalSink& sink) { sink.text("kernel", gate_.kernel()); },
      [](const WaveSignal&) { return true; }, signals_);
}

void Waveform::attach(sc_core::sc_object& gpu) {
  gpu_ = &gpu;
  on_ = false;
  first_ = end_ = kNever;
  gate_.note_new_gpu();
  choose_signals();
}

// A failure may have cut the last cycle short, before it was sampled.
void Waveform::sample_last_cycle() {
  if (gpu_ == nullptr || !on_ || !advance(simulated_time() / period_ * period_)) return;
  for (const auto& group : groups_) group->look();
  flush();
}

void Waveform::detach() {
  try {
    sample_last_cycle();
  } catch (const InputError&) {
    // This runs in a destructor, and the writer's commit reports the failure.
  }
  groups_.clear();
  sm_edges_ = nullptr;
  gpu_ = nullptr;
}

Waveform::Group& Waveform::group_of(const Block& block) {
  const auto known =
      std::ranges::find(groups_, &block.clock(), [](const auto& group) { return &group->clock(); });
  return known != groups_.end() ? **known
                                : *groups_.emplace_back(std::make_unique<Group>(*this, block.clock()));
}

void Waveform::choose_signals() {
  if (!started_) sms_ = gate_.sms();
  groups_.clear();
  sm_edges_ = nullptr;
  declare_top();
  ScopeFilter filter(gate_.selection(), sms_.empty() ? std::vector{0U} : sms_);
  ScopePath path{kTopScope};
  visit_blocks(*gpu_, path, filter, [&](const Block& block) {
    if (sm_edges_ == nullptr && block.clock().domain().period().value() == period_)
      sm_edges_ = &group_of(block);
    if (!filter.may_select(path)) return;
    auto probe = std::make_unique<SignalProbe>(
        path, [&block](SignalSink& sink) { block.show_signals(sink); },
        [&](const WaveSignal& signal) { return filter.selects(signal); }, signals_);
    if (probe->empty()) return;
    group_of(block).add(block, std::move(probe));
  });
  filter.check_all_found();
  clock_->drive(signals_);
}

void Waveform::follow_gate() {
  if (gpu_ == nullptr) return;
  if (gate_.cut_short()) sample_last_cycle();
  const std::uint64_t now = simulated_time();
  advance(now);
  if (!started_ && gate_.sms() != sms_) choose_signals();
  const auto picoseconds = [&](Cycle cycle) { return cycle > kNever / period_ ? kNever : cycle * period_; };
  origin_ = picoseconds(gate_.origin());
  first_ = picoseconds(gate_.open_cycles().first);
  end_ = picoseconds(gate_.open_cycles().end);
  alarm_set_ = false;
  if (!advance(now)) return;
  kernel_name_->sample(changes_);
  flush();
}

// Brings the waveform up to `time`, and says whether signals are recorded then.
bool Waveform::advance(std::uint64_t time) {
  if (on_) {
    on_ = time < end_;
    time_ = std::max(time_, on_ ? time : end_ - 1);
    clock_->run_to(time_ - origin_, outputs_);
  } else if (time >= first_ && time < end_) {
    turn_on(time);
  } else if (time < first_ && first_ < end_) {
    if (!alarm_set_) set_alarm();
    // A Verilog block keeps the values that an edge finds only if it has been shown before that edge.
    if (!started_ && first_ - time <= period_) {
      for (const auto& group : groups_) group->rehearse();
    }
  }
  return on_;
}

// The traced blocks may all sleep when the window opens. A far window waits, since the run may end first.
void Waveform::set_alarm() {
  constexpr std::uint64_t kHorizonCycles = 1 << 20;
  if (sm_edges_ == nullptr || first_ - simulated_time() > kHorizonCycles * period_) return;
  ClockGroup& clock = sm_edges_->clock();
  clock.domain().catch_up();
  const Cycle first_edge = clock.domain().edge_after(sc_core::sc_time::from_value(first_ - 1));
  clock.wake(0, first_edge);
  if (first_ - simulated_time() > period_) clock.wake(0, first_edge - 1);  // for the rehearsal
  alarm_set_ = true;
}

void Waveform::turn_on(std::uint64_t time) {
  if (!std::exchange(started_, true))
    outputs_.tell_each([&](WaveWriter& writer) { writer.declare(signals_); });
  on_ = true;
  // The host acts between two edges.
  time_ = std::max({time_, first_, time - time % period_});
  clock_->start(time_ - origin_, gate_.reset_cycle() == time_ / period_ && time_ % period_ == 0, changes_);
  kernel_name_->sample(changes_);
  for (const auto& group : groups_) group->resume();
  flush();
  time_ = time;
  clock_->run_to(time_ - origin_, outputs_);
}

void Waveform::flush() {
  clock_->note_gated_edges(changes_);
  if (!changes_.empty()) outputs_.write(time_ - origin_, changes_);
  changes_.clear();
}

// Viewers refuse a file with no values, so an empty trace is one cycle of the clock alone.
void Waveform::write_empty_trace(WaveWriter& writer) const {
  std::vector<WaveSignal> signals;
  WaveClock clock(kTopScope, period_, signals);
  std::vector<WaveChange> changes{{static_cast<std::uint32_t>(signals.size()), 0, gate_.kernel()}};
  signals.push_back({{kTopScope}, "kernel", WaveSignal::kText});
  writer.declare(signals);
  clock.start(0, true, changes);
  writer.write(0, changes);
  clock.run_to(period_, writer);
}

void Waveform::checkpoint(bool failed) {
  Attempts attempts;
  if (failed) attempts.run([&] { sample_last_cycle(); });
  for (const auto& writer : outputs_.writers) {
    attempts.run([&] {
      if (started_) return writer->checkpoint();
      const std::unique_ptr<WaveWriter> placeholder = has_placeholders_ ? nullptr : writer->successor();
      if (!placeholder) return;
      write_empty_trace(*placeholder);
      placeholder->commit(true);
    });
  }
  has_placeholders_ = true;
  attempts.rethrow();
}

bool Waveform::finish(bool partial) {
  detach();
  Attempts attempts;
  if (started_) {
    attempts.run([&] {
      const std::uint64_t cycle_end = (time_ / period_ + 1) * period_ - origin_;
      clock_->run_to(cycle_end - 1, outputs_);
      outputs_.write(cycle_end, {});
    });
  }
  for (const auto& writer : outputs_.writers) {
    attempts.run([&] {
      if (!started_) write_empty_trace(*writer);
      writer->commit(partial);
    });
  }
  attempts.rethrow();
  return started_;
}

}  // namespace heddle
