#pragma once

#include <algorithm>
#include <array>
#include <boost/container/small_vector.hpp>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <memory_resource>
#include <span>
#include <vector>

#include "isa/compiler/builder.h"
#include "isa/machine/instruction_table.h"

// The compiler's form of a program: machine instructions on virtual registers, in basic blocks.
namespace heddle::ir {

using Value = std::uint32_t;  // a virtual register
using BlockId = std::uint32_t;
using BlockList = boost::container::small_vector<BlockId, 2>;
inline constexpr std::uint32_t kAbsent = ~std::uint32_t{0};

void erase_blocks_if(BlockList& list, auto unwanted) {
  list.erase(std::remove_if(list.begin(), list.end(), unwanted), list.end());
}

// Instructions that exist only inside the compiler.
enum class Pseudo : std::uint8_t {
  kNone,
  kAddWide,        // D = A + B, or A - B if `modifiers` is 1
  kArgument,       // d = the function's `modifiers`th argument word; the return address is the last
  kConverge,       // a kWarpSync, if the warp may be diverged
  kDynamicShared,  // d = where dynamic shared memory starts
  kAfterJump,      // d = a + the address after the block's next call or indirect branch
  kCallTable,      // d = a + the address of the table that function pointers index
  // This collective, between a kCollectiveSync and a kCollectiveEnd. Its last source is the members.
  kSharedExchange,
  kIsUniform,  // p = whether the compiler can prove that the warp agrees on each source
  kPadding,    // does nothing, in place of a call of ptxas's, or a copy or jump of its debug code
};

struct Node : Instruction {
  Pseudo pseudo = Pseudo::kNone;
  bool fusable = false;  // a multiply or add that PTX lets us contract, or a choice between floats
  bool polls = false;    // a loop around it may be waiting for another thread
  // Part of a division, which ptxas expands too late to fold it, share it or move it out of a loop.
  bool anchored = false;
  bool preloads = false;  // puts a constant or literal in a general register, before the loop that reads it
  // A .sync collective, whose other members may be running one like it somewhere else. After
  // place_warp_syncs, its last source names them.
  bool exchanges = false;
  // Under a guard: what each result is in the lanes that fail it, or none if that does not matter.
  // Outside SSA form this is the result itself.
  std::array<Operand, kMaxResults> kept{};
  // The accumulators of a kGmma, before and after it. Outside SSA form they are the same registers, but a
  // product that never adds has no addends. A kGmmaWait's addends keep the registers that it waits for.
  std::span<Operand> addends, sums;

  Opcode opcode() const { return form->opcode; }
  bool is(Opcode wanted) const { return form->opcode == wanted; }
  bool guarded() const { return guard.kind != Operand::Kind::kNone; }
  bool reads_clock() const;
  // Its results follow from its sources, and it cannot fault.
  bool pure() const { return form->is(Form::kPure) && !reads_clock(); }
  // It must run even if nothing reads its results.
  bool has_effect() const;
  bool is_copy() const {
    return is(Opcode::kMov) && !guarded() && sources[0].is_row() && !sources[0].negate &&
           !sources[0].absolute;
  }

  template <class Visit>
  void for_each_use(Visit visit) {
    for (Operand& source : sources) {
      if (source.is_row()) visit(source);
    }
    for (Operand& addend : addends) {
      if (addend.is_row()) visit(addend);
    }
    if (!guarded()) return;
    if (guard.is_row()) visit(guard);
    for (Operand& old : kept) {
      if (old.is_row()) visit(old);
    }
  }
  template <class Visit>
  void for_each_result(Visit visit) {
    for (Operand& result : results) {
      if (result.is_row()) visit(result);
    }
    for (Operand& sum : sums) visit(sum);
  }
};

struct Phi {
  Operand result;
  std::vector<Operand> inputs;  // one for each predecessor
};

// With two successors, lanes go to the first where `condition` holds. If `indirect`, the condition is the
// address of a successor's slot in a table of jumps. With no successor, the code ends in an exit, a trap or
// a return. No block is a successor twice.
struct Block {
  std::vector<Phi> phis;
  std::vector<Node*> code;
  BlockList successors, predecessors;
  Operand condition;
  std::uint32_t origin = 0;  // of the branch
  std::uint32_t rank = 0;    // its place in the source
  bool indirect = false;
  bool rare = false;
  bool subroutine = false;  // starts a slow path, for which ptxas has a call
  bool no_unroll = false;
  bool divergent = true;  // lanes may disagree on the condition

