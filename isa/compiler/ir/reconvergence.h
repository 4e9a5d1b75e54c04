#pragma once

#include <cstdint>
#include <vector>

#include "isa/compiler/ir/flow.h"

namespace heddle::ir {

// Where lanes that part at a branch, or leave a loop at different times, reconverge. This is the immediate
// post-dominator within the same loop's body, ignoring the paths that break out, exit or trap. The loops must
// have been shaped.
class Reconvergence {
 public:
  Reconvergence(const Procedure& procedure, const Flow& flow);

  // kAbsent if the lanes never reconverge.
  BlockId after_branch(BlockId block) const { return vertices_[block].point; }
  BlockId after_loop(LoopId loop) const { return vertices_[first_loop_ + loop].point; }
  // The blocks of its parent that lanes leave a loop for, without straying.
  BlockList exits(LoopId loop) const;
  // Whether lanes that take this forward edge miss the reconvergence point of the branch or loop that they
  // leave.
  bool strays(BlockId from, BlockId to) const {
    return vertices_[source_of(from, to)].end != vertices_[vertex_of(to)].end;
  }
  // Whether lanes that stray along this edge can still run into others.
  bool rejoins(BlockId from, BlockId to) const { return rejoins_outside(source_of(from, to), to); }

 private:
  // A block, or a loop as its parent sees it.
  struct Vertex {
    BlockList successors;
    std::uint32_t position = 0;
    std::uint32_t next = kAbsent;  // the post-dominator
    std::uint32_t end = kAbsent;   // the last post-dominator
    std::uint64_t weight = 0;      // instructions from here to the end; 0 if that is a trap
    BlockId point = kAbsent;
  };

  std::uint32_t vertex_of(BlockId target) const;
  std::uint32_t source_of(BlockId from, BlockId to) const;
  bool rejoins_outside(std::uint32_t vertex, BlockId target) const;
  void settle(std::uint32_t id, std::uint64_t weight);

  const Flow& flow_;
  std::uint32_t first_loop_;
  std::vector<Vertex> vertices_;
  std::vector<std::uint32_t> shallowest_target_;  // the least dominator depth that a block's subtree jumps to
};

}  // namespace heddle::ir
