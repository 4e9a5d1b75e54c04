#include "systemc/trace/recent_waves.h"

#include <array>
#include <deque>
#include <optional>
#include <utility>

#include "systemc/host/io/names.h"
#include "systemc/trace/signal_probe.h"
#include "systemc/trace/wave_clock.h"

namespace heddle {
namespace {

// The values at one time, and the changes since, for a span of time that slides along.
class History {
 public:
  explicit History(std::uint64_t span) : span_(span) {}

  void declare(const std::vector<WaveSignal>& signals) {
    signals_ = signals;
    oldest_.resize(signals.size());
  }

  void write(std::uint64_t time, std::span<const WaveChange> changes) {
    const bool first = std::exchange(empty_, false);
    if (first) start_ = time;
    end_ = time;
    if (time - start_ > span_) start_ = time - span_;
    for (const WaveChange& change : changes) {
      changes_.push_back({time, change.signal, change.bits, std::string(change.bytes)});
    }
    count_ += changes.size();
    for (; !changes_.empty() && changes_.front().time <= start_; changes_.pop_front()) {
      oldest_[changes_.front().signal] = std::move(changes_.front());
    }
  }

  void replay(WaveWriter& writer) const {
    writer.declare(signals_);
    std::vector<WaveChange> batch;
    for (const Change& value : oldest_) batch.push_back(value.view());
    if (!empty_) writer.write(start_, batch);
    replay_last(changes_.size(), writer);
  }

  void replay_last(std::size_t count, WaveWriter& writer) const {
    for (std::size_t index = changes_.size() - count; index < changes_.size(); ++index)
      writer.write(changes_[index].time, std::array{changes_[index].view()});
    if (!empty_) writer.write(end_, {});
  }

  std::uint64_t start() const { return start_; }
  std::uint64_t end() const { return end_; }
  // Of all the changes ever written.
  std::uint64_t count() const { return count_; }

 private:
  struct Change {
    std::uint64_t time = 0;
    std::uint32_t signal = 0;
    std::uint64_t bits = 0;
    std::string bytes;

    WaveChange view() const { return {signal, bits, bytes}; }
  };

  std::uint64_t span_, start_ = 0, end_ = 0, count_ = 0;
  bool empty_ = true;
  std::vector<WaveSignal> signals_;
  std::vector<Change> oldest_;
  std::deque<Change> changes_;
};

class RecentWriter final : public WaveWriter {
 public:
  RecentWriter(std::unique_ptr<WaveWriter> writer, std::uint64_t span)
      : writer_(std::move(writer)), history_(span) {}

  void declare(const std::vector<WaveSignal>& signals) override { history_.declare(signals); }
  void write(std::uint64_t time, std::span<const WaveChange> changes) override {
    history_.write(time, changes);
  }

  // The file is written afresh only when the history has moved past it, so the cost follows the run's length.
  void checkpoint() override {
    if (interim_ && history_.start() < rewritten_at_) {
      history_.replay_last(history_.count() - passed_on_, *interim_);
    } else {
      interim_ = writer_->successor();
      if (!interim_) return;
      history_.replay(*interim_);
      rewritten_at_ = history_.end();
    }
    passed_on_ = history_.count();
    interim_->checkpoint();
  }

  void commit(bool partial) override {
    history_.replay(*writer_);
    writer_->commit(partial);
  }

  std::unique_ptr<WaveWriter> successor() const override { return writer_->successor(); }

 private:
  std::unique_ptr<WaveWriter> writer_, interim_;
  History history_;
  std::uint64_t rewritten_at_ = 0, passed_on_ = 0;
};

}  // namespace

std::unique_ptr<WaveWriter> keep_recent(std::unique_ptr<WaveWriter> writer, std::uint64_t picoseconds) {
  return std::make_unique<RecentWriter>(std::move(writer), picoseconds);
}

struct RecentWaves::State {
  State(const ScopePath& scope, SignalProbe::Show show, std::uint64_t cycles, std::uint64_t period)
      : cycles(cycles),
        period(period),
        clock(scope.front(), period, signals),
        // The clock has declared the outermost reset.
        probe(
            scope, std::move(show),
            [](const WaveSignal& signal) { return signal.scope.size() > 1 || signal.name != "rst_ni"; },
            signals),
        history(cycles * period) {
    clock.drive(signals);
    history.declare(signals);
  }

  std::uint64_t cycles, period;
  std::optional<std::uint64_t> last;
  std::vector<WaveSignal> signals;
  WaveClock clock;
  SignalProbe probe;
  History history;
  std::vector<WaveChange> changes;
};

RecentWaves::RecentWaves(std::string scope, std::function<void(SignalSink&)> show, std::uint64_t cycles,
                         std::uint64_t period_ps)
    : state_(std::make_unique<State>(split(scope, '.'), std::move(show), cycles, period_ps)) {}

RecentWaves::~RecentWaves() = default;

void RecentWaves::sample(std::uint64_t cycle) {
  State& state = *state_;
  state.changes.clear();
  if (!state.last) {
    state.clock.start(cycle * state.period, false, state.changes);
  } else if (cycle - *state.last > state.cycles) {
    state.clock.skip_to(cycle - state.cycles);
  }
  state.clock.run_to(cycle * state.period, state.history);
  state.probe.sample(state.changes);
  state.clock.note_gated_edges(state.changes);
  state.history.write(cycle * state.period, state.changes);
  state.last = cycle;
}

void RecentWaves::write_vcd(const std::string& path) const {
  State& state = *state_;
  if (state.last)
    state.history.write((*state.last + 1) * state.period - 1, {});  // gives the last cycle a width
  const std::unique_ptr<WaveWriter> writer = make_vcd_writer(path);
  state.history.replay(*writer);
  writer->commit(false);
}

}  // namespace heddle
