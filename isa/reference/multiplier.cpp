#include "isa/reference/multiplier.h"

#include <algorithm>
#include <cstring>
#include <fmt/core.h>

#include "isa/machine/address_range.h"
#include "isa/machine/places.h"

namespace heddle::reference {
namespace {

unsigned quarter_of(const WarpState& warp) { return warp.identity.warp_in_block % kWarpgroupWarps; }
std::uint64_t descriptor_of(const WarpState& warp, unsigned source) {
  return descriptor_in(&warp.product_sources[source]);
}

}  // namespace

bool Multiplier::issue(ThreadBlock& block, WarpState& warp, LaneMask lanes, const Row* sources) {
  const Kernel& kernel = *launch_.kernel;
  if (lanes != kAllLanes) {
    throw KernelError(
        FaultKind::kIllegalInstruction,
        thread_error(warp.identity, std::countr_zero(lanes), warp.pc,
                     fmt::format("only lanes {:#010x} execute {}", lanes, ptx_opcode(kernel, warp.pc))) +
            "\n  note: all 128 threads of a warpgroup must execute it together");
  }
  warp.product_sources.assign(sources, sources + kernel.code[warp.pc].sources.size());
  check_operands(block, warp);
  block.hold(warp, Wait::Kind::kWarpgroup);
  const unsigned first = warp.identity.warp_in_block - quarter_of(warp);
  if (block.missing_in_warpgroup(first) != 0) return false;

  const std::span warps = std::span(block.warps()).subspan(first, kWarpgroupWarps);
  const auto is_alike = [&](const WarpState& other) {
    return other.wait.pc == warp.pc && descriptor_of(other, kGmmaB) == descriptor_of(warp, kGmmaB);
  };
  const std::size_t together = std::ranges::all_of(warps, is_alike) ? kWarpgroupWarps : 1;
  for (std::size_t done = 0; done < kWarpgroupWarps; done += together)
    multiply(block, warps.subspan(done, together));
  for (WarpState& member : warps) block.release(member);
  return true;
}

void Multiplier::check_operands(ThreadBlock& block, const WarpState& warp) {
  const Instruction& instruction = launch_.kernel->code[warp.pc];
  const auto mode = decode<WarpgroupMode>(instruction.modifiers);
  offsets_.clear();
  if (!mode.a_in_registers) list_chunks_of_a(mode, descriptor_of(warp, kGmmaA), quarter_of(warp), offsets_);
  list_chunks_of_b(mode, descriptor_of(warp, kGmmaB), offsets_);
  const std::uint32_t last = std::ranges::max(offsets_);
  if (last + sizeof(Chunk) > round_up(launch_.shared_window_bytes(), kSharedGranule)) {
    throw explain({.kind = FaultKind::kOutOfBounds,
                   .warp = warp.identity,
                   .pc = warp.pc,
                   .space = Space::kShared,
                   .address = last},
                  memory_);
  }
  if (monitors_.empty()) return;
  LaneAddresses addresses{};
  for (std::size_t done = 0; done < offsets_.size(); done += kWarpSize) {
    const std::size_t count = std::min<std::size_t>(kWarpSize, offsets_.size() - done);
    std::copy_n(&offsets_[done], count, addresses.begin());
    const Touch touch{block,
                      block,
                      warp,
                      instruction,
                      Touch::Kind::kRead,
                      Space::kShared,
                      static_cast<LaneMask>(low_bits(count)),
                      sizeof(Chunk),
                      addresses,
                      nullptr,
                      Touch::Async{}};
    for (Monitor* monitor : monitors_) monitor->touching(touch);
  }
}

std::span<const Chunk> Multiplier::fetch(ThreadBlock& block) {
  chunks_.resize(offsets_.size());
  for (std::size_t index = 0; index < offsets_.size(); ++index)
    std::memcpy(&chunks_[index], block.shared() + offsets_[index], sizeof(Chunk));
  return chunks_;
}

// The warps are at one instruction, and share B.
void Multiplier::multiply(ThreadBlock& block, std::span<WarpState> warps) {
  const Instruction& instruction = launch_.kernel->code[warps.front().wait.pc];
  const auto mode = decode<WarpgroupMode>(instruction.modifiers);
  WarpgroupProduct& product = product_ ? *product_ : product_.emplace();
  for (const WarpState& warp : warps) {
    offsets_.clear();
    if (!mode.a_in_registers) list_chunks_of_a(mode, descriptor_of(warp, kGmmaA), quarter_of(warp), offsets_);
    product.load_a(mode, quarter_of(warp), warp.product_sources.data(), fetch(block));
  }
  offsets_.clear();
  list_chunks_of_b(mode, descriptor_of(warps.front(), kGmmaB), offsets_);
  const std::span<const Chunk> b = fetch(block);
  for (std::size_t step = 0; step < mode.steps; ++step) {
    product.load_b(mode, b.subspan(step * mode.step_chunks(), mode.step_chunks()));
    for (const WarpState& warp : warps)
      product.accumulate(quarter_of(warp),
                         warp.registers + instruction.target + step * mode.step_registers());
  }
}

}  // namespace heddle::reference
