#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "heddle/device.h"
#include "systemc/config/gpu_config.h"
#include "systemc/host/driver/programs.h"

namespace heddle {

// A launch that has passed its checks, and has no memory yet. LaunchMemory::build_launch gives it that.
struct LaunchPlan {
  // What is known before it runs. The caller adds its number, its device, its stream and whether it is timed.
  LaunchStats stats;
  std::shared_ptr<const Kernel> kernel;
  std::uint64_t code_address = 0;
  std::vector<std::byte> parameters;
  std::uint32_t dynamic_shared_bytes = 0;
  bool cooperative = false;
  std::optional<std::uint32_t> carveout_percent;  // if one was asked for and granted
};

// Throws LaunchError.
LaunchPlan plan_launch(const GpuConfig& config, const Programs::Function& function, const LaunchShape& shape,
                       std::span<const std::byte> parameters,
                       std::optional<std::uint32_t> carveout_percent = std::nullopt);

// The shared memory that the launch needs of the storage that an SM divides with its L1.
std::uint32_t shared_bytes_per_sm(const GpuConfig& config, const LaunchPlan& plan);

}  // namespace heddle
