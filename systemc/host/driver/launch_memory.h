#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "heddle/device.h"
#include "isa/machine/device_services.h"
#include "isa/machine/launch.h"
#include "systemc/chip/context_routines.h"
#include "systemc/host/driver/address_space.h"
#include "systemc/host/driver/launch_plan.h"
#include "systemc/host/driver/streams.h"

namespace heddle {

// The memory that the driver gives a launch: its constant bank, local memory, grid barrier, printf buffer and
// heap.
class LaunchMemory {
 public:
  LaunchMemory(const GpuConfig& config, const DeviceOptions& options, AddressSpace& memory);

  // Makes the launch that the SMs and the reference run, and writes its constant bank to memory.
  Launch build_launch(ContextId context, const LaunchPlan& plan);
  void release(unsigned device, const Launch& launch);
  // For routines that the driver has made: their code and their local memory.
  void prepare(unsigned device, ContextRoutines& routines);
  void release(unsigned device, const ContextRoutines& routines);
  // Passes on what the context's kernels have printed. None of them may be running.
  void drain_output(ContextId context);
  // Of the context's printf buffer and heap, which the first call makes.
  std::uint64_t services_address(ContextId context, unsigned device);

  std::uint64_t heap_bytes(ContextId context) { return contexts_[context].heap_bytes; }
  bool heap_was_used(ContextId context);
  // Drops the heap that the context had. No kernel may be queued in it.
  void set_heap_bytes(ContextId context, std::uint64_t bytes);

 private:
  struct PerContext {
    std::uint64_t heap_bytes = DeviceServices::kDefaultHeapBytes;
    std::optional<DeviceServices> services;
  };

  DeviceServices::Reader reader();
  std::uint64_t local_address(unsigned device, std::uint64_t bytes_per_warp);

  const GpuConfig& config_;
  const DeviceOptions& options_;
  AddressSpace& memory_;
  std::map<ContextId, PerContext> contexts_;
  // Each GPU's free stretches of local memory, by the bytes for each warp. An L1 may still hold dirty lines
  // of one, so it is only used again with the same layout, in which each line belongs to the same SM.
  std::vector<std::multimap<std::uint64_t, std::uint64_t>> spare_local_;
};

}  // namespace heddle
