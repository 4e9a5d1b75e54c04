#include <algorithm>
#include <span>
#include <utility>

#include "isa/compiler/backend/passes.h"

namespace heddle::ir {
namespace {

// Each source has the port of its position, except for a vote's predicate.
constexpr unsigned kVotePort = 4, kResultPort = 5, kFlagPort = 6, kPortCount = 7;
static_assert(kPortCount <= kArgumentRegisters);

class Exchanges {
 public:
  explicit Exchanges(Procedure& procedure) : procedure_(procedure) {}

  // One test serves all the exchanges that follow each other with the same members.
  void split(BlockId id) {
    std::vector<Node*> code = procedure_.blocks[id].code;
    const auto first =
        std::find_if(code.begin(), code.end(), [](const Node* node) { return node->exchanges; });
    if (first == code.end()) return;
    const Operand members = (*first)->sources.back();
    const std::uint32_t origin = (*first)->origin;
    auto end = first;
    for (auto next = first; next != code.end(); ++next) {
      Node& node = **next;
      if (node.exchanges ? node.sources.back() != members : node.action != Action::kCompute) break;
      if (node.exchanges) end = next + 1;
      if (std::find(node.results.begin(), node.results.end(), members) != node.results.end()) break;
    }

    const BlockId together = add_block_after(id), apart = add_block_after(id), rest = add_block_after(id);
    move_branch(id, rest);
    procedure_.blocks[rest].code.assign(end, code.end());
    procedure_.blocks[apart].rare = true;
    for (Node* node : std::span(first, end)) {
      add_shared_form(*node, procedure_.blocks[apart].code);
      if (std::exchange(node->exchanges, false) && node->is(Opcode::kShfl)) node->sources.pop_back();
      procedure_.blocks[together].code.push_back(node);
    }

    Block& head = procedure_.blocks[id];
    const Operand present = procedure_.fresh();
    head.code.resize(first - code.begin());
    head.condition = procedure_.fresh(RegisterClass::kPredicate);
    // A lane that is here with another mask is at another exchange.
    head.code.push_back(
        members.is_row()
            ? procedure_.make(Opcode::kMatchAny, 0, {present}, {members, kZero, immediate(kAllLanes)}, origin)
            : procedure_.make(Opcode::kVote, 0, {present}, {immediate(1), immediate(kAllLanes)}, origin));
    head.code.push_back(procedure_.make(Opcode::kLop3, kTruthA & ~kTruthB, {Operand{}, head.condition},
                                        {members, present, kZero}, origin));
    head.origin = origin;
    head.indirect = false;
    // A reconvergence point could wait for lanes that are themselves waiting to exchange.
    head.divergent = false;
    for (const BlockId arm : {apart, together}) {
      procedure_.link(id, arm);
      procedure_.link(arm, rest);
    }
  }

 private:
  BlockId add_block_after(BlockId id) {
    const BlockId added = procedure_.add_block();
    procedure_.blocks[added].rank = procedure_.blocks[id].rank;
    procedure_.blocks[added].rare = procedure_.blocks[id].rare;
    procedure_.blocks[added].origin = procedure_.blocks[id].origin;
    return added;
  }

  void move_branch(BlockId from, BlockId to) {
    Block &source = procedure_.blocks[from], &target = procedure_.blocks[to];
    target.successors = std::exchange(source.successors, {});
    target.condition = source.condition;
    target.indirect = source.indirect;
    target.divergent = source.divergent;
    for (const BlockId successor : target.successors) {
      Block& after = procedure_.blocks[successor];
      after.predecessors[after.predecessor_index(from)] = to;
    }
  }

  // Every place passes its operands in the same registers.
  Operand port(unsigned number) {
    for (std::size_t next = procedure_.ports.size(); next < kPortCount; ++next) {
      const bool predicate = next == kVotePort || next == kFlagPort;
      procedure_.ports.push_back(
          procedure_.fresh(predicate ? RegisterClass::kPredicate : RegisterClass::kGeneral).value);
    }
    return procedure_.operand(procedure_.ports[number]);
  }

  void add_shared_form(const Node& node, std::vector<Node*>& code) {
    Node* copy = procedure_.clone(node);
    if (!node.exchanges) return code.push_back(copy);
    copy->exchanges = false;
    copy->pseudo = Pseudo::kSharedExchange;
    unsigned number = 0;
    for (Operand& source : copy->sources) {
      const Operand shared = port(number == 0 && node.is(Opcode::kVote) ? kVotePort : number);
      code.push_back(procedure_.make_copy(shared, std::exchange(source, shared), node.origin));
      ++number;
    }
    // Every kind claims both results, so that a program which pairs two kinds loses no other value.
    copy->results = {port(kResultPort), port(kFlagPort)};
    code.push_back(copy);
    for (std::size_t index = 0; index < node.results.size(); ++index) {
      if (node.results[index].is_row())
        code.push_back(procedure_.make_copy(node.results[index], copy->results[index], node.origin));
    }
  }

  Procedure& procedure_;
};

}  // namespace

void share_exchanges(Procedure& procedure) {
  Exchanges exchanges(procedure);
  for (BlockId id = 0; id < procedure.blocks.size(); ++id) exchanges.split(id);
}

}  // namespace heddle::ir
