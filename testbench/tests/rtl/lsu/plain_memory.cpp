#include "testbench/tests/rtl/lsu/plain_memory.h"

#include <algorithm>
#include <cstring>
#include <fmt/core.h>
#include <stdexcept>

namespace heddle::test {
namespace {

constexpr unsigned kLocalBytes = MemoryMap::kLocalBytesPerLane * kWarpSize;

bool has(LaneMask lanes, unsigned lane) { return (lanes >> lane & 1) != 0; }

std::size_t interleaved(std::size_t index) {
  const std::size_t lane = index / MemoryMap::kLocalBytesPerLane,
                    byte = index % MemoryMap::kLocalBytesPerLane;
  return byte / 4 * 128 + lane * 4 + byte % 4;
}

std::uint64_t number(const std::uint8_t* bytes, unsigned size) {
  std::uint64_t value = 0;
  std::memcpy(&value, bytes, size);
  return value;
}

void atomic(AtomicOp op, AtomicType type, unsigned size, std::uint8_t* place, const std::uint8_t* operand,
            const std::uint8_t* compare) {
  if (op == AtomicOp::kExchange) {
    std::memcpy(place, operand, size);
    return;
  }
  const std::uint64_t old = number(place, size), value = number(operand, size);
  const auto as_signed = [&](std::uint64_t bits) {
    return static_cast<std::int64_t>(bits << (64 - 8 * size));
  };
  const bool less = type == AtomicType::kSigned ? as_signed(value) < as_signed(old) : value < old;
  std::uint64_t result = 0;
  switch (op) {
    case AtomicOp::kAdd:
      result = old + value;
      break;
    case AtomicOp::kMin:
      result = less ? value : old;
      break;
    case AtomicOp::kMax:
      result = less ? old : value;
      break;
    case AtomicOp::kIncrement:
      result = old >= value ? 0 : old + 1;
      break;
    case AtomicOp::kDecrement:
      result = old == 0 || old > value ? value : old - 1;
      break;
    case AtomicOp::kAnd:
      result = old & value;
      break;
    case AtomicOp::kOr:
      result = old | value;
      break;
    case AtomicOp::kXor:
      result = old ^ value;
      break;
    default:
      result = old == number(compare, size) ? value : old;
      break;
  }
  std::memcpy(place, &result, size);
}

LaneMask misaligned(const auto& addresses, LaneMask lanes, unsigned bytes) {
  LaneMask found = 0;
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    if (has(lanes, lane) && addresses[lane] % bytes != 0) found |= 1U << lane;
  }
  return found;
}

}  // namespace

PlainMemory::PlainMemory(const MemoryMap& map, Random& random)
    : map_(map),
      global_(2 * MemoryMap::kGlobalBytes),
      shared_(map.shared_bytes),
      local_(kLocalBytes),
      served_local_(kLocalBytes) {
  random.fill(global_);
  random.fill(local_);
  served_global_ = global_;
  for (std::size_t index = 0; index < kLocalBytes; ++index) served_local_[interleaved(index)] = local_[index];
}

std::size_t PlainMemory::global_index(std::uint64_t address) const {
  for (std::size_t stretch = 0; stretch < 2; ++stretch) {
    const std::uint64_t offset = address - map_.global[stretch];
    if (offset < MemoryMap::kGlobalBytes) return stretch * MemoryMap::kGlobalBytes + offset;
  }
  throw std::runtime_error(fmt::format("{:#x} is outside global memory", address));
}

std::uint8_t* PlainMemory::shared_place(const LsuRequest& request, std::uint64_t address) {
  return &shared_[(request.shared_base + static_cast<std::uint32_t>(address)) % map_.shared_bytes];
}

std::uint8_t* PlainMemory::place(const LsuRequest& request, unsigned lane) {
  const std::uint64_t address = request.addresses[lane];
  Space space = request.space;
  if (space == Space::kGeneric) {
    space = address >> 32 == kSharedWindow  ? Space::kShared
            : address >> 32 == kLocalWindow ? Space::kLocal
                                            : space;
  }
  if (space == Space::kShared) return shared_place(request, address);
  if (space == Space::kLocal)
    return &local_.at(lane * MemoryMap::kLocalBytesPerLane + (address & 0xffffffff));
  return &global_[global_index(address)];
}

void PlainMemory::execute(const LsuRequest& request, Outcome& outcome) {
  const Access access = request.access();
  const AccessKind kind = access.kind;
  outcome.misaligned = outcome.lanes = outcome.rows = 0;
  if (kind == AccessKind::kPrefetch) return;
  if (kind == AccessKind::kCopyAsync) return execute_copy(request, outcome);
  if (kind == AccessKind::kLoadMatrix || kind == AccessKind::kStoreMatrix)
    return execute_matrix(request, outcome);
  outcome.misaligned = misaligned(request.addresses, request.lanes, access.bytes);
  if (outcome.misaligned != 0) return;

  const unsigned words = (access.bytes + 3) / 4;
  if (kind == AccessKind::kLoad || kind == AccessKind::kAtomic) {
    outcome.lanes = request.lanes;
    outcome.rows = words;
  }
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    if (!has(request.lanes, lane)) continue;
    std::uint8_t* bytes = place(request, lane);
    std::uint8_t loaded[16] = {}, operands[32] = {};
    const bool negative = access.sign_extend && bytes[access.bytes - 1] >= 0x80;
    std::memset(loaded, negative ? 0xff : 0, 4);
    std::memcpy(loaded, bytes, access.bytes);
    for (unsigned row = 0; row < kLsuRows; ++row) {
      std::memcpy(&outcome.values[row][lane], loaded + 4 * row, 4);
      std::memcpy(operands + 4 * row, &request.data[row][lane], 4);
    }
    if (kind == AccessKind::kStore) {
      std::memcpy(bytes, operands, access.bytes);
    } else if (kind != AccessKind::kLoad) {
      atomic(access.atomic_op, access.atomic_type, access.bytes, bytes, operands, operands + 4 * words);
    }
  }
}

