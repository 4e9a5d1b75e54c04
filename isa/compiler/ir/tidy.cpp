#include "isa/compiler/ir/tidy.h"

#include <algorithm>
#include <utility>

#include "isa/compiler/ir/flow.h"

namespace heddle::ir {
namespace {

bool has(const BlockList& blocks, BlockId wanted) {
  return std::find(blocks.begin(), blocks.end(), wanted) != blocks.end();
}

// Points the edges from `sources` to `target` at a new block before it.
void funnel(Procedure& procedure, const BlockList& sources, BlockId target, std::uint32_t rank) {
  const BlockId id = procedure.add_block();
  Block& block = procedure.blocks[id];
  block.rank = rank;
  block.rare = procedure.blocks[target].rare;
  block.origin = procedure.blocks[sources.back()].origin;
  block.predecessors = sources;
  for (const BlockId source : sources) {
    BlockList& successors = procedure.blocks[source].successors;
    std::replace(successors.begin(), successors.end(), target, id);
  }
  erase_blocks_if(procedure.blocks[target].predecessors,
                  [&](BlockId from) { return !has(procedure.blocks[from].successors, target); });
  procedure.link(id, target);
}

void bypass(Procedure& procedure, BlockId id) {
  Block& empty = procedure.blocks[id];
  const BlockId target = empty.successors[0];
  erase_blocks_if(empty.predecessors, [&](BlockId from) {
    Block& source = procedure.blocks[from];
    if (!has(source.successors, target)) {
      std::replace(source.successors.begin(), source.successors.end(), id, target);
      procedure.blocks[target].predecessors.push_back(from);
      return true;
    }
    if (source.indirect) return false;
    source.successors = {target};
    source.condition = {};
    return true;
  });
  procedure.blocks[target].no_unroll |= empty.no_unroll;
}

}  // namespace

void absorb_successor(Procedure& procedure, BlockId id) {
  Block& block = procedure.blocks[id];
  const BlockId next_id = block.successors[0];
  Block next = std::exchange(procedure.blocks[next_id], {});
  for (const Phi& phi : next.phis)
    block.code.push_back(procedure.make_copy(phi.result, phi.inputs[0], block.origin));
  block.code.insert(block.code.end(), next.code.begin(), next.code.end());
  block.successors = std::move(next.successors);
  block.condition = next.condition;
  block.origin = next.origin;
  block.indirect = next.indirect;
  block.divergent = next.divergent;
  block.no_unroll |= next.no_unroll && has(block.successors, id);
  for (const BlockId successor : block.successors) {
    Block& after = procedure.blocks[successor];
    after.predecessors[after.predecessor_index(next_id)] = id;
  }
}

void prune_blocks(Procedure& procedure) {
  const std::vector<BlockId> order = reverse_post_order(procedure);
  std::vector<bool> reachable(procedure.blocks.size());
  for (const BlockId id : order) reachable[id] = true;
  for (BlockId id = 0; id < procedure.blocks.size(); ++id) {
    if (reachable[id]) continue;
    for (const BlockId next : BlockList(procedure.blocks[id].successors)) {
      if (reachable[next]) procedure.unlink(id, next);
    }
    procedure.blocks[id] = {};
  }
  for (const BlockId id : order) {
    const Block& block = procedure.blocks[id];
    while (block.successors.size() == 1 && !block.indirect &&
           procedure.blocks[block.successors[0]].predecessors.size() == 1) {
      absorb_successor(procedure, id);
    }
  }
}

void tidy_blocks(Procedure& procedure) {
  const std::vector<BlockId> order = reverse_post_order(procedure);
  for (std::size_t index = order.size(); index-- > 1;) {
    const BlockId id = order[index];
    const Block& block = procedure.blocks[id];
    if (block.code.empty() && block.successors.size() == 1 && block.successors[0] != id)
      bypass(procedure, id);
  }
  prune_blocks(procedure);
}

void shape_loops(Procedure& procedure) {
  const Flow flow(procedure);
  std::vector<std::pair<BlockList, BlockList>> edges(flow.loops.size());
  for (LoopId id = 0; id < flow.loops.size(); ++id) {
    const BlockId header = flow.loops[id].header;
    auto& [entries, latches] = edges[id];
    for (const BlockId from : procedure.blocks[header].predecessors) {
      (flow.dominates(header, from) ? latches : entries).push_back(from);
    }
  }
  for (LoopId id = 0; id < flow.loops.size(); ++id) {
    const BlockId header = flow.loops[id].header;
    const auto& [entries, latches] = edges[id];
    if (entries.size() > 1 || procedure.blocks[entries[0]].branches()) {
      funnel(procedure, entries, header, procedure.blocks[header].rank);
    }
    if (latches.size() > 1) funnel(procedure, latches, header, procedure.blocks[latches.back()].rank);
  }
}

}  // namespace heddle::ir
