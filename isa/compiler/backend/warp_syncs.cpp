#include <algorithm>
#include <map>
#include <set>
#include <unordered_set>
#include <utility>

#include "isa/compiler/backend/passes.h"
#include "isa/compiler/ir/reconvergence.h"
#include "isa/compiler/ir/uniformity.h"
#include "isa/support/bits.h"

namespace heddle::ir {
namespace {

// Lanes pair up at two places only if these have the same instruction and mode. Each such kind has a bit.
using WaitKinds = std::uint64_t;
using NodeSet = std::unordered_set<const Node*>;

WaitKinds exchange_kind(const Node& node) {
  constexpr unsigned kModes = 8;
  const unsigned opcode = static_cast<unsigned>(node.opcode()) - static_cast<unsigned>(Opcode::kShfl);
  return node.exchanges ? bit(1 + opcode * kModes + node.modifiers % kModes) : 0;
}

WaitKinds wait_kind(const Node& node) { return node.is(Opcode::kWarpSync) ? 1 : exchange_kind(node); }

WaitKinds exchange_kinds(const Block& block) {
  WaitKinds kinds = 0;
  for (const Node* node : block.code) kinds |= exchange_kind(*node);
  return kinds;
}

bool calls(const Block& block) {
  return std::ranges::any_of(block.code, [](const Node* node) { return node->is(Opcode::kCall); });
}

// Why a warp that seems whole may not be. Lanes that wait in an arm may wait for those that skipped it, and
// the stack then lets these leave the join. Lanes in an arm that never joins the others may still exchange
// with them. Once either finds a partner, the warp stays divided up to its next barrier.
struct Division {
  WaitKinds in_arms = 0;     // where lanes may wait, on the way here
  WaitKinds past_joins = 0;  // those of them that the whole warp should have left behind
  WaitKinds of_strays = 0;   // where lanes that have parted from these for good may wait
  bool divided = false;

  bool operator==(const Division&) const = default;
  Division operator|(const Division& other) const {
    return {in_arms | other.in_arms, past_joins | other.past_joins, of_strays | other.of_strays,
            divided || other.divided};
  }

  // No lane can get past a barrier, or a wait of another kind for the whole warp, while some wait in an arm.
  void step(const Node& node, bool in_arm, bool for_whole_warp) {
    const WaitKinds kind = wait_kind(node);
    divided |= (kind & (past_joins | of_strays)) != 0;
    if (in_arm) {
      in_arms |= kind;
    } else if (!node.guarded() && (node.is(Opcode::kBarrier) || (kind != 0 && for_whole_warp && !divided))) {
      *this = {.of_strays = of_strays};
    }
  }
};

// Finds the collectives, and the kConverge of each, that a warp may come to in parts.
class DivisionSearch {
 public:
  DivisionSearch(Procedure& procedure, WaitKinds in_functions)
      : procedure_(procedure),
        flow_(procedure),
        reconvergence_(procedure, flow_),
        uniformity_(procedure, flow_),
        ahead_(procedure.blocks.size()),
        at_start_(procedure.blocks.size()) {
    find_kinds_ahead(in_functions);
  }

  // The kinds that have several masks, of which one differs between lanes. Even without a branch, some lanes'
  // first wait may then pair with others' second.
  WaitKinds find_uneven_kinds() const {
    std::map<WaitKinds, Operand> first_members;
    WaitKinds several = 0, varying = 0;
    for (const Block& block : procedure_.blocks) {
      Operand members;
      for (const Node* node : block.code) {
        if (node->pseudo == Pseudo::kConverge || node->is(Opcode::kWarpSync)) members = node->sources[0];
        const WaitKinds kind = wait_kind(*node);
        if (kind == 0) continue;
        if (first_members.try_emplace(kind, members).first->second != members) several |= kind;
        if (uniformity_.varies(members)) varying |= kind;
      }
    }
    return several & varying;
  }

  NodeSet run(WaitKinds uneven) {
    at_start_[0].of_strays = uneven;
    for (const BlockId id : flow_.order) work_.insert(flow_.position[id]);
    while (!work_.empty()) visit(flow_.order[work_.extract(work_.begin()).value()]);
    return std::move(nodes_);
  }

 private:
  void find_kinds_ahead(WaitKinds in_functions) {
    for (const BlockId id : flow_.order)
      ahead_[id] = exchange_kinds(procedure_.blocks[id]) | (calls(procedure_.blocks[id]) ? in_functions : 0);
    for (std::vector<BlockId> work = flow_.order; !work.empty();) {
      const BlockId id = work.back();
      work.pop_back();
      for (const BlockId from : procedure_.blocks[id].predecessors) {
        if ((ahead_[id] & ~ahead_[from]) != 0) work.push_back(from);
        ahead_[from] |= ahead_[id];
      }
    }
  }

