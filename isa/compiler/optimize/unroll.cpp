#include <algorithm>
#include <cstdlib>
#include <optional>
#include <span>
#include <unordered_set>
#include <utility>

#include "isa/compiler/ir/flow.h"
#include "isa/compiler/ir/ssa.h"
#include "isa/compiler/ir/tidy.h"
#include "isa/compiler/optimize/passes.h"

namespace heddle::ir {
namespace {

using enum Opcode;

// ptxas unrolls a counted loop four times if its body weighs no more than this. It allows more once if the
// body loads from far memory, and for each load from shared memory, but never more than kMaxWeightWithGains.
constexpr std::size_t kMaxWeight = 20, kGainOfFarLoad = 28, kGainOfSharedLoad = 5, kMaxWeightWithGains = 98;
constexpr std::size_t kLongestWideOperation = 4;  // in nodes
constexpr unsigned kFactor = 4;
// With a known count, it goes by the body's size, in which an access counts twice. It flattens the loop if
// that gives no more than kFlatBase + kFlatGain / size, and otherwise repeats the body up to kMaxRepeated.
constexpr std::size_t kFlatBase = 240, kFlatGain = 15500, kMaxFlattened = 7000, kMaxRepeated = 320;
constexpr std::size_t kGainOfConstant = 3;  // a load of a constant, whose address becomes known
constexpr std::size_t kOverhead = 2;        // the count and its test
constexpr std::int32_t kMaxStep = 1 << 24;

// A loop of one block that goes on while `counter + lead` stands in `relation` to `bound`.
struct CountedLoop {
  BlockId block, preheader, exit;
  std::size_t counter;  // which phi
  std::int32_t step;
  std::uint32_t lead;
  Operand bound;
  CompareMode relation;
  const Node* test;
  std::optional<std::uint32_t> turns;  // if they are known
  std::uint32_t copies = 0;            // of the body, in that case
};

Compare mirrored(Compare relation) {
  const auto bits = static_cast<unsigned>(relation);
  return static_cast<Compare>((bits & 2) | (bits & 1) << 2 | bits >> 2);
}

bool holds(CompareMode relation, std::uint32_t left, std::uint32_t right) {
  const std::uint32_t bias = relation.type == Number::kS32 ? 0x8000'0000 : 0;
  return (static_cast<unsigned>(relation.compare) & (left == right                ? 2
                                                     : left + bias < right + bias ? 1
                                                                                  : 4)) != 0;
}

// Sums of a register and a literal: the register, and the literal.
std::pair<Operand, std::uint32_t> without_literal(Definitions& definitions, Operand value) {
  const Node* node = value.is_row() ? definitions[value].node : nullptr;
  if (node == nullptr || !node->is(kIadd3) || node->guarded() || node->modifiers != 0 ||
      !is_immediate(node->sources[1]) || !is_immediate(node->sources[2], 0)) {
    return {value, 0};
  }
  return {node->sources[0], node->sources[1].value};
}

std::optional<CountedLoop> find_counter(const Procedure& procedure, Definitions& definitions,
                                        const Loop& loop) {
  const Block& block = procedure.blocks[loop.header];
  if (loop.latch != loop.header || block.no_unroll || block.indirect || !block.condition.is_row()) {
    return std::nullopt;
  }
  const Node* test = definitions[block.condition].node;
  if (test == nullptr || !test->is(kIsetp) || test->guarded() || !is_immediate(test->sources[2], 1))
    return std::nullopt;
  auto relation = decode<CompareMode>(test->modifiers);
  if (relation.combine != Combine::kAnd) return std::nullopt;
  const bool stays_if_taken = block.successors[0] == loop.header;
  if (stays_if_taken == block.condition.negate)
    relation.compare = static_cast<Compare>(static_cast<unsigned>(relation.compare) ^ 7);

  for (unsigned side = 0; side < 2; ++side, relation.compare = mirrored(relation.compare)) {
    const auto [counter, lead] = without_literal(definitions, test->sources[side]);
    const Operand bound = test->sources[1 - side];
    if (!counter.is_row() || definitions[counter].node != nullptr ||
        definitions[counter].block != loop.header ||
        (bound.is_row() && definitions[bound].block == loop.header)) {
      continue;
    }
    const std::size_t phi = definitions[counter].index;
    const auto [before, literal] =
        without_literal(definitions, block.phis[phi].inputs[block.predecessor_index(loop.header)]);
    const auto step = static_cast<std::int32_t>(literal);
    const Compare compare = relation.compare;
    const bool approaches =
        compare == Compare::kNe || (step > 0 ? compare == Compare::kLt || compare == Compare::kLe
                                             : compare == Compare::kGt || compare == Compare::kGe);
    if (before != counter || step == 0 || step > kMaxStep || step < -kMaxStep || !approaches) continue;
    return CountedLoop{loop.header, loop.preheader, block.successors[stays_if_taken],
                       phi,         step,           lead,
                       bound,       relation,       test};
  }
  return std::nullopt;
}

// Of the nodes that come from one PTX instruction. ptxas weighs a body before it contracts products or splits
// 64-bit values into words, but after it has expanded longer sequences. An offset is still an add, as is the
// start of the frame in a local address.
std::size_t weight_of(std::span<Node* const> nodes) {
  const Node& first = *nodes[0];
  const bool adds_product =
      first.is(kImadWide) ? first.sources[2] != kZero : first.fusable && (first.is(kFfma) || first.is(kDfma));
  const bool unpacks = first.is(kPrmt) && first.sources[1] == kZero;
  if (nodes.size() == 1 && (adds_product || unpacks)) return adds_product ? 2 : 0;
  std::size_t weight = 0;
  bool is_one_operation = nodes.size() <= kLongestWideOperation;
  for (const Node* node : nodes) {
    const bool adds_offset =
        node->action == Action::kMemory && (node->access.offset != 0 || node->access.space == Space::kLocal);
    weight += adds_offset || node->guarded() ? 2 : 1;
    is_one_operation &= node->pure() && !node->guarded() && !node->is(kMufu);
  }
  return is_one_operation ? 1 : weight;
}

bool is_light(const Block& block) {
  std::size_t weight = 0, limit = kMaxWeight;
  bool loads_far = false;
  for (auto first = block.code.begin(); first != block.code.end();) {
    const auto end = std::find_if(first, block.code.end(),
                                  [&](const Node* node) { return node->origin != (*first)->origin; });
    weight += weight_of({first, end});
    first = end;
  }
  for (const Node* node : block.code) {
    if (node->is(kLoad) && node->access.space == Space::kShared) {
      limit += kGainOfSharedLoad;
    } else {
      loads_far |= node->is(kTexture) || (node->is(kLoad) && node->access.space != Space::kConstant);
    }
  }
  return weight <= std::clamp(limit, loads_far ? kMaxWeight + kGainOfFarLoad : 0, kMaxWeightWithGains);
}

// Of a loop whose counter starts and ends at literals, and does not wrap round on its way.
std::optional<std::uint32_t> count_turns(const CountedLoop& loop, Operand start) {
  if (!is_immediate(start) || !is_immediate(loop.bound)) return std::nullopt;
  const auto widen = [&](std::uint32_t word) -> std::int64_t {
    return loop.relation.type == Number::kS32 ? std::int64_t{static_cast<std::int32_t>(word)} : word;
  };
  const std::uint32_t first = start.value + loop.lead;
  if (!holds(loop.relation, first, loop.bound.value)) return 1;
  const std::int64_t steps = (widen(loop.bound.value) - widen(first)) / loop.step;
  for (std::int64_t last = steps; steps >= 0 && last <= steps + 1 && last < kMaxStep; ++last) {
    if (!holds(loop.relation, first + static_cast<std::uint32_t>(last * loop.step), loop.bound.value))
      return last + 1;
  }
  return std::nullopt;
}

// ptxas prefers a number of copies that leaves no turns over.
std::uint32_t choose_copies(const Block& block, std::uint32_t turns) {
  std::size_t size = 0, gain = 1;
  for (const Node* node : block.code) {
    if (node->pseudo == Pseudo::kConverge) continue;
    const bool is_constant = node->is(kLoad) && node->access.space == Space::kConstant;
    size += node->action == Action::kMemory && !is_constant ? 2 : 1;
    gain += is_constant ? kGainOfConstant : 0;
  }
  size -= std::min(size - 1, kOverhead);
  if (turns * size <= std::min(kFlatBase + gain * kFlatGain / size, kMaxFlattened) || turns == 1)
    return turns;
  const auto most = static_cast<std::uint32_t>(kMaxRepeated / size);
  if (most < kFactor) return 1;
  for (std::uint32_t copies = most; 4 * copies >= 3 * most; --copies) {
    if (turns % copies == 0) return copies;
  }
  return most;
}

bool is_worth_unrolling(const Procedure& procedure, CountedLoop& loop) {
  const Block& block = procedure.blocks[loop.block];
  bool waits_for_lanes = false;
  for (const Node* node : block.code) {
    if (node->is(kCall) || node->reads_clock() || (node->polls && !node->results.empty())) return false;
    if (node->is(kMbarrierTest) || node->action == Action::kWarpgroup) return false;
    waits_for_lanes |= node->exchanges || node->is(kWarpSync);
  }
  const Operand start = block.phis[loop.counter].inputs[block.predecessor_index(loop.preheader)];
  loop.turns = count_turns(loop, start);
  if (loop.turns) {
    loop.copies = choose_copies(block, *loop.turns);
    return loop.copies > 1 || *loop.turns == 1;
  }
  // Lanes with different counts would be in different copies of the body.
  return !waits_for_lanes && is_light(block);
}

// Works without phis, where a copy of the body needs no renaming.
class Unroller {
 public:
  Unroller(Procedure& procedure, const CountedLoop& loop)
      : procedure_(procedure),
        loop_(loop),
        original_(procedure.blocks[loop.block]),
        counter_(original_.code[loop.counter]->sources[0]) {}

