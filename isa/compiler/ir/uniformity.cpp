#include "isa/compiler/ir/uniformity.h"

#include <algorithm>
#include <queue>
#include <utility>

#include "isa/compiler/ir/reconvergence.h"

namespace heddle::ir {
namespace {

bool gives_same_to_whole_warp(const Node& node) {
  if (node.pure()) return true;
  if (node.action == Action::kMemory) {
    return node.access.kind == AccessKind::kLoad && node.access.space != Space::kLocal &&
           node.access.space != Space::kGeneric;
  }
  return node.action == Action::kBarrierResult || node.is(Opcode::kVote) || node.is(Opcode::kRedux) ||
         node.is(Opcode::kMbarrierTest) || node.is(Opcode::kSetRegisters);
}

bool may_join_paths(const Node& node) {
  return node.exchanges || node.is(Opcode::kWarpSync) || node.is(Opcode::kBarrier) ||
         node.is(Opcode::kClusterWait) || node.is(Opcode::kCall) || may_wait(node);
}

// Starts from a warp that agrees on everything, and spreads disagreement: from a value to its readers, from a
// condition to the blocks before its lanes reconverge, and from those to their values. Each learns of it
// once.
class Analysis {
 public:
  Analysis(Procedure& procedure, const Flow& flow, Uniformity::Turns turns, Uniformity& result)
      : procedure_(procedure),
        flow_(flow),
        reconvergence_(procedure, flow),
        turns_(turns),
        result_(result),
        first_reader_(procedure.value_count(), kAbsent),
        blocks_(procedure.blocks.size()),
        loops_(flow.loops.size()) {}

  void run() {
    survey_loops();
    for (const BlockId id : flow_.order) procedure_.blocks[id].divergent = false;
    for (const BlockId id : flow_.order) survey(id);
    if (!procedure_.is_kernel) to_scatter_.push_back(0);
    while (true) {
      if (!to_spread_.empty()) {
        spread(take_last(to_spread_));
      } else if (!to_scatter_.empty()) {
        scatter(take_last(to_scatter_));
      } else if (!splits_.empty()) {
        const auto [position, is_branch] = splits_.top();
        splits_.pop();
        const BlockId id = flow_.order[position];
        is_branch ? split_branch(id) : split_loop(flow_.loop_of[id]);
      } else {
        return;
      }
    }
  }

 private:
  // A value, or else a block's branch, that varies if another value does.
  struct Reader {
    Value value;
    BlockId branch;
    std::uint32_t next = kAbsent;
  };
  struct BlockState {
    bool mixes = false;  // its phis vary, whatever their inputs
    bool scattered = false, strays_checked = false;
    bool region_marked = false;  // from its divergent branch to their reconvergence point
    std::uint32_t visit = 0;
  };
  struct LoopState {
    std::vector<BlockId> blocks;         // its own, and the headers of its children
    std::uint32_t exit_depth = kAbsent;  // the least depth of loops that lanes leave it for, without straying
    bool diverged = false, mixed = false;  // all of its blocks are
    bool split = false;                    // lanes leave it at different times
    bool region_marked = false, turns_mix = false;
  };

  static std::uint32_t take_last(std::vector<std::uint32_t>& work) {
    const std::uint32_t last = work.back();
    work.pop_back();
    return last;
  }

  bool leads_on(BlockId from, BlockId to) const {
    return !procedure_.blocks[to].only_exits() && flow_.is_forward(from, to);
  }
  std::uint32_t depth_of(LoopId loop) const { return loop == kAbsent ? 0 : flow_.loops[loop].depth; }

  void survey_loops() {
    for (const BlockId id : flow_.order) {
      if (flow_.loop_of[id] == kAbsent) continue;
      LoopState& loop = loops_[flow_.loop_of[id]];
      loop.blocks.push_back(id);
      for (const BlockId next : procedure_.blocks[id].successors) {
        const LoopId left = flow_.loop_left(id, next);
        if (left != kAbsent && leads_on(id, next) && !reconvergence_.strays(id, next))
          loop.exit_depth = std::min(loop.exit_depth, depth_of(left) - 1);
      }
    }
    for (LoopId id = 0; id < loops_.size(); ++id) {
      if (flow_.loops[id].parent == kAbsent) continue;
      LoopState& parent = loops_[flow_.loops[id].parent];
      parent.blocks.push_back(flow_.loops[id].header);
      parent.exit_depth = std::min(parent.exit_depth, loops_[id].exit_depth);
    }
  }