  // The kinds that lanes which stray from this block can share with the other lanes.
  WaitKinds kinds_of_strays(BlockId id) const {
    const Block& block = procedure_.blocks[id];
    if (!block.divergent && !uniformity_.diverged[id]) return 0;
    WaitKinds strayed = 0, seen = 0, shared = uniformity_.diverged[id] ? ~WaitKinds{0} : 0;
    for (const BlockId next : block.successors) {
      if (ahead_[next] != 0 && flow_.is_forward(id, next) && reconvergence_.strays(id, next))
        strayed |= ahead_[next];
      shared |= seen & ahead_[next];
      seen |= ahead_[next];
    }
    return strayed & shared;
  }

  void visit(BlockId id) {
    const bool in_arm = uniformity_.diverged[id];
    Division division = at_start_[id];
    if (!in_arm) division.past_joins |= division.in_arms;
    const Node* converge = nullptr;
    for (const Node* node : procedure_.blocks[id].code) {
      if (node->pseudo == Pseudo::kConverge) converge = node;
      const Node* names_members = node->is(Opcode::kWarpSync) ? node : converge;
      division.step(*node, in_arm,
                    names_members != nullptr && is_immediate(names_members->sources[0], kAllLanes));
      if ((node == converge || node->exchanges) && (in_arm || division.divided))
        nodes_.insert({converge, node});
    }
    division.of_strays |= kinds_of_strays(id);
    for (const BlockId next : procedure_.blocks[id].successors) {
      const Division joined = at_start_[next] | division;
      if (std::exchange(at_start_[next], joined) != joined) work_.insert(flow_.position[next]);
    }
  }

  const Procedure& procedure_;
  const Flow flow_;
  const Reconvergence reconvergence_;
  const Uniformity uniformity_;
  std::vector<WaitKinds> ahead_;  // the exchanges that can be reached from each block
  std::vector<Division> at_start_;
  std::set<std::uint32_t> work_;  // positions in the flow's order
  NodeSet nodes_;
};

WaitKinds find_kinds_in_functions(const Program& program) {
  WaitKinds kinds = 0;
  for (const Procedure& procedure : program.procedures) {
    for (const Block& block : procedure.blocks) kinds |= procedure.is_kernel ? 0 : exchange_kinds(block);
  }
  return kinds;
}

// Drops what a whole warp does not need. Returns the uneven kinds.
WaitKinds keep_only_divided(Procedure& procedure, WaitKinds in_functions, bool independent) {
  const auto converges = [](const Node* node) { return node->pseudo == Pseudo::kConverge; };
  const auto has_converge = [&](const Block& block) { return std::ranges::any_of(block.code, converges); };
  if (std::ranges::none_of(procedure.blocks, has_converge)) return 0;
  WaitKinds uneven = 0;
  NodeSet divided;
  if (independent) {
    DivisionSearch search(procedure, in_functions);
    uneven = search.find_uneven_kinds();
    divided = search.run(uneven);
  }
  for (Block& block : procedure.blocks) {
    std::erase_if(block.code, [&](const Node* node) { return converges(node) && !divided.contains(node); });
    for (Node* node : block.code) node->exchanges = node->exchanges && divided.contains(node);
  }
  return uneven;
}

// The kinds whose lanes may wait in two blocks, or in one block at two depths of calls.
WaitKinds find_scattered_kinds(const Program& program, WaitKinds in_functions) {
  WaitKinds seen = 0, scattered = 0;
  for (const Procedure& procedure : program.procedures) {
    for (const Block& block : procedure.blocks) {
      scattered |= seen & exchange_kinds(block);
      seen |= exchange_kinds(block);
      if (!procedure.is_kernel && calls(block)) scattered |= in_functions;
    }
  }
  return scattered;
}

// An exchange of a scattered kind takes over the members from the kConverge before it. The others lose their
// mark.
void hand_over_members(Block& block, WaitKinds scattered) {
  Node** converge = nullptr;
  for (Node*& node : block.code) {
    if (node->pseudo == Pseudo::kConverge) converge = &node;
    node->exchanges = (exchange_kind(*node) & scattered) != 0;
    if (!node->exchanges) continue;
    if (node->is(Opcode::kShfl)) node->sources.push_back((*converge)->sources[0]);
    *converge = nullptr;
  }
  std::erase(block.code, nullptr);
}

// Each kConverge that is left becomes a warp sync, unless its lanes have just reconverged.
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
  const WaitKinds in_functions = find_kinds_in_functions(program);
  WaitKinds uneven = 0;
  for (Procedure& procedure : program.procedures)
    uneven |= keep_only_divided(procedure, in_functions, options.independent_scheduling);
  const WaitKinds scattered = uneven | find_scattered_kinds(program, in_functions);
  for (Procedure& procedure : program.procedures) {
    for (Block& block : procedure.blocks) {
      hand_over_members(block, scattered);
      make_warp_syncs(block);
    }
  }
}

}  // namespace heddle::ir
