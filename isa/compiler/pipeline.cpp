#include "isa/compiler/pipeline.h"

#include <algorithm>

#include "isa/compiler/backend/passes.h"
#include "isa/compiler/backend/register_budget.h"
#include "isa/compiler/ir/ssa.h"
#include "isa/compiler/ir/tidy.h"
#include "isa/compiler/lower/lower.h"
#include "isa/compiler/optimize/passes.h"
#include "isa/machine/float_environment.h"
#include "isa/support/bits.h"

namespace heddle {
namespace {

using namespace ir;

constexpr std::uint32_t kRoomForReloads = 4;

void clean_up(Procedure& procedure, bool thorough) {
  simplify(procedure, thorough);
  remove_dead_code(procedure);
}

void optimize(Procedure& procedure, bool may_widen, const CompileOptions& options) {
  // The second round sees which high words are dead, and which branches have gone.
  clean_up(procedure, true);
  if (options.aggregate_atomics) aggregate_atomics(procedure);
  clean_up(procedure, true);
  straighten_loops(procedure);
  hoist_invariants(procedure);
  if (unroll_loops(procedure)) clean_up(procedure, true);
  reuse_loads(procedure);
  clean_up(procedure, true);
  merge_accesses(procedure, may_widen);
  combine(procedure);
  clean_up(procedure, false);
  sink_to_readers(procedure);
}

// The most registers a thread can have without costing a resident warp, if it needs so many.
std::uint32_t registers_at_same_occupancy(std::uint32_t needed, const CompileOptions& options) {
  constexpr std::uint32_t kWarpGranule = 4;  // each scheduler has its share of the registers
  const std::uint32_t per_lane = options.registers_per_sm / kWarpSize;
  const std::uint32_t free = per_lane / std::max(options.max_warps_per_sm, 1U);
  if (needed <= free) return free;
  if (free < 2 * kRegisterGranule) return round_up(needed, 2);
  const std::uint32_t warps = per_lane / round_up(needed, kRegisterGranule) / kWarpGranule * kWarpGranule;
  return warps == 0 ? kMaxRegisters : per_lane / warps / kRegisterGranule * kRegisterGranule;
}

std::vector<std::uint32_t> callees_of(const Procedure& procedure) {
  std::vector<std::uint32_t> callees;
  for (const Block& block : procedure.blocks) {
    for (const Node* node : block.code) {
      if (node->is(Opcode::kCall)) callees.push_back(node->modifiers);
    }
  }
  return callees;
}

// The procedures of a program without recursion, each before those that it calls.
std::vector<std::uint32_t> callers_first(const Program& program) {
  std::vector<std::uint32_t> order{0}, calls_left(program.procedures.size());
  for (const Procedure& procedure : program.procedures) {
    for (const std::uint32_t callee : callees_of(procedure)) ++calls_left[callee];
  }
  for (std::uint32_t index = 1; index < calls_left.size(); ++index) {
    if (calls_left[index] == 0) order.push_back(index);
  }
  for (std::size_t next = 0; next < order.size(); ++next) {
    for (const std::uint32_t callee : callees_of(program.procedures[order[next]])) {
      if (--calls_left[callee] == 0) order.push_back(callee);
    }
  }
  return order;
}

// For each procedure, the registers in which its callers keep their values meanwhile.
std::vector<std::uint32_t> find_held_registers(Program& program) {
  std::vector<std::uint32_t> held(program.procedures.size());
  if (program.preserves_registers() || held.size() == 1) return held;
  for (const std::uint32_t caller : callers_first(program)) {
    for (const auto& [callee, across] : pressure_at_calls(program.procedures[caller]))
      held[callee] = std::max(held[callee], held[caller] + across);
  }
  return held;
}

// Scheduling may use up the registers that cost no resident warp. Returns how many those are.
std::uint32_t schedule_for_occupancy(Program& program, RegisterBudget budget, const CompileOptions& options) {
  const std::uint32_t limit = budget.limit;
  const std::vector<std::uint32_t> held = find_held_registers(program);
  const auto usable = [&](std::uint32_t registers, std::size_t procedure) {
    return registers - std::min(registers, options.reserved_registers + held[procedure]);
  };
  std::vector<std::uint32_t> needed;
  std::uint32_t target = std::min(registers_at_same_occupancy(budget.least, options), limit), most = 0;
  for (std::size_t index = 0; index < held.size(); ++index) {
    free_predicates(program.procedures[index], options);
    needed.push_back(lower_pressure(program.procedures[index], options, usable(target, index)));
    most = std::max(most, held[index] + needed[index]);
  }
  // By recomputing values, ptxas wins back all but one of the registers that it reserves.
  target = std::clamp(registers_at_same_occupancy(most + (options.reserved_registers != 0), options), target,
                      limit);
  for (std::size_t index = 0; index < held.size(); ++index) {
    if (reload_constants(program.procedures[index], usable(target, index)))
      needed[index] = lower_pressure(program.procedures[index], options, usable(target, index));
  }
  // Spilling first, and a little more than we must, leaves room to start the reloads early.
  if (most > limit && limit >= 2 * kLeastRegisterLimit && !program.has_stack()) {
    spill_registers(program.procedures[0], limit - kRoomForReloads);
    needed[0] = limit - 1;
  }
  for (std::size_t index = 0; index < held.size(); ++index) {
    const std::uint32_t registers = std::max(usable(target, index), std::min(needed[index], limit));
    hoist_loads(program.procedures[index], registers);
    schedule(program.procedures[index], options, registers);
  }
  return target;
}

void refine(Procedure& procedure, const Program& program, const CompileOptions& options) {
  procedure.knows_clusters = program.kernel.knows_clusters;
  if (options.optimize) rotate_loops(procedure);
  // Independent paths can still reconverge where they must, at barriers and collectives.
  if (options.optimize || !options.independent_scheduling) make_reducible(procedure);
  enter_ssa(procedure);
  clean_up(procedure, false);
  if (answer_uniform_tests(procedure)) clean_up(procedure, false);
  procedure.pack_nodes();
  if (!program.debug) fuse_floats(procedure);
  if (options.optimize)
    optimize(procedure, !program.uses_dynamic_shared && program.kernel.shared_bytes % 16 == 0, options);
}

void fit_to_machine(Procedure& procedure, const CompileOptions& options) {
  legalize(procedure, options);
  remove_dead_code(procedure);
  place_operands(procedure, options);
  leave_ssa(procedure);
  procedure.pack_nodes();
  if (options.optimize) predicate_branches(procedure);
  share_exchanges(procedure);
  if (options.optimize && options.pair_zeros) pair_zeros(procedure);
  hold_accumulators(procedure);
}

RegisterCounts most_of(const RegisterCounts& left, const RegisterCounts& right) {
  return {std::max(left.registers, right.registers), std::max(left.predicates, right.predicates),
          std::max(left.uniform_registers, right.uniform_registers)};
}

// As in ptxas, a caller keeps its values above the registers that its callees use. Where those are not known,
// it keeps them in the registers that every function preserves.
std::vector<Allocation> allocate(Program& program, std::uint32_t limit, const CompileOptions& options) {
  // What each thread of the fullest SM can have.
  constexpr std::uint32_t kMostThreads = 2048;
  const std::uint32_t share = options.registers_per_sm / kMostThreads;
  const std::uint32_t spare = share - std::min(share, options.reserved_registers);
  std::vector<Allocation> allocations(program.procedures.size());
  if (program.preserves_registers()) {
    for (std::size_t index = 0; index < allocations.size(); ++index) {
      Procedure& procedure = program.procedures[index];
      Allocation& own = allocations[index];
      own = allocate_registers(procedure, limit, {kFirstPreservedRegister, kAbsent, kAbsent},
                               program.has_stack());
      if (index != 0)
        own.preserved = std::max(own.used.registers, kFirstPreservedRegister) - kFirstPreservedRegister;
      procedure.frame_bytes += 4 * own.preserved;
    }
  } else {
    const std::vector<std::uint32_t> order = callers_first(program);
    std::for_each(order.rbegin(), order.rend(), [&](std::uint32_t index) {
      RegisterCounts clobbered;
      for (const std::uint32_t callee : callees_of(program.procedures[index]))
        clobbered = most_of(clobbered, allocations[callee].used);
      allocations[index] =
          allocate_registers(program.procedures[index], limit, clobbered, program.has_stack(), spare);
      allocations[index].used = most_of(allocations[index].used, clobbered);
    });
  }
  RegisterCounts used{.registers = 1, .predicates = program.recursive ? 1U : 0U};
  for (const Allocation& allocation : allocations) used = most_of(used, allocation.used);
  program.kernel.registers = used.registers;
  program.kernel.predicates = used.predicates;
  program.kernel.uniform_registers = used.uniform_registers;
  return allocations;
}

std::uint64_t lay_out_frames(Program& program, const CompileOptions& options) {
  std::uint64_t bytes = program.recursive ? round_up(options.stack_bytes, 4) : 0;
  for (Procedure& procedure : program.procedures) {
    if (program.procedures.size() > 1)
      procedure.frame_bytes = round_up(procedure.frame_bytes, program.frame_alignment);
    bytes += procedure.frame_bytes;
  }
  return bytes;
}

}  // namespace

Kernel compile_kernel(const LinkedModule& module, const ptx::Function& kernel, CompileOptions options) {
  const FloatEnvironment environment;
  Program program = lower::lower_kernel(module, kernel, options);
  options.optimize &= !program.debug;
  const RegisterBudget budget = plan_registers(module.tree(), kernel, program, options);
  const std::uint32_t limit = budget.limit;
  for (Procedure& procedure : program.procedures) refine(procedure, program, options);
  if (options.independent_scheduling) place_yields(program);
  place_warp_syncs(program, options);
  for (Procedure& procedure : program.procedures) fit_to_machine(procedure, options);
  const std::uint32_t target = options.optimize ? schedule_for_occupancy(program, budget, options) : limit;
  const std::vector<Allocation> allocations = allocate(program, limit, options);
  std::uint32_t& registers = program.kernel.registers;
  const std::uint32_t ceiling =
      registers <= target ? target : std::min<std::uint32_t>(round_up(registers, kRegisterGranule), limit);
  registers =
      std::max({std::min(registers + options.reserved_registers, ceiling), kLeastRegisters, budget.least});
  program.kernel.scratch_registers = registers - budget.at_launch.value_or(registers);
  const std::uint64_t local_bytes = lay_out_frames(program, options);
  if (local_bytes > kMaxLocalBytes) {
    throw module.tree().error(kernel.position,
                              "a thread needs " + std::to_string(local_bytes) +
                                  " bytes of local memory with its stack; the most is 512 KiB");
  }
  program.kernel.local_bytes = static_cast<std::uint32_t>(local_bytes);
  for (std::size_t index = 0; index < allocations.size(); ++index) {
    mark_divergence(program.procedures[index]);
    wait_for_products(program.procedures[index], allocations[index]);
  }
  emit_code(program, allocations, options);
  return std::move(program.kernel);
}

}  // namespace heddle
