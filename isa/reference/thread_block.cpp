#include "isa/reference/thread_block.h"

#include <algorithm>
#include <cstring>
#include <fmt/core.h>
#include <utility>

#include "isa/machine/address_range.h"
#include "isa/machine/driver_constants.h"
#include "isa/machine/places.h"
#include "isa/machine/warpgroup.h"

namespace heddle::reference {

LaunchConstants constants_of(const Launch& launch) {
  LaunchConstants constants;
  const auto bank = std::span(launch.constant_bank).subspan(launch_constants_offset(*launch.kernel) / 4);
  std::memcpy(static_cast<void*>(&constants), bank.data(), std::min(sizeof constants, bank.size_bytes()));
  return constants;
}

ThreadBlock::ThreadBlock(const Launch& launch, Cluster& cluster, std::uint32_t slot, std::uint32_t rank)
    : launch_(launch),
      cluster_(cluster),
      slot_(slot),
      rank_(rank),
      warps_(launch.warps_per_block()),
      registers_(warps_.size() * launch.kernel->rows()),
      shared_(round_up(launch.shared_window_bytes(), kSharedGranule)),
      local_(warps_.size() * kWarpSize * local_stride(*launch.kernel)) {
  const LaunchConstants constants = constants_of(launch);
  const std::uint32_t sms = std::max(constants.sm_count, 1U);
  for (std::uint32_t number = 0; number < warps_.size(); ++number) {
    WarpState& warp = warps_[number];
    const std::uint32_t warp_slot = slot / sms * launch.warps_per_block() + number;
    warp.identity = {.launch = &launch,
                     .warp_in_block = number,
                     .warp_slot = warp_slot % std::max(constants.warp_slots, launch.warps_per_block()),
                     .sm = slot % sms};
    warp.registers = registers_.data() + std::size_t{number} * launch.kernel->rows();
    warp.local = local_.data() + std::size_t{number} * kWarpSize * local_stride(*launch.kernel);
  }
}

void ThreadBlock::start(Dim3 index, Divergence divergence) {
  constexpr std::uint32_t kRegisterUnit = 8;
  if (!registers_.empty()) std::memset(registers_.data(), 0, registers_.size() * sizeof(Row));
  std::fill(shared_.begin(), shared_.end(), std::byte{0});
  for (const unsigned number : SetBits(std::exchange(barriers_in_use_, 0))) barriers_[number] = {};
  live_ = low_bits(warps_.size());
  waiting_ = asleep_ = 0;
  register_pool_ = 0;
  for (WarpState& warp : warps_) {
    warp.identity.block_index = index;
    warp.paths.start(launch_.lanes_of(warp.identity.warp_in_block), divergence);
    warp.pc = 0;
    warp.arrival = {};
    warp.barrier_result = 0;
    warp.executed = 0;
    warp.wait = {};
    warp.may_fail_test = false;
    warp.register_limit =
        round_up(launch_.kernel->registers - launch_.kernel->scratch_registers, kRegisterUnit);
    clear_local(warp);
  }
}

// Most of a stack is never touched.
void ThreadBlock::clear_local(WarpState& warp) const {
  constexpr std::size_t kWidestAccess = 16;
  const std::size_t stride = local_stride(*launch_.kernel);
  const std::size_t first = std::exchange(warp.local_low, ~0U);
  const std::size_t end = std::min(std::exchange(warp.local_high, 0) + kWidestAccess, stride);
  if (first >= end) return;
  for (unsigned lane = 0; lane < kWarpSize; ++lane)
    std::memset(warp.local + lane * stride + first, 0, end - first);
}

MbarrierState ThreadBlock::mbarrier(std::uint32_t offset) const {
  MbarrierState state;
  std::memcpy(&state.bits, &shared_[offset], sizeof state.bits);
  return state;
}

void ThreadBlock::hold(WarpState& warp, Wait::Kind kind) {
  warp.wait = {kind, warp.pc};
  waiting_ |= bit(warp.identity.warp_in_block);
}

void ThreadBlock::release(WarpState& warp) {
  warp.wait = {};
  waiting_ &= ~bit(warp.identity.warp_in_block);
}

WarpSet ThreadBlock::missing_in_warpgroup(unsigned first) const {
  WarpSet missing = 0;
  for (unsigned number = first; number < first + kWarpgroupWarps; ++number) {
    if (number >= warps_.size() || warps_[number].wait.kind != Wait::Kind::kWarpgroup) missing |= bit(number);
  }
  return missing;
}

bool ThreadBlock::set_registers(WarpState& warp, std::uint32_t registers) {
  const std::uint32_t available = register_pool_ + warp.register_limit;
  if (registers > available) {
    warp.wait = {Wait::Kind::kRegisters, warp.pc, registers - warp.register_limit};
    return false;
  }
  warp.wait = {};
  register_pool_ = available - registers;
  if (registers < std::exchange(warp.register_limit, registers)) wake();
  return true;
}

void ThreadBlock::arrive(WarpState& warp) {
  Arrival& arrival = warp.arrival;
  Barrier& barrier = barriers_[arrival.barrier];
  barriers_in_use_ |= bit(arrival.barrier);
  ++barrier.arrivals;
  barrier.expected = arrival.threads / kWarpSize;
  barrier.true_votes += std::exchange(arrival.true_votes, 0);
  barrier.false_votes += std::exchange(arrival.false_votes, 0);
  if (arrival.mode == BarrierMode::kArrive) return;
  barrier.waiting |= bit(warp.identity.warp_in_block);
  waiting_ |= barrier.waiting;
}

std::optional<ThreadBlock::Opening> ThreadBlock::open_barrier() {
  for (const unsigned number : SetBits(barriers_in_use_)) {
    if (barriers_[number].arrivals < expected_at(barriers_[number])) continue;
    const Barrier barrier = std::exchange(barriers_[number], {});
    for (const unsigned released : SetBits(barrier.waiting)) {
      WarpState& warp = warps_[released];
      if (warp.arrival.mode == BarrierMode::kCount) warp.barrier_result = barrier.true_votes;
      if (warp.arrival.mode == BarrierMode::kAll) warp.barrier_result = barrier.false_votes == 0 ? 1 : 0;
      if (warp.arrival.mode == BarrierMode::kAny) warp.barrier_result = barrier.true_votes != 0 ? 1 : 0;
    }
    waiting_ &= ~barrier.waiting;
    barriers_in_use_ &= ~bit(number);
    return Opening{number, barrier.waiting};
  }
  return std::nullopt;
}

std::string ThreadBlock::wait_text(const WarpState& warp) const {
  const Wait& wait = warp.wait;
  if (wait.kind == Wait::Kind::kPhase) return mbarrier_text(wait.detail, mbarrier(wait.detail));
  if (wait.kind == Wait::Kind::kRegisters) {
    return fmt::format("{} more registers a thread, of which the block's pool has {}", wait.detail,
                       register_pool_);
  }
  const WarpSet missing =
      missing_in_warpgroup(warp.identity.warp_in_block / kWarpgroupWarps * kWarpgroupWarps);
  const char* reason = (missing & ~low_bits(warps_.size())) != 0 ? " (the block has too few threads)"
                       : (missing & live_) == 0                  ? " (exited)"
                                                                 : "";
  return fmt::format("the rest of its warpgroup: {}{}", warps_text(missing), reason);
}

void ThreadBlock::list_live_warps(const std::string& cluster_barrier, std::vector<StuckWarp>& stuck) const {
  for (const unsigned number : SetBits(live_)) {
    const WarpState& warp = warps_[number];
    stuck.push_back({warp.identity, warp.pc, warp.paths.active(), "", warp.paths.entries()});
    if (warp.wait.kind != Wait::Kind::kNothing) {
      stuck.back().pc = warp.wait.pc;
      stuck.back().waits_for = warp.wait.kind == Wait::Kind::kCluster ? cluster_barrier : wait_text(warp);
    }
    const Barrier& barrier = barriers_[warp.arrival.barrier];
    if ((barrier.waiting & bit(number)) == 0) continue;
    stuck.back().pc = warp.arrival.pc;
    stuck.back().waits_for = fmt::format("barrier {} ({} of {} threads have arrived)", warp.arrival.barrier,
                                         barrier.arrivals * kWarpSize, expected_at(barrier) * kWarpSize);
  }
}

}  // namespace heddle::reference
