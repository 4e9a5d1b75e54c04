#include <algorithm>
#include <map>
#include <memory_resource>
#include <numeric>
#include <unordered_map>
#include <utility>

#include "isa/compiler/ir/flow.h"
#include "isa/compiler/ir/liveness.h"
#include "isa/compiler/ir/runs.h"
#include "isa/compiler/ir/ssa.h"

namespace heddle::ir {
namespace {

// A matrix product adds to its result registers, unless it starts from zero.
std::span<Operand> addends_in_place(Node& node) {
  if (node.unit != Unit::kTensor) return {};
  const auto mode = decode<MatrixMode>(node.modifiers);
  const std::span<Operand> addends(&node.sources[mode.a_words() + mode.b_words()], node.results.size());
  return std::ranges::all_of(addends, [](Operand addend) { return addend == kZero; }) ? std::span<Operand>()
                                                                                      : addends;
}

// Each phi, each accumulator, each member of a run, and each result that a guard may leave unchanged, gets a
// carrier: a register of its own that is copied into and out of. That is always right, and coalescing then
// removes most of the copies.
class Coalescer {
 public:
  explicit Coalescer(Procedure& procedure) : procedure_(procedure), first_carrier_(procedure.value_count()) {}

  void run() {
    const Flow flow(procedure_);
    carried_ = remove_phis(procedure_);
    for (const BlockId id : flow.order) carry_tied_values(procedure_.blocks[id]);
    std::vector<BlockId> layout = lay_out(procedure_, flow);
    lifetimes_ = find_lifetimes(procedure_, layout);
    leader_.resize(lifetimes_.size());
    std::iota(leader_.begin(), leader_.end(), 0);
    // The copies of inner loops have the first choice.
    std::stable_sort(layout.begin(), layout.end(), [&](BlockId left, BlockId right) {
      return flow.loop_depth(left) > flow.loop_depth(right);
    });
    for (const BlockId id : layout) {
      for (const Node* node : procedure_.blocks[id].code) {
        if (node->is_copy()) try_to_merge(node->results[0].value, node->sources[0].value);
      }
    }
    for (const BlockId id : layout) rewrite(procedure_.blocks[id]);
  }

 private:
  // Registers may overlap in time while they hold the same SSA value.
  struct Holding {
    std::uint32_t start;
    Value content;
  };
  using Holdings = std::pmr::map<std::uint32_t, Holding>;  // by their ends

  struct PlaceInRun {
    std::span<Operand> run;
    std::size_t index;
  };

  Operand make_carrier(Operand result) {
    carried_.push_back(result.value);
    return procedure_.fresh_like(result);
  }

  void carry_tied_values(Block& block) {
    std::vector<Node*> code;
    for (Node* node : block.code) {
      boost::container::small_vector<Node*, kMaxResults> after;
      for (std::size_t index = 0; node->guarded() && index < node->results.size(); ++index) {
        Operand &result = node->results[index], &kept = node->kept[index];
        if (is_none(result)) kept = {};
        if (is_none(kept)) continue;
        const Operand carrier = make_carrier(result);
        code.push_back(procedure_.make_copy(carrier, kept, node->origin));
        after.push_back(procedure_.make_copy(result, carrier, node->origin));
        result = kept = carrier;
      }
      // Either may be null.
      const auto tie = [&](Operand* source, Operand* result) {
        const Operand carrier = procedure_.fresh();
        const bool delivers = result != nullptr && result->is_row();
        carried_.push_back(delivers ? result->value : carrier.value);
        if (source != nullptr)
          code.push_back(procedure_.make_copy(carrier, std::exchange(*source, carrier), node->origin));
        if (delivers) after.push_back(procedure_.make_copy(*result, carrier, node->origin));
        if (result != nullptr) *result = carrier;
      };
      const std::span<Operand> addends = addends_in_place(*node);
      for (std::size_t index = 0; index < addends.size(); ++index)
        tie(&addends[index], &node->results[index]);
      for (std::size_t index = 0; index < node->sums.size(); ++index)
        tie(node->addends.empty() ? nullptr : &node->addends[index], &node->sums[index]);
      for (const std::span<Operand> factor : sparse_factors(*node)) {
        for (Operand& word : factor) tie(&word, nullptr);
      }
      for (const std::span<Operand> run : runs_of(*node)) {
        for (std::size_t index = 0; index < run.size(); ++index) places_[run[index].value] = {run, index};
      }
      code.push_back(node);
      code.insert(code.end(), after.begin(), after.end());
    }
    block.code = std::move(code);
  }

