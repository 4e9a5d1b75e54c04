#pragma once

#include <memory>
#include <vector>

#include "isa/machine/fault.h"
#include "systemc/config/sm_config.h"
#include "systemc/sm/messages.h"

namespace heddle {

// The storage behind the datapath's channels, so that lane values are handed on and not copied. The queues
// that hold operations are finite, and so is this.
class LaneStore {
 public:
  LaneData* take() {
    if (free_.empty()) return owned_.emplace_back(std::make_unique<LaneData>()).get();
    LaneData* data = free_.back();
    free_.pop_back();
    return data;
  }
  void give_back(LaneData* data) { free_.push_back(data); }

 private:
  std::vector<LaneData*> free_;
  std::vector<std::unique_ptr<LaneData>> owned_;
};

// What every block of one SM is built with.
struct SmContext {
  const SmConfig& config;
  ClockGroup& clock;
  const GlobalMemory& memory;
  const std::vector<SmObserver*>& observers;
  unsigned index = 0;
  std::uint32_t picoseconds_per_cycle = 1000;
  LaneStore lane_store;
};

// State for each warp slot, which takes memory only up to the highest slot that has been used.
template <class T>
class PerWarp {
 public:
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
  std::vector<T> slots_;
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

class SmBlock : public Block {
 protected:
  SmBlock(const sc_core::sc_module_name& name, SmContext& context)
      : Block(name, context.clock),
        context_(context),
        observers_(context.observers),
        schedulers_(context.config.issue.schedulers),
        warps_of_first_(warps_of_first_scheduler(schedulers_)) {}

  SmContext& context() const { return context_; }
  const SmConfig& config() const { return context_.config; }
  LaneStore& lane_store() const { return context_.lane_store; }

  unsigned schedulers() const { return schedulers_; }
  unsigned scheduler_of(unsigned warp) const {
    return schedulers_ == 3 ? warp % 3 : warp & (schedulers_ - 1);
  }
  WarpMask warps_of(unsigned scheduler) const { return warps_of_first_ << scheduler; }

  // Wakes the block at `cycle`, or in the next if that has come. kNever asks for nothing.
  void wake_by(Cycle cycle) {
    if (cycle <= now() + 1) return stay_awake();
    if (cycle != kNever) wake_at(cycle);
  }

  bool observed() const { return !observers_.empty(); }
  template <class... Details>
  void notify(void (SmObserver::*call)(const InstructionEvent&, Details...), const Operation& operation,
              std::type_identity_t<Details>... details) const {
    for (SmObserver* observer : observers_) {
      const InstructionEvent event{now(),
                                   context_.index,
                                   operation.warp,
                                   operation.serial,
                                   operation.decoded->pc,
                                   operation.decoded->instruction,
                                   operation.lanes,
                                   operation.data != nullptr ? operation.data->sources.data() : nullptr,
                                   operation.data != nullptr ? operation.data->results.data() : nullptr};
      (observer->*call)(event, details...);
    }
  }

  [[noreturn]] void raise(Fault fault) const {
    fault.cycle = now();
    throw explain(fault, context_.memory);
  }

 private:
  SmContext& context_;
  const std::vector<SmObserver*>& observers_;
  unsigned schedulers_;
  WarpMask warps_of_first_;
};

// The first of `candidates` after position `last`, going round. There must be one.
inline unsigned next_in_turn(std::uint64_t candidates, unsigned last) {
  const std::uint64_t later = candidates & ~low_bits(last + 1);
  return std::countr_zero(later != 0 ? later : candidates);
}

}  // namespace heddle
