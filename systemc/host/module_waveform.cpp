#include "systemc/host/module_waveform.h"

#include <deque>
#include <utility>

#include "systemc/host/io/names.h"
#include "systemc/kernel/block.h"
#include "systemc/memory/clock_period.h"
#include "systemc/trace/signal_probe.h"

namespace heddle {

class ModuleWaveform::Group final : public ClockWatcher {
 public:
  Group(ModuleWaveform& waveform, ClockGroup& clock, std::vector<WaveSignal>& signals)
      : waveform_(waveform), clock_(clock), looks_(clock.blocks().size(), kNever) {
    clock.domain().catch_up();
    for (const Block* block : clock.blocks()) {
      probes_.emplace_back(
          split(block->name(), '.'), [block](SignalSink& sink) { block->show(sink); },
          [](const WaveSignal&) { return true; }, signals);
    }
    for (unsigned block = 0; block < probes_.size(); ++block) sample(block, true);
    clock.watch(this);
  }
  ~Group() override { clock_.watch(nullptr); }

  void after_edge(ClockGroup& /*group*/, std::uint64_t ticked) override {
    for (unsigned block = 0; block < probes_.size(); ++block) {
      const bool has_ticked = (ticked & bit(block)) != 0;
      if (has_ticked || looks_[block] <= clock_.now()) sample(block, has_ticked);
    }
    waveform_.flush();
  }

 private:
  // What a block did in a tick is gone a cycle later, whether or not it then ticks.
  void sample(unsigned block, bool has_ticked) {
    SignalProbe& probe = probes_[block];
    probe.sample(waveform_.changes_);
    const Cycle next = has_ticked                         ? clock_.now() + 1
                       : probe.next_look() > clock_.now() ? probe.next_look()
                                                          : kNever;
    if (std::exchange(looks_[block], next) != next && next != kNever) clock_.wake(0, next);
  }

  ModuleWaveform& waveform_;
  ClockGroup& clock_;
  std::deque<SignalProbe> probes_;
  std::vector<Cycle> looks_;  // when each block is sampled next, unless it ticks before
};

ModuleWaveform::ModuleWaveform(const std::string& path, const std::vector<ClockGroup*>& groups)
    : writer_(path.ends_with(".fst") ? make_fst_writer(path) : make_vcd_writer(path)),
      femtoseconds_per_step_(femtoseconds_per_time_step()) {
  std::vector<WaveSignal> signals;
  for (ClockGroup* group : groups) groups_.push_back(std::make_unique<Group>(*this, *group, signals));
  writer_->declare(signals);
  flush();
}

ModuleWaveform::~ModuleWaveform() = default;

void ModuleWaveform::flush() {
  constexpr std::uint64_t kPicosecond = 1000;
  const std::uint64_t steps = sc_core::sc_time_stamp().value();
  const std::uint64_t picoseconds = femtoseconds_per_step_ < kPicosecond
                                        ? steps / (kPicosecond / femtoseconds_per_step_)
                                        : steps * (femtoseconds_per_step_ / kPicosecond);
  try {
    if (!failure_) writer_->write(picoseconds, changes_);
  } catch (...) {
    failure_ = std::current_exception();
  }
  changes_.clear();
}

std::exception_ptr ModuleWaveform::finish() {
  groups_.clear();
  flush();
  try {
    if (!failure_) writer_->commit(false);
  } catch (...) {
    failure_ = std::current_exception();
  }
  return failure_;
}

}  // namespace heddle
