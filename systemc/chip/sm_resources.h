#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "heddle/block_messages.h"
#include "isa/support/bits.h"
#include "systemc/chip/occupancy.h"

namespace heddle {

// The dispatcher's account of one SM's block slots, warp slots, registers and shared memory.
class SmResources {
 public:
  explicit SmResources(const SmConfig& config) : config_(&config) {}

  unsigned blocks() const { return tenants_.size(); }
  unsigned warps() const { return count_ones(warp_slots_); }

  bool has_room(const BlockFootprint& block) const;
  // How many more such blocks fit.
  unsigned room_for(const BlockFootprint& block) const;
  // Fills in where the block goes. There must be room.
  void take(const BlockFootprint& block, BlockStart& start);
  // The same for a block that must go back to where it was.
  bool has_room_at(const BlockFootprint& block, const BlockStart& place) const;
  void take_at(const BlockFootprint& block, const BlockStart& place);
  void give_back(unsigned block_slot);

 private:
  struct Tenant {
    unsigned block_slot;
    WarpMask warp_slots;
    std::uint32_t registers, shared_base, shared_bytes;
  };

  std::optional<std::uint32_t> shared_gap(std::uint32_t bytes) const;
  unsigned best_warp_slot(WarpMask taken) const;

  const SmConfig* config_;
  std::vector<Tenant> tenants_;  // in the order of their shared memory
  std::uint32_t block_slots_ = 0;
  WarpMask warp_slots_ = 0;
  std::uint32_t registers_ = 0;
};

}  // namespace heddle
