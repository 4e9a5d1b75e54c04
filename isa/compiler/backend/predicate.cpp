#include <algorithm>
#include <set>

#include "isa/compiler/backend/passes.h"
#include "isa/compiler/ir/flow.h"
#include "isa/compiler/ir/liveness.h"
#include "isa/compiler/ir/tidy.h"

namespace heddle::ir {
namespace {

// The longest arms that ptxas predicates: of a uniform branch, of a divergent one, and with a global load in
// the arm or in flight.
constexpr std::size_t kMaxUniformArm = 6, kMaxDivergentArm = 8, kMaxArm = 18;

bool is_global_load(const Node& node) {
  return node.is(Opcode::kLoad) && node.access.space == Space::kGlobal;
}

bool may_take_guard(const Node& node) {
  using enum Action;
  return node.pure() || node.action == kMemory || node.action == kTexture || node.action == kMbarrier ||
         node.action == kBulkCopy || node.action == kStoreAsync;
}

class Predicator {
 public:
  explicit Predicator(Procedure& procedure) : procedure_(procedure), liveness_(procedure) {}

  void convert(BlockId id) {
    Block& head = procedure_.blocks[id];
    if (head.successors.size() != 2 || head.indirect || !head.condition.is_row()) return;
    BlockId first = head.successors[1], second = head.successors[0];
    Operand condition = negated(head.condition);
    load_in_flight_ = has_load_in_flight(head);
    if (join_after(second, head) == first) {
      std::swap(first, second);
      condition = negated(condition);
    }
    const BlockId join = join_after(first, head);
    if (join == kAbsent || join == id || (join != second && join != join_after(second, head))) return;
    if (join != second && !(fits(first, head, 1) && fits(second, head, 1))) return;
    if (join == second && procedure_.blocks[join].only_exits()) return;

    absorb_arm(id, first, condition, second);
    if (join != second) {
      absorb_arm(id, second, negated(condition), join);
      procedure_.link(id, join);
    }
    head.condition = {};
    const Block& after = procedure_.blocks[join];
    if (after.predecessors.size() == 1 && after.code.size() <= kMaxArm) absorb_successor(procedure_, id);
  }

 private:
  // A branch would keep a load that nothing reads before the join from overlapping with later ones.
  bool has_load_in_flight(const Block& head) const {
    std::set<Value> unread;
    const auto read = [&](const Operand& use) { unread.erase(use.value); };
    for (Node* node : head.code) {
      node->for_each_use(read);
      if (is_global_load(*node))
        node->for_each_result([&](const Operand& result) { unread.insert(result.value); });
    }
    for (const BlockId id : head.successors) {
      if (procedure_.blocks[id].predecessors.size() != 1) continue;
      for (Node* node : procedure_.blocks[id].code) node->for_each_use(read);
    }
    return !unread.empty();
  }

  // Where a block leads, if it can be an arm.
  BlockId join_after(BlockId id, const Block& head) const {
    const Block& arm = procedure_.blocks[id];
    const bool is_arm = arm.predecessors.size() == 1 && arm.successors.size() == 1 && !arm.indirect &&
                        (!arm.rare || head.rare) && fits(id, head, 0);
    return is_arm ? arm.successors[0] : kAbsent;
  }

  // Where there are two arms, a jump counts toward the length of each.
  bool fits(BlockId id, const Block& head, std::size_t jumps) const {
    const Block& arm = procedure_.blocks[id];
    if (arm.code.size() > kMaxArm) return false;
    std::size_t length = jumps, limit = load_in_flight_  ? kMaxArm
                                        : head.divergent ? kMaxDivergentArm
                                                         : kMaxUniformArm;
    for (Node* node : arm.code) {
      bool allowed = may_take_guard(*node);
      node->for_each_result([&](const Operand& result) { allowed &= result.value != head.condition.value; });
      if (!allowed) return false;
      length += node->guarded() ? 2 : 1;
      if (!is_global_load(*node)) continue;
      if (node->guarded()) return false;  // ptxas predicates only the innermost of nested loads
      limit = kMaxArm;
    }
    return length <= limit;
  }

  // The lanes that skip the arm go on at `bypass`, and keep the registers that are live there.
  void absorb_arm(BlockId head, BlockId id, Operand condition, BlockId bypass) {
    Block& arm = procedure_.blocks[id];
    std::vector<Node*>& code = procedure_.blocks[head].code;
    for (Node* node : arm.code) {
      Operand guard = condition;
      if (node->guarded()) {
        guard = procedure_.fresh(RegisterClass::kPredicate);
        code.push_back(procedure_.make(Opcode::kPlop3, kTruthA & kTruthB, {guard},
                                       {condition, node->guard, immediate(0)}, node->origin));
      }
      node->guard = guard;
      for (std::size_t index = 0; index < node->results.size(); ++index) {
        const Operand result = node->results[index];
        if (result.is_row() && liveness_.is_live_in(bypass, result.value)) node->kept[index] = result;
      }
      code.push_back(node);
    }
    procedure_.unlink(head, id);
    procedure_.unlink(id, arm.successors[0]);
    arm = {};
  }

  Procedure& procedure_;
  const Liveness liveness_;
  bool load_in_flight_ = false;  // at the branch that is being converted
};

}  // namespace

void predicate_branches(Procedure& procedure) {
  tidy_blocks(procedure);
  Predicator predicator(procedure);
  const std::vector<BlockId> order = reverse_post_order(procedure);
  std::for_each(order.rbegin(), order.rend(), [&](BlockId id) { predicator.convert(id); });
  tidy_blocks(procedure);
}

}  // namespace heddle::ir