  void survey(BlockId id) {
    Block& block = procedure_.blocks[id];
    for (const Phi& phi : block.phis) {
      for (const Operand& input : phi.inputs) add_reader(input, {phi.result.value, kAbsent});
    }
    for (Node* node : block.code) {
      waits_ |= may_wait(*node);
      if (node->is(Opcode::kCall)) to_scatter_.push_back(id);
      node->for_each_result([&](const Operand& result) { survey(*node, result.value); });
    }
    if (block.branches()) add_reader(block.condition, {kAbsent, id});
    for (const BlockId next : block.successors) {
      if (!flow_.is_forward(id, next) && !flow_.dominates(next, id)) to_scatter_.push_back(0);
    }
  }

  void survey(Node& node, Value result) {
    if (!gives_same_to_whole_warp(node)) return vary(result);
    const auto follow = [&](const Operand& source) { add_reader(source, {result, kAbsent}); };
    if (node.form->is(Form::kCollective)) return follow(node.sources.back());
    if (node.is(Opcode::kS2r)) follow(node.sources[0]);
    node.for_each_use(follow);
  }

  void add_reader(Operand source, Reader reader) {
    if (result_.varies(source)) return tell(reader);
    if (!source.is_row()) return;
    reader.next = std::exchange(first_reader_[source.value], readers_.size());
    readers_.push_back(reader);
  }

  void tell(const Reader& reader) {
    if (reader.branch == kAbsent) return vary(reader.value);
    procedure_.blocks[reader.branch].divergent = true;
    splits_.emplace(flow_.position[reader.branch], true);
  }

  void vary(Value value) {
    if (result_.varying[value]) return;
    result_.varying[value] = true;
    to_spread_.push_back(value);
  }

  void spread(Value value) {
    for (std::uint32_t at = first_reader_[value]; at != kAbsent; at = readers_[at].next) tell(readers_[at]);
  }

  void mix(BlockId id) {
    if (std::exchange(blocks_[id].mixes, true)) return;
    for (const Phi& phi : procedure_.blocks[id].phis) vary(phi.result.value);
  }

  void diverge(BlockId id) {
    if (result_.diverged[id]) return;
    result_.diverged[id] = true;
    for (Node* node : procedure_.blocks[id].code) {
      if (!node->pure()) node->for_each_result([&](const Operand& result) { vary(result.value); });
      // Lanes that wait at a reconvergence point are let go if a polling loop seems to need them.
      if (may_wait(*node) && flow_.loop_of[id] != kAbsent) to_scatter_.push_back(id);
      if (turns_ == Uniformity::Turns::kMayMix && may_join_paths(*node)) mix_turns(flow_.loop_of[id]);
    }
  }

  void mix_turns(LoopId loop) {
    for (; loop != kAbsent && !std::exchange(loops_[loop].turns_mix, true); loop = flow_.loops[loop].parent)
      mix(flow_.loops[loop].header);
  }

  // From here on the warp may never be whole again.
  void scatter(BlockId id) {
    if (std::exchange(blocks_[id].scattered, true)) return;
    diverge(id);
    if (!flow_.is_header(id)) mix(id);
    const BlockList& successors = procedure_.blocks[id].successors;
    to_scatter_.insert(to_scatter_.end(), successors.begin(), successors.end());
  }

  // Some lanes leave this block while others are elsewhere.
  void check_strays(BlockId id) {
    if (std::exchange(blocks_[id].strays_checked, true)) return;
    for (const BlockId next : procedure_.blocks[id].successors) {
      if (leads_on(id, next) && reconvergence_.strays(id, next) &&
          (waits_ || reconvergence_.rejoins(id, next)))
        to_scatter_.push_back(next);
    }
  }

  void note_split(LoopId loop) {
    if (!std::exchange(loops_[loop].split, true))
      splits_.emplace(flow_.position[flow_.loops[loop].header], false);
  }

