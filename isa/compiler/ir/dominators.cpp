#include "isa/compiler/ir/dominators.h"

#include <algorithm>
#include <utility>

namespace heddle::ir {
namespace {

// Lengauer and Tarjan's algorithm with path compression. Vertices are numbered in depth-first preorder.
class DominatorSearch {
 public:
  explicit DominatorSearch(const Procedure& procedure)
      : procedure_(procedure), number_(procedure.blocks.size(), kAbsent) {}

  std::vector<BlockId> run() {
    number_blocks();
    for (auto id = static_cast<std::uint32_t>(vertices_.size()); id-- > 1;) find_semidominator(id);
    std::vector<BlockId> dominators(number_.size(), kAbsent);
    for (Vertex& vertex : vertices_) {
      if (vertex.dominator != vertex.semi) vertex.dominator = vertices_[vertex.dominator].dominator;
      dominators[vertex.block] = vertices_[vertex.dominator].block;
    }
    return dominators;
  }

 private:
  struct Vertex {
    BlockId block;
    std::uint32_t parent, semi;
    std::uint32_t best;                // the vertex with the least semidominator on the way to `ancestor`
    std::uint32_t ancestor = kAbsent;  // in the forest of the vertices that are done
    std::uint32_t dominator = 0;
    std::uint32_t bucket = kAbsent, next_in_bucket = kAbsent;  // a list of those that it semidominates
  };

  void number_blocks() {
    std::vector<std::pair<BlockId, std::uint32_t>> stack{{0, 0}};
    while (!stack.empty()) {
      const auto [block, parent] = stack.back();
      stack.pop_back();
      if (number_[block] != kAbsent) continue;
      const auto id = number_[block] = static_cast<std::uint32_t>(vertices_.size());
      vertices_.push_back({block, parent, id, id});
      for (const BlockId next : procedure_.blocks[block].successors) stack.emplace_back(next, id);
    }
  }

  std::uint32_t best_above(std::uint32_t id) {
    if (vertices_[id].ancestor == kAbsent) return id;
    for (std::uint32_t at = id; vertices_[vertices_[at].ancestor].ancestor != kAbsent;
         at = vertices_[at].ancestor)
      path_.push_back(at);
    for (; !path_.empty(); path_.pop_back()) {
      Vertex& vertex = vertices_[path_.back()];
      const Vertex& above = vertices_[vertex.ancestor];
      if (vertices_[above.best].semi < vertices_[vertex.best].semi) vertex.best = above.best;
      vertex.ancestor = above.ancestor;
    }
    return vertices_[id].best;
  }

  void find_semidominator(std::uint32_t id) {
    Vertex& vertex = vertices_[id];
    for (const BlockId from : procedure_.blocks[vertex.block].predecessors) {
      if (number_[from] != kAbsent)
        vertex.semi = std::min(vertex.semi, vertices_[best_above(number_[from])].semi);
    }
    vertex.next_in_bucket = std::exchange(vertices_[vertex.semi].bucket, id);
    vertex.ancestor = vertex.parent;
    for (std::uint32_t at = std::exchange(vertices_[vertex.parent].bucket, kAbsent); at != kAbsent;
         at = vertices_[at].next_in_bucket) {
      const std::uint32_t best = best_above(at);
      vertices_[at].dominator = vertices_[best].semi < vertices_[at].semi ? best : vertex.parent;
    }
  }

  const Procedure& procedure_;
  std::vector<std::uint32_t> number_;  // of each block
  std::vector<Vertex> vertices_;
  std::vector<std::uint32_t> path_;
};

}  // namespace

std::vector<BlockId> find_dominators(const Procedure& procedure) { return DominatorSearch(procedure).run(); }

}  // namespace heddle::ir
