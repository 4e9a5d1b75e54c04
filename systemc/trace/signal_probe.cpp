#include "systemc/trace/signal_probe.h"

#include <stdexcept>
#include <utility>

#include "isa/support/bits.h"
#include "systemc/trace/driven_signals.h"

namespace heddle {

class SignalProbe::Declarer final : public SignalSink {
 public:
  Declarer(SignalProbe& probe, const ScopePath& scope, const Filter& filter, std::vector<WaveSignal>& signals)
      : probe_(probe), filter_(filter), signals_(signals), scope_(scope) {}

  bool enter(std::string_view name, int index, bool /*idle*/) override {
    open_.push_back({probe_.steps_.size(), probe_.recorded_, scope_.size()});
    probe_.steps_.push_back({Kind::kScope});
    role_ = index == kGatedClockScope ? Role::kGatedClock : index == kResetScope ? Role::kReset : Role::kData;
    if (!name.empty()) scope_.push_back(std::string(name) + (index < 0 ? "" : std::to_string(index)));
    return true;
  }

  void leave() override {
    if (open_.empty()) probe_.complain();
    Step& step = probe_.steps_[open_.back().step];
    step.recorded = probe_.recorded_ != open_.back().recorded;
    step.index = probe_.steps_.size();
    scope_.resize(open_.back().depth);
    open_.pop_back();
    role_ = Role::kData;
  }

  void bits(std::string_view name, unsigned width, std::uint64_t /*value*/) override {
    add(Kind::kBits, name, width);
  }
  void wide(std::string_view name, std::span<const std::byte> bytes) override {
    add(Kind::kWide, name, 8 * bytes.size());
  }
  void text(std::string_view name, std::string_view /*value*/) override {
    add(Kind::kText, name, WaveSignal::kText);
  }

 private:
  struct Open {
    std::size_t step, recorded, depth;
  };

  void add(Kind kind, std::string_view name, unsigned width) {
    Step& step = probe_.steps_.emplace_back(Step{kind});
    WaveSignal signal{scope_, std::string(name), width, role_};
    if (!filter_(signal)) return;
    step = {kind, true, role_, static_cast<std::uint32_t>(signals_.size()), probe_.bytes_.size()};
    if (kind != Kind::kBits) probe_.bytes_.emplace_back();
    signals_.push_back(std::move(signal));
    ++probe_.recorded_;
  }

  SignalProbe& probe_;
  const Filter& filter_;
  std::vector<WaveSignal>& signals_;
  ScopePath scope_;
  std::vector<Open> open_;
  Role role_ = Role::kData;
};

SignalProbe::SignalProbe(const ScopePath& scope, Show show, const Filter& filter,
                         std::vector<WaveSignal>& signals)
    : show_(std::move(show)), name_(scope.empty() ? "" : scope.back()) {
  Declarer declarer(*this, scope, filter, signals);
  show_(declarer);
  steps_.push_back({Kind::kEnd});
}

void SignalProbe::sample(std::vector<WaveChange>& changes, bool thorough) {
  changes_ = &changes;
  thorough_ = thorough || fresh_;
  next_ = steps_.data();
  next_look_ = kNoLook;
  show_(*this);
  take(Kind::kEnd);
  fresh_ = false;
}

void SignalProbe::rehearse() {
  std::vector<WaveChange> unused;
  sample(unused);
  fresh_ = true;
}

inline SignalProbe::Step& SignalProbe::take(Kind kind) {
  if (next_->kind != kind) complain();
  return *next_++;
}

void SignalProbe::complain() const {
  throw std::logic_error("the block '" + name_ + "' does not show the same signals on every call");
}

bool SignalProbe::enter(std::string_view /*name*/, int /*index*/, bool idle) {
  if (skipped_depth_ == 0) {
    const Step& step = take(Kind::kScope);
    if (step.recorded && (!idle || thorough_)) return true;
    next_ = &steps_[step.index];
  }
  ++skipped_depth_;
  return false;
}

bool SignalProbe::enter_while(bool active) {
  const bool was_active = skipped_depth_ == 0 && std::exchange(next_->value, active) != 0;
  return enter("", -1, !active && !was_active);
}

void SignalProbe::leave() {
  if (skipped_depth_ != 0) --skipped_depth_;
}

[[gnu::flatten]] void SignalProbe::bits(std::string_view /*name*/, unsigned width, std::uint64_t value) {
  if (skipped_depth_ != 0) return;
  Step& step = take(Kind::kBits);
  if (step.role != Role::kData) {
    if (step.role == Role::kGatedClock && (value != 0 || fresh_)) changes_->push_back({step.index, value});
    return;
  }
  if (step.value == value && !fresh_) return;
  const std::uint64_t changed = std::exchange(step.value, value) ^ value;
  const std::uint64_t mask = low_bits(width);
  if (step.recorded && ((changed & mask) != 0 || fresh_)) changes_->push_back({step.index, value & mask});
}

void SignalProbe::wide(std::string_view /*name*/, std::span<const std::byte> little_endian) {
  compare(Kind::kWide, {reinterpret_cast<const char*>(little_endian.data()), little_endian.size()});
}

void SignalProbe::text(std::string_view /*name*/, std::string_view value) { compare(Kind::kText, value); }

inline void SignalProbe::compare(Kind kind, std::string_view bytes) {
  if (skipped_depth_ != 0) return;
  const Step& step = take(kind);
  if (!step.recorded) return;
  std::string& last = bytes_[step.value];
  if (last == bytes && !fresh_) return;
  last = bytes;
  std::uint64_t word = 0;
  if (kind == Kind::kWide && bytes.size() <= sizeof word)
    bytes.copy(reinterpret_cast<char*>(&word), sizeof word);
  changes_->push_back({step.index, word, last});
}

}  // namespace heddle
