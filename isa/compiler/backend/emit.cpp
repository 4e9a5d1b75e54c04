#include <algorithm>
#include <utility>

#include "isa/compiler/backend/passes.h"
#include "isa/compiler/ir/flow.h"
#include "isa/machine/control_bits.h"

namespace heddle::ir {
namespace {

constexpr Operand kStackPointer{.kind = Operand::Kind::kRegister, .value = kStackRegister};

class Assembler {
 public:
  Assembler(Program& program, const std::vector<Allocation>& allocations, const CompileOptions& options)
      : program_(program),
        kernel_(program.kernel),
        code_(kernel_.code),
        allocations_(allocations),
        options_(options) {}

  void run() {
    for (std::size_t index = 0; index < program_.procedures.size(); ++index) {
      procedure_ = &program_.procedures[index];
      allocation_ = &allocations_[index];
      entries_.push_back(here());
      emit_prologue();
      emit_blocks();
    }
    for (const std::uint32_t call : direct_calls_) {
      code_[call].sources[0] = immediate(entries_[std::exchange(code_[call].modifiers, 0)]);
    }
    for (const std::uint32_t use : table_uses_) code_[use].sources[1] = immediate(here());
    // With several indirect calls, a bad one cannot be told from the others.
    const std::uint32_t caller = table_uses_.size() == 1 ? code_[table_uses_[0]].origin : 0;
    for (const std::uint32_t procedure : program_.call_table) {
      if (procedure == kAbsent) {
        append(Opcode::kTrap, encode(TrapCause::kBadCall), caller);
      } else {
        append(Opcode::kBranch, 0, 0).target = entries_[procedure];
      }
    }
    pass_through_words();
  }

 private:
  // The reference runs this code and the SM runs its words, so they must be the same.
  void pass_through_words() {
    const RegisterCounts counts = register_counts(kernel_);
    for (Instruction& instruction : code_) {
      const std::uint32_t origin = instruction.origin;
      instruction = decode_instruction(encode_instruction(instruction, counts), counts).value();
      instruction.origin = origin;
      if (program_.debug) instruction.control = ControlBits{.stall = ControlBits::kLongestStall}.packed();
    }
  }

  std::uint32_t here() const { return static_cast<std::uint32_t>(code_.size()); }

  Instruction& append(Opcode opcode, std::uint32_t modifiers, std::uint32_t origin) {
    Instruction& instruction = code_.emplace_back(make_instruction(opcode, modifiers));
    instruction.origin = origin;
    return instruction;
  }

  Operand row_of(Operand operand) const {
    if (!operand.is_row()) return operand;
    const RegisterClass register_class = procedure_->classes[operand.value];
    operand.value = allocation_->registers[operand.value];
    if (register_class != RegisterClass::kGeneral) operand.value += kernel_.registers;
    if (register_class == RegisterClass::kUniform) operand.value += kernel_.predicates;
    return operand;
  }

  void move_stack_pointer(std::uint32_t bytes, std::uint32_t origin) {
    if (bytes == 0) return;
    Instruction& add = append(Opcode::kIadd3, 0, origin);
    add.results = {kStackPointer};
    add.sources = {kStackPointer, immediate(bytes), immediate(0)};
  }

  bool accesses(Space space) const {
    return std::any_of(procedure_->blocks.begin(), procedure_->blocks.end(), [&](const Block& block) {
      return std::any_of(block.code.begin(), block.code.end(), [&](const Node* node) {
        return node->action == Action::kMemory && spaces_overlap(node->access.space, space);
      });
    });
  }

  // ptxas opens a kernel by loading its stack pointer and, on Hopper, a descriptor for global accesses and
  // the place of the block's shared memory in its cluster. Our addresses need none of these, but they take
  // their time.
  void emit_kernel_prologue() {
    const auto set_up = [&](Unit unit, Operand source) {
      Instruction& instruction =
          append(source.kind == Operand::Kind::kSpecial ? Opcode::kS2r : Opcode::kMov, 0, 0);
      instruction.unit = unit;
      instruction.results = {Operand{}};
      instruction.sources = {source};
    };
    const bool hopper = options_.is_like_hopper();
    if (program_.has_stack()) {
      set_up(Unit::kMove, immediate(procedure_->frame_bytes));
      code_.back().results = {kStackPointer};
    } else if (options_.native_multiply) {
      set_up(hopper ? Unit::kConstant : Unit::kMove, constant(0));
    }
    if (hopper && accesses(Space::kGlobal)) set_up(Unit::kUniform, constant(0));
    if (hopper && program_.debug && accesses(Space::kShared)) {
      set_up(Unit::kSystem,
             {.kind = Operand::Kind::kSpecial, .value = static_cast<std::uint32_t>(SpecialRegister::kSm)});
      set_up(Unit::kUniform, immediate(0));
      set_up(Unit::kUniform, immediate(0));
    }
  }

