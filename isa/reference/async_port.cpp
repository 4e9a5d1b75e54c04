#include "isa/reference/async_port.h"

#include <cstring>

#include "isa/machine/instruction_table.h"
#include "isa/machine/modifiers.h"
#include "isa/reference/cluster.h"
#include "isa/reference/lane_words.h"

namespace heddle::reference {
namespace {

constexpr unsigned kMbarrierBytes = sizeof(MbarrierState);

std::span<std::byte> first_bytes(Words& words, unsigned count) {
  return std::as_writable_bytes(std::span(words)).first(count);
}

// Applies a bulk reduction to each element of `value`.
void reduce_granule(AtomicOp op, const CopyPlan& plan, std::span<std::byte> value,
                    const std::byte* operands) {
  for (std::size_t at = 0; at + plan.element_bytes <= value.size(); at += plan.element_bytes) {
    std::uint64_t old = 0, operand = 0;
    std::memcpy(&old, &value[at], plan.element_bytes);
    std::memcpy(&operand, operands + at, plan.element_bytes);
    const std::uint64_t result = apply_atomic(op, plan.type, plan.element_bytes, old, operand, 0);
    std::memcpy(&value[at], &result, plan.element_bytes);
  }
}

}  // namespace

AsyncPort::Place AsyncPort::locate(Thread thread, std::uint32_t address, unsigned bytes,
                                   bool may_be_remote) const {
  const Request& request = thread.request;
  const AddressRange range = range_at(Space::kShared, address, launch_, memory_);
  const std::uint64_t offset = address - range.base;
  if (offset % bytes != 0 || offset + bytes > range.bytes) {
    throw explain({.kind = offset % bytes != 0 ? FaultKind::kMisaligned : FaultKind::kOutOfBounds,
                   .warp = request.warp.identity,
                   .lane = thread.lane,
                   .pc = request.warp.pc,
                   .space = Space::kShared,
                   .address = offset},
                  memory_);
  }
  return {may_be_remote ? request.block.cluster().blocks()[rank_in(address)] : request.block,
          offset_in_block(address)};
}

AsyncPort::Place AsyncPort::mbarrier_of(Thread thread, bool may_be_remote) const {
  const Request& request = thread.request;
  return locate(thread, request.sources[0][thread.lane] + request.instruction.access.offset, kMbarrierBytes,
                may_be_remote);
}

void AsyncPort::announce(Thread thread, Touch::Kind kind, Place place, const Row* data,
                         std::optional<Touch::Async> async) const {
  if (monitors_.empty()) return;
  const Request& request = thread.request;
  LaneAddresses addresses{};
  addresses[thread.lane] = place.offset;
  const bool is_data =
      request.instruction.action == Action::kStoreAsync && async->mbarrier != place.address();
  const Touch touch{request.block,
                    place.owner,
                    request.warp,
                    request.instruction,
                    kind,
                    Space::kShared,
                    LaneMask{1} << thread.lane,
                    is_data ? request.instruction.access.bytes : kMbarrierBytes,
                    addresses,
                    data,
                    async,
                    !is_data};
  for (Monitor* monitor : monitors_) monitor->touching(touch);
}

// One side of a copy, in runs of granules of one size.
void AsyncPort::announce(Thread thread, Touch::Kind kind, Space space, ThreadBlock& owner,
                         const CopyPlan& plan, bool far, std::optional<std::uint32_t> mbarrier) const {
  if (monitors_.empty()) return;
  const Request& request = thread.request;
  const bool fills = !far && kind == Touch::Kind::kWrite;
  const auto size_of = [&](const Granule& granule) -> unsigned {
    return fills ? kGranuleBytes : granule.bytes;
  };
  LaneAddresses addresses{};
  for (auto next = plan.granules.begin(); next != plan.granules.end();) {
    const unsigned bytes = size_of(*next);
    unsigned count = 0;
    for (; next != plan.granules.end() && count < kWarpSize && size_of(*next) == bytes; ++next)
      addresses[count++] = far ? next->far : next->offset;
    if (bytes == 0) continue;
    const Touch touch{
        request.block,
        owner,
        request.warp,
        request.instruction,
        kind,
        space,
        static_cast<LaneMask>(low_bits(count)),
        bytes,
        addresses,
        nullptr,
        Touch::Async{thread.lane, mbarrier, decode<BulkMode>(request.instruction.modifiers).op, plan.type}};
    for (Monitor* monitor : monitors_) monitor->touching(touch);
  }
}

// Returns the state before.
MbarrierState AsyncPort::signal(Thread thread, Place mbarrier, const MbarrierChange& change, bool by_copy) {
  std::optional<Touch::Async> async;
  if (by_copy) async = {thread.lane, mbarrier.address()};
  announce(thread, Touch::Kind::kUpdate, mbarrier, nullptr, async);
  const MbarrierState before = mbarrier.owner.mbarrier(mbarrier.offset), after = before.after(change);
  port_.put(mbarrier.data(), &after, kMbarrierBytes);
  const bool ends_phase = after.parity() != before.parity();
  if (ends_phase) mbarrier.owner.wake();
  for (Monitor* monitor : monitors_)
    monitor->signalled(thread.request.block, thread.request.warp, mbarrier.address(), ends_phase);
  return before;
}

void AsyncPort::update_mbarriers(const Request& request) {
  const Instruction& instruction = request.instruction;
  const Opcode opcode = opcode_of(instruction);
  const bool may_be_remote =
      opcode == Opcode::kMbarrierUpdate && std::ranges::none_of(instruction.results, &Operand::is_row);
  for (const unsigned lane : SetBits(request.lanes)) {
    const Thread thread{request, lane};
    const Place mbarrier = mbarrier_of(thread, may_be_remote);
    if (opcode == Opcode::kMbarrierInit) {
      announce(thread, Touch::Kind::kWrite, mbarrier, request.sources + 1);
      port_.put(mbarrier.data(), lane_words(request.sources + 1, 2, lane).data(), kMbarrierBytes);
    } else if (opcode == Opcode::kMbarrierUpdate) {
      const MbarrierChange change =
          decode<MbarrierMode>(instruction.modifiers).change(request.sources[1][lane]);
      const MbarrierState before = signal(thread, mbarrier, change, false);
      request.results[0][lane] = static_cast<std::uint32_t>(before.bits);
      request.results[1][lane] = before.bits >> 32;
    }
  }
}

LaneMask AsyncPort::test_mbarriers(const Request& request) {
  LaneMask failed = 0;
  std::optional<std::uint32_t> observed;
  request.warp.wait = {};
  for (const unsigned lane : SetBits(request.lanes)) {
    const Thread thread{request, lane};
    const Place mbarrier = mbarrier_of(thread, false);
    const bool is_new = observed != mbarrier.offset;
    if (is_new) announce(thread, Touch::Kind::kRead, mbarrier);
    const bool passed = request.block.mbarrier(mbarrier.offset).has_passed(request.sources[1][lane]);
    request.results[0][lane] = passed;
    if (!passed) {
      if (failed == 0) request.warp.wait = {Wait::Kind::kPhase, request.warp.pc, mbarrier.offset};
      failed |= bit(lane);
    } else if (is_new) {
      observed = mbarrier.offset;
      for (Monitor* monitor : monitors_) monitor->observed(request.block, request.warp, mbarrier.address());
    }
  }
  return failed;
}

void AsyncPort::store(const Request& request) {
  const Access& access = request.instruction.access;
  const bool reduces = access.kind == AccessKind::kReduce;
  for (const unsigned lane : SetBits(request.lanes)) {
    const Thread thread{request, lane};
    const Place place = locate(thread, request.sources[0][lane] + access.offset, access.bytes, true);
    const Place mbarrier{place.owner, locate(thread, request.sources[1][lane], kMbarrierBytes, true).offset};
    announce(thread, reduces ? Touch::Kind::kUpdate : Touch::Kind::kWrite, place, nullptr,
             Touch::Async{lane, mbarrier.address(), access.atomic_op, access.atomic_type});
    Words old{};
    std::memcpy(old.data(), place.data(), access.bytes);
    const Words data = lane_words(request.sources + 2, access.data_words(), lane);
    port_.put(place.data(), (reduces ? updated(access, old, data, {}) : data).data(), access.bytes);
    signal(thread, mbarrier, {.bytes = -access.bytes}, true);
  }
}

TensorMapBytes AsyncPort::read_map(Thread thread, const BulkCopy& copy) const {
  TensorMapBytes map{};
  if (copy.mode.dimensions == 0) return map;
  const WarpState& warp = thread.request.warp;
  check_tensor_map_address(copy, warp.identity, thread.lane, warp.pc, memory_);
  port_.read_for_copy(copy.far, std::as_writable_bytes(std::span(map)));
  return map;
}

void AsyncPort::copy(const Request& request) {
  const bool once = decode<BulkMode>(request.instruction.modifiers).once;
  for (const unsigned lane : SetBits(once ? request.lanes & -request.lanes : request.lanes)) {
    const Thread thread{request, lane};
    const BulkCopy copy = bulk_copy_of(request.instruction, request.sources, lane);
    if (copy.mode.route == BulkRoute::kPrefetch) continue;
    const TensorMapBytes map = read_map(thread, copy);
    const CopyPlan plan = plan_copy(copy, map);
    check_copy(copy, map, plan, request.warp.identity, lane, request.warp.pc, memory_);
    if (copy.mode.route == BulkRoute::kStore) {
      copy_to_global(thread, copy, plan);
      continue;
    }
    for (const unsigned rank : SetBits(copy.ranks & low_bits(launch_.cluster_blocks())))
      copy_to_block(thread, copy, plan, request.block.cluster().blocks()[rank]);
  }
}

void AsyncPort::copy_to_block(Thread thread, const BulkCopy& copy, const CopyPlan& plan, ThreadBlock& owner) {
  ThreadBlock& own = thread.request.block;
  const Place mbarrier{owner, locate(thread, copy.mbarrier, kMbarrierBytes, false).offset};
  const bool loads = copy.mode.route == BulkRoute::kLoad;
  announce(thread, Touch::Kind::kRead, loads ? Space::kGlobal : Space::kShared, own, plan, true,
           mbarrier.address());
  announce(thread, copy.mode.reduces ? Touch::Kind::kUpdate : Touch::Kind::kWrite, Space::kShared, owner,
           plan, false, mbarrier.address());
  for (const Granule& granule : plan.granules) {
    std::byte* const to = owner.shared() + granule.offset;
    Words value{};
    if (loads) {
      if (granule.bytes != 0) port_.read_for_copy(granule.far, first_bytes(value, granule.bytes));
      convert_loaded(plan, granule, reinterpret_cast<std::uint8_t*>(value.data()));
    } else {
      const std::byte* const from = own.shared() + offset_in_block(granule.far);
      std::memcpy(value.data(), copy.mode.reduces ? to : from, kGranuleBytes);
      if (copy.mode.reduces) reduce_granule(copy.mode.op, plan, first_bytes(value, kGranuleBytes), from);
    }
    port_.put(to, value.data(), kGranuleBytes);
  }
  signal(thread, mbarrier, {.bytes = -static_cast<std::int32_t>(plan.granules.size() * kGranuleBytes)}, true);
}

void AsyncPort::copy_to_global(Thread thread, const BulkCopy& copy, const CopyPlan& plan) {
  ThreadBlock& own = thread.request.block;
  announce(thread, Touch::Kind::kRead, Space::kShared, own, plan, false, {});
  announce(thread, copy.mode.reduces ? Touch::Kind::kUpdate : Touch::Kind::kWrite, Space::kGlobal, own, plan,
           true, {});
  for (const Granule& granule : plan.granules) {
    if (granule.bytes == 0) continue;
    const std::byte* const from = own.shared() + granule.offset;
    Words words{};
    const std::span<std::byte> value = first_bytes(words, granule.bytes);
    if (copy.mode.reduces) {
      port_.read_for_copy(granule.far, value);
      reduce_granule(copy.mode.op, plan, value, from);
    } else {
      std::memcpy(value.data(), from, value.size());
    }
    port_.write_for_copy(granule.far, value);
  }
}

}  // namespace heddle::reference
