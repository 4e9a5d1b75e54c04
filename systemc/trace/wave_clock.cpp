#include "systemc/trace/wave_clock.h"

#include <algorithm>

namespace heddle {
namespace {

std::vector<WaveChange> set_all(const std::vector<std::uint32_t>& signals, bool level) {
  std::vector<WaveChange> changes;
  changes.reserve(signals.size());
  for (const std::uint32_t signal : signals) changes.push_back({signal, level});
  return changes;
}

}  // namespace

WaveClock::WaveClock(const std::string& scope, std::uint64_t period_ps, std::vector<WaveSignal>& signals)
    : period_(period_ps) {
  const auto first = static_cast<std::uint32_t>(signals.size());
  signals.push_back({{scope}, "cycle", 64});
  signals.push_back({{scope}, "clk", 1});
  signals.push_back({{scope}, "rst_ni", 1, WaveSignal::Role::kReset});
  rising_ = {{first}, {first + 1, 1}};
  falling_ = {{first + 1, 0}};
  drive(signals);
}

void WaveClock::drive(const std::vector<WaveSignal>& signals) {
  gated_.clear();
  resets_.clear();
  for (std::uint32_t index = 0; index < signals.size(); ++index) {
    if (signals[index].role == WaveSignal::Role::kGatedClock) gated_.push_back(index);
    if (signals[index].role == WaveSignal::Role::kReset) resets_.push_back(index);
  }
}

void WaveClock::start(std::uint64_t time, bool with_reset, std::vector<WaveChange>& changes) {
  cycle_ = time / period_;
  high_ = time % period_ < period_ / 2;
  changes.push_back({rising_.front().signal, cycle_});
  changes.push_back({falling_.front().signal, high_});
  for (const std::uint32_t reset : resets_) changes.push_back({reset, !with_reset});
  if (!with_reset) return;

  constexpr unsigned kSteps = 2 * kResetEdges + 1;
  for (unsigned step = 1; step <= kSteps; ++step) {
    const std::vector<std::uint32_t>& signals = step == kSteps ? resets_ : gated_;
    if (!signals.empty())
      reset_steps_.push_back({time + period_ / 2 * step / kSteps, set_all(signals, step % 2 == 1)});
  }
}

void WaveClock::note_gated_edges(std::vector<WaveChange>& changes) {
  if (gated_.empty()) return;
  std::erase_if(changes, [this](const WaveChange& change) {
    if (change.bits == 0 || !std::ranges::binary_search(gated_, change.signal)) return false;
    if (!high_ || std::ranges::count(falling_, change.signal, &WaveChange::signal) != 0) return true;
    falling_.push_back({change.signal, 0});
    return false;
  });
}

}  // namespace heddle
