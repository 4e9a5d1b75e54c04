#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "systemc/chip/attachments.h"
#include "systemc/sm/observer.h"
#include "systemc/trace/selection.h"

namespace heddle {

// Follows a run and works out where and when a TraceSelection applies. It must see each event before the
// observers that ask it do.
class TraceGate final : public DeviceObserver, public SmObserver {
 public:
  explicit TraceGate(TraceSelection selection);

  const TraceSelection& selection() const { return selection_; }
  bool selects(std::uint64_t launch) const { return selection_.launch.value_or(launch) == launch; }
  // The SM that runs the chosen block or warp, once that has started, or else those asked for. May be empty.
  const std::vector<unsigned>& sms() const { return sms_; }
  // Whether the selection covers this warp, at the times when it is open.
  bool covers(const WarpIdentity& warp) const;
  // Whether it must be among the SM observers, which slows a run a little.
  bool needs_warps() const { return selection_.line || selection_.warp; }

  // These are on the system's time line. Cycle 0 of a trace is the start of its first launch.
  Cycle origin() const { return origin_.value_or(0); }
  const CycleWindow& open_cycles() const { return open_; }
  bool open_at(Cycle cycle) const { return cycle >= open_.first && cycle < open_.end; }
  const std::string& kernel() const { return kernel_; }
  // Whether the latest event is the end of a launch that did not finish.
  bool cut_short() const { return cut_short_; }
  // When the first launch since the GPU was built started, traced or not.
  std::optional<Cycle> reset_cycle() const { return reset_cycle_; }
  void note_new_gpu() { reset_cycle_.reset(); }

  // Why nothing was traced, for a trace that stayed empty.
  std::string why_closed() const;

  std::function<void()> on_change;  // of the open cycles or the kernel

  void launch_started(const LaunchStats& stats, const Launch& launch) override;
  void launch_finished(const LaunchStats& stats) override;
  void block_started(std::uint64_t cycle, unsigned device, unsigned sm, unsigned block_slot,
                     const Launch& launch, std::uint64_t block) override;
  void block_finished(std::uint64_t cycle, unsigned device, unsigned sm, unsigned block_slot) override;
  void faulted(std::uint64_t cycle, unsigned device) override;
  void warp_started(Cycle cycle, const WarpIdentity& warp) override;
  void issued(const InstructionEvent& event) override;

 private:
  struct Place {
    std::uint64_t launch;
    unsigned sm, slot;
  };

  void open(Cycle cycle);
  void close(Cycle cycle);

  TraceSelection selection_;
  std::vector<unsigned> sms_;
  std::optional<Cycle> origin_, reset_cycle_;
  std::optional<Cycle> start_;  // of the selection's window: the origin, the block's start or the trigger
  CycleWindow open_{kNever, kNever};
  std::string kernel_;
  std::set<std::uint64_t> running_;  // selected launches
  std::optional<Place> block_;
  bool over_ = false, cut_short_ = false;
  // The warps that can pull the trigger, by SM and slot, each with its kernel and the line that does it.
  struct Candidate {
    const Kernel* kernel;
    std::uint32_t line;
  };
  std::map<std::pair<unsigned, unsigned>, Candidate> candidates_;
  std::map<std::uint64_t, std::uint32_t> trigger_lines_;  // by launch
};

}  // namespace heddle
