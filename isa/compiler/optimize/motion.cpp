#include <algorithm>
#include <utility>

#include "isa/compiler/ir/flow.h"
#include "isa/compiler/ir/ssa.h"
#include "isa/compiler/optimize/passes.h"

namespace heddle::ir {
namespace {

// What leaves a loop holds its register throughout, so only so much may.
constexpr unsigned kMaxHoisted = 12;

}  // namespace

// A node moves out of each loop in which it runs on every turn and whose values it does not read.
void hoist_invariants(Procedure& procedure) {
  const Flow flow(procedure);
  if (flow.loops.empty()) return;
  Definitions definitions(procedure);
  std::vector<unsigned> hoisted(flow.loops.size());
  for (const BlockId id : flow.order) {
    if (flow.loop_of[id] == kAbsent) continue;
    std::erase_if(procedure.blocks[id].code, [&](Node* node) {
      // Predicates are few, so ptxas tests again in each turn.
      if (!node->pure() || node->anchored || node->results[0].kind == Operand::Kind::kPredicate) return false;
      // Its wait may be in the loop.
      const auto is_accumulator = [&](Operand source) {
        const Node* writer = source.is_row() ? definitions[source].node : nullptr;
        return writer != nullptr && writer->is(Opcode::kGmma);
      };
      if (std::ranges::any_of(node->sources, is_accumulator)) return false;
      BlockId home = id;
      for (LoopId loop = flow.loop_of[id]; loop != kAbsent; loop = flow.loop_of[home]) {
        const Loop& around = flow.loops[loop];
        bool moves = around.preheader != kAbsent && around.latch != kAbsent &&
                     flow.dominates(home, around.latch) && hoisted[loop] < kMaxHoisted;
        node->for_each_use(
            [&](const Operand& use) { moves &= !flow.contains(loop, definitions[use].block); });
        if (!moves) break;
        ++hoisted[loop];
        home = around.preheader;
      }
      if (home == id) return false;
      procedure.blocks[home].code.push_back(node);
      node->for_each_result([&](const Operand& result) { definitions[result].block = home; });
      return true;
    });
  }
}

// A node moves down to the one block that reads it, unless that lengthens more lives than it shortens.
void sink_to_readers(Procedure& procedure) {
  constexpr BlockId kSeveral = kAbsent - 1;
  const Flow flow(procedure);
  std::vector<BlockId> readers(procedure.value_count(), kAbsent);
  const auto join = [](BlockId& block, BlockId other) {
    block = other == kAbsent ? block : block == kAbsent || block == other ? other : kSeveral;
  };
  for (const BlockId id : flow.order) {
    const Block& block = procedure.blocks[id];
    for (const Phi& phi : block.phis) {
      for (std::size_t index = 0; index < phi.inputs.size(); ++index) {
        if (phi.inputs[index].is_row()) join(readers[phi.inputs[index].value], block.predecessors[index]);
      }
    }
    if (block.condition.is_row()) join(readers[block.condition.value], id);
  }
  std::vector<std::vector<Node*>> arrivals(procedure.blocks.size());
  for (std::size_t position = flow.order.size(); position-- > 0;) {
    const BlockId id = flow.order[position];
    std::vector<Node*>& code = procedure.blocks[id].code;
    for (std::size_t index = code.size(); index-- > 0;) {
      Node& node = *code[index];
      BlockId home = kAbsent;
      int growth = 0;
      node.for_each_result([&](const Operand& result) {
        join(home, readers[result.value]);
        growth -= result.kind == Operand::Kind::kRegister;
      });
      node.for_each_use([&](const Operand& use) { growth += use.kind == Operand::Kind::kRegister; });
      if (node.pure() && !node.is(Opcode::kS2r) && growth <= 0 && home < kSeveral && home != id &&
          flow.contains(flow.loop_of[home], id)) {
        arrivals[home].push_back(std::exchange(code[index], nullptr));
      } else {
        home = id;
      }
      node.for_each_use([&](const Operand& use) { join(readers[use.value], home); });
    }
    std::erase(code, nullptr);
  }
  for (const BlockId id : flow.order) {
    std::vector<Node*>& code = procedure.blocks[id].code;
    code.insert(code.begin(), arrivals[id].rbegin(), arrivals[id].rend());
  }
}

}  // namespace heddle::ir
