#include "isa/reference/timing_analysis.h"

#include <algorithm>
#include <array>

#include "isa/machine/address_range.h"
#include "isa/machine/instruction_table.h"
#include "isa/machine/warpgroup.h"

namespace heddle::reference {
namespace {

LaneMask all_if(bool condition) { return condition ? kAllLanes : 0; }

bool depends_on_placement(const Operand& operand) {
  const auto special = static_cast<SpecialRegister>(operand.value);
  return operand.kind == Operand::Kind::kSpecial &&
         (special == SpecialRegister::kSm || special == SpecialRegister::kWarpSlot ||
          special == SpecialRegister::kVirtualId || is_clock(special));
}

bool is_phase_test(const Instruction& instruction) {
  return instruction.action == Action::kMbarrier && opcode_of(instruction) == Opcode::kMbarrierTest;
}

// How many of the first sources say where an instruction reads or writes.
std::size_t count_address_words(const Instruction& instruction) {
  if (instruction.action == Action::kStoreAsync) return 2;
  if (instruction.action == Action::kBulkCopy) return instruction.sources.size();
  if (instruction.action != Action::kMemory) return 0;
  const Access& access = instruction.access;
  return access.kind == AccessKind::kCopyAsync ? instruction.sources.size() : access.address_words();
}

// Returns what the launch writes, and leaves memory as it was.
Journal::Image try_launch(const Launch& launch, GlobalMemory& memory, const ReferenceOptions& options,
                          PhaseTests tests, Monitor* monitor = nullptr) {
  Journal journal(memory);
  const std::array<Monitor*, 2> monitors{&journal, monitor};
  try {
    run_monitored(launch, memory, options, std::span(monitors).first(monitor == nullptr ? 1 : 2), tests);
  } catch (const KernelError&) {
    journal.restore(journal.before());
    throw;
  }
  Journal::Image written = journal.snapshot();
  journal.restore(journal.before());
  return written;
}

// Whether any order of such atomics leaves the same value.
bool commutes(AtomicOp op, AtomicType type) {
  return type <= AtomicType::kSigned && op != AtomicOp::kExchange && op != AtomicOp::kCompareAndSwap &&
         op != AtomicOp::kIncrement && op != AtomicOp::kDecrement;
}

// The lanes that store different values at one address: hardware does not say which wins.
LaneMask colliding_lanes(const Touch& touch) {
  if (touch.async) return 0;
  LaneMask colliding = 0;
  for (const unsigned lane : SetBits(touch.lanes)) {
    for (const unsigned other : SetBits(touch.lanes & low_bits(lane))) {
      if (touch.address(other) != touch.address(lane)) continue;
      bool same = touch.data != nullptr;
      for (unsigned offset = 0; same && offset < touch.bytes; ++offset) {
        same = touch.stored(lane, offset, 1) == touch.stored(other, offset, 1);
      }
      if (!same) colliding |= bit(lane) | bit(other);
    }
  }
  return colliding;
}

}  // namespace

TimingAnalysis::TimingAnalysis(const Launch& launch, GlobalMemory& memory, const ReferenceOptions& options,
                               const Journal& journal)
    : launch_(launch), memory_(memory), journal_(journal), granule_(granule_bytes(*launch.kernel)) {
  journal.restore(journal.before());
  const bool has_tests = std::ranges::any_of(launch.kernel->code, is_phase_test);
  if (has_tests && !tests_matter(memory, options)) return;
  unsure_tests_ = true;
  analyse(memory, options, PhaseTests::kPrompt);
}

// Returns what the launch writes, and leaves memory as it was.
Journal::Image TimingAnalysis::analyse(GlobalMemory& memory, const ReferenceOptions& options,
                                       PhaseTests tests) {
  Journal::Image written;
  do {
    learned_ = false;
    global_.clear();
    written = try_launch(launch_, memory, options, tests, this);
  } while (learned_);
  return written;
}

// How often a test of an mbarrier fails depends on timing, but most kernels only try again. So the analysis
// takes the answers to be sure, unless other answers change a byte that it then holds to be sure.
bool TimingAnalysis::tests_matter(GlobalMemory& memory, ReferenceOptions options) try {
  constexpr std::uint64_t kSpareInstructions = 1 << 20;
  const Journal::Image patient = analyse(memory, options, PhaseTests::kPatient);
  options.max_cycles = instructions_ + kSpareInstructions;
  return std::ranges::any_of(std::array{PhaseTests::kPrompt, PhaseTests::kReluctant}, [&](PhaseTests tests) {
    const Journal::Image other = try_launch(launch_, memory, options, tests);
    return !std::ranges::equal(patient, other, [&](const auto& page, const auto& other_page) {
      if (page.first != other_page.first) return false;
      for (std::size_t at = 0; at < Journal::kPageBytes; ++at) {
        if (page.second[at] != other_page.second[at] && !is_unsure(page.first + at)) return false;
      }
      return true;
    });
  });
} catch (const KernelError&) {
  return true;
}

bool TimingAnalysis::is_unsure(std::uint64_t address) const {
  const GlobalMemory::Allocation* allocation = memory_.find(address);
  const auto scattered = scattered_.find(allocation == nullptr ? 0 : allocation->address);
  if (scattered != scattered_.end() && scattered->second) return true;
  const Cell* cell = global_.find(address / granule_);
  return cell != nullptr && cell->written ? cell->unsure : any_astray_;
}

std::optional<Stamp> TimingAnalysis::writer(std::uint64_t address) const {
  const Cell* cell = global_.find(address / granule_);
  if (cell == nullptr || !cell->written) return std::nullopt;
  return cell->updated_last ? cell->updates[0] : cell->stores[0];
}

void TimingAnalysis::learn(bool& fact) {
  learned_ = learned_ || !fact;
  fact = true;
}

void TimingAnalysis::lead_astray(WarpTaint& warp) { warp.astray = any_astray_ = true; }

void TimingAnalysis::block_started(const ThreadBlock& block) {
  if (block.slot() >= blocks_.size()) blocks_.resize(block.slot() + 1);
  BlockState& state = blocks_[block.slot()];
  OrderedMonitor::block_started(block);
  state.shared.clear();
  state.sure_local.clear();
  state.warps.assign(launch_.warps_per_block(), {.rows = std::vector(launch_.kernel->rows(), kAllLanes)});
  state.unsure_votes = false;
}

void TimingAnalysis::executing(const ThreadBlock& block, const WarpState& warp,
                               const Instruction& instruction, LaneMask lanes) {
  OrderedMonitor::executing(block, warp, instruction, lanes);
  ++instructions_;
  BlockState& state = blocks_[block.slot()];
  WarpTaint& taint = state.warps[warp.identity.warp_in_block];
  const auto unsure_in = [&](const Operand& operand) {
    LaneMask unsure = all_if(depends_on_placement(operand));
    for_each_row(operand, launch_.kernel->registers, [&](std::uint32_t row) { unsure |= taint.rows[row]; });
    return unsure;
  };
  const bool is_memory = instruction.action == Action::kMemory;
  const std::size_t address_words = count_address_words(instruction);
  unsure_addresses_ = unsure_data_ = all_if(taint.astray);
  for (std::size_t index = 0; index < instruction.sources.size(); ++index) {
    const bool is_index =
        instruction.access.addressing == Addressing::kIndexed && index + 1 == instruction.sources.size();
    (index < address_words || is_index ? unsure_addresses_ : unsure_data_) |=
        unsure_in(instruction.sources[index]) & lanes;
  }
  const LaneMask unsure_guard = unsure_in(instruction.guard) & warp.paths.active();
  LaneMask unsure = unsure_guard | unsure_addresses_ | unsure_data_;

  if (instruction.action == Action::kBarrier) {
    state.unsure_votes = state.unsure_votes || unsure != 0;
    if (unsure_guard != 0) lead_astray(taint);
  } else if (redirects(instruction.action) ? unsure != 0 : address_words != 0 && unsure_guard != 0) {
    lead_astray(taint);
    unsure = unsure_addresses_ = unsure_data_ = kAllLanes;
  }
  if (instruction.action == Action::kBarrierResult) unsure |= all_if(state.unsure_votes);
  if (instruction.action == Action::kMbarrier) {
    // A state depends on the order of the arrivals, but a test reads only its parity.
    unsure = !is_phase_test(instruction) || unsure_tests_ ? kAllLanes : unsure_guard | all_if(taint.astray);
  }
  if (instruction.action == Action::kWarpgroup && opcode_of(instruction) == Opcode::kGmma && lanes != 0)
    taint_accumulators(taint, warp, instruction, unsure != 0);
  const bool mixes_lanes = is_memory ? moves_matrices(instruction.access)
                                     : instruction.form != nullptr && instruction.form->is(Form::kCollective);
  if (mixes_lanes) {
    unsure = all_if(unsure != 0);
    unsure_data_ = all_if(unsure_data_ != 0);
  }
  for (const Operand& result : instruction.results) {
    for_each_row(result, launch_.kernel->registers, [&](std::uint32_t row) {
      taint.rows[row] = (taint.rows[row] & ~lanes) | (unsure & (lanes | unsure_guard));
    });
  }
}

void TimingAnalysis::taint_accumulators(WarpTaint& taint, const WarpState& warp,
                                        const Instruction& instruction, bool unsure) {
  const Operand& flag = instruction.sources[kGmmaAdds];
  const bool adds = ((flag.is_row() ? warp.registers[flag.value][0] : flag.value) != 0) != flag.negate;
  const unsigned count = decode<WarpgroupMode>(instruction.modifiers).accumulators();
  for (LaneMask& row : std::span(taint.rows).subspan(instruction.target, count))
    row = (adds ? row : 0) | all_if(unsure);
}

void TimingAnalysis::touching(const Touch& touch) {
  if (touch.on_mbarrier) return;
  BlockState& state = blocks_[touch.block.slot()];
  if (touch.async) {
    // The pieces of such an access are not told apart.
    unsure_addresses_ = all_if(unsure_addresses_ != 0);
    unsure_data_ = all_if(unsure_data_ != 0);
    if (touch_cells(touch) == 0 || touch.kind != Touch::Kind::kRead) return;
    unsure_data_ = kAllLanes;
    if (touch.instruction.action == Action::kWarpgroup)
      taint_accumulators(state.warps[touch.warp.identity.warp_in_block], touch.warp, touch.instruction, true);
    return;
  }
  LaneMask unsure = touch.space == Space::kLocal ? touch_local(state, touch) : touch_cells(touch);
  if (moves_matrices(touch.instruction.access)) unsure = all_if(unsure != 0);
  unsure_data_ |= unsure;  // for the second half of a copy
  for (const Operand& result : touch.instruction.results) {
    if (result.is_row()) state.warps[touch.warp.identity.warp_in_block].rows[result.value] |= unsure;
  }
}

// Both return the lanes that read an unsure value.
LaneMask TimingAnalysis::touch_local(BlockState& state, const Touch& touch) {
  const unsigned warp = touch.warp.identity.warp_in_block;
  if (touch.kind != Touch::Kind::kRead && (unsure_addresses_ & touch.lanes) != 0)
    lead_astray(state.warps[warp]);
  LaneMask unsure = 0;
  for (const unsigned lane : SetBits(touch.lanes)) {
    const std::uint64_t address =
        (warp * kWarpSize + lane) * local_stride(*launch_.kernel) + touch.address(lane);
    for (unsigned offset = 0; offset < touch.bytes; offset += granule_) {
      bool& sure = state.sure_local[(address + offset) / granule_];
      if (touch.kind != Touch::Kind::kRead) {
        sure = (unsure_data_ & bit(lane)) == 0;
      } else if (!sure) {
        unsure |= bit(lane);
      }
    }
  }
  return unsure;
}

LaneMask TimingAnalysis::touch_cells(const Touch& touch) {
  Ordering& ordering = ordering_of(touch.block);
  const bool shared = touch.space == Space::kShared;
  const bool reads = touch.kind == Touch::Kind::kRead;
  bool& scattered = shared ? scattered_shared_
                           : scattered_[memory_.find(touch.address(std::countr_zero(touch.lanes)))->address];
  if (!reads && (unsure_addresses_ & touch.lanes) != 0) learn(scattered);
  if (scattered) return reads || touch.kind == Touch::Kind::kUpdate ? touch.lanes : 0;

  const LaneMask unsure_data =
      unsure_data_ | (touch.kind == Touch::Kind::kWrite ? colliding_lanes(touch) : 0);
  LaneMask unsure = touch.kind == Touch::Kind::kUpdate ? touch.lanes : 0;
  for (const unsigned lane : SetBits(touch.lanes)) {
    const std::uint64_t address = touch.address(lane);
    if (!shared && !journal_.before().contains(address - address % Journal::kPageBytes))
      continue;  // never written
    const Stamp now = ordering.stamp(touch, lane);
    for (unsigned offset = 0; offset < touch.bytes; offset += granule_) {
      const std::uint64_t index = (address + offset) / granule_;
      Cell& cell = (shared ? blocks_[touch.owner.slot()].shared : global_)[index];
      bool& contended = (shared ? contended_shared_ : contended_global_)[index];
      if (shared && !cell.written) cell.unsure = true;
      if (!reads) {
        write(cell, contended, ordering, now, touch, (unsure_data & bit(lane)) != 0);
      } else if (read(cell, ordering, now) || contended) {
        unsure |= bit(lane);
      }
    }
  }
  return unsure;
}

// Returns whether the value is unsure.
bool TimingAnalysis::read(Cell& cell, const Ordering& ordering, const Stamp& now) {
  const auto is_ordered = [&](const Stamp& earlier) { return ordering.orders(earlier, now); };
  cell.reads.record(now, is_ordered);
  return cell.unsure || cell.stores.unordered(is_ordered) != nullptr ||
         cell.updates.unordered(is_ordered) != nullptr;
}

void TimingAnalysis::write(Cell& cell, bool& contended, const Ordering& ordering, const Stamp& now,
                           const Touch& touch, bool unsure) {
  const auto is_ordered = [&](const Stamp& earlier) { return ordering.orders(earlier, now); };
  if (cell.reads.unordered(is_ordered) != nullptr) learn(contended);
  unsure = unsure || cell.stores.unordered(is_ordered) != nullptr;
  const bool meets_update = cell.updates.unordered(is_ordered) != nullptr;
  cell.written = true;
  cell.updated_last = touch.kind == Touch::Kind::kUpdate;
  if (!cell.updated_last) {
    cell.unsure = unsure || meets_update;
    return cell.stores.record(now, is_ordered);
  }
  const Access& access = touch.instruction.access;
  const AtomicOp op = touch.async ? touch.async->op : access.atomic_op;
  const AtomicType type = touch.async ? touch.async->type : access.atomic_type;
  const bool is_alike = cell.op == op && cell.type == type;
  cell.unsure = cell.unsure || unsure || !commutes(op, type) || (meets_update && !is_alike);
  cell.op = op;
  cell.type = type;
  cell.updates.record(now, is_ordered);
}

}  // namespace heddle::reference
