#include <queue>
#include <utility>

#include "isa/compiler/ir/flow.h"
#include "isa/compiler/ir/liveness.h"
#include "isa/compiler/ir/ssa.h"
#include "isa/compiler/ir/tidy.h"

namespace heddle::ir {
namespace {

// Finds a variable's iterated dominance frontier as Sreedhar and Gao do, from its deepest writer up. It walks
// only where the variable is live, and keeps no frontiers, which grow with the square of the loops' depth.
class PhiPlacer {
 public:
  PhiPlacer(Procedure& procedure, const Flow& flow)
      : procedure_(procedure),
        flow_(flow),
        liveness_(procedure),
        placed_(procedure.blocks.size(), kAbsent),
        walked_(placed_) {}

  void run() {
    const std::vector<BlockList> writers = find_writers();
    for (Value value = 0; value < writers.size(); ++value) {
      // A lone writer that comes before every use needs no phi.
      if (writers[value].size() == 1 && !liveness_.is_live_in(0, value)) continue;
      for (const BlockId writer : writers[value]) roots_.emplace(flow_.dominator_depth[writer], writer);
      while (!roots_.empty()) {
        const BlockId root = roots_.top().second;
        roots_.pop();
        if (std::exchange(walked_[root], value) != value) walk_below(root, value);
      }
    }
  }

 private:
  // Only for the variables that live from one block to another.
  std::vector<BlockList> find_writers() {
    std::vector<bool> crosses(procedure_.value_count());
    for (const ValueList& live : liveness_.live_in) {
      for (const Value value : live) crosses[value] = true;
    }
    std::vector<BlockList> writers(procedure_.value_count());
    for (const BlockId id : flow_.order) {
      for (Node* node : procedure_.blocks[id].code) {
        node->for_each_result([&](const Operand& result) {
          BlockList& blocks = writers[result.value];
          if (crosses[result.value] && (blocks.empty() || blocks.back() != id)) blocks.push_back(id);
        });
      }
    }
    return writers;
  }

  void walk_below(BlockId root, Value value) {
    for (work_ = {root}; !work_.empty();) {
      const BlockId id = work_.back();
      work_.pop_back();
      for (const BlockId next : procedure_.blocks[id].successors) {
        if (!liveness_.is_live_in(next, value)) continue;
        if (flow_.dominator_depth[next] <= flow_.dominator_depth[root]) {
          place(next, value);
        } else if (std::exchange(walked_[next], value) != value) {
          work_.push_back(next);
        }
      }
    }
  }

  // Until it is renamed, a phi's result and inputs all name the variable.
  void place(BlockId join, Value value) {
    if (std::exchange(placed_[join], value) == value) return;
    Block& block = procedure_.blocks[join];
    const Operand variable = procedure_.operand(value);
    block.phis.push_back({variable, std::vector(block.predecessors.size(), variable)});
    roots_.emplace(flow_.dominator_depth[join], join);
  }

  Procedure& procedure_;
  const Flow& flow_;
  const Liveness liveness_;
  std::vector<Value> placed_, walked_;  // for each block, the latest variable
  std::priority_queue<std::pair<std::uint32_t, BlockId>> roots_;
  std::vector<BlockId> work_;
};

class Renamer {
 public:
  explicit Renamer(Procedure& procedure)
      : procedure_(procedure),
        old_classes_(std::move(procedure.classes)),
        current_(old_classes_.size(), kAbsent),
        phi_inputs_(procedure.blocks.size()) {
    procedure.classes.clear();
    for (Block& block : procedure.blocks) {
      for (Phi& phi : block.phis) {
        for (std::size_t index = 0; index < phi.inputs.size(); ++index)
          phi_inputs_[block.predecessors[index]].push_back(&phi.inputs[index]);
      }
    }
  }

  void run(const Flow& flow) {
    std::vector<BlockList> children(procedure_.blocks.size());
    for (std::size_t index = flow.order.size(); index-- > 1;) {
      children[flow.dominator[flow.order[index]]].push_back(flow.order[index]);
    }
    std::vector<std::size_t> shadowed_after(procedure_.blocks.size());
    std::vector<BlockId> work{0};
    while (!work.empty()) {
      const BlockId id = work.back();
      work.pop_back();
      for (; shadowed_.size() > shadowed_after[flow.dominator[id]]; shadowed_.pop_back()) {
        current_[shadowed_.back().first] = shadowed_.back().second;
      }
      rename(id);
      shadowed_after[id] = shadowed_.size();
      work.insert(work.end(), children[id].begin(), children[id].end());
    }
  }

 private:
  void use(Operand& operand) const {
    const Value value = current_[operand.value];
    if (value != kAbsent) {
      operand.value = value;
    } else {
      operand = immediate(operand.kind == Operand::Kind::kPredicate && operand.negate);
    }
  }

  void define(Operand& result) {
    shadowed_.emplace_back(result.value, current_[result.value]);
    result.value = current_[result.value] = procedure_.fresh(old_classes_[result.value]).value;
  }

  void rename(BlockId id) {
    Block& block = procedure_.blocks[id];
    for (Phi& phi : block.phis) define(phi.result);
    for (Node* node : block.code) {
      node->for_each_use([&](Operand& operand) { use(operand); });
      node->for_each_result([&](Operand& result) { define(result); });
    }
    if (block.condition.is_row()) use(block.condition);
    for (Operand* input : phi_inputs_[id]) use(*input);
  }

  Procedure& procedure_;
  std::vector<RegisterClass> old_classes_;
  std::vector<Value> current_;
  std::vector<boost::container::small_vector<Operand*, 2>>
      phi_inputs_;  // that each block gives its successors
  std::vector<std::pair<Value, Value>> shadowed_;
};

}  // namespace

void enter_ssa(Procedure& procedure) {
  tidy_blocks(procedure);
  shape_loops(procedure);
  const Flow flow(procedure);
  PhiPlacer(procedure, flow).run();
  Renamer(procedure).run(flow);
}

Definitions::Definitions(Procedure& procedure) : entries(procedure.value_count()) {
  for (BlockId id = 0; id < procedure.blocks.size(); ++id) {
    Block& block = procedure.blocks[id];
    const auto define = [&](Operand result, Node* node, std::uint32_t index, std::uint8_t which) {
      Entry& entry = entries[result.value];
      entry = {node, id, index, entry.uses, which};
    };
    for (std::uint32_t index = 0; index < block.phis.size(); ++index)
      define(block.phis[index].result, nullptr, index, 0);
    for (std::uint32_t index = 0; index < block.code.size(); ++index) {
      Node* node = block.code[index];
      for (std::uint8_t which = 0; which < node->results.size(); ++which) {
        if (node->results[which].is_row()) define(node->results[which], node, index, which);
      }
      for (const Operand& sum : node->sums) define(sum, node, index, 0);
    }
    for_each_use(block, [&](const Operand& operand) { ++entries[operand.value].uses; });
  }
}

}  // namespace heddle::ir