// Thread t holds elements 2 (t % 4) and 2 (t % 4) + 1 of row t / 4, or transposed, of that column.
void PlainMemory::execute_matrix(const LsuRequest& request, Outcome& outcome) {
  const unsigned matrices = request.bytes / 4;
  const LaneMask rows = request.lanes & (kAllLanes >> (32 - 8 * matrices));
  const bool loads = request.kind == AccessKind::kLoadMatrix;
  outcome.misaligned = misaligned(request.addresses, rows, 16);
  if (outcome.misaligned != 0 || rows == 0) return;
  if (loads) outcome = {.lanes = request.lanes, .rows = matrices};
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    if (!has(rows, lane)) continue;
    for (unsigned column = 0; column < 8; ++column) {
      std::uint8_t* element = shared_place(request, request.addresses[lane]) + 2 * column;
      const unsigned index = request.transpose ? column * 8 + lane % 8 : lane % 8 * 8 + column;
      const unsigned matrix = lane / 8, thread = index / 2, shift = index % 2 * 16;
      if (loads) {
        outcome.values[matrix][thread] |= number(element, 2) << shift;
      } else {
        const std::uint32_t value = request.data[matrix][thread] >> shift;
        std::memcpy(element, &value, 2);
      }
    }
  }
}

void PlainMemory::execute_copy(const LsuRequest& request, Outcome& outcome) {
  const unsigned bytes = request.bytes;
  LaneMask reading = 0;
  for (unsigned lane = 0; lane < kWarpSize; ++lane) reading |= request.data[1][lane] != 0 ? 1U << lane : 0;
  outcome.misaligned = misaligned(request.addresses, request.lanes & reading, bytes) |
                       misaligned(request.data[0], request.lanes, bytes);
  if (outcome.misaligned != 0) return;
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    for (unsigned byte = 0; has(request.lanes, lane) && byte < bytes; ++byte) {
      shared_place(request, request.data[0][lane])[byte] =
          byte < request.data[1][lane] ? global_[global_index(request.addresses[lane]) + byte] : 0;
    }
  }
}

void PlainMemory::serve(const LineRequest& line, LineData& reply, Random& random) {
  const auto require = [&](bool rule, const char* what) {
    if (!rule) throw std::runtime_error(fmt::format("the request for line {:#x} {}", line.address, what));
  };
  require(line.address % kLineBytes == 0, "is not aligned");
  require(line.sectors != 0, "has no sector");
  require(!line.local || line.address - map_.local_base < kLocalBytes, "is outside local memory");
  std::uint8_t* bytes = line.local ? &served_local_[line.address - map_.local_base]
                                   : &served_global_[global_index(line.address)];
  const bool reads_only = line.op == LineOp::kRead || line.op == LineOp::kPrefetch;
  for (unsigned sector = 0; sector < kLineSectors; ++sector) {
    std::uint8_t* out = &reply[sector * kSectorBytes];
    if (has(line.sectors, sector)) {
      std::memcpy(out, bytes + sector * kSectorBytes, kSectorBytes);
    } else {
      std::memset(out, static_cast<int>(random.below(256)), kSectorBytes);
    }
    require(line.byte_enables[sector] == 0 || (has(line.sectors, sector) && !reads_only),
            "enables stray bytes");
  }
  if (reads_only) return;
  const unsigned size = line.op == LineOp::kWrite ? 1 : line.atomic_bytes;
  require(size != 0 && size <= 16, "has no operand size");
  for (unsigned byte = 0; byte < kLineBytes; byte += size) {
    const std::uint32_t all = (1U << size) - 1, enables = line.byte_enables[byte / 32] >> byte % 32 & all;
    if (enables == 0) continue;
    require(enables == all, "enables part of an operand");
    if (line.op == LineOp::kWrite) {
      bytes[byte] = line.data[byte];
    } else {
      atomic(line.atomic_op, line.atomic_type, size, bytes + byte, &line.data[byte], &line.compare[byte]);
    }
  }
}

void PlainMemory::compare() const {
  if (const auto [want, got] = std::ranges::mismatch(global_, served_global_); want != global_.end()) {
    throw std::runtime_error(fmt::format("byte {:#x} of global memory is {:#x}, and should be {:#x}",
                                         want - global_.begin(), *got, *want));
  }
  for (std::size_t index = 0; index < kLocalBytes; ++index) {
    if (local_[index] == served_local_[interleaved(index)]) continue;
    throw std::runtime_error(fmt::format("byte {} of lane {}'s local memory is wrong",
                                         index % MemoryMap::kLocalBytesPerLane,
                                         index / MemoryMap::kLocalBytesPerLane));
  }
}

}  // namespace heddle::test
