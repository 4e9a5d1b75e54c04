#include <algorithm>
#include <unordered_set>
#include <utility>

#include "isa/compiler/ir/flow.h"
#include "isa/compiler/ir/tidy.h"

namespace heddle::ir {
namespace {

using BlockSet = std::unordered_set<BlockId>;

// Whether a jump goes back to the block, though there are other ways into the cycle that this closes.
bool is_second_entry(const Procedure& procedure, const Flow& flow, BlockId id) {
  return std::ranges::any_of(procedure.blocks[id].predecessors, [&](BlockId from) {
    return !flow.is_forward(from, id) && !flow.dominates(id, from);
  });
}

// The blocks of the cycles through `start` that stay below its dominator. Empty if a block in `changed` may
// be among them, for the flow no longer holds there.
BlockSet find_cycles(const Procedure& procedure, const Flow& flow, BlockId start, const BlockSet& changed) {
  bool is_stale = false;
  const auto reach = [&](BlockList Block::* edges, auto allowed) {
    BlockSet reached;
    for (std::vector<BlockId> work{start}; !work.empty() && !is_stale;) {
      const BlockId id = work.back();
      work.pop_back();
      if (!allowed(id) || !reached.insert(id).second) continue;
      work.insert(work.end(), (procedure.blocks[id].*edges).begin(), (procedure.blocks[id].*edges).end());
    }
    return reached;
  };
  const BlockSet before = reach(&Block::predecessors, [&](BlockId id) {
    if (id == flow.dominator[start]) return false;
    is_stale = changed.contains(id);
    return !is_stale;
  });
  return reach(&Block::successors, [&](BlockId id) { return before.contains(id); });
}

std::vector<BlockId> find_entries(const Procedure& procedure, const Flow& flow, const BlockSet& cycles) {
  std::vector<BlockId> entries;
  for (const BlockId id : cycles) {
    if (!std::ranges::all_of(procedure.blocks[id].predecessors,
                             [&](BlockId from) { return cycles.contains(from); }))
      entries.push_back(id);
  }
  std::ranges::sort(entries, {}, [&](BlockId id) { return flow.position[id]; });
  return entries;
}

// Each jump to an entry notes which one it means, and goes to a chain of tests instead.
void give_one_header(Procedure& procedure, const Flow& flow, const std::vector<BlockId>& entries) {
  const auto add_block_beside = [&](BlockId neighbour) {
    const BlockId id = procedure.add_block();
    procedure.blocks[id].rank = procedure.blocks[neighbour].rank;
    procedure.blocks[id].rare = procedure.blocks[neighbour].rare;
    procedure.blocks[id].origin = procedure.blocks[neighbour].origin;
    return id;
  };
  const Operand choice = procedure.fresh();
  const BlockId header = add_block_beside(entries[0]);
  BlockId test = header;
  for (const BlockId entry : entries) {
    for (const BlockId from : std::exchange(procedure.blocks[entry].predecessors, {})) {
      if (flow.dominates(entry, from)) {  // a loop of its own
        procedure.blocks[entry].predecessors.push_back(from);
        continue;
      }
      const BlockId edge = add_block_beside(from);
      Block& source = procedure.blocks[from];
      std::replace(source.successors.begin(), source.successors.end(), entry, edge);
      procedure.blocks[edge].predecessors = {from};
      procedure.blocks[edge].code = {procedure.make_copy(choice, immediate(entry), source.origin)};
      procedure.link(edge, header);
    }
    procedure.link(test, entry);
    if (entry == entries.back()) return;
    Block& block = procedure.blocks[test];
    block.condition = procedure.fresh(RegisterClass::kPredicate);
    block.code = {procedure.make(Opcode::kIsetp,
                                 encode(CompareMode{.compare = Compare::kEq, .type = Number::kU32}),
                                 {block.condition}, {choice, immediate(entry), immediate(1)}, block.origin)};
    const BlockId next = add_block_beside(entries[0]);
    procedure.link(std::exchange(test, next), next);
  }
}

}  // namespace

// Each round mends all the cycles that lie apart from each other.
void make_reducible(Procedure& procedure) {
  prune_blocks(procedure);
  for (bool mended = true; mended;) {
    const Flow flow(procedure);
    BlockSet changed;
    for (const BlockId id : flow.order) {
      if (changed.contains(id) || !is_second_entry(procedure, flow, id)) continue;
      const BlockSet cycles = find_cycles(procedure, flow, id, changed);
      if (!cycles.empty()) give_one_header(procedure, flow, find_entries(procedure, flow, cycles));
      changed.insert(cycles.begin(), cycles.end());
    }
    mended = !changed.empty();
  }
}

}  // namespace heddle::ir