  void move_preserved_registers(AccessKind kind, std::uint32_t origin) {
    for (std::uint32_t index = 0; index < allocation_->preserved; ++index) {
      const Operand word{.kind = Operand::Kind::kRegister, .value = kFirstPreservedRegister + index};
      const auto offset = static_cast<std::int32_t>(4 * index - procedure_->frame_bytes);
      Instruction& access =
          code_.emplace_back(make_access({.kind = kind, .space = Space::kLocal, .offset = offset}));
      access.origin = origin;
      access.sources = {kStackPointer};
      kind == AccessKind::kLoad ? access.results.push_back(word) : access.sources.push_back(word);
    }
  }

  void emit_prologue() {
    if (procedure_->is_kernel) return emit_kernel_prologue();
    const Block& entry = procedure_->blocks[0];
    const std::uint32_t origin = entry.code.empty() ? entry.origin : entry.code.back()->origin;
    move_stack_pointer(procedure_->frame_bytes, origin);
    if (procedure_->frame_bytes != 0 && program_.recursive) check_stack(origin);
    move_preserved_registers(AccessKind::kStore, origin);
  }

  // No predicate is live when a function starts.
  void check_stack(std::uint32_t origin) {
    const Operand overflows{.kind = Operand::Kind::kPredicate, .value = kernel_.registers};
    Instruction& check =
        append(Opcode::kIsetp, encode(CompareMode{.compare = Compare::kGt, .type = Number::kU32}), origin);
    check.results = {overflows};
    check.sources = {kStackPointer, immediate(kernel_.local_bytes), immediate(1)};
    append(Opcode::kTrap, encode(TrapCause::kStackOverflow), origin).guard = overflows;
  }

  // A jump to a lone exit or trap becomes that instruction.
  bool is_ending(BlockId id) const {
    const Block& block = procedure_->blocks[id];
    return id != 0 && block.successors.empty() && block.code.size() == 1 &&
           !block.code[0]->is(Opcode::kReturn) && !program_.debug;
  }

  // Where a jump to each block really lands, past the empty ones.
  void find_landings(const Flow& flow) {
    landings_.assign(procedure_->blocks.size(), 0);
    for (std::size_t index = flow.order.size(); index-- > 1;) {
      const BlockId id = flow.order[index];
      const Block& block = procedure_->blocks[id];
      landings_[id] = id;
      if (!block.code.empty() || block.branches()) continue;
      const BlockId next = block.successors[0];
      if (flow.is_forward(id, next)) {
        landings_[id] = landings_[next];
      } else if (procedure_->blocks[next].branches() || !procedure_->blocks[next].code.empty()) {
        landings_[id] = next;
      }
    }
  }

  void emit_blocks() {
    const Flow flow(*procedure_);
    find_landings(flow);
    std::vector<BlockId> layout = lay_out(*procedure_, flow);
    std::erase_if(layout, [&](BlockId id) { return landings_[id] != id || is_ending(id); });
    std::vector<std::uint32_t> starts(procedure_->blocks.size());
    for (std::size_t index = 0; index < layout.size(); ++index) {
      const Block& block = procedure_->blocks[layout[index]];
      starts[layout[index]] = here();
      for (const Node* node : block.code) emit_node(*node);
      emit_branch(block, index + 1 < layout.size() ? layout[index + 1] : kAbsent);
    }
    for (const std::uint32_t jump : block_jumps_) code_[jump].target = starts[code_[jump].target];
    block_jumps_.clear();
  }