  Holdings& holdings_of(Value value) {
    const auto [entry, added] = holdings_.try_emplace(value);
    Holdings& holdings = entry->second;
    if (!added) return holdings;
    for (const Segment& segment : lifetimes_[value]) {
      Value content = value;
      if (value >= first_carrier_) {
        if (segment.writer == nullptr || segment.writer->guarded() || segment.writer->unit == Unit::kTensor ||
            segment.writer->is(Opcode::kGmma)) {
          content = carried_[value - first_carrier_];
        } else if (segment.writer->is_copy()) {
          content = segment.writer->sources[0].value;
        }
      }
      holdings.emplace_hint(holdings.end(), segment.end, Holding{segment.start, content});
    }
    return holdings;
  }

  Value find(Value value) {
    while (leader_[value] != value) value = leader_[value] = leader_[leader_[value]];
    return value;
  }

  // Two runs merge as a whole, or not at all.
  void try_to_merge(Value left, Value right) {
    left = find(left);
    right = find(right);
    if (left == right || procedure_.classes[left] != procedure_.classes[right]) return;
    if (!places_.contains(left) || !places_.contains(right)) {
      if (!interfere(left, right)) merge(left, right);
      return;
    }
    const PlaceInRun one = places_[left], other = places_[right];
    if (one.index != other.index || one.run.size() != other.run.size()) return;
    for (std::size_t index = 0; index < one.run.size(); ++index) {
      if (interfere(find(one.run[index].value), find(other.run[index].value))) return;
    }
    for (std::size_t index = 0; index < one.run.size(); ++index)
      merge(find(one.run[index].value), find(other.run[index].value));
  }

  bool interfere(Value small, Value large) {
    if (holdings_of(small).size() > holdings_of(large).size()) std::swap(small, large);
    const Holdings& into = holdings_of(large);
    for (const auto& [end, holding] : holdings_of(small)) {
      for (auto other = into.upper_bound(holding.start); other != into.end() && other->second.start < end;
           ++other) {
        if (other->second.content != holding.content) return true;
      }
    }
    return false;
  }

  void merge(Value small, Value large) {
    if (holdings_of(small).size() > holdings_of(large).size()) std::swap(small, large);
    Holdings& into = holdings_of(large);
    for (const auto& [own_end, holding] : holdings_of(small)) {
      std::uint32_t start = holding.start, end = own_end;
      auto other = into.upper_bound(start);
      for (; other != into.end() && other->second.start < end; other = into.erase(other)) {
        start = std::min(start, other->second.start);
        end = std::max(end, other->first);
      }
      into.emplace_hint(other, end, Holding{start, holding.content});
    }
    holdings_.erase(small);
    leader_[small] = large;
    if (places_.contains(small)) places_.try_emplace(large, places_[small]);
  }

  void rewrite(Block& block) {
    const auto rename = [&](Operand& operand) { operand.value = find(operand.value); };
    for_each_use(block, rename);
    for (Node* node : block.code) {
      node->for_each_result(rename);
      // Loading it again would take it out of its run.
      node->for_each_result(
          [&](const Operand& result) { node->preloads &= !places_.contains(result.value); });
    }
    std::erase_if(block.code,
                  [](const Node* node) { return node->is_copy() && node->results[0] == node->sources[0]; });
  }

  Procedure& procedure_;
  std::size_t first_carrier_;
  std::vector<Value> carried_;  // the SSA value that each carrier delivers
  Lifetimes lifetimes_;
  std::pmr::unsynchronized_pool_resource pool_;
  std::pmr::unordered_map<Value, Holdings> holdings_{&pool_};  // of the leaders that a copy has named
  std::vector<Value> leader_;
  std::unordered_map<Value, PlaceInRun> places_;
};

}  // namespace

std::vector<Value> remove_phis(Procedure& procedure) {
  std::vector<Value> carried;
  for (Block& block : procedure.blocks) {
    std::vector<Node*> copies;
    for (const Phi& phi : block.phis) {
      const Operand carrier = procedure.fresh_like(phi.result);
      carried.push_back(phi.result.value);
      for (std::size_t index = 0; index < phi.inputs.size(); ++index) {
        Block& from = procedure.blocks[block.predecessors[index]];
        from.code.push_back(procedure.make_copy(carrier, phi.inputs[index], from.origin));
      }
      copies.push_back(procedure.make_copy(phi.result, carrier,
                                           block.code.empty() ? block.origin : block.code[0]->origin));
    }
    block.code.insert(block.code.begin(), copies.begin(), copies.end());
    block.phis.clear();
  }
  return carried;
}

void leave_ssa(Procedure& procedure) { Coalescer(procedure).run(); }

}  // namespace heddle::ir
