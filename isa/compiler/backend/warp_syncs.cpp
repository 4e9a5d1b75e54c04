#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "isa/compiler/backend/passes.h"
#include "isa/compiler/ir/uniformity.h"

namespace heddle::ir {
namespace {

// Lanes pair up at two places only if these have the same instruction and modifiers.
using WaitKind = std::pair<Opcode, std::uint32_t>;
using WaitKinds = std::set<WaitKind>;

WaitKind wait_kind(const Node& node) { return {node.opcode(), node.modifiers}; }

bool any_node(const Procedure& procedure, auto wanted) {
  return std::ranges::any_of(procedure.blocks,
                             [&](const Block& block) { return std::ranges::any_of(block.code, wanted); });
}

// Lanes that wait in an arm may wait for those that skipped it. The stack then lets these leave the join, and
// if they find a partner for that wait further on, the warp stays divided up to its next barrier.
struct Division {
  WaitKinds in_arms;     // where lanes may wait, on the way here
  WaitKinds past_joins;  // those of them that the whole warp should have left behind
  bool divided = false;

  // Returns whether that changed anything.
  bool include(const Division& other) {
    const auto size = [&] { return in_arms.size() + past_joins.size() + divided; };
    const std::size_t before = size();
    in_arms.insert(other.in_arms.begin(), other.in_arms.end());
    past_joins.insert(other.past_joins.begin(), other.past_joins.end());
    divided |= other.divided;
    return size() != before;
  }

  // No lane can get past a barrier, or a wait of another kind for the whole warp, while some wait in an arm.
  void step(const Node& node, bool in_arm, bool for_whole_warp) {
    if (!in_arm && node.is(Opcode::kBarrier) && !node.guarded()) *this = {};
    if (!node.exchanges && !node.is(Opcode::kWarpSync)) return;
    divided |= past_joins.contains(wait_kind(node));
    if (in_arm) {
      in_arms.insert(wait_kind(node));
    } else if (for_whole_warp && !divided && !node.guarded()) {
      *this = {};
    }
  }
};

// The collectives, and the kConverge of each, that a warp may come to in parts.
std::set<const Node*> find_divided_nodes(Procedure& procedure) {
  const Flow flow(procedure);
  const Uniformity uniformity(procedure, flow);
  std::set<const Node*> nodes;
  std::vector<Division> at_start(procedure.blocks.size());
  std::set<std::uint32_t> work;  // positions in the flow's order
  for (const BlockId id : flow.order) work.insert(flow.position[id]);
  while (!work.empty()) {
    const BlockId id = flow.order[work.extract(work.begin()).value()];
    const bool in_arm = uniformity.diverged[id];
    Division division = at_start[id];
    if (!in_arm) division.past_joins.merge(division.in_arms);
    const Node* converge = nullptr;
    for (const Node* node : procedure.blocks[id].code) {
      const Node* names_members = node->is(Opcode::kWarpSync) ? node : converge;
      division.step(*node, in_arm,
                    names_members != nullptr && is_immediate(names_members->sources[0], kAllLanes));
      if (node->pseudo == Pseudo::kConverge) converge = node;
      if ((node == converge || node->exchanges) && (in_arm || division.divided))
        nodes.insert({converge, node});
    }
    for (const BlockId next : procedure.blocks[id].successors) {
      if (at_start[next].include(division)) work.insert(flow.position[next]);
    }
  }
  return nodes;
}

// Drops what a whole warp does not need.
void keep_only_divided(Procedure& procedure, bool independent) {
  const auto converges = [](const Node* node) { return node->pseudo == Pseudo::kConverge; };
  if (!any_node(procedure, converges)) return;
  const std::set<const Node*> divided = independent ? find_divided_nodes(procedure) : std::set<const Node*>{};
  for (Block& block : procedure.blocks) {
    std::erase_if(block.code, [&](const Node* node) { return converges(node) && !divided.contains(node); });
    for (Node* node : block.code) node->exchanges = node->exchanges && divided.contains(node);
  }
}

// The kinds whose lanes may wait in two blocks, or in one block at two depths of calls.
WaitKinds find_scattered_kinds(const Program& program) {
  const bool calls_nest = std::ranges::any_of(program.procedures, [](const Procedure& procedure) {
    return !procedure.is_kernel &&
           any_node(procedure, [](const Node* node) { return node->is(Opcode::kCall); });
  });
  std::map<WaitKind, const Block*> first_block;
  WaitKinds kinds;
  for (const Procedure& procedure : program.procedures) {
    for (const Block& block : procedure.blocks) {
      for (const Node* node : block.code) {
        if (!node->exchanges) continue;
        const Block* first = first_block.try_emplace(wait_kind(*node), &block).first->second;
        if (first != &block || (calls_nest && !procedure.is_kernel)) kinds.insert(wait_kind(*node));
      }
    }
  }
  return kinds;
}

// An exchange of a scattered kind takes over the members from the kConverge before it. The others lose their
// mark.
void hand_over_members(Block& block, const WaitKinds& scattered) {
  Node** converge = nullptr;
  for (Node*& node : block.code) {
    if (node->pseudo == Pseudo::kConverge) converge = &node;
    node->exchanges = node->exchanges && scattered.contains(wait_kind(*node));
    if (!node->exchanges) continue;
    if (node->is(Opcode::kShfl)) node->sources.push_back((*converge)->sources[0]);
    *converge = nullptr;
  }
  std::erase(block.code, nullptr);
}

// Each kConverge that is left becomes a warp sync, unless its lanes have just met.
void make_warp_syncs(Block& block) {
  Operand converged;
  std::erase_if(block.code, [&](Node* node) {
    if (node->pseudo == Pseudo::kConverge) {
      if (node->sources[0] == converged) return true;
      reshape(*node, Opcode::kWarpSync, 0, {node->sources[0]});
    }
    if (node->is(Opcode::kWarpSync)) converged = node->sources[0];
    if (node->is(Opcode::kCall) || node->exchanges) converged = {};
    return false;
  });
}

}  // namespace

void place_warp_syncs(Program& program, const CompileOptions& options) {
  for (Procedure& procedure : program.procedures)
    keep_only_divided(procedure, options.independent_scheduling);
  const WaitKinds scattered = find_scattered_kinds(program);
  for (Procedure& procedure : program.procedures) {
    for (Block& block : procedure.blocks) {
      hand_over_members(block, scattered);
      make_warp_syncs(block);
    }
  }
}

}  // namespace heddle::ir
