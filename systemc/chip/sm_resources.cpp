#include "systemc/chip/sm_resources.h"

#include <algorithm>
#include <bit>
#include <stdexcept>

namespace heddle {

bool SmResources::has_room(const BlockFootprint& block) const {
  return blocks() < config_->max_blocks && warps() + block.warps <= config_->max_warps &&
         registers_ + block.registers <= config_->registers.count && shared_gap(block.shared_bytes);
}

unsigned SmResources::room_for(const BlockFootprint& block) const {
  unsigned room = std::min(config_->max_blocks - blocks(), (config_->max_warps - warps()) / block.warps);
  if (block.registers != 0) room = std::min(room, (config_->registers.count - registers_) / block.registers);
  if (block.shared_bytes == 0) return room;
  std::uint32_t base = 0, in_gaps = 0;
  for (const Tenant& tenant : tenants_) {
    if (tenant.shared_bytes == 0) continue;
    in_gaps += (tenant.shared_base - base) / block.shared_bytes;
    base = tenant.shared_base + tenant.shared_bytes;
  }
  return std::min(room, in_gaps + (config_->shared_memory.bytes - base) / block.shared_bytes);
}

void SmResources::take(const BlockFootprint& block, BlockStart& start) {
  start.block_slot = std::countr_one(block_slots_);
  start.warp_slots = 0;
  for (unsigned warp = 0; warp < block.warps; ++warp)
    start.warp_slots |= bit(best_warp_slot(warp_slots_ | start.warp_slots));
  start.shared_base = shared_gap(block.shared_bytes).value_or(0);
  take_at(block, start);
}

bool SmResources::has_room_at(const BlockFootprint& block, const BlockStart& place) const {
  const auto in_the_way = [&](const Tenant& tenant) {
    const std::uint32_t end =
        std::min(tenant.shared_base + tenant.shared_bytes, place.shared_base + block.shared_bytes);
    return tenant.block_slot == place.block_slot || (tenant.warp_slots & place.warp_slots) != 0 ||
           std::max(tenant.shared_base, place.shared_base) < end;
  };
  return registers_ + block.registers <= config_->registers.count &&
         std::ranges::none_of(tenants_, in_the_way);
}

void SmResources::take_at(const BlockFootprint& block, const BlockStart& place) {
  block_slots_ |= bit(place.block_slot);
  warp_slots_ |= place.warp_slots;
  registers_ += block.registers;
  const auto later = std::ranges::upper_bound(tenants_, place.shared_base, {}, &Tenant::shared_base);
  tenants_.insert(
      later, {place.block_slot, place.warp_slots, block.registers, place.shared_base, block.shared_bytes});
}

void SmResources::give_back(unsigned block_slot) {
  const auto tenant = std::ranges::find(tenants_, block_slot, &Tenant::block_slot);
  if (tenant == tenants_.end()) throw std::logic_error("an SM ended a block that it did not hold");
  block_slots_ &= ~bit(block_slot);
  warp_slots_ &= ~tenant->warp_slots;
  registers_ -= tenant->registers;
  tenants_.erase(tenant);
}

// First fit.
std::optional<std::uint32_t> SmResources::shared_gap(std::uint32_t bytes) const {
  std::uint32_t base = 0;
  for (const Tenant& tenant : tenants_) {
    if (tenant.shared_bytes == 0) continue;
    if (tenant.shared_base - base >= bytes) return base;
    base = tenant.shared_base + tenant.shared_bytes;
  }
  return config_->shared_memory.bytes - base >= bytes ? std::optional(base) : std::nullopt;
}

// The lowest free slot among those of the schedulers that have the fewest warps.
unsigned SmResources::best_warp_slot(WarpMask taken) const {
  const unsigned schedulers = config_->issue.schedulers;
  const WarpMask free = low_bits(config_->max_warps) & ~taken;
  std::pair<unsigned, unsigned> best{kMaxWarps + 1,
                                     kMaxWarps};  // a scheduler's load, and its first free slot
  for (unsigned scheduler = 0; scheduler < schedulers; ++scheduler) {
    const WarpMask own = warps_of_first_scheduler(schedulers) << scheduler;
    if ((free & own) != 0) best = std::min(best, {count_ones(taken & own), std::countr_zero(free & own)});
  }
  return best.second;
}

}  // namespace heddle
