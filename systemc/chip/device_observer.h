#pragma once

#include <cstdint>

#include "heddle/device.h"

namespace heddle {

class Gpu;
struct Launch;

enum class TransferKind : std::uint8_t { kToDevice, kToHost, kOnDevice, kPeer, kFill, kMigration };

// A copy, a fill or a move of pages. Times are SM cycles on the system's time line.
struct Transfer {
  TransferKind kind = TransferKind::kToDevice;
  unsigned device = 0;
  StreamId stream = kDefaultStream;
  std::uint64_t bytes = 0;
  std::uint64_t start_cycle = 0, end_cycle = 0;
};

// Watches a system for reports and waveforms. It cannot change it.
class DeviceObserver {
 public:
  virtual ~DeviceObserver() = default;

  // For each GPU (gpu.h), before the first timed launch and while modules can still be made. It never comes
  // if nothing is timed, and comes again when the GPUs are built anew after a fault.
  virtual void elaborated(Gpu& /*gpu*/) {}
  // Before the GPUs are destroyed.
  virtual void closing() {}

  // `stats` has all but the results. The launch stays valid until it has finished.
  virtual void launch_started(const LaunchStats& /*stats*/, const Launch& /*launch*/) {}
  // Also for a launch that is stopped: see LaunchStats::finished.
  virtual void launch_finished(const LaunchStats& /*stats*/) {}
  virtual void block_started(std::uint64_t /*cycle*/, unsigned /*device*/, unsigned /*sm*/,
                             unsigned /*block_slot*/, const Launch& /*launch*/, std::uint64_t /*block*/) {}
  virtual void block_finished(std::uint64_t /*cycle*/, unsigned /*device*/, unsigned /*sm*/,
                              unsigned /*block_slot*/) {}
  // An SM or the memory system has met a fault. The driver hears of it some cycles later.
  virtual void faulted(std::uint64_t /*cycle*/, unsigned /*device*/) {}
  virtual void transferred(const Transfer& /*transfer*/) {}
};

}  // namespace heddle
