#include "isa/machine/fault.h"

#include <algorithm>
#include <bit>

#include "isa/machine/address_range.h"

namespace heddle {
namespace {

bool reaches(const Access& access, Space space) {
  if (moves_matrices(access)) return space == Space::kShared;
  if (access.kind != AccessKind::kAtomic && access.kind != AccessKind::kReduce) return true;
  // Only corrupt code sends any other atomic to shared memory, through a generic address.
  if (space == Space::kShared) return access.atomic_type <= AtomicType::kSigned && access.bytes >= 4;
  return space != Space::kLocal;
}

Fault bad_access(Fault fault, unsigned lane, const AddressRange& range, std::uint64_t address,
                 unsigned alignment) {
  const bool in_window = range.space == Space::kShared || range.space == Space::kLocal;
  fault.kind = address % alignment != 0 ? FaultKind::kMisaligned : FaultKind::kOutOfBounds;
  fault.lane = lane;
  fault.space = range.space;
  fault.address = in_window ? address - range.base : address;
  return fault;
}

// A read may stray through the gap after a buffer, and a write as far as the buffer's rounded size.
void note_stray(Fault& fault, unsigned bytes, bool reads, const GlobalMemory& memory) {
  if (fault.kind != FaultKind::kOutOfBounds || fault.space == Space::kLocal) return;
  if (fault.space == Space::kShared) {
    if (fault.address + bytes <= round_up(fault.warp.launch->shared_window_bytes(), kSharedGranule))
      fault.kind = FaultKind::kStrayAccess;
    return;
  }
  const GlobalMemory::Allocation* buffer = memory.last_object_from(fault.address);
  if (buffer == nullptr || buffer->internal || (buffer->devices & bit(fault.warp.launch->device)) == 0)
    return;
  const std::uint64_t offset = fault.address - buffer->address;
  const std::uint64_t reach =
      reads ? buffer->bytes + GlobalMemory::kPaddingBytes : round_up(buffer->bytes, GlobalMemory::kAlignment);
  if (offset < reach && bytes <= reach - offset) fault.kind = FaultKind::kStrayAccess;
}

// Reports a stray read, if the launch allows those.
bool forgive(Fault& fault, unsigned bytes, bool reads, const GlobalMemory& memory) {
  note_stray(fault, bytes, reads, memory);
  const Launch& launch = *fault.warp.launch;
  if (fault.kind != FaultKind::kStrayAccess || !reads || !launch.stray_read) return false;
  launch.stray_read(fault);
  return true;
}

std::optional<Fault> check_destinations(const Access& access, const Fault& place, const Row* sources,
                                        LaneMask lanes, const AddressRange& shared,
                                        std::uint32_t cluster_blocks) {
  for (const unsigned lane : SetBits(lanes)) {
    std::uint64_t to = sources[2][lane] + static_cast<std::uint32_t>(access.shared_offset);
    if (rank_in(to) < cluster_blocks) to = offset_in_block(to);
    if ((to & (access.bytes - 1U)) != 0 || to + access.bytes > shared.bytes)
      return bad_access(place, lane, shared, to, access.bytes);
  }
  return std::nullopt;
}

// A copy reads only as many bytes as its last source says, and needs no valid address if that is none.
std::optional<Fault> check_copy(const Access& access, const Fault& place, const Row* sources,
                                const LaneAddresses& addresses, LaneMask lanes, const GlobalMemory& memory) {
  const Launch& launch = *place.warp.launch;
  const AddressRange shared = range_at(Space::kShared, 0, launch, memory);
  if (auto fault = check_destinations(access, place, sources, lanes, shared, launch.cluster_blocks()))
    return fault;
  for (const unsigned lane : SetBits(lanes)) {
    const std::uint32_t bytes = std::min<std::uint32_t>(sources[3][lane], access.bytes);
    if (bytes == 0) continue;
    const std::uint64_t from = addresses[lane];
    const AddressRange global = range_at(Space::kGlobal, from, launch, memory);
    if ((from & (access.bytes - 1U)) != 0 || global.bytes == 0 || from - global.base + bytes > global.bytes) {
      Fault fault = bad_access(place, lane, global, from, access.bytes);
      if (!forgive(fault, bytes, true, memory)) return fault;
    }
  }
  return std::nullopt;
}

}  // namespace

HEDDLE_VECTORIZED LaneMask lanes_within(const AddressRange& range, const LaneAddresses& addresses,
                                        unsigned bytes) {
  if (range.bytes < bytes) return 0;
  // No range is as long as 2^63 bytes, so one of the two distances is negative for an address outside it.
  const std::uint64_t first = range.base;
  const std::uint64_t last = range.base + range.bytes - bytes;
  const auto is_bad = [&](std::uint64_t address) {
    return ((address - first) | (last - address) | -(address & (bytes - 1))) >> 63;
  };
  std::uint64_t bad = 0;
  for (std::uint64_t lane = 0; lane < kWarpSize; ++lane) bad |= is_bad(addresses[lane]) << lane;
  return ~static_cast<LaneMask>(bad);
}

std::optional<Fault> check_access(const Instruction& instruction, std::uint32_t pc, const Row* sources,
                                  const LaneAddresses& addresses, LaneMask lanes, const WarpIdentity& warp,
                                  const GlobalMemory& memory) {
  const Access& access = instruction.access;
  if (access.kind == AccessKind::kPrefetch) return std::nullopt;
  if (access.kind == AccessKind::kCopyAsync) {
    return check_copy(access, {.warp = warp, .pc = pc}, sources, addresses, lanes, memory);
  }
  const unsigned bytes = bytes_at_address(access);
  // Each turn clears all the lanes of one range, and so there is seldom a second.
  for (lanes = lanes_with_address(access, lanes); lanes != 0;) {
    const unsigned lane = std::countr_zero(lanes);
    const AddressRange range = range_for(access, addresses[lane], *warp.launch, memory);
    lanes &= ~lanes_within(range, addresses, bytes);
    const bool within = (lanes & bit(lane)) == 0;
    const bool may = !range.read_only || access.kind == AccessKind::kLoad;
    if (within && may && reaches(access, range.space)) continue;
    Fault fault = bad_access({.warp = warp, .pc = pc}, lane, range, addresses[lane], bytes);
    if (within) fault.kind = FaultKind::kReadOnly;
    if (!reaches(access, range.space)) fault.kind = FaultKind::kBadSpace;
    if (!forgive(fault, bytes, access.kind == AccessKind::kLoad, memory)) return fault;
    lanes &= ~bit(lane);
  }
  return std::nullopt;
}

std::optional<Fault> check_windows(const Access& access, const Row* sources, const LaneAddresses& addresses,
                                   LaneMask lanes, WindowSizes sizes) {
  const AddressRange shared{Space::kShared, 0, round_up(sizes.shared_bytes, kSharedGranule)};
  if (access.kind == AccessKind::kCopyAsync)
    return check_destinations(access, {}, sources, lanes, shared, sizes.cluster_blocks);
  if (access.kind == AccessKind::kPrefetch || access.space == Space::kGlobal ||
      access.space == Space::kConstant)
    return std::nullopt;
  const bool by_word = access.synchronizing && access.kind != AccessKind::kStore;
  const AddressRange local{Space::kLocal, 0, round_up(sizes.local_bytes, by_word ? 4 : 1)};
  const unsigned bytes = bytes_at_address(access);
  for (lanes = lanes_with_address(access, lanes); lanes != 0; lanes &= lanes - 1) {
    const unsigned lane = std::countr_zero(lanes);
    const Space space = resolve(access.space, addresses[lane]);
    AddressRange window = space == Space::kShared ? shared : space == Space::kLocal ? local : AddressRange{};
    window.base = addresses[lane] >> 32 << 32;
    if (space == Space::kShared && rank_in(addresses[lane]) < sizes.cluster_blocks)
      window.base |= rank_in(addresses[lane]) << kRankShift;
    const LaneMask within = space == Space::kGlobal ? bit(lane) : lanes_within(window, addresses, bytes);
    if ((within & bit(lane)) == 0 || !reaches(access, space)) {
      Fault fault = bad_access({}, lane, window, addresses[lane], bytes);
      if (!reaches(access, space)) fault.kind = FaultKind::kBadSpace;
      return fault;
    }
    lanes &= ~within | bit(lane);
  }
  return std::nullopt;
}

void describe_trap(TrapCause cause, const std::array<std::uint32_t, 7>& operands, Fault& fault) {
  const auto pair = [&](unsigned index) {
    return std::uint64_t{operands[index + 1]} << 32 | operands[index];
  };
  switch (cause) {
    case TrapCause::kTrap:
      fault.kind = FaultKind::kTrap;
      break;
    case TrapCause::kAssertion:
      fault.kind = FaultKind::kAssertion;
      fault.condition = pair(0);
      fault.file = pair(2);
      fault.function = pair(4);
      fault.line = operands[6];
      break;
    case TrapCause::kStackOverflow:
      fault.kind = FaultKind::kStackOverflow;
      break;
    case TrapCause::kBadCall:
      fault.kind = FaultKind::kBadJump;
      break;
    case TrapCause::kBadFree:
      fault.kind = FaultKind::kBadFree;
      fault.address = pair(0);
      break;
  }
}

LaneMask faulting_lanes(const Instruction& instruction, const Row* sources, LaneMask lanes,
                        std::uint32_t instructions) {
  switch (instruction.action) {
    case Action::kTrap:
      return lanes;
    case Action::kBarrier: {
      const unsigned first = std::countr_zero(lanes);
      const std::uint32_t threads = instruction.sources.size() > 1 ? sources[1][first] : 0;
      return sources[0][first] < kBarriersPerBlock && threads % kWarpSize == 0 ? 0 : lanes;
    }
    case Action::kBranch:
    case Action::kPush:
    case Action::kBreak:
      return instruction.target < instructions ? 0 : lanes;
    case Action::kBranchIndirect:
    case Action::kCall:
    case Action::kReturn: {
      LaneMask outside = 0;
      for (const unsigned lane : SetBits(lanes))
        outside |= LaneMask{jump_target(instruction, sources[0][lane]) >= instructions} << lane;
      return outside;
    }
    default:
      return 0;
  }
}

std::optional<Fault> check_control(const Instruction& instruction, std::uint32_t pc, const Row* sources,
                                   LaneMask lanes, const WarpIdentity& warp) {
  const LaneMask bad = faulting_lanes(instruction, sources, lanes, warp.launch->kernel->code.size());
  if (bad == 0) return std::nullopt;
  Fault fault{.kind = FaultKind::kBadJump,
              .warp = warp,
              .lane = static_cast<unsigned>(std::countr_zero(bad)),
              .pc = pc};
  std::array<std::uint32_t, 7> operands{};
  for (unsigned row = 0; row < std::min<unsigned>(instruction.sources.size(), operands.size()); ++row)
    operands[row] = sources[row][fault.lane];
  if (instruction.action == Action::kTrap)
    describe_trap(static_cast<TrapCause>(instruction.modifiers), operands, fault);
  if (instruction.action == Action::kBarrier) {
    fault.kind = FaultKind::kBadBarrier;
    fault.address = operands[0];
    fault.barrier_threads = operands[1];
  }
  return fault;
}

}  // namespace heddle
