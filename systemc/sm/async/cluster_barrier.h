#pragma once

#include "heddle/block_messages.h"
#include "isa/machine/access.h"
#include "isa/support/bits.h"

namespace heddle {

// One block's copy of its cluster's barrier. It counts its own warps' arrivals, and hears the other blocks'
// counts.
class ClusterBarrier {
 public:
  void start(unsigned warp, bool is_last) {
    living_ |= bit(warp);
    is_whole_ = is_last;
  }
  void arrive(unsigned warp) { ++warp_arrivals_[warp]; }
  void leave(unsigned warp) { living_ &= ~bit(warp); }

  bool has_exited(unsigned rank) const { return (exited_ & bit(rank)) != 0; }
  bool own_block_exits(unsigned rank) const { return is_whole_ && living_ == 0 && !has_exited(rank); }
  bool own_block_arrives(unsigned rank) const {
    bool all = is_whole_ && living_ != 0;
    for (unsigned warp : SetBits(living_)) all &= is_ahead(warp_arrivals_[warp], block_arrivals_[rank]);
    return all;
  }
  void block_arrived(unsigned rank) { ++block_arrivals_[rank]; }
  void block_exited(unsigned rank) { exited_ |= bit(rank); }

  // Those for which the warp must wait, a bit for each.
  unsigned missing_blocks(unsigned warp, unsigned blocks) const {
    unsigned missing = 0;
    for (unsigned rank = 0; rank < std::min(blocks, kMaxClusterBlocks); ++rank)
      missing |= unsigned{is_ahead(warp_arrivals_[warp], block_arrivals_[rank])} << rank;
    return missing & ~exited_;
  }

 private:
  // The counts wrap, and are never far apart.
  static bool is_ahead(std::uint8_t count, std::uint8_t other) {
    return static_cast<std::int8_t>(count - other) > 0;
  }

  WarpMask living_ = 0;
  bool is_whole_ = false;  // all its warps have started
  std::uint16_t exited_ = 0;
  std::array<std::uint8_t, kMaxWarps> warp_arrivals_{};
  std::array<std::uint8_t, kMaxClusterBlocks> block_arrivals_{};
};

}  // namespace heddle
