#include <algorithm>

#include "isa/compiler/ir/ssa.h"
#include "isa/compiler/optimize/passes.h"

namespace heddle::ir {
namespace {

std::vector<bool> find_needed_values(Procedure& procedure) {
  Definitions definitions(procedure);
  std::vector<bool> needed(procedure.value_count());
  std::vector<Operand> work;
  const auto need = [&](const Operand& operand) {
    if (!operand.is_row() || needed[operand.value]) return;
    needed[operand.value] = true;
    work.push_back(operand);
  };
  const auto need_inputs = [&](const Node& node) {
    need(node.guard);
    std::for_each(node.sources.begin(), node.sources.end(), need);
    std::ranges::for_each(node.addends, need);
  };
  for (const Block& block : procedure.blocks) {
    for (const Node* node : block.code) {
      if (node->has_effect()) need_inputs(*node);
    }
    need(block.condition);
  }
  while (!work.empty()) {
    const Definitions::Entry& entry = definitions[work.back()];
    work.pop_back();
    if (entry.node != nullptr) {
      need_inputs(*entry.node);
      if (entry.node->guarded()) need(entry.node->kept[entry.result]);
    } else {
      const std::vector<Operand>& inputs = procedure.blocks[entry.block].phis[entry.index].inputs;
      std::for_each(inputs.begin(), inputs.end(), need);
    }
  }
  return needed;
}

void make_reduction(Node& node) {
  if (node.access.atomic_op == AtomicOp::kExchange || node.access.atomic_op == AtomicOp::kCompareAndSwap)
    return;
  node.access.kind = AccessKind::kReduce;
  node.form = make_access(node.access).form;
  node.results.clear();
}

}  // namespace

void remove_dead_code(Procedure& procedure) {
  const std::vector<bool> needed = find_needed_values(procedure);
  for (Block& block : procedure.blocks) {
    std::erase_if(block.phis, [&](const Phi& phi) { return !needed[phi.result.value]; });
    std::erase_if(block.code, [&](Node* node) {
      bool read = false;
      for (std::size_t index = 0; index < node->results.size(); ++index) {
        Operand& result = node->results[index];
        if (result.is_row() && !needed[result.value]) result = node->kept[index] = {};
        read |= result.is_row();
      }
      if (!read && node->is(Opcode::kAtomic)) make_reduction(*node);
      return !read && !node->has_effect();
    });
  }
}

}  // namespace heddle::ir
