#include "isa/machine/bulk_copy.h"

#include <algorithm>
#include <cstring>

#include "isa/machine/atomics.h"
#include "isa/machine/modifiers.h"
#include "isa/machine/tensor_map.h"
#include "isa/machine/tensor_walk.h"
#include "isa/support/bits.h"

namespace heddle {
namespace {

CopyPlan plan_run(const BulkCopy& copy) {
  CopyPlan plan{.type = copy.mode.type == AtomicType::kF32 ? AtomicType::kF32WithSubnormals : copy.mode.type};
  if (copy.mode.wide || plan.type == AtomicType::kF64) plan.element_bytes = 8;
  if (plan.type == AtomicType::kF16 || plan.type == AtomicType::kBf16) plan.element_bytes = 2;
  plan.granules.reserve(copy.bytes / kGranuleBytes);
  for (std::uint32_t at = 0; at < copy.bytes; at += kGranuleBytes)
    plan.granules.push_back({copy.far + at, offset_in_block(copy.shared) + at, kGranuleBytes});
  return plan;
}

AtomicType reduced_as(TensorType type) {
  using enum AtomicType;
  constexpr AtomicType kTypes[] = {kUnsigned, kUnsigned,          kUnsigned, kSigned, kUnsigned, kSigned,
                                   kF16,      kF32WithSubnormals, kF32,      kF64,    kBf16};
  return kTypes[static_cast<unsigned>(type)];
}

std::uint32_t rounded_to_tf32(std::uint32_t word) {
  constexpr std::uint32_t kDropped = 0x1fff, kInfinity = 0x7f80'0000;
  if ((word & 0x7fff'ffff) > kInfinity) return 0x7fff'e000;
  return (word + kDropped / 2 + (word >> 13 & 1)) & ~kDropped;
}

}  // namespace

BulkCopy bulk_copy_of(const Instruction& instruction, const Row* sources, unsigned lane) {
  const auto mode = decode<BulkMode>(instruction.modifiers);
  const std::uint32_t extras = sources[kExtras][lane];
  BulkCopy copy{.mode = mode,
                .far = sources[kFarAddress][lane],
                .shared = sources[kSharedAddress][lane],
                .mbarrier = sources[kMbarrierAddress][lane]};
  if (mode.route == BulkRoute::kBetweenBlocks)
    copy.far = offset_in_block(copy.far);
  else
    copy.far |= std::uint64_t{sources[kFarAddress + 1][lane]} << 32;
  if (mode.multicast)
    copy.ranks = extras >> 16;
  else if (rank_in(copy.shared) < kMaxClusterBlocks)
    copy.ranks = bit(rank_in(copy.shared));
  if (mode.dimensions == 0) copy.bytes = (extras & 0xffff) * kGranuleBytes;
  for (unsigned index = 0; index < mode.dimensions; ++index)
    copy.coordinates[index] = static_cast<std::int32_t>(sources[kFirstCoordinate + index][lane]);
  for (unsigned index = 0; mode.im2col && index + 2 < mode.dimensions; ++index) {
    const unsigned bits = im2col_bits(mode.dimensions);
    copy.im2col_offsets[index] = extras >> index * bits & low_bits(bits);
  }
  return copy;
}

CopyPlan plan_copy(const BulkCopy& copy, const TensorMapBytes& bytes) {
  if (copy.mode.dimensions == 0) return plan_run(copy);
  const TensorMap map = unpack_tensor_map(bytes);
  if (!flaw_of(map).empty() || !mismatch_of(copy, map).empty()) return {};
  CopyPlan plan{.granules = walk_tensor(copy, map),
                .rounds_to_tf32 = map.rounds_to_tf32,
                .type = reduced_as(map.type),
                .element_bytes = static_cast<std::uint8_t>(map.element_bytes())};
  // 0x7ff7, repeated, is a NaN of every type.
  for (unsigned at = 0; map.fills_with_nan && at < kGranuleBytes; ++at)
    plan.fill[at] = at % 2 == 0 ? 0xf7 : 0x7f;
  return plan;
}

void convert_loaded(const CopyPlan& plan, const Granule& granule, std::uint8_t* bytes) {
  for (unsigned at = 0; plan.rounds_to_tf32 && at < granule.bytes; at += 4) {
    std::uint32_t word = 0;
    std::memcpy(&word, bytes + at, sizeof word);
    word = rounded_to_tf32(word);
    std::memcpy(bytes + at, &word, sizeof word);
  }
  std::copy(plan.fill.begin() + granule.bytes, plan.fill.end(), bytes + granule.bytes);
}

}  // namespace heddle
