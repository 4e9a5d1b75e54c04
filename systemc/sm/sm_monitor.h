#pragma once

#include <algorithm>
#include <array>
#include <memory>
#include <vector>

#include "isa/machine/bulk_copy.h"
#include "isa/machine/thread_fault.h"
#include "systemc/lsu/access_site.h"
#include "systemc/sm/launch_directory.h"
#include "systemc/sm/light_messages.h"
#include "systemc/sm/observer.h"

namespace heddle {

struct TextureDescriptor;

// What the monitors of a chip's SMs know beyond the hardware.
struct HostView {
  const GlobalMemory& memory;
  LaunchDirectory launches;
  std::vector<SmObserver*> observers;
};

// Watches one SM from outside, as a debugger does. The blocks tell it what happens, and get nothing back. It
// passes events on to the observers, and puts faults into words. It also checks each global address against
// the host's buffers, which no hardware knows, and stops the run with a KernelError at one that lies outside.
class SmMonitor {
 public:
  // For a block that stands alone: it does nothing.
  SmMonitor() = default;
  explicit SmMonitor(const HostView& host, unsigned sm)
      : host_(&host), observers_(&host.observers), sm_(sm) {}

  bool observed() const { return !observers_->empty(); }
  bool stalls_observed() const { return std::ranges::any_of(*observers_, &SmObserver::follows_stalls); }
  // Those that have started and not drained. The launch of any other may be gone.
  WarpMask live_warps() const { return live_; }
  const WarpIdentity& identity(unsigned warp) const { return warps_[warp]; }
  const AccessSites& access_sites() const { return sites_; }

  void warp_started(Cycle cycle, const WarpStart& start);
  void warps_finished(Cycle cycle, WarpMask warps);
  void stalled(Cycle cycle, unsigned warp, std::uint32_t pc, Stall reason) const;
  void branched(Cycle cycle, unsigned warp, std::uint32_t pc, const PathTable& paths) const;
  template <class... Details>
  [[gnu::noinline]] void notify(Cycle cycle, void (SmObserver::*call)(const InstructionEvent&, Details...),
                                const LightOperation& operation,
                                std::type_identity_t<Details>... details) const {
    const InstructionEvent event = event_of(cycle, operation);
    if (event.instruction == nullptr) return;
    for (SmObserver* observer : *observers_) (observer->*call)(event, details...);
  }

  void tagged(std::uint8_t tag, const LightOperation& operation, std::uint32_t launch) {
    if (host_ == nullptr) return;
    if (tag >= sites_.size()) sites_.resize(tag + 1);
    sites_[tag] = {&warps_[operation.warp], operation.pc, launch};
  }
  void tagged_by_unit(std::uint8_t tag) {
    if (host_ == nullptr) return;
    if (tag >= sites_.size()) sites_.resize(tag + 1);
    sites_[tag] = {.is_counted = false};
  }

  // The hardware checks the windows of shared and local memory, the first only to a whole granule.
  void check_access(Cycle cycle, const LightOperation& operation, const LaneAddresses& addresses) const {
    const Space space = operation.instruction().access.space;
    const bool is_exact =
        space == Space::kLocal || (space == Space::kShared && (odd_shared_ & bit(operation.warp)) == 0);
    if (host_ != nullptr && !is_exact) check_buffers(cycle, operation, addresses);
  }
  // `descriptor` is null until it has been read.
  void check_texture(const LightOperation& operation, unsigned lane, std::uint64_t handle,
                     const TextureDescriptor* descriptor) const;
  // `map` and `plan` are null until a tensor's map has been read.
  void check_copy(const LightOperation& operation, unsigned lane, const BulkCopy& copy,
                  const TensorMapBytes* map, const CopyPlan* plan) const;

  ThreadFault explain(const FaultReport& report) const;
  // Corrupt code can run past its end, but a message needs an instruction to name.
  std::uint32_t within_code(unsigned warp, std::uint32_t pc) const;

 private:
  InstructionEvent event_of(Cycle cycle, const LightOperation& operation) const;
  void check_buffers(Cycle cycle, const LightOperation& operation, const LaneAddresses& addresses) const;

  static inline const std::vector<SmObserver*> kNoObservers;
  const HostView* host_ = nullptr;
  const std::vector<SmObserver*>* observers_ = &kNoObservers;
  unsigned sm_ = 0;
  WarpMask live_ = 0;
  WarpMask odd_shared_ = 0;  // their blocks' shared memory ends within a granule
  AccessSites sites_;
  std::array<WarpIdentity, kMaxWarps> warps_;
};

}  // namespace heddle
