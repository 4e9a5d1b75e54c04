#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <string>
#include <vector>

#include "systemc/kernel/signals.h"
#include "systemc/trace/wave_writer.h"

namespace heddle {

// Turns calls of a block's `show` into declarations, and then into changes.
class SignalProbe final : private SignalSink {
 public:
  using Show = std::function<void(SignalSink&)>;
  using Filter = std::function<bool(const WaveSignal&)>;
  static constexpr std::uint64_t kNoLook = std::numeric_limits<std::uint64_t>::max();

  // Appends the signals that pass the filter to `signals`.
  SignalProbe(const ScopePath& scope, Show show, const Filter& filter, std::vector<WaveSignal>& signals);

  bool empty() const { return recorded_ == 0; }

  // Appends what differs from the last sample, and the edges of gated clocks; the first time, every signal
  // but the resets. `thorough` also looks into scopes that claim to be idle, as is needed after cycles that
  // were not sampled. Text lasts until the next sample.
  void sample(std::vector<WaveChange>& changes, bool thorough = false);
  // Calls `show` and records nothing. Only before the first sample.
  void rehearse();
  // The first cycle that the last sample named in changes_at.
  std::uint64_t next_look() const { return next_look_; }

 private:
  class Declarer;
  enum class Kind : std::uint8_t { kScope, kBits, kWide, kText, kEnd };
  using Role = WaveSignal::Role;
  // One call of the sink, other than leave().
  struct Step {
    Kind kind;
    bool recorded = false;  // for a scope: anything in it
    Role role = Role::kData;
    std::uint32_t index = 0;  // of the signal; for a scope, of the step after it
    std::uint64_t value = 0;  // the bits, an index into bytes_, or whether a scope was last active
  };

  bool enter(std::string_view name, int index, bool idle) override;
  bool enter_while(bool active) override;
  void leave() override;
  void bits(std::string_view name, unsigned width, std::uint64_t value) override;
  void wide(std::string_view name, std::span<const std::byte> little_endian) override;
  void text(std::string_view name, std::string_view value) override;
  void changes_at(std::uint64_t cycle) override { next_look_ = std::min(next_look_, cycle); }

  Step& take(Kind kind);
  void compare(Kind kind, std::string_view bytes);
  [[noreturn]] void complain() const;

  Step* next_ = nullptr;
  unsigned skipped_depth_ = 0;
  bool fresh_ = true, thorough_ = false;
  std::vector<WaveChange>* changes_ = nullptr;
  std::uint64_t next_look_ = kNoLook;
  std::size_t recorded_ = 0;
  std::vector<Step> steps_;
  std::vector<std::string> bytes_;
  Show show_;
  std::string name_;
};

}  // namespace heddle
