#pragma once

#include <algorithm>
#include <cstdint>
#include <map>

#include "heddle/block_messages.h"
#include "isa/machine/launch.h"
#include "systemc/sm/micro_op.h"

namespace heddle {

inline KernelDescriptor descriptor_of(const Launch& launch) {
  return {.launch = launch.id,
          .code_address = launch.code_address,
          .constant_address = launch.bank_address,
          .local_address = launch.local_address,
          .instructions = static_cast<std::uint32_t>(launch.kernel->code.size()),
          .shared_bytes = launch.shared_bytes(),
          .reserved_bytes = static_cast<std::uint16_t>(launch.kernel->reserved_shared_bytes),
          .local_bytes = launch.kernel->local_bytes,
          .block = {static_cast<std::uint16_t>(launch.block.x), static_cast<std::uint16_t>(launch.block.y),
                    static_cast<std::uint16_t>(launch.block.z)},
          .window = window_of(*launch.kernel),
          .scratch_registers = static_cast<std::uint8_t>(launch.kernel->scratch_registers),
          .awaits_grids = launch.awaits_grids};
}

// Leads from a descriptor back to the host's launch, with its source lines and names. It is for those who
// watch the hardware from outside. A launch and the routines that save and restore it share a number.
class LaunchDirectory {
 public:
  // The launch must last until it is removed.
  void add(const Launch& launch) { launches_[{launch.id, launch.code_address}] = &launch; }
  void remove(std::uint64_t launch) {
    launches_.erase(launches_.lower_bound({launch, 0}), launches_.lower_bound({launch + 1, 0}));
  }
  const Launch& find(const KernelDescriptor& kernel) const {
    return *launches_.at({kernel.launch, kernel.code_address});
  }

 private:
  std::map<std::pair<std::uint64_t, std::uint64_t>, const Launch*> launches_;
};

}  // namespace heddle
