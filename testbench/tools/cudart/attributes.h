#pragma once

#include <optional>

#include "testbench/tools/cudart/runtime.h"

namespace heddle::cuda {

// The numbers that cudaDeviceAttr and CUdevice_attribute share, where another file needs them.
enum Attribute : int {
  kMaxPitch = 11,
  kTextureAlignment = 14,
  kMaxTextureWidth = 22,
  kMaxTextureHeight = 23,
  kMaxTextureDepth = 26,
  kBusNumber = 33,
  kTexturePitchAlignment = 51,
  kMaxLinearTextureWidth = 69,
};

// Nothing for a number that is no attribute. A feature that Heddle lacks reads as 0.
std::optional<int> attribute_of(const GpuConfig& config, unsigned device, int attribute);

std::array<char, 16> uuid_of(unsigned device);

// Fills a cudaDeviceProp, whose layout changed between CUDA 12 and 13. The structure of CUDA 11, which 12
// still serves, ends sooner.
void write_properties(const GpuConfig& config, unsigned device, int cuda_major, void* properties);

}  // namespace heddle::cuda
