// What a bulk or tensor copy moves, for the reference and for the tensor memory accelerator.
#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <vector>

#include "isa/machine/instruction.h"

namespace heddle {

class GlobalMemory;
struct WarpIdentity;

enum class BulkRoute : std::uint8_t { kLoad, kStore, kBetweenBlocks, kPrefetch };

struct BulkMode {
  BulkRoute route : 2 = BulkRoute::kLoad;
  std::uint8_t dimensions : 3 = 0;  // 0 for kBulkCopy
  bool im2col : 1 = false;
  bool multicast : 1 = false;
  // Its sources are uniform registers, and the warp makes one copy. Otherwise each lane makes its own.
  bool once : 1 = false;
  bool reduces : 1 = false;
  AtomicOp op : 4 = AtomicOp::kAdd;
  AtomicType type : 3 = AtomicType::kUnsigned;  // of kBulkCopy; a tensor's is in its map
  bool wide = false;                            // its integers have 64 bits
};

// The sources of both opcodes. The far address is global, or for kBetweenBlocks the shared source. The shared
// address is the destination, or for kStore the source. It and the mbarrier name a block by its rank. The
// extras are packed as in NVIDIA's code; those of kBulkCopy are the size in units of 16 bytes, below the
// multicast mask.
inline constexpr unsigned kFarAddress = 0, kSharedAddress = 2, kMbarrierAddress = 3, kExtras = 4,
                          kFirstCoordinate = 5;

// One copy, as a lane asks for it.
struct BulkCopy {
  BulkMode mode;
  std::uint64_t far = 0;  // or the tensor map's generic address
  std::uint32_t shared = 0, mbarrier = 0;
  std::uint32_t bytes = 0;  // of kBulkCopy
  std::uint16_t ranks = 0;  // a bit for each block that kLoad or kBetweenBlocks writes to
  std::array<std::int32_t, 5> coordinates{};
  std::array<std::uint16_t, 3> im2col_offsets{};
};
BulkCopy bulk_copy_of(const Instruction& instruction, const Row* sources, unsigned lane);

inline constexpr unsigned kTensorMapBytes = 128, kGranuleBytes = 16;
using TensorMapBytes = std::array<std::uint8_t, kTensorMapBytes>;

// 16 aligned bytes of shared memory, and their place at the far side.
struct Granule {
  std::uint64_t far = 0;     // aligned too
  std::uint32_t offset = 0;  // in a block's shared memory, after the swizzle
  std::uint8_t bytes = 0;    // the first so many lie within the tensor. A load fills the rest.
};

struct CopyPlan {
  std::vector<Granule> granules;  // in the order of the walk. An mbarrier counts 16 bytes for each.
  std::array<std::uint8_t, kGranuleBytes> fill{};
  bool rounds_to_tf32 = false;  // see convert_loaded
  // Of a reduction.
  AtomicType type = AtomicType::kUnsigned;
  std::uint8_t element_bytes = 4;
};

// `map` is read only for a tensor. Any bytes are safe: a map that check_copy would refuse gives no granules.
CopyPlan plan_copy(const BulkCopy& copy, const TensorMapBytes& map);

// Turns the bytes that a load has read for a granule into those that it writes: converted, and filled.
void convert_loaded(const CopyPlan& plan, const Granule& granule, std::uint8_t* bytes);

// Each throws ThreadFault. The first checks a tensor map's address, before it is read, and the second all
// else.
void check_tensor_map_address(const BulkCopy& copy, const WarpIdentity& warp, unsigned lane, std::uint32_t pc,
                              const GlobalMemory& memory);
void check_copy(const BulkCopy& copy, const TensorMapBytes& map, const CopyPlan& plan,
                const WarpIdentity& warp, unsigned lane, std::uint32_t pc, const GlobalMemory& memory);

}  // namespace heddle