  // Four turns at a time while so many are left, then two, and then the loop as it was. Lanes reconverge
  // after each part.
  void run() {
    procedure_.unlink(loop_.preheader, loop_.block);
    block_ = loop_.preheader;
    if (loop_.turns) return run_known_count(*loop_.turns);
    procedure_.blocks[loop_.block].no_unroll = true;
    clear_results();
    const BlockId by_four = add_block(), after_four = add_block(), before_two = add_block(),
                  by_two = add_block(), before_last = add_block();
    const Operand more = append(kMov, 0, procedure_.fresh(RegisterClass::kPredicate), {immediate(1)});
    const auto stride = static_cast<std::uint32_t>(std::abs(loop_.step));
    const bool inclusive = loop_.relation.compare == Compare::kLe || loop_.relation.compare == Compare::kGe;
    const Operand next = tested_value(), distance = procedure_.fresh();
    const AddMode toward{.negate_a = loop_.step < 0, .negate_b = loop_.step > 0};
    append(kIadd3, encode(toward), distance, {loop_.bound, next, immediate(inclusive)});
    const CompareMode greater{.compare = Compare::kGt, .type = Number::kS32};
    const Operand enough = immediate((kFactor - 2) * stride);
    branch(compare(greater, distance, enough, compare(loop_.relation, next, loop_.bound)), by_four,
           before_two);

    block_ = by_four;
    repeat_body(kFactor);
    // With a literal bound, ptxas keeps no second counter.
    if (is_immediate(loop_.bound)) {
      append(kIadd3, encode(toward), distance, {loop_.bound, tested_value(), immediate(inclusive)});
    } else {
      append(kIadd3, 0, distance, {distance, immediate(-kFactor * stride), immediate(0)});
    }
    branch(compare(greater, distance, enough), by_four, after_four);

    block_ = after_four;
    procedure_.blocks[block_].code.push_back(procedure_.clone(*loop_.test));
    append(kMov, 0, more, {goes_on()});
    procedure_.link(block_, before_two);

    block_ = before_two;
    branch(compare(loop_.relation, tested_value(), loop_.bound, more), by_two, before_last);

    block_ = by_two;
    repeat_body(2);
    append(kMov, 0, more, {goes_on()});
    procedure_.link(block_, before_last);

    block_ = before_last;
    branch(more, loop_.block, loop_.exit);
  }

