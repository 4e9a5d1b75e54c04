#include "isa/compiler/ir/reconvergence.h"

#include <algorithm>

namespace heddle::ir {
namespace {

// Of two paths that never reconverge, the one that others also reach is the main one, unless it is far
// shorter.
constexpr std::uint64_t kSharedPathBonus = 16;

}  // namespace

Reconvergence::Reconvergence(const Procedure& procedure, const Flow& flow)
    : flow_(flow),
      first_loop_(static_cast<std::uint32_t>(procedure.blocks.size())),
      vertices_(first_loop_ + flow.loops.size()),
      shallowest_target_(first_loop_, kAbsent) {
  for (std::size_t index = flow.order.size(); index-- > 0;) {
    const BlockId id = flow.order[index];
    const Block& block = procedure.blocks[id];
    for (const BlockId next : block.successors) {
      if (procedure.blocks[next].only_exits()) continue;
      shallowest_target_[id] = std::min(shallowest_target_[id], flow.dominator_depth[next]);
      if (flow.is_forward(id, next)) vertices_[source_of(id, next)].successors.push_back(next);
    }
    std::uint32_t& above = shallowest_target_[flow.dominator[id]];
    above = std::min(above, shallowest_target_[id]);

    vertices_[id].position = index;
    if (block.only_exits()) continue;
    const bool traps = block.successors.empty() && block.code.back()->is(Opcode::kTrap);
    settle(id, traps ? 0 : block.code.size() + 1);
    if (flow.is_header(id)) {
      vertices_[vertex_of(id)].position = index;
      settle(vertex_of(id), kSharedPathBonus * vertices_[id].weight);
    }
  }
}

BlockList Reconvergence::exits(LoopId loop) const {
  const Vertex& vertex = vertices_[first_loop_ + loop];
  BlockList targets = vertex.successors;
  erase_blocks_if(targets, [&](BlockId target) { return vertices_[vertex_of(target)].end != vertex.end; });
  return targets;
}

std::uint32_t Reconvergence::vertex_of(BlockId target) const {
  return flow_.is_header(target) ? first_loop_ + flow_.loop_of[target] : target;
}

std::uint32_t Reconvergence::source_of(BlockId from, BlockId to) const {
  const LoopId left = flow_.loop_left(from, to);
  return left == kAbsent ? from : first_loop_ + left;
}

bool Reconvergence::rejoins_outside(std::uint32_t vertex, BlockId target) const {
  const BlockId above = flow_.dominator[target];
  const bool entered_here =
      vertex < first_loop_ ? above == vertex : flow_.contains(vertex - first_loop_, above);
  return !entered_here || shallowest_target_[target] <= flow_.dominator_depth[target];
}

void Reconvergence::settle(std::uint32_t id, std::uint64_t weight) {
  Vertex& vertex = vertices_[id];
  vertex.end = id;
  vertex.weight = weight;
  if (vertex.successors.empty()) return;
  const auto importance = [&](BlockId target) {
    return vertices_[vertex_of(target)].weight * (rejoins_outside(id, target) ? kSharedPathBonus : 1);
  };
  const BlockId main =
      *std::max_element(vertex.successors.begin(), vertex.successors.end(),
                        [&](BlockId left, BlockId right) { return importance(left) < importance(right); });
  vertex.next = vertex_of(main);
  vertex.end = vertices_[vertex.next].end;
  const std::uint64_t onward = vertices_[vertex.next].weight;
  vertex.weight = onward == 0 ? 0 : std::min<std::uint64_t>(weight + onward, kAbsent);

  unsigned paths = 0;
  for (const BlockId successor : vertex.successors) {
    std::uint32_t other = vertex_of(successor);
    if (vertices_[other].end != vertex.end) continue;
    ++paths;
    while (other != vertex.next) {
      std::uint32_t& earlier =
          vertices_[other].position < vertices_[vertex.next].position ? other : vertex.next;
      earlier = vertices_[earlier].next;
    }
  }
  if ((paths > 1 || id >= first_loop_) && vertex.next < first_loop_) vertex.point = vertex.next;
}

}  // namespace heddle::ir
