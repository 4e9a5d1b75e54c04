#include "systemc/host/driver/loop_watch.h"

#include <algorithm>
#include <utility>

namespace heddle {
namespace {

constexpr Cycle kFirstPatience = 1 << 16, kCyclesBetweenVerdicts = 1 << 13;
constexpr std::uint64_t kFirstNews = 8, kMostNews = 1 << 15;
// The cycles without a probe, for each cycle with one that finds progress.
constexpr Cycle kRestPerProbe = 16;

}  // namespace

LoopWatch::LoopWatch(Hardware& hardware, unsigned devices, std::function<bool()> isolated)
    : hardware_(hardware), isolated_(std::move(isolated)), probes_(devices) {}

LoopWatch::~LoopWatch() { end_probes(0); }

void LoopWatch::restart(Cycle now) {
  end_probes(now);
  patience_ = kFirstPatience;
  max_news_ = kFirstNews;
  repeats_ = endless_ = false;
}

void LoopWatch::begin_probes(Cycle now) {
  probing_since_ = now;
  isolated_throughout_ = isolated_();
  for (unsigned device = 0; device < probes_.size(); ++device) {
    probes_[device] = std::make_unique<LoopProbe>(hardware_.stuck_warps(device), now, max_news_);
    hardware_.observe(device, *probes_[device]);
  }
}

void LoopWatch::end_probes(Cycle now) {
  quiet_since_ = now;
  for (unsigned device = 0; device < probes_.size(); ++device) {
    if (probes_[device]) hardware_.stop_observing(device, *probes_[device]);
    probes_[device].reset();
  }
}

LoopProbe::Verdict LoopWatch::judge(Cycle now) {
  using enum LoopProbe::Verdict;
  // One GPU may write what another reads.
  for (const auto& probe : probes_) {
    for (const auto& other : probes_) probe->hear_of(*other);
  }
  LoopProbe::Verdict verdict = kRepeats;
  for (unsigned device = 0; device < probes_.size(); ++device) {
    const LoopProbe::Verdict own = probes_[device]->judge(hardware_.stuck_warps(device), now);
    if (own == kProgress) return own;
    if (own == kUndecided) verdict = own;
  }
  return verdict;
}

bool LoopWatch::look(Cycle now, std::uint64_t blocks_done) {
  if (std::exchange(blocks_done_, blocks_done) != blocks_done) {
    repeats_ = false;
    end_probes(now);
  } else if (probes_.front()) {
    conclude(now);
  } else if (now - quiet_since_ >= patience_) {
    begin_probes(now);
    return true;
  }
  return false;
}

// Ends the probes if they have a verdict.
void LoopWatch::conclude(Cycle now) {
  const bool found_progress = std::ranges::any_of(probes_, &LoopProbe::found_progress);
  if (!found_progress && now < last_judged_ + kCyclesBetweenVerdicts) return;
  last_judged_ = now;
  const LoopProbe::Verdict verdict = found_progress ? LoopProbe::Verdict::kProgress : judge(now);
  if (verdict == LoopProbe::Verdict::kUndecided) return;
  end_probes(now);
  repeats_ = verdict == LoopProbe::Verdict::kRepeats;
  endless_ = repeats_ && isolated_throughout_ && isolated_();
  if (repeats_) {
    patience_ = isolated_() ? 0 : now - probing_since_;
  } else {
    patience_ = std::max(kFirstPatience, kRestPerProbe * (now - probing_since_));
    max_news_ = std::min(4 * max_news_, kMostNews);
  }
}

}  // namespace heddle