 private:
  // The turns that are left over come first, so that the loop's own test ends it.
  void run_known_count(std::uint32_t turns) {
    if (loop_.copies >= turns) {
      repeat_body(turns);
      return procedure_.link(block_, loop_.exit);
    }
    repeat_body(turns % loop_.copies);
    const BlockId repeated = add_block();
    procedure_.link(std::exchange(block_, repeated), repeated);
    repeat_body(loop_.copies);
    branch(goes_on(), repeated, loop_.exit);
  }

  BlockId add_block() {
    const BlockId id = procedure_.add_block();
    Block& block = procedure_.blocks[id];
    block.rank = original_.rank;
    block.rare = original_.rare;
    block.origin = original_.origin;
    block.no_unroll = true;
    return id;
  }

  Operand append(Opcode opcode, std::uint32_t modifiers, Operand result,
                 std::initializer_list<Operand> sources) {
    procedure_.blocks[block_].code.push_back(
        procedure_.make(opcode, modifiers, {result}, sources, original_.origin));
    return result;
  }

  // The flow has a way round all copies of the body, which no lane takes. Without a value there, the body's
  // results would seem to be live from the procedure's start.
  void clear_results() {
    std::unordered_set<Value> carried;
    for (Node* node : original_.code) {
      node->for_each_use([&](const Operand& use) { carried.insert(use.value); });
      node->for_each_result([&](const Operand& result) {
        if (!carried.contains(result.value)) append(kMov, 0, result, {immediate(0)});
      });
    }
  }

