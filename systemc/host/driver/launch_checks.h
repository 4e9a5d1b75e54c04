#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "heddle/device.h"
#include "isa/machine/kernel.h"
#include "isa/support/error.h"
#include "systemc/config/gpu_config.h"

namespace heddle {

inline constexpr std::uint32_t kMaxLocalBytes = 512 << 10;  // for each thread

// A launch that the GPU cannot take.
class LaunchError : public InputError {
 public:
  enum class Cause : std::uint8_t {
    kShape,
    kBounds,
    kSharedMemory,
    kResources,
    kNotResident,
    kArguments,
    kWideAtomics,
    kCluster,
    kMissingUnit
  };

  LaunchError(Cause cause, const std::string& message) : InputError(message), cause_(cause) {}
  Cause cause() const { return cause_; }

 private:
  Cause cause_;
};

inline Dim3 dim3_of(const Extent& extent) { return {extent.x, extent.y, extent.z}; }
inline Extent extent_of(const Dim3& size) { return {size.x, size.y, size.z}; }

// The shape of the kernel's clusters, if it or the launch gives one. Throws LaunchError.
std::optional<Dim3> checked_cluster(const GpuConfig& config, const Kernel& kernel,
                                    const std::optional<Extent>& given);

// Throws LaunchError, or returns the launch's occupancy.
Occupancy check_launch(const GpuConfig& config, const Kernel& kernel, const LaunchShape& shape);

// Lays the arguments out as the kernel reads them. Throws LaunchError if their number or a size is wrong.
std::vector<std::byte> pack_arguments(const Kernel& kernel, const std::vector<Argument>& arguments);

}  // namespace heddle
