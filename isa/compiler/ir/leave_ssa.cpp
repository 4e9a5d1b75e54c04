#include <algorithm>
#include <map>
#include <memory_resource>
#include <numeric>
#include <unordered_map>

#include "isa/compiler/ir/flow.h"
#include "isa/compiler/ir/liveness.h"
#include "isa/compiler/ir/ssa.h"

namespace heddle::ir {
namespace {

// A matrix product adds to its result registers, unless it starts from zero.
bool accumulates_in_place(const Node& node) {
  return node.unit == Unit::kTensor &&
         std::any_of(node.sources.end() - node.results.size(), node.sources.end(),
                     [](Operand sum) { return sum != kZero; });
}

// Each phi, each accumulator, and each result that a guard may leave unchanged, gets a carrier: a register of
// its own that is copied into and out of. That is always right, and coalescing then removes most of the
// copies.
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

  Operand make_carrier(Operand result) {
    carried_.push_back(result.value);
    return procedure_.fresh_like(result);
  }

  void carry_tied_values(Block& block) {
    std::vector<Node*> code;
    for (Node* node : block.code) {
      InlineVector<Node*, kMaxResults> after;
      for (std::size_t index = 0; node->guarded() && index < node->results.size(); ++index) {
        Operand &result = node->results[index], &kept = node->kept[index];
        if (is_none(result)) kept = {};
        if (is_none(kept)) continue;
        const Operand carrier = make_carrier(result);
        code.push_back(procedure_.make_copy(carrier, kept, node->origin));
        after.push_back(procedure_.make_copy(result, carrier, node->origin));
        result = kept = carrier;
      }
      const bool accumulates = accumulates_in_place(*node);
      for (std::size_t index = 0; accumulates && index < node->results.size(); ++index) {
        Operand &result = node->results[index],
                &sum = node->sources[node->sources.size() - node->results.size() + index];
        const Operand carrier = procedure_.fresh();
        carried_.push_back(result.is_row() ? result.value : carrier.value);
        code.push_back(procedure_.make_copy(carrier, sum, node->origin));
        if (result.is_row()) after.push_back(procedure_.make_copy(result, carrier, node->origin));
        result = sum = carrier;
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
        if (segment.writer == nullptr || segment.writer->guarded() || segment.writer->unit == Unit::kTensor) {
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

  void try_to_merge(Value small, Value large) {
    small = find(small);
    large = find(large);
    if (small == large || procedure_.classes[small] != procedure_.classes[large]) return;
    if (holdings_of(small).size() > holdings_of(large).size()) std::swap(small, large);
    Holdings& into = holdings_of(large);
    for (const auto& [end, holding] : holdings_of(small)) {
      for (auto other = into.upper_bound(holding.start); other != into.end() && other->second.start < end;
           ++other) {
        if (other->second.content != holding.content) return;
      }
    }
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
  }

  void rewrite(Block& block) {
    const auto rename = [&](Operand& operand) { operand.value = find(operand.value); };
    for_each_use(block, rename);
    for (Node* node : block.code) node->for_each_result(rename);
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
