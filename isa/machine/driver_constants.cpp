#include "isa/machine/driver_constants.h"

#include <bit>
#include <bitset>

#include "isa/machine/address_range.h"

namespace heddle {
namespace {

// ptxas divides a block's index by a cluster's size as a product of floats, which it truncates. So the
// reciprocal is rounded up.
std::uint32_t reciprocal_bits(std::uint32_t size) {
  const float nearest = 1.0F / static_cast<float>(size);
  return std::bit_cast<std::uint32_t>(nearest) + (double{nearest} * size < 1);
}

// Calls set(offset, word) for each.
void list_driver_constants(const Kernel& kernel, const LaunchConstants& launch, auto set) {
  const auto pair = [&](std::uint32_t offset, std::uint64_t value) {
    set(offset, static_cast<std::uint32_t>(value));
    set(offset + 4, static_cast<std::uint32_t>(value >> 32));
  };
  const auto triple = [&](std::uint32_t offset, Dim3 value) {
    set(offset, value.x);
    pair(offset + 4, std::uint64_t{value.z} << 32 | value.y);
  };
  constexpr std::uint32_t kEnvironmentRegisters = 0x40;
  const std::uint32_t shared_bytes = launch.aggregate_shared_bytes;
  const std::uint64_t parameters = launch.bank_address + kernel.parameter_offset;

  triple(0x0, launch.block);
  triple(0xc, launch.grid);
  pair(0x18, std::uint64_t{kSharedWindow} << 32);
  pair(0x20, std::uint64_t{kLocalWindow} << 32);
  set(0x28, kernel.local_bytes);  // the top of the stack
  set(0x2c, launch.dynamic_shared_bytes);
  pair(0x30, launch.grid_id);
  for (std::uint32_t number = 0; number < 32; ++number) set(kEnvironmentRegisters + 4 * number, 0);
  pair(kEnvironmentRegisters + 4, std::rotl(launch.workspace_address, 32));  // the high word comes first
  set(0x68, 0x120);  // the end of what cooperative groups use of the reserved shared memory
  pair(kServicesWord, launch.services_address);
  pair(0xd0, kernel.constants_address);
  set(0x10c, launch.sm_count);
  set(0x114, kReservedSharedBytes);
  set(0x13c, shared_bytes);
  const Dim3 cluster{launch.cluster[0], launch.cluster[1], launch.cluster[2]};
  set(0x140, launch.explicit_cluster);  // if not, the block's barrier stands in for the cluster's
  triple(0x144, cluster);
  triple(0x150, {reciprocal_bits(cluster.x), reciprocal_bits(cluster.y), reciprocal_bits(cluster.z)});
  triple(0x15c, {launch.grid.x / cluster.x, launch.grid.y / cluster.y, launch.grid.z / cluster.z});
  set(0x188, cluster.count());
  set(0x18c, 0);  // bit 0 would narrow fence.proxy.alias from the system to the GPU
  pair(0x198, parameters);
  pair(0x1a0, parameters + kernel.parameter_bytes);
  set(kSharedSizeWord, round_up(shared_bytes, kSharedGranule));
  set(kVirtualConfigWord, launch.warp_slots << 8);
  pair(0x208, 0);  // the descriptor of global accesses
}

}  // namespace

bool is_driver_constant(std::uint32_t offset) {
  static const auto kKnown = [] {
    std::bitset<kDriverConstantBytes> known;
    list_driver_constants({}, {}, [&](std::uint32_t at, std::uint32_t) { known.set(at); });
    return known;
  }();
  return offset < kKnown.size() && kKnown[offset];
}

void write_driver_constants(const Kernel& kernel, const LaunchConstants& constants,
                            std::span<std::uint32_t> bank) {
  list_driver_constants(kernel, constants,
                        [&](std::uint32_t offset, std::uint32_t word) { bank[offset / 4] = word; });
}

}  // namespace heddle
