#pragma once

#include <cstring>
#include <vector>

#include "systemc/config/sm_config.h"
#include "systemc/sm/light_messages.h"
#include "systemc/sm/sm_monitor.h"
#include "systemc/sm/started_warps.h"

namespace heddle {

// What the blocks on one clock are built with: those of an SM, or the one in a pin-level module.
struct SmContext {
  const SmConfig& config;
  ClockGroup& clock;
  DecodeCache& decode_cache;
  SmMonitor& monitor;
  unsigned index = 0;
  std::uint32_t picoseconds_per_cycle = 1000;
  bool stands_alone = false;  // a testbench drives it, and may name any warp
  LaneStore lane_store;
  std::array<const Row*, kMaxWarps>
      windows{};  // where the register file keeps each warp's rows, to prefetch them
};

// State for each warp slot, which in a chip takes memory only up to the highest slot that has been used.
template <class T>
class PerWarp {
 public:
  PerWarp() = default;
  explicit PerWarp(const SmContext& context) : slots_(context.stands_alone ? kMaxWarps : 0) {}

  T& use(unsigned warp) {
    if (warp >= slots_.size()) slots_.resize(warp + 1);
    return slots_[warp];
  }
  T& operator[](unsigned warp) { return slots_[warp]; }
  const T& operator[](unsigned warp) const { return slots_[warp]; }
  // For any slot, used or not.
  const T& peek(unsigned warp) const {
    static const T kUnused{};
    return warp < slots_.size() ? slots_[warp] : kUnused;
  }
  WarpMask used() const { return low_bits(slots_.size()); }

 private:
  static constexpr std::size_t kWarmBytes = requires { T::kWarmLines; } ? 128 << 10 : 5 << 10;

  WarmVector<T, kWarmBytes> slots_;
};

// Shows each of `count` warp slots in a scope of its own. Those that were never `used` keep their first
// values, and are passed over several at a time.
template <class Show>
void show_warps(SignalSink& sink, unsigned count, WarpMask used, Show show) {
  constexpr unsigned kGroup = 8;
  for (unsigned first = 0; first < count; first += kGroup) {
    if (sink.enter("", -1, (used >> first & low_bits(kGroup)) == 0)) {
      for (unsigned slot = first; slot < std::min(first + kGroup, count); ++slot) {
        if (sink.enter("warp", static_cast<int>(slot), (used & bit(slot)) == 0)) show(slot);
        sink.leave();
      }
    }
    sink.leave();
  }
}

// A summary of an instruction, which is absent if `operation` is empty.
inline void show_instruction(SignalSink& sink, std::string_view name, const LightOperation& operation) {
  const bool valid = operation.decoded != nullptr;
  sink.enter(name);
  sink.bits("valid", 1, valid);
  if (sink.enter("", -1, !valid)) {
    sink.bits("warp", kWarpBits, operation.warp);
    sink.bits("pc", 32, operation.pc);
    sink.text("instruction", valid ? operation.decoded->text() : "");
    sink.bits("lanes", kWarpSize, operation.lanes);
  }
  sink.leave();
  sink.leave();
}

// A unit's state as a SavedContext, and back.
template <class State>
void save_context(SavedContext& saved, const WarpStart& start, ContextOwner owner, unsigned slot,
                  const State& state) {
  static_assert(std::has_unique_object_representations_v<State> && sizeof state <= sizeof saved.words);
  saved = {start.kernel.launch, owner, static_cast<std::uint8_t>(slot)};
  std::memcpy(saved.words.data(), &state, sizeof state);
}
template <class State>
State restored(const SavedContext& saved) {
  State state{};
  std::memcpy(static_cast<void*>(&state), saved.words.data(), sizeof state);
  return state;
}

class SmBlock : public Block {
 public:
  SmContext& context() const { return context_; }

 protected:
  SmBlock(const sc_core::sc_module_name& name, SmContext& context)
      : Block(name, context.clock),
        context_(context),
        monitor_(context.monitor),
        scheduler_count_(context.config.issue.schedulers),
        warps_of_first_(warps_of_first_scheduler(scheduler_count_)) {}

  const SmConfig& config() const { return context_.config; }
  LaneStore& lane_store() const { return context_.lane_store; }
  SmMonitor& monitor() const { return monitor_; }

  unsigned schedulers() const { return scheduler_count_; }
  unsigned scheduler_of(unsigned warp) const {
    return scheduler_count_ == 3 ? warp % 3 : warp & (scheduler_count_ - 1);
  }
  WarpMask warps_of(unsigned scheduler) const { return warps_of_first_ << scheduler; }

  // Wakes the block at `cycle`, or in the next if that has come. kNever asks for nothing.
  void wake_by(Cycle cycle) {
    if (cycle <= now() + 1) return stay_awake();
    if (cycle != kNever) wake_at(cycle);
  }

  template <class... Details>
  void notify(void (SmObserver::*call)(const InstructionEvent&, Details...), const LightOperation& operation,
              std::type_identity_t<Details>... details) const {
    if (monitor_.observed()) [[unlikely]] {
      monitor_.notify(now(), call, operation, details...);
    }
  }

  // The register file is about to read or write the instruction's rows.
  void prefetch_rows(unsigned warp, const Decoded& decoded) const {
    if (!clock().is_cold() || context_.windows[warp] == nullptr) return;
    for (const unsigned row : decoded.first_rows) prefetch(context_.windows[warp][row]);
  }

  FaultReport fault_of(FaultCause cause, const LightOperation& operation, unsigned lane) const {
    return {.cause = cause,
            .warp = operation.warp,
            .lane = static_cast<std::uint8_t>(lane),
            .pc = operation.pc,
            .cycle = now()};
  }

 private:
  SmContext& context_;
  SmMonitor& monitor_;
  unsigned scheduler_count_;
  WarpMask warps_of_first_;
};

// A block with its ports. All that it remembers is in State, so that a reset cannot forget any of it.
template <template <class> class PortsOf, class State>
class SmUnit : public SmBlock, public PortsOf<Channels>, protected State {
 public:
  SmUnit(const sc_core::sc_module_name& name, SmContext& context) : SmBlock(name, context), State(context) {}

  void reset() final {
    static_cast<State&>(*this) = State(context());
    lane_store().take_all_back();
    started_ = {};
  }

 protected:
  StartedWarps started_;
};

// The first of `candidates` after position `last`, going round. There must be one.
inline unsigned next_in_turn(std::uint64_t candidates, unsigned last) {
  const std::uint64_t later = candidates & ~low_bits(last + 1);
  return std::countr_zero(later != 0 ? later : candidates);
}

}  // namespace heddle
