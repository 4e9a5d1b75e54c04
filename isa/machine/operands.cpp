#include "isa/machine/operands.h"

#include <utility>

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
    case kAlwaysZero:
      return row.fill(0);
    case kSharedWindowHigh:
      return row.fill(kSharedWindow);
    case kClockLow:
      return row.fill(moment.cycle);
    case kClockHigh:
      return row.fill(moment.cycle >> 32);
    case kNanosecondsLow:
      return row.fill(nanoseconds);
    case kNanosecondsHigh:
      return row.fill(nanoseconds >> 32);
    case kVirtualId:
      return row.fill(warp.warp_slot << 8);
    case kClusterRank:
      return row.fill(warp.cluster_rank);
  }
}

// The FP64 unit leaves a NaN's sign alone. `high` has been changed from `original`, and follows `low`.
[[gnu::always_inline]] inline void restore_nans(const Row& low, const Row& original, Row& high) {
  fill(high, [&](unsigned lane) {
    const bool is_nan = ((high[lane] & 0x7fff'ffff) | (low[lane] != 0)) > 0x7ff0'0000;
    return high[lane] ^ ((high[lane] ^ original[lane]) & (is_nan ? ~0U : 0));
  });
}

[[gnu::always_inline]] inline void apply_reading(Reading reading, Row& row) {
  const auto change = [&](auto function) { fill(row, [&](unsigned lane) { return function(row[lane]); }); };
  switch (reading) {
    using enum Reading;
    case kWord:
    case kHalves:
      return;
    case kLowHalves:
      return change([](std::uint32_t word) { return (word & 0xffff) | word << 16; });
    case kHighHalves:
      return change([](std::uint32_t word) { return (word & 0xffff'0000) | word >> 16; });
    case kLowByte:
      return change([](std::uint32_t word) { return word & 0xff; });
    case kFromByte1:
    case kFromByte2:
    case kFromByte3:
      return change([shift = 8 * (static_cast<unsigned>(reading) - static_cast<unsigned>(kLowByte))](
                        std::uint32_t word) { return word >> shift; });
    case kInverted:
      return change([](std::uint32_t word) { return ~word; });
    case kMinus:
      return change([](std::uint32_t word) { return -word; });
    case kMinusHalves:
      return change([](std::uint32_t word) { return (-word & 0xffff) | -(word & 0xffff'0000); });
    case kSignBit:
      return change([](std::uint32_t word) { return word >> 31; });
    case kLaneBit:
      return fill(row, [&](unsigned lane) -> std::uint32_t { return (row[lane] & kLaneBits[lane]) != 0; });
  }
}

// For a source that is not just a word with a sign.
HEDDLE_VECTORIZED void read_closely(const Operand& source, const Row* registers, const WarpPlace& warp,
                                    const std::uint32_t* constants, Row& row) {
  if (source.is_row()) {
    row = registers[source.value];
  } else if (source.kind == Operand::Kind::kPredicateSet) {
    row = {};
    for (const unsigned number : SetBits(source.value)) {
      const Row& predicate = registers[warp.first_predicate + number];
      fill(row, [&](unsigned lane) { return row[lane] | (predicate[lane] & 1) << number; });
    }
  } else {
    row.fill(source.kind == Operand::Kind::kConstant ? constants[source.value / 4] : source.value);
  }
  apply_reading(source.reading, row);
  const std::uint32_t signs = source.reading <= Reading::kHighHalves ? 0x8000'8000 : 0x8000'0000;
  const std::uint32_t keep = source.absolute ? ~signs : ~0U, flip = source.negate ? signs : 0;
  fill(row, [&](unsigned lane) { return (row[lane] & keep) ^ flip; });
}

[[gnu::noinline]] void write_predicates(std::uint32_t members, const Row& words, LaneMask lanes,
                                        Row* predicates) {
  for (const unsigned number : SetBits(members)) {
    Row bits;
    fill(bits, [&](unsigned lane) { return words[lane] >> number & 1; });
    merge(bits, lanes, predicates[number]);
  }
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
    if (source.reading != Reading::kWord || source.kind == Operand::Kind::kPredicateSet) [[unlikely]] {
      read_closely(source, registers, warp, constants, row);
    } else if (source.is_row()) {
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
                                     Row* registers, std::uint32_t first_predicate) {
  for (const Operand& result : instruction.results) {
    const Row& from = *results++;
    if (result.is_row()) {
      merge(from, lanes, registers[result.value]);
    } else if (result.kind == Operand::Kind::kPredicateSet) {
      write_predicates(result.value, from, lanes, registers + first_predicate);
    }
  }
}

HEDDLE_VECTORIZED void make_plain(const Instruction& instruction, std::uint64_t bank_address, Row* sources) {
  const Access& access = instruction.access;
  Row &low = sources[0], &last = sources[instruction.sources.size() - 1];
  if (access.addressing == Addressing::kIndexed) {
    fill(low, [&](unsigned lane) { return low[lane] + last[lane]; });
  } else if (access.addressing == Addressing::kInBank) {
    const std::uint32_t within = access.offset % kBankBytes;
    for (unsigned lane = 0; lane < kWarpSize; ++lane) {
      const std::uint64_t base = bank_address + (low[lane] + within) % kBankBytes - within;
      low[lane] = static_cast<std::uint32_t>(base);
      sources[1][lane] = base >> 32;
    }
  } else if (access.copy_limit != CopyLimit::kBytes) {
    const std::uint32_t low_mask = access.copy_limit == CopyLimit::kZeroFill ? access.bytes - 1 : 0;
    for (unsigned lane = 0; lane < kWarpSize; ++lane) {
      const std::uint32_t skipped = (low[lane] + access.offset) & low_mask;
      last[lane] = last[lane] != 0 ? access.bytes - skipped : 0;
      sources[1][lane] -= low[lane] < skipped;
      low[lane] -= skipped;
    }
  }
}

LaneMask lanes_that_try(const Access& access, const Row* sources, LaneMask lanes) {
  constexpr unsigned kBanks = 32;
  std::array<std::uint32_t, kMaxResults> taken_in_group{};
  for (const unsigned lane : SetBits(lanes)) {
    std::uint32_t& taken = taken_in_group[lane * access.data_words() / kWarpSize];
    const std::uint32_t bank = bit((sources[0][lane] + access.offset) / 4 % kBanks);
    if ((std::exchange(taken, taken | bank) & bank) != 0) lanes &= ~kLaneBits[lane];
  }
  return lanes;
}

void report_success(const Access& access, const Row* sources, LaneMask lanes, Row* results) {
  const LaneMask tried = lanes_that_try(access, sources, lanes);
  const unsigned words = access.data_words();
  const Row* compared = sources + access.address_words() + words;
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    bool same = (tried & kLaneBits[lane]) != 0;
    for (unsigned word = 0; word < words; ++word)
      same &= std::exchange(results[word][lane], 0) == compared[word][lane];
    results[0][lane] = same;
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
