#include "isa/machine/operands.h"

namespace heddle {
namespace {

// A table, so that the loops over lanes vectorize without a shift for each lane.
constexpr Row kLaneBits = [] {
  Row bits{};
  for (unsigned lane = 0; lane < kWarpSize; ++lane) bits[lane] = LaneMask{1} << lane;
  return bits;
}();

// Inlined, so that it is vectorized with each clone of its caller.
[[gnu::always_inline]] inline void fill(Row& row, auto value_of_lane) {
#pragma GCC ivdep
  for (unsigned lane = 0; lane < kWarpSize; ++lane) row[lane] = value_of_lane(lane);
}

[[gnu::always_inline]] inline void merge(const Row& from, LaneMask lanes, Row& to) {
  if (lanes == kAllLanes) {
    to = from;
    return;
  }
  fill(to, [&](unsigned lane) {
    const std::uint32_t enable = (lanes & kLaneBits[lane]) != 0 ? ~0U : 0;
    return (from[lane] & enable) | (to[lane] & ~enable);
  });
}

void read_thread_index(const WarpPlace& warp, std::uint32_t Dim3::* axis, Row& row) {
  const Dim3 block = warp.block;
  Dim3 thread = block.coordinates(std::uint64_t{warp.warp_in_block} * kWarpSize);
  for (std::uint32_t& value : row) {
    value = thread.*axis;
    if (++thread.x < block.x) continue;
    thread.x = 0;
    if (++thread.y < block.y) continue;
    thread.y = 0;
    ++thread.z;
  }
}

void read_special(SpecialRegister special, const WarpPlace& warp, Moment moment, Row& row) {
  const std::uint64_t nanoseconds = moment.cycle * moment.picoseconds_per_cycle / 1000;
  switch (special) {
    using enum SpecialRegister;
    case kThreadX:
      return read_thread_index(warp, &Dim3::x, row);
    case kThreadY:
      return read_thread_index(warp, &Dim3::y, row);
    case kThreadZ:
      return read_thread_index(warp, &Dim3::z, row);
    case kBlockX:
      return row.fill(warp.block_index.x);
    case kBlockY:
      return row.fill(warp.block_index.y);
    case kBlockZ:
      return row.fill(warp.block_index.z);
    case kLane:
      return fill(row, [](unsigned lane) { return lane; });
    case kWarpSlot:
      return row.fill(warp.warp_slot);
    case kSm:
      return row.fill(warp.sm);
    case kLanesEqual:
      return fill(row, [](unsigned lane) { return kLaneBits[lane]; });
    case kLanesLess:
      return fill(row, [](unsigned lane) { return kLaneBits[lane] - 1; });
    case kLanesLessEqual:
      return fill(row, [](unsigned lane) { return 2 * kLaneBits[lane] - 1; });
    case kLanesGreater:
      return fill(row, [](unsigned lane) { return ~(2 * kLaneBits[lane] - 1); });
    case kLanesGreaterEqual:
      return fill(row, [](unsigned lane) { return ~(kLaneBits[lane] - 1); });
    case kClockLow:
      return row.fill(moment.cycle);
    case kClockHigh:
      return row.fill(moment.cycle >> 32);
    case kNanosecondsLow:
      return row.fill(nanoseconds);
    case kNanosecondsHigh:
      return row.fill(nanoseconds >> 32);
  }
}

// The FP64 unit leaves a NaN's sign alone. `high` has been changed from `original`, and follows `low`.
[[gnu::always_inline]] inline void restore_nans(const Row& low, const Row& original, Row& high) {
  fill(high, [&](unsigned lane) {
    const bool is_nan = ((high[lane] & 0x7fff'ffff) | (low[lane] != 0)) > 0x7ff0'0000;
    return high[lane] ^ ((high[lane] ^ original[lane]) & (is_nan ? ~0U : 0));
  });
}

}  // namespace

HEDDLE_VECTORIZED LaneMask true_lanes(const Row& predicate) {
  LaneMask lanes = 0;
  for (unsigned lane = 0; lane < kWarpSize; ++lane) lanes |= -(predicate[lane] & 1) & kLaneBits[lane];
  return lanes;
}

HEDDLE_VECTORIZED void read_sources(const Instruction& instruction, const Row* registers,
                                    const WarpPlace& warp, const std::uint32_t* constants, Moment moment,
                                    Row* sources) {
  for (const Operand& source : instruction.sources) {
    Row& row = *sources++;
    const std::uint32_t keep = source.absolute ? 0x7fff'ffff : 0xffff'ffff;
    const std::uint32_t flip = !source.negate                             ? 0
                               : source.kind == Operand::Kind::kPredicate ? 1
                                                                          : 0x8000'0000;
    if (source.is_row()) {
      const Row& from = registers[source.value];
      fill(row, [&](unsigned lane) { return (from[lane] & keep) ^ flip; });
      if (instruction.unit == Unit::kFloat64 && (~keep | flip) > 1) restore_nans((&row)[-1], from, row);
    } else if (source.kind == Operand::Kind::kSpecial) {
      read_special(static_cast<SpecialRegister>(source.value), warp, moment, row);
    } else {
      const std::uint32_t word =
          source.kind == Operand::Kind::kConstant ? constants[source.value / 4] : source.value;
      fill(row, [value = (word & keep) ^ flip](unsigned) { return value; });
    }
  }
}

HEDDLE_VECTORIZED void write_results(const Instruction& instruction, const Row* results, LaneMask lanes,
                                     Row* registers) {
  for (const Operand& result : instruction.results) {
    const Row& from = *results++;
    if (result.is_row()) merge(from, lanes, registers[result.value]);
  }
}

HEDDLE_VECTORIZED void merge_lanes(const Row& from, LaneMask lanes, Row& to) { merge(from, lanes, to); }

HEDDLE_VECTORIZED void form_addresses(const Access& access, const Row* sources, LaneAddresses& addresses) {
  const std::int64_t offset = access.offset;
  if (access.address_words() == 1) {
    for (unsigned lane = 0; lane < kWarpSize; ++lane) {
      addresses[lane] = sources[0][lane] + static_cast<std::uint32_t>(offset);
    }
    return;
  }
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    addresses[lane] = (std::uint64_t{sources[1][lane]} << 32 | sources[0][lane]) + offset;
  }
}

}  // namespace heddle
