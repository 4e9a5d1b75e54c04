#include "isa/compiler/ir/procedure.h"

#include <algorithm>
#include <type_traits>
#include <utility>

namespace heddle::ir {
namespace {

constexpr auto kNoOpcode = static_cast<Opcode>(kOpcodeCount);
constexpr Form kPurePseudo{.opcode = kNoOpcode, .properties = Form::kPure | Form::kUniform};
constexpr Form kPinnedPseudo{.opcode = kNoOpcode};

}  // namespace

bool Node::reads_clock() const {
  return !sources.empty() && sources[0].kind == Operand::Kind::kSpecial &&
         is_clock(static_cast<SpecialRegister>(sources[0].value));
}

bool Node::has_effect() const {
  if (action == Action::kMemory) {
    return access.synchronizing ||
           (access.kind != AccessKind::kLoad && access.kind != AccessKind::kLoadMatrix);
  }
  return exchanges || pseudo == Pseudo::kPadding ||
         (action != Action::kCompute && action != Action::kTexture && action != Action::kBarrierResult);
}

std::size_t Block::predecessor_index(BlockId predecessor) const {
  return std::find(predecessors.begin(), predecessors.end(), predecessor) - predecessors.begin();
}

BlockId Procedure::add_block() {
  const auto id = static_cast<BlockId>(blocks.size());
  blocks.emplace_back().rank = id;
  return id;
}

void Procedure::link(BlockId from, BlockId to) {
  blocks[from].successors.push_back(to);
  blocks[to].predecessors.push_back(from);
}

void Procedure::unlink(BlockId from, BlockId to) {
  Block& target = blocks[to];
  const std::size_t index = target.predecessor_index(from);
  target.predecessors[index] = target.predecessors.back();
  target.predecessors.pop_back();
  for (Phi& phi : target.phis) {
    phi.inputs[index] = phi.inputs.back();
    phi.inputs.pop_back();
  }
  erase_blocks_if(blocks[from].successors, [&](BlockId next) { return next == to; });
}

Operand Procedure::fresh(RegisterClass register_class) {
  classes.push_back(register_class);
  return operand(static_cast<Value>(classes.size() - 1));
}

Operand Procedure::operand(Value value) const {
  const bool predicate = classes[value] == RegisterClass::kPredicate;
  return {.kind = predicate ? Operand::Kind::kPredicate : Operand::Kind::kRegister, .value = value};
}

Node* Procedure::add(const Instruction& instruction) { return clone(Node{instruction}); }

Node* Procedure::clone(const Node& node) {
  static_assert(std::is_trivially_destructible_v<Node>);
  Node* copy = std::pmr::polymorphic_allocator<>(nodes_.get()).new_object<Node>(node);
  copy->addends = store(node.addends);
  copy->sums = store(node.sums);
  return copy;
}

std::span<Operand> Procedure::store(std::span<const Operand> operands) {
  if (operands.empty()) return {};
  Operand* first = std::pmr::polymorphic_allocator<Operand>(nodes_.get()).allocate(operands.size());
  return {first, std::uninitialized_copy(operands.begin(), operands.end(), first)};
}

void Procedure::pack_nodes() {
  const std::unique_ptr<Arena> old = std::exchange(nodes_, std::make_unique<Arena>());
  for (Block& block : blocks) {
    for (Node*& node : block.code) node = clone(*node);
  }
}

Node* Procedure::make(Opcode opcode, std::uint32_t modifiers, std::initializer_list<Operand> results,
                      std::initializer_list<Operand> sources, std::uint32_t origin) {
  Node* node = add(make_instruction(opcode, modifiers));
  for (const Operand& result : results) node->results.push_back(result);
  for (const Operand& source : sources) node->sources.push_back(source);
  node->origin = origin;
  return node;
}

Node* Procedure::make(Pseudo pseudo, std::uint32_t modifiers, std::initializer_list<Operand> results,
                      std::initializer_list<Operand> sources, std::uint32_t origin) {
  Node* node =
      make(pseudo == Pseudo::kConverge ? Opcode::kWarpSync : Opcode::kIadd3, 0, results, sources, origin);
  node->pseudo = pseudo;
  node->modifiers = modifiers;
  node->form = pseudo == Pseudo::kAddWide ? &kPurePseudo : &kPinnedPseudo;
  node->function = nullptr;
  return node;
}

void reshape(Node& node, Opcode opcode, std::uint32_t modifiers, std::initializer_list<Operand> sources) {
  Instruction changed = make_instruction(opcode, modifiers);
  changed.guard = node.guard;
  changed.results = node.results;
  changed.sources = sources;
  changed.origin = node.origin;
  static_cast<Instruction&>(node) = changed;
  node.pseudo = Pseudo::kNone;
}

}  // namespace heddle::ir