  bool branches() const { return condition.kind != Operand::Kind::kNone; }
  bool only_exits() const { return successors.empty() && code.size() == 1 && code[0]->is(Opcode::kExit); }
  std::size_t predecessor_index(BlockId predecessor) const;
};

enum class RegisterClass : std::uint8_t { kGeneral, kPredicate, kUniform };

inline constexpr Operand kZero{.kind = Operand::Kind::kImmediate};
inline constexpr std::uint32_t kSignBit = 0x8000'0000;
inline constexpr std::int64_t kOffsetLimit = 1 << 23;  // an access has 24 bits for its offset

inline bool is_immediate(Operand operand) { return operand.kind == Operand::Kind::kImmediate; }
inline bool is_immediate(Operand operand, std::uint32_t value) {
  return is_immediate(operand) && operand.value == value;
}
inline bool is_constant(Operand operand) { return operand.kind == Operand::Kind::kConstant; }
inline bool is_none(Operand operand) { return operand.kind == Operand::Kind::kNone; }
inline bool is_plain(Operand operand) { return !operand.negate && !operand.absolute; }
inline Operand constant(std::uint32_t offset) { return {.kind = Operand::Kind::kConstant, .value = offset}; }
inline Operand plain(Operand operand) { return {.kind = operand.kind, .value = operand.value}; }

// Whether two accesses may touch the same memory, for all that their spaces tell.
inline bool spaces_overlap(Space left, Space right) {
  return left != Space::kConstant && right != Space::kConstant &&
         (left == right || left == Space::kGeneric || right == Space::kGeneric);
}

// A kernel, or a function that is really called. It starts at block 0, which has no predecessor.
class Procedure {
 public:
  std::vector<Block> blocks;
  std::vector<RegisterClass> classes;  // of each value
  std::vector<Value> ports;            // the operands of every kSharedExchange; never spilled
  bool is_kernel = true;
  bool knows_clusters = false;  // a generic address may lead to another block's shared memory
  std::uint32_t frame_bytes = 0;
  std::uint32_t parameter_bytes = 0;  // of a kernel

  BlockId add_block();
  void link(BlockId from, BlockId to);
  // Drops the edge, and its inputs to phis.
  void unlink(BlockId from, BlockId to);

  Operand fresh(RegisterClass register_class = RegisterClass::kGeneral);
  Operand fresh_like(Operand row) { return fresh(classes[row.value]); }
  Operand operand(Value value) const;
  std::size_t value_count() const { return classes.size(); }

  // A new node belongs to no block yet.
  Node* add(const Instruction& instruction);
  Node* clone(const Node& node);
  Node* make(Opcode opcode, std::uint32_t modifiers, std::initializer_list<Operand> results,
             std::initializer_list<Operand> sources, std::uint32_t origin);
  Node* make(Pseudo pseudo, std::uint32_t modifiers, std::initializer_list<Operand> results,
             std::initializer_list<Operand> sources, std::uint32_t origin);
  Node* make_copy(Operand result, Operand source, std::uint32_t origin) {
    return make(Opcode::kMov, 0, {result}, {source}, origin);
  }
  // A copy that lasts as long as the nodes do.
  std::span<Operand> store(std::span<const Operand> operands);
  // Moves the blocks' nodes side by side, for the host's caches, and frees the rest. Pointers to nodes that
  // are held elsewhere no longer count.
  void pack_nodes();

 private:
  using Arena = std::pmr::monotonic_buffer_resource;
  std::unique_ptr<Arena> nodes_ = std::make_unique<Arena>();
};

// Changes what a node computes. Its results, guard and origin stay.
void reshape(Node& node, Opcode opcode, std::uint32_t modifiers, std::initializer_list<Operand> sources);

}  // namespace heddle::ir