  Operand tested_value() {
    return append(kIadd3, 0, procedure_.fresh(), {counter_, immediate(loop_.lead), immediate(0)});
  }

  Operand compare(CompareMode mode, Operand left, Operand right, Operand also = immediate(1)) {
    return append(kIsetp, encode(mode), procedure_.fresh(RegisterClass::kPredicate), {left, right, also});
  }

  Operand goes_on() const {
    return original_.successors[0] == loop_.block ? original_.condition : negated(original_.condition);
  }

  void repeat_body(unsigned times) {
    while (times-- > 0) {
      for (const Node* node : original_.code)
        procedure_.blocks[block_].code.push_back(procedure_.clone(*node));
    }
  }

  void branch(Operand condition, BlockId taken, BlockId otherwise) {
    procedure_.blocks[block_].condition = condition;
    procedure_.blocks[block_].origin = original_.origin;
    procedure_.link(block_, taken);
    procedure_.link(block_, otherwise);
  }

  Procedure& procedure_;
  const CountedLoop& loop_;
  const Block original_;
  Operand counter_;
  BlockId block_ = 0;
};

}  // namespace

bool unroll_loops(Procedure& procedure) {
  const Flow flow(procedure);
  if (flow.loops.empty()) return false;
  Definitions definitions(procedure);
  std::vector<CountedLoop> chosen;
  for (const Loop& loop : flow.loops) {
    if (loop.preheader == kAbsent || procedure.blocks[loop.preheader].branches()) continue;
    auto counted = find_counter(procedure, definitions, loop);
    if (counted && is_worth_unrolling(procedure, *counted)) chosen.push_back(*counted);
  }
  if (chosen.empty()) return false;
  remove_phis(procedure);
  for (const CountedLoop& loop : chosen) Unroller(procedure, loop).run();
  prune_blocks(procedure);
  enter_ssa(procedure);
  remove_dead_code(procedure);
  return true;
}

}  // namespace heddle::ir
