#pragma once

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <span>

#include "isa/machine/launch.h"

namespace heddle {

inline std::uint64_t constant_bank_bytes(const Kernel& kernel) {
  return round_up(kParameterOffset + kernel.parameter_bytes, 16);
}

// Makes the launch's constant bank. `constants` needs only what the launch itself does not say.
inline void fill_constant_bank(Launch& launch, LaunchConstants constants,
                               std::span<const std::byte> parameters) {
  constants.block = launch.block;
  constants.grid = launch.grid;
  constants.dynamic_shared_bytes = launch.dynamic_shared_bytes;
  constants.total_shared_bytes = launch.shared_bytes();
  constants.grid_id = launch.id + 1;
  constants.bank_address = launch.bank_address;
  launch.constant_bank.assign(constant_bank_bytes(*launch.kernel) / 4, 0);
  const std::span<std::byte> bank = std::as_writable_bytes(std::span(launch.constant_bank));
  std::memcpy(bank.data(), &constants, sizeof constants);
  std::copy(parameters.begin(), parameters.end(), bank.begin() + kParameterOffset);
}

}  // namespace heddle