  void diverge_loop(LoopId outermost, bool mixes) {
    for (std::vector<LoopId> work{outermost}; !work.empty();) {
      const LoopId id = take_last(work);
      LoopState& loop = loops_[id];
      if (mixes ? loop.mixed : loop.diverged) continue;
      loop.diverged = true;
      loop.mixed = mixes;
      for (const BlockId block : loop.blocks) {
        if (flow_.loop_of[block] != id) work.push_back(flow_.loop_of[block]);
        diverge(block);
        check_strays(block);
        if (mixes) mix(block);
      }
    }
  }

  // These two give the next blocks on the way to a reconvergence point, within the loop around the branch or
  // loop.
  BlockList leave_block(BlockId id) {
    check_strays(id);
    BlockList onward;
    for (const BlockId next : procedure_.blocks[id].successors) {
      if (!leads_on(id, next) || reconvergence_.strays(id, next)) continue;
      flow_.contains(flow_.loop_of[id], next) ? onward.push_back(next) : note_split(flow_.loop_of[id]);
    }
    return onward;
  }

  BlockList leave_loop(LoopId id, bool mixes) {
    diverge_loop(id, mixes);
    const LoopId parent = flow_.loops[id].parent;
    if (loops_[id].exit_depth < depth_of(parent)) note_split(parent);
    return reconvergence_.exits(id);
  }

  // Marks the blocks from `work` up to `point`. A join mixes values if lanes can reach it by ways that part
  // at or above `depth` in the dominator tree. It passes over inner regions that are already marked.
  void mark_region(BlockList work, BlockId point, std::uint32_t depth) {
    ++visit_;
    while (!work.empty()) {
      const BlockId id = work.back();
      work.pop_back();
      if (std::exchange(blocks_[id].visit, visit_) == visit_) continue;
      if (flow_.dominator_depth[id] <= depth + 1) mix(id);
      if (id == point) continue;
      diverge(id);
      const LoopId loop = flow_.loop_of[id];
      if (flow_.is_header(id) && loops_[loop].region_marked) {
        work.push_back(reconvergence_.after_loop(loop));
      } else if (!flow_.is_header(id) && blocks_[id].region_marked && flow_.dominator_depth[id] >= depth) {
        work.push_back(reconvergence_.after_branch(id));
      } else {
        for (const BlockId next :
             flow_.is_header(id) ? leave_loop(loop, depth == kEveryDepth) : leave_block(id))
          work.push_back(next);
      }
    }
  }

  void split_branch(BlockId id) {
    const BlockList onward = leave_block(id);
    const BlockId point = reconvergence_.after_branch(id);
    if (point == kAbsent) return;
    mark_region(onward, point, flow_.dominator_depth[id]);
    blocks_[id].region_marked = true;
  }

  void split_loop(LoopId id) {
    const BlockId point = reconvergence_.after_loop(id);
    mark_region(leave_loop(id, true), point, kEveryDepth);
    loops_[id].region_marked = point != kAbsent;
  }

  static constexpr std::uint32_t kEveryDepth = kAbsent - 1;

  Procedure& procedure_;
  const Flow& flow_;
  const Reconvergence reconvergence_;
  const Uniformity::Turns turns_;
  Uniformity& result_;
  std::vector<std::uint32_t> first_reader_;  // of each value
  std::vector<Reader> readers_;
  std::vector<BlockState> blocks_;
  std::vector<LoopState> loops_;
  std::vector<Value> to_spread_;
  std::vector<BlockId> to_scatter_;
  // The positions of branches, and of loops' headers. The last comes first, and so inner regions before
  // outer.
  std::priority_queue<std::pair<std::uint32_t, bool>> splits_;
  std::uint32_t visit_ = 0;
  bool waits_ = false;
};

}  // namespace

Uniformity::Uniformity(Procedure& procedure, const Flow& flow, Turns turns)
    : varying(procedure.value_count()), diverged(procedure.blocks.size()) {
  Analysis(procedure, flow, turns, *this).run();
}

bool Uniformity::varies(Operand operand) const {
  if (operand.kind != Operand::Kind::kSpecial) return operand.is_row() && varying[operand.value];
  using enum SpecialRegister;
  const auto which = static_cast<SpecialRegister>(operand.value);
  return which != kBlockX && which != kBlockY && which != kBlockZ && which != kWarpSlot && which != kSm &&
         which != kAlwaysZero && which != kClusterRank;
}

}  // namespace heddle::ir
