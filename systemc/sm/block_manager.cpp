#include "systemc/sm/block_manager.h"

#include <algorithm>

namespace heddle {

void BlockManager::tick() {
  if (fault_.cause == FaultCause::kNone && !fault_i.read().empty()) {
    fault_ = std::ranges::min(fault_i.read(), {}, &FaultReport::warp);
  }
  if (fault_.cause != FaultCause::kNone) {
    if (!fault_sent_ && end_o.ready()) {
      end_o.push({.fault = fault_});
      fault_sent_ = true;
    }
    return;
  }

  const bool was_active = blocks_ != 0;
  for (const Warps& halted : halted_i.read()) {
    for (unsigned slot : SetBits(blocks_)) stopped_[slot] |= block_warps_[slot] & halted.warps;
  }
  for (const Warps& triggered : trigger_i.read()) trigger(triggered.warps);
  for (const Warps& drained : drained_i.read()) retire(drained.warps);
  if (ended_ != 0 && end_o.ready()) {
    const auto slot = static_cast<std::uint8_t>(std::countr_zero(ended_));
    end_o.push({slot, stopped_[slot]});
    ended_ &= ended_ - 1;
    untold_ &= ~bit(slot);
    if ((ended_ | untold_) != 0) stay_awake();
  } else if (untold_ != 0 && end_o.ready()) {
    end_o.push({.block_slot = static_cast<std::uint8_t>(std::countr_zero(untold_)), .triggered = true});
    untold_ &= untold_ - 1;
    if (untold_ != 0) stay_awake();
  }
  if (const BlockStart* block = start_i.peek()) start_next_warp(*block);
  if (was_active != (blocks_ != 0)) activity_o.send({!was_active});
}

void BlockManager::start_next_warp(const BlockStart& block) {
  if (names_only_launch(block.kind)) {
    (block.kind == StartKind::kHalt ? halt_o : release_o).send({warps_of_launch(block.kernel.launch)});
    return start_i.pop();
  }
  const bool first = unstarted_ == 0;
  if (first) {
    const unsigned slot = block.block_slot;
    unstarted_ = block_warps_[slot] = block.kind == StartKind::kResume ? block.stopped : block.warp_slots;
    launches_[slot] = block.kernel.launch;
    stopped_[slot] = 0;
    triggered_ &= ~bit(slot);
  }
  const unsigned warp = std::countr_zero(unstarted_);
  const unsigned warp_in_block = count_ones(block.warp_slots & low_bits(warp));
  const WarpStart& start = warp_o.send() = {
      .kernel = block.kernel,
      .block_index = block.block_index,
      .shared_base = block.shared_base,
      .lanes = static_cast<LaneMask>(low_bits(block.kernel.threads() - warp_in_block * kWarpSize)),
      .sm = static_cast<std::uint16_t>(context().index),
      .warp = static_cast<std::uint8_t>(warp),
      .warp_in_block = static_cast<std::uint8_t>(warp_in_block),
      .block_slot = block.block_slot,
      .kind = block.kind,
      .first = first,
      .last = std::has_single_bit(unstarted_),
      .cluster = block.cluster};
  monitor().warp_started(now(), start);
  set_resident(resident_ | bit(warp), blocks_ | bit(block.block_slot));

  unstarted_ &= unstarted_ - 1;
  if (unstarted_ == 0) {
    start_i.pop();
  } else {
    stay_awake();
  }
}

WarpMask BlockManager::warps_of_launch(std::uint64_t launch) const {
  WarpMask warps = 0;
  for (unsigned slot : SetBits(blocks_)) warps |= launches_[slot] == launch ? block_warps_[slot] : 0;
  return warps;
}

void BlockManager::trigger(WarpMask warps) {
  for (unsigned slot : SetBits(blocks_ & ~triggered_)) {
    if ((block_warps_[slot] & warps) == 0) continue;
    triggered_ |= bit(slot);
    untold_ |= bit(slot);
  }
}

void BlockManager::retire(WarpMask warps) {
  monitor().warps_finished(now(), warps);
  for (unsigned slot : SetBits(blocks_)) {
    if ((block_warps_[slot] &= ~warps) == 0) ended_ |= bit(slot);
  }
  set_resident(resident_ & ~warps, blocks_ & ~ended_);
}

void BlockManager::set_resident(WarpMask warps, std::uint32_t blocks) {
  const Cycle cycles = now() - std::exchange(counted_to_, now());
  if (blocks_ != 0) active_cycles_ += cycles;
  warp_cycles_ += cycles * count_ones(resident_);
  resident_ = warps;
  blocks_ = blocks;
}

void BlockManager::check_inputs() const {
  for (const Warps& drained : drained_i.read())
    require((drained.warps & ~resident_) == 0, "drained_i", "this warp slot holds no warp");
  const BlockStart* block = start_i.peek();
  if (block == nullptr || names_only_launch(block->kind)) return;
  require(count_ones(block->warp_slots) == block->kernel.warps() && block->warp_slots != 0, "start_i",
          "warp_slots must have a bit for each warp of the block");
  require(block->kind != StartKind::kResume || block->stopped != 0, "start_i", "no warp is there to resume");
  require(
      unstarted_ != 0 || ((block->warp_slots & resident_) == 0 && (blocks_ & bit(block->block_slot)) == 0),
      "start_i", "the block's slot, or one of its warp slots, is still in use");
}

void BlockManager::show(SignalSink& sink) const {
  sink.bits("blocks", kMaxBlocks, blocks_);
  sink.bits("warps", kMaxWarps, resident_);
}

void BlockManager::report(Counters& counters) const {
  const Cycle uncounted = blocks_ != 0 ? now() - counted_to_ : 0;
  counters.add("sm_active_cycles", active_cycles_ + uncounted);
  counters.add("scheduler_cycles", (active_cycles_ + uncounted) * schedulers());
  counters.add("active_warp_cycles", warp_cycles_ + uncounted * count_ones(resident_));
}

}  // namespace heddle