  void emit_node(const Node& node) {
    if (node.is(Opcode::kCall)) return emit_call(node);
    if (node.pseudo == Pseudo::kSharedExchange) return emit_shared_exchange(node);
    if (node.pseudo == Pseudo::kPadding) return emit_padding(node.origin);
    // A debugger must find a thread's stores done when it ends.
    if (node.is(Opcode::kExit) && program_.debug)
      append(Opcode::kFence, encode(FenceScope::kDevice), node.origin);
    if (node.is(Opcode::kReturn)) {
      move_preserved_registers(AccessKind::kLoad, node.origin);
      move_stack_pointer(-procedure_->frame_bytes, node.origin);
      append(Opcode::kReturn, 0, node.origin).sources = {row_of(node.sources[0])};
      return;
    }
    if (node.is(Opcode::kPush)) block_jumps_.push_back(here());
    Node physical = node;
    if (node.pseudo != Pseudo::kNone) {
      (node.pseudo == Pseudo::kCallTable ? table_uses_ : after_jump_uses_).push_back(here());
      reshape(physical, Opcode::kIadd3, 0, {node.sources[0], immediate(0), immediate(0)});
    } else if (node.is(Opcode::kMov) && node.results[0].kind == Operand::Kind::kPredicate) {
      reshape(physical, Opcode::kPlop3, kTruthA, {node.sources[0], immediate(0), immediate(0)});
    }
    if (node.is(Opcode::kGmma)) physical.target = row_of(node.sums[0]).value;
    physical.guard = row_of(node.guard);
    for (Operand& result : physical.results) result = row_of(result);
    for (Operand& source : physical.sources) source = row_of(source);
    code_.push_back(physical);
  }

  void emit_padding(std::uint32_t origin) {
    Instruction& copy = append(Opcode::kMov, 0, origin);
    copy.results = {Operand{}};
    copy.sources = {kZero};
  }

  void emit_shared_exchange(Node exchange) {
    append(Opcode::kCollectiveSync, 0, exchange.origin).sources = {row_of(exchange.sources.back())};
    exchange.pseudo = Pseudo::kNone;
    if (exchange.is(Opcode::kShfl)) exchange.sources.pop_back();
    if (exchange.is(Opcode::kMatchAny) || exchange.is(Opcode::kRedux)) exchange.results.pop_back();
    emit_node(exchange);
    append(Opcode::kCollectiveEnd, 0, exchange.origin);
  }

  void after_jump() {
    for (const std::uint32_t use : after_jump_uses_) code_[use].sources[1] = immediate(here());
    after_jump_uses_.clear();
  }

  // Lanes may call different functions through a pointer, and reconverge on their return.
  void emit_call(const Node& node) {
    const bool indirect = node.modifiers == kAbsent;
    if (indirect) {
      const std::uint32_t pop = here() + 2;
      append(Opcode::kPush, 0, node.origin).target = pop;
    } else {
      direct_calls_.push_back(here());
    }
    append(Opcode::kCall, indirect ? 0 : node.modifiers, node.origin).sources = {row_of(node.sources[0])};
    after_jump();
    if (indirect) append(Opcode::kPop, 0, node.origin);
  }

  void emit_jump(Operand condition, BlockId target, std::uint32_t origin) {
    if (is_ending(target)) {
      emit_node(*procedure_->blocks[target].code[0]);
    } else {
      block_jumps_.push_back(here());
      append(Opcode::kBranch, 0, origin).target = target;
    }
    code_.back().guard = row_of(condition);
  }

  void emit_branch(const Block& block, BlockId next) {
    if (block.indirect) {
      append(Opcode::kBranchIndirect, 0, block.origin).sources = {row_of(block.condition)};
      after_jump();
      for (const BlockId successor : block.successors) emit_jump({}, landings_[successor], block.origin);
      return;
    }
    if (block.successors.empty()) return;
    BlockId otherwise = landings_[block.successors.back()];
    if (block.branches()) {
      BlockId taken = landings_[block.successors[0]];
      Operand condition = block.condition;
      if (taken == next || (otherwise != next && is_ending(taken))) {
        std::swap(taken, otherwise);
        condition = negated(condition);
      }
      // ptxas leaves the call of a slow path in line, so it is the usual case that takes a branch.
      if (procedure_->blocks[taken].subroutine && !is_ending(taken) && options_.independent_scheduling) {
        std::swap(taken, otherwise);
        condition = negated(condition);
      }
      emit_jump(condition, taken, block.origin);
    }
    if (otherwise != next) emit_jump({}, otherwise, block.origin);
  }

  Program& program_;
  Kernel& kernel_;
  std::vector<Instruction>& code_;
  const std::vector<Allocation>& allocations_;
  const CompileOptions& options_;
  const Procedure* procedure_ = nullptr;
  const Allocation* allocation_ = nullptr;
  std::vector<BlockId> landings_;
  std::vector<std::uint32_t> entries_;
  // Instructions that wait for an address.
  std::vector<std::uint32_t> block_jumps_, direct_calls_, table_uses_, after_jump_uses_;
};

}  // namespace

void emit_code(Program& program, const std::vector<Allocation>& allocations, const CompileOptions& options) {
  Assembler(program, allocations, options).run();
}

}  // namespace heddle::ir
