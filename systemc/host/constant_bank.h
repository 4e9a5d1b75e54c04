#pragma once

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <span>

#include "isa/machine/address_range.h"
#include "isa/machine/driver_constants.h"

namespace heddle {

// Of the launch's constants and parameters.
inline std::uint64_t own_constant_bytes(const Kernel& kernel) {
  return round_up(kernel.parameter_offset + kernel.parameter_bytes, 16);
}

// With the further banks of NVIDIA's code.
inline std::uint64_t constant_bank_bytes(const Kernel& kernel) {
  const std::uint64_t last =
      kernel.banks.empty() ? 0 : kernel.banks.back().offset + kernel.banks.back().bytes.size();
  return round_up(std::max<std::uint64_t>({own_constant_bytes(kernel), kernel.least_constant_bytes, last}),
                  16);
}

// Makes the launch's constant bank. `constants` needs only what the launch itself does not say.
inline void fill_constant_bank(Launch& launch, LaunchConstants constants,
                               std::span<const std::byte> parameters) {
  constants.block = launch.block;
  constants.grid = launch.grid;
  constants.dynamic_shared_bytes = launch.dynamic_shared_bytes;
  constants.total_shared_bytes = round_up(launch.shared_bytes(), kSharedGranule);
  constants.aggregate_shared_bytes = kReservedSharedBytes + launch.shared_bytes();
  const Dim3 cluster = launch.cluster.value_or(Dim3{});
  constants.cluster = {static_cast<std::uint8_t>(cluster.x), static_cast<std::uint8_t>(cluster.y),
                       static_cast<std::uint8_t>(cluster.z)};
  constants.explicit_cluster = launch.cluster.has_value();
  constants.grid_id = launch.id + 1;
  constants.bank_address = launch.bank_address;
  launch.constant_bank.assign(constant_bank_bytes(*launch.kernel) / 4, 0);
  const std::span<std::byte> bank = std::as_writable_bytes(std::span(launch.constant_bank));
  const Kernel& kernel = *launch.kernel;
  std::memcpy(&bank[launch_constants_offset(kernel)], &constants, sizeof constants);
  if (kernel.kind == CodeKind::kSass) write_driver_constants(kernel, constants, launch.constant_bank);
  std::copy(parameters.begin(), parameters.end(), bank.begin() + kernel.parameter_offset);
}

}  // namespace heddle
