#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "isa/compiler/ir/program.h"
#include "isa/machine/encoding.h"

// The passes that fit a procedure to the machine, in the order in which they run.
namespace heddle::ir {

// In SSA form: lets other paths take a turn in each loop that may be waiting for them.
void place_yields(Program& program);

// In SSA form: decides how each collective finds its members. They are surely there already, or a warp sync
// gathers them, or they may be at another collective, in any procedure. Only the last keep `exchanges`.
void place_warp_syncs(Program& program, const CompileOptions& options);

// In SSA form: replaces what the machine cannot do in one instruction, and finds the divergent branches.
void legalize(Procedure& procedure, const CompileOptions& options);

// In SSA form: moves the values that the whole warp shares to the uniform datapath, and loads the literals
// and constants that an instruction has no room for.
void place_operands(Procedure& procedure, const CompileOptions& options);

// Outside SSA form: turns short branches into guards.
void predicate_branches(Procedure& procedure);

// Outside SSA form: lanes at different places can shuffle, vote, match and reduce with each other. So when
// members are missing, an exchange takes a slow path, where the sync stack brings them together.
void share_exchanges(Procedure& procedure);

// Clears two registers with one instruction, where many are cleared in a row.
void pair_zeros(Procedure& procedure);

// The kGmma with the most accumulators, or null.
const Node* widest_product(const Procedure& procedure);

// Outside SSA form: keeps a product's accumulators live until its wait, even those that nothing reads.
void hold_accumulators(Procedure& procedure);

// Where a loop could use many more than `registers` general registers, its blocks load their constants
// themselves. Returns whether any does.
bool reload_constants(Procedure& procedure, std::uint32_t registers);

// The predicates that ptxas has. Heddle has more, but orders its code as if it did not.
inline constexpr int kPredicateBudget = 7;

// In blocks that need more predicates than that, moves their readers up.
void free_predicates(Procedure& procedure, const CompileOptions& options);

// Reorders the blocks that need more than `wanted` general registers, to need fewer. Returns the most still
// needed.
std::uint32_t lower_pressure(Procedure& procedure, const CompileOptions& options, std::uint32_t wanted);

// For each call: the procedure that it names, and the general registers that stay live across it.
std::vector<std::pair<std::uint32_t, std::uint32_t>> pressure_at_calls(Procedure& procedure);

// Starts global loads before the branches that precede them, where every lane that takes a branch comes to
// the load, as far as `registers` general registers allow.
void hoist_loads(Procedure& procedure, std::uint32_t registers);

// Reorders each block to hide latencies, as far as `registers` general registers allow.
void schedule(Procedure& procedure, const CompileOptions& options, std::uint32_t registers);

// Each value's register within its class. A predicate or uniform value that finds no room gets a general one.
struct Allocation {
  std::vector<std::uint32_t> registers;
  RegisterCounts used;
  // A function saves this many registers, from kFirstPreservedRegister on, at the bottom of its frame.
  std::uint32_t preserved = 0;
};

// Moves values to the frame of a kernel without calls, until `limit` general registers are enough.
void spill_registers(Procedure& procedure, std::uint32_t limit);

// The fixed registers of a program that makes calls.
inline constexpr std::uint32_t kReturnAddressRegister = 0, kStackRegister = 1, kFirstArgumentRegister = 2;

// Spills to the procedure's frame if `limit` general registers are too few. A call overwrites the first
// `clobbered` registers of each class.
// The first `spare` registers cost no occupancy, so it takes more of those to avoid a bank conflict.
Allocation allocate_registers(Procedure& procedure, std::uint32_t limit, RegisterCounts clobbered,
                              bool has_stack, std::uint32_t spare = 0);

// Adds the pushes and pops of the sync stack. A push's target is a block.
void mark_divergence(Procedure& procedure);

// Waits wherever the code touches a register that a product may still be writing. Then lets each product
// close its group itself, where it can.
void wait_for_products(Procedure& procedure, const Allocation& allocation);

// Lays out all procedures as the kernel's code. Each instruction is what its word decodes to.
void emit_code(Program& program, const std::vector<Allocation>& allocations, const CompileOptions& options);

}  // namespace heddle::ir
