#include <algorithm>
#include <iterator>
#include <optional>
#include <utility>

#include "isa/compiler/ir/uniformity.h"
#include "isa/compiler/optimize/passes.h"

namespace heddle::ir {
namespace {

using enum Opcode;

std::optional<ReduceMode> reduction_of(const Access& access) {
  const bool is_signed = access.atomic_type == AtomicType::kSigned;
  if (access.bytes != 4 || (!is_signed && access.atomic_type != AtomicType::kUnsigned)) return std::nullopt;
  switch (access.atomic_op) {
    case AtomicOp::kAdd:
      return ReduceMode::kAdd;
    case AtomicOp::kMin:
      return is_signed ? ReduceMode::kMinSigned : ReduceMode::kMinUnsigned;
    case AtomicOp::kMax:
      return is_signed ? ReduceMode::kMaxSigned : ReduceMode::kMaxUnsigned;
    case AtomicOp::kAnd:
      return ReduceMode::kAnd;
    case AtomicOp::kOr:
      return ReduceMode::kOr;
    case AtomicOp::kXor:
      return ReduceMode::kXor;
    default:
      return std::nullopt;
  }
}

// The hardware merges the lanes of such an atomic that have the same address.
bool counts_lanes(const Node& node) {
  return node.is(kReduce) && node.access.space == Space::kShared &&
         reduction_of(node.access) == ReduceMode::kAdd && is_immediate(node.sources[1], 1);
}

class Aggregator {
 public:
  explicit Aggregator(Procedure& procedure)
      : procedure_(procedure), uniformity_(procedure, Flow(procedure), Uniformity::Turns::kMayMix) {}

  void rewrite(Block& block) {
    code_ = &block.code;
    for (Node* node : std::exchange(block.code, {})) {
      origin_ = node->origin;
      if (aggregate(*node)) continue;
      node->access.counts_lanes = counts_lanes(*node);
      code_->push_back(node);
    }
  }

 private:
  bool aggregate(Node& atomic) {
    const Access& access = atomic.access;
    const bool returns = access.kind == AccessKind::kAtomic;
    if (atomic.action != Action::kMemory || (!returns && access.kind != AccessKind::kReduce)) return false;
    const auto mode = reduction_of(access);
    if (!mode || atomic.guarded()) return false;
    for (unsigned word = 0; word < access.address_words(); ++word) {
      if (uniformity_.varies(atomic.sources[word])) return false;
    }
    Operand& operand = atomic.sources[access.address_words()];
    const Operand each = operand;
    const bool counts = mode == ReduceMode::kAdd && !uniformity_.varies(each);
    if (returns && !counts) return false;

    const Operand active = word(kVote, {immediate(1), immediate(kAllLanes)}, VoteMode::kAny);
    const Operand leader = word(kFlo, {active});
    operand =
        counts ? word(kImad, {word(kPopc, {active}), each, kZero}) : word(kRedux, {each, active}, *mode);
    atomic.guard = procedure_.fresh(RegisterClass::kPredicate);
    append(kIsetp, encode(CompareMode{.compare = Compare::kEq, .type = Number::kU32}), atomic.guard,
           {special(SpecialRegister::kLane), leader, immediate(1)});
    code_->push_back(&atomic);
    if (!returns) return true;

    const Operand result = std::exchange(atomic.results[0], procedure_.fresh());
    const Operand lower =
        word(kLop3, {special(SpecialRegister::kLanesLess), active, kZero}, kTruthA & kTruthB);
    const Operand first =
        word(kShfl, {atomic.results[0], leader, immediate(kWarpSize - 1)}, ShuffleMode::kIndex);
    append(kImad, 0, result, {word(kPopc, {lower}), each, first});
    return true;
  }

  Operand append(Opcode opcode, std::uint32_t modifiers, Operand result,
                 std::initializer_list<Operand> sources) {
    code_->push_back(procedure_.make(opcode, modifiers, {result}, sources, origin_));
    return result;
  }
  template <class Mode = unsigned>
  Operand word(Opcode opcode, std::initializer_list<Operand> sources, Mode mode = {}) {
    return append(opcode, static_cast<std::uint32_t>(mode), procedure_.fresh(), sources);
  }
  Operand special(SpecialRegister which) {
    return word(kS2r, {{.kind = Operand::Kind::kSpecial, .value = static_cast<std::uint32_t>(which)}});
  }

  Procedure& procedure_;
  const Uniformity uniformity_;
  std::vector<Node*>* code_ = nullptr;
  std::uint32_t origin_ = 0;
};

}  // namespace

bool answer_uniform_tests(Procedure& procedure) {
  std::vector<Node*> tests;
  for (const Block& block : procedure.blocks) {
    std::ranges::copy_if(block.code, std::back_inserter(tests),
                         [](const Node* node) { return node->pseudo == Pseudo::kIsUniform; });
  }
  if (tests.empty()) return false;
  const Uniformity uniformity(procedure, Flow(procedure));
  for (Node* test : tests) {
    const bool varies =
        std::ranges::any_of(test->sources, [&](Operand word) { return uniformity.varies(word); });
    reshape(*test, kMov, 0, {immediate(!varies)});
  }
  return true;
}

void aggregate_atomics(Procedure& procedure) {
  const auto is_atomic = [](const Node* node) { return node->is(kAtomic) || node->is(kReduce); };
  const auto has_atomic = [&](const Block& block) { return std::ranges::any_of(block.code, is_atomic); };
  if (std::ranges::none_of(procedure.blocks, has_atomic)) return;
  Aggregator aggregator(procedure);
  for (Block& block : procedure.blocks) aggregator.rewrite(block);
}

}  // namespace heddle::ir
