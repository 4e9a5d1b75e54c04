#include "isa/reference/race_finder.h"

#include <algorithm>
#include <fmt/core.h>

#include "isa/machine/instruction_table.h"
#include "isa/machine/places.h"
#include "isa/machine/warpgroup.h"

namespace heddle::reference {
namespace {

bool is_opcode(const Instruction& instruction, Opcode opcode) {
  return instruction.action == Action::kWarpgroup && opcode_of(instruction) == opcode;
}

// "the ld.shared.u32 at line 11"
std::string instruction_text(const Kernel& kernel, std::uint32_t pc) {
  return fmt::format("the {} at {}", ptx_opcode(kernel, pc), ptx_line(kernel, pc));
}

KernelError sanitizer_finding(const WarpIdentity& warp, unsigned lane, std::uint32_t pc,
                              const std::string& what, const std::string& note) {
  return {FaultKind::kSanitizer, thread_error(warp, lane, pc, what) + "\n  note: " + note};
}

bool touches_accumulators(const Instruction& instruction, const Instruction& product) {
  const unsigned count = decode<WarpgroupMode>(product.modifiers).accumulators();
  const auto is_one = [&](const Operand& operand) {
    return operand.is_row() && operand.value - product.target < count;
  };
  return std::ranges::any_of(instruction.sources, is_one) || std::ranges::any_of(instruction.results, is_one);
}

// Heddle's compiler puts a wait before an instruction that touches a product's registers too early.
bool is_compilers_wait(const Kernel& kernel, std::uint32_t pc) {
  const Instruction& instruction = kernel.code[pc];
  return kernel.kind == CodeKind::kPtx && is_opcode(instruction, Opcode::kGmmaWait) &&
         instruction.origin < kernel.origins.size() && kernel.origins[instruction.origin].ptx_line != 0 &&
         !ptx_opcode(kernel, pc).starts_with("wgmma");
}

std::string missing_wait(const Ordering& ordering, const Stamp& stamp, const Kernel& kernel) {
  if (ordering.kind_of(stamp) == Ordering::Agent::kProducts) return "wgmma.wait_group for its group";
  if (ordering.kind_of(stamp) == Ordering::Agent::kMbarrier) {
    return fmt::format("wait for its phase of the mbarrier at shared address {:#x}",
                       offset_in_block(ordering.mbarrier_of(stamp)));
  }
  const bool is_bulk = kernel.code[stamp.pc].action == Action::kBulkCopy;
  return is_bulk ? "cp.async.bulk.wait_group for its group" : "cp.async.wait_group for its group";
}

}  // namespace

RaceFinder::RaceFinder(const Launch& launch, Divergence divergence)
    : launch_(launch),
      kernel_(*launch.kernel),
      // ptxas drops a __syncwarp where it knows the lanes to run together.
      lockstep_(divergence == Divergence::kLockstep || kernel_.kind == CodeKind::kSass),
      granule_(granule_bytes(kernel_)) {}

void RaceFinder::block_started(const ThreadBlock& block) {
  OrderedMonitor::block_started(block);
  if (block.slot() >= blocks_.size()) blocks_.resize(block.slot() + 1);
  BlockState& state = blocks_[block.slot()];
  state.cells.clear();
  state.visits.clear();
  state.products.assign(launch_.warps_per_block(), {});
}

void RaceFinder::block_ended(const ThreadBlock& block) {
  const Ordering& ordering = ordering_of(block);
  const unsigned warps = launch_.warps_per_block();
  for (const auto& [agent, visit] : blocks_[block.slot()].visits) {
    bool known = false;
    for (unsigned warp = 0; warp < warps; ++warp) known |= ordering.knows(block.rank() * warps + warp, visit);
    if (!known) throw late_visit(block, visit);
  }
}

void RaceFinder::executing(const ThreadBlock& block, const WarpState& warp, const Instruction& instruction,
                           LaneMask lanes) {
  BlockState& state = blocks_[block.slot()];
  std::deque<std::uint32_t>& products = state.products[warp.identity.warp_in_block];
  if (lanes != 0 && !products.empty()) check_accumulators(warp, products, lanes);
  OrderedMonitor::executing(block, warp, instruction, lanes);

  Ordering& ordering = ordering_of(block);
  const unsigned number = ordering.number(block, warp);
  if (lanes != 0 && is_opcode(instruction, Opcode::kGmma)) products.push_back(warp.pc);
  while (products.size() > ordering.started_products(number) - ordering.finished_products(number))
    products.pop_front();
  if (lanes != 0 && instruction.action == Action::kExit) state.exit_pc = warp.pc;
  const bool joins_lanes = instruction.action == Action::kWarpSync ||
                           (instruction.action == Action::kFence && !is_in_library(warp)) ||
                           (instruction.form != nullptr && instruction.form->is(Form::kCollective));
  if (joins_lanes) ordering.tick(number);
}

void RaceFinder::check_accumulators(const WarpState& warp, const std::deque<std::uint32_t>& products,
                                    LaneMask lanes) const {
  const Instruction& instruction = kernel_.code[warp.pc];
  const auto product = std::find_if(products.rbegin(), products.rend(), [&](std::uint32_t pc) {
    return touches_accumulators(instruction, kernel_.code[pc]);
  });
  if (product == products.rend() && !is_compilers_wait(kernel_, warp.pc)) return;
  throw sanitizer_finding(
      warp.identity, std::countr_zero(lanes), warp.pc,
      ptx_opcode(kernel_, warp.pc) + " uses a register of a wgmma that may not have finished",
      fmt::format("that is {}, and no wgmma.wait_group for its group lies between the two",
                  instruction_text(kernel_, product == products.rend() ? products.back() : *product)));
}

void RaceFinder::touching(const Touch& touch) {
  if (touch.space == Space::kLocal) return;
  Ordering& ordering = ordering_of(touch.block);
  if (touch.space == Space::kShared) {
    if (&touch.owner != &touch.block) note_visit(ordering, touch);
    look_for_races(ordering, touch);
  }
  if (launch_.shared_bytes() != 0) synchronize(ordering, touch);
}

// The fences and atomics inside printf and malloc promise the caller nothing.
bool RaceFinder::is_in_library(const WarpState& warp) const {
  return ptx_opcode(kernel_, warp.pc).starts_with("call");
}

void RaceFinder::note_visit(Ordering& ordering, const Touch& touch) {
  const Stamp visit = ordering.stamp(touch, std::countr_zero(touch.lanes));
  if (touch.owner.live() == 0) throw late_visit(touch.owner, visit);
  blocks_[touch.owner.slot()].visits[visit.agent] = visit;
}

// Volatile and atomic accesses pass order on, as flags and locks do.
void RaceFinder::synchronize(Ordering& ordering, const Touch& touch) const {
  if (touch.instruction.action != Action::kMemory) return;
  if (!touch.instruction.access.synchronizing && touch.kind != Touch::Kind::kUpdate) return;
  if (is_in_library(touch.warp)) return;
  const unsigned warp = ordering.number(touch.block, touch.warp);
  const std::uint64_t block = touch.space == Space::kShared ? touch.owner.rank() << kRankShift : 0;
  for (const unsigned lane : SetBits(touch.lanes)) {
    const std::uint64_t place =
        (block + touch.address(lane)) / 8;  // a flag may be written and read by halves
    if (touch.kind != Touch::Kind::kWrite) ordering.acquire(warp, place);
    if (touch.kind != Touch::Kind::kRead) ordering.release(warp, place);
  }
  ordering.tick(warp);
}

void RaceFinder::look_for_races(Ordering& ordering, const Touch& touch) {
  Shadow<Cell>& cells = blocks_[touch.owner.slot()].cells;
  const unsigned warp = ordering.number(touch.block, touch.warp);
  for (const unsigned lane : SetBits(touch.lanes)) {
    const Stamp now = ordering.stamp(touch, lane);
    const auto is_ordered = [&](const Stamp& earlier) {
      if (!earlier.exists() || earlier.agent != warp) return ordering.orders(earlier, now);
      return lockstep_ || earlier.lane == now.lane || earlier.clock < ordering.time_of(warp);
    };
    const auto is_harmless = [&](const Stamp& earlier) {
      return is_ordered(earlier) ||
             (now.synchronizing != 0 && (earlier.synchronizing != 0 || earlier.agent == warp));
    };
    for (unsigned offset = 0; offset < touch.bytes; offset += granule_) {
      Cell& cell = cells[(touch.address(lane) + offset) / granule_];
      std::optional<std::uint32_t> value;
      if (touch.data != nullptr) value = touch.stored(lane, offset, granule_);
      if (value && value == cell.value && cell.writes.unordered(is_ordered) != nullptr) continue;
      if (const Stamp* other = cell.writes.unordered(is_harmless))
        throw race(ordering, touch, lane, offset, *other, true);
      if (touch.kind == Touch::Kind::kRead) {
        cell.reads.record(now, is_ordered);
        continue;
      }
      if (value && value == cell.value) continue;  // a store that changes nothing disturbs nobody
      if (const Stamp* other = cell.reads.unordered(is_harmless))
        throw race(ordering, touch, lane, offset, *other, false);
      cell.writes.record(now, is_ordered);
      cell.value = value;
    }
  }
}

KernelError RaceFinder::race(const Ordering& ordering, const Touch& touch, unsigned lane, unsigned offset,
                             const Stamp& other, bool wrote) const {
  const Cluster& cluster = touch.block.cluster();
  const auto of_block = [&](std::uint32_t rank) {
    return rank == touch.block.rank()
               ? ""
               : " of block " + coordinates_text(block_of(launch_, cluster.index(), rank));
  };
  const std::string what =
      fmt::format("race in shared memory: {} {} address {:#x}{}", ptx_opcode(kernel_, touch.warp.pc),
                  touch.kind == Touch::Kind::kRead ? "reads" : "writes", touch.address(lane) + offset,
                  of_block(touch.owner.rank()));
  const std::string who = thread_text(launch_, other.warp, other.lane) + of_block(other.rank);
  const bool is_same_warp = ordering.issuer(other) == ordering.number(touch.block, touch.warp);
  const char* barrier = is_same_warp                       ? "__syncwarp()"
                        : other.rank != touch.block.rank() ? "cluster barrier or mbarrier"
                        : touch.async && touch.async->mbarrier && !touch.on_mbarrier
                            ? "__syncthreads() or mbarrier"
                            : "__syncthreads()";
  std::string note;
  if (ordering.kind_of(other) == Ordering::Agent::kWarp) {
    note = fmt::format("{} {} it with {}, and no {} lies between the two", who, wrote ? "wrote" : "read",
                       instruction_text(kernel_, other.pc), barrier);
  } else {
    const bool needs_barrier = !is_same_warp && ordering.kind_of(other) != Ordering::Agent::kMbarrier;
    note =
        fmt::format("{} started {}, which may still be {} it: no {}{} lies between the two", who,
                    instruction_text(kernel_, other.pc), wrote ? "writing" : "reading",
                    missing_wait(ordering, other, kernel_), needs_barrier ? ", followed by a barrier," : "");
  }
  return sanitizer_finding(touch.warp.identity, touch.thread(lane), touch.warp.pc, what, note);
}

KernelError RaceFinder::late_visit(const ThreadBlock& owner, const Stamp& visit) const {
  Cluster& cluster = owner.cluster();
  return sanitizer_finding(
      cluster.blocks()[visit.rank].warps()[visit.warp].identity, visit.lane, visit.pc,
      fmt::format("{} reaches into the shared memory of block {}, which may have exited",
                  ptx_opcode(kernel_, visit.pc),
                  coordinates_text(block_of(launch_, cluster.index(), owner.rank()))),
      fmt::format("that block ends at {}, and no cluster barrier or mbarrier makes it wait for this access",
                  ptx_line(kernel_, blocks_[owner.slot()].exit_pc)));
}

}  // namespace heddle::reference
