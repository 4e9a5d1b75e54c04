// A warpgroup's product goes on writing its accumulators until a wait. All other passes treat it as finished
// at once. These make that true, or harmless.

#include <algorithm>
#include <map>
#include <set>

#include "isa/compiler/backend/passes.h"
#include "isa/compiler/ir/flow.h"
#include "isa/machine/warpgroup.h"

namespace heddle::ir {
namespace {

// The latest product that may still be writing to a run of accumulators.
struct Flight {
  const Node* product;
  std::uint32_t commits = 0;  // the fewest since it started
};
using Flights = std::map<Value, Flight>;  // by the first accumulator

bool is_over_after(const Flight& flight, const Node& node) {
  return node.is(Opcode::kGmmaWait) && flight.commits > node.modifiers;
}

void advance(Flights& flights, const Node& node) {
  if (node.action != Action::kWarpgroup) return;
  if (node.is(Opcode::kGmma)) flights[node.sums[0].value] = {&node};
  for (auto& [first, flight] : flights) flight.commits += node.is(Opcode::kGmmaCommit);
  std::erase_if(flights, [&](const auto& entry) { return is_over_after(entry.second, node); });
}

// What may be in flight at the start of each block. `walk` takes the flights through a block.
template <class Walk>
std::vector<Flights> find_flights(const Procedure& procedure, Walk walk) {
  std::vector<Flights> at_start(procedure.blocks.size());
  const Flow flow(procedure);
  std::set<std::uint32_t> work;  // positions in the flow's order
  for (const BlockId id : flow.order) work.insert(flow.position[id]);
  while (!work.empty()) {
    const BlockId id = flow.order[work.extract(work.begin()).value()];
    Flights flights = at_start[id];
    walk(procedure.blocks[id], flights);
    for (const BlockId next : procedure.blocks[id].successors) {
      for (const auto& [first, flight] : flights) {
        const auto [known, added] = at_start[next].try_emplace(first, flight);
        if (!added && known->second.commits <= flight.commits) continue;
        known->second = flight;
        work.insert(flow.position[next]);
      }
    }
  }
  return at_start;
}

class Serializer {
 public:
  Serializer(Procedure& procedure, const Allocation& allocation)
      : procedure_(procedure), registers_(allocation.registers) {}

  void run() {
    std::vector<Flights> at_start =
        find_flights(procedure_, [&](const Block& block, Flights& flights) { with_waits(block, flights); });
    for (BlockId id = 0; id < at_start.size(); ++id)
      procedure_.blocks[id].code = with_waits(procedure_.blocks[id], at_start[id]);
  }

 private:
  bool is_accumulator(Operand operand, const Node& product) const {
    return operand.is_row() && procedure_.classes[operand.value] == RegisterClass::kGeneral &&
           registers_[operand.value] - registers_[product.sums[0].value] < product.sums.size();
  }

  // Products take their turns at accumulators. Other procedures know nothing of those in flight.
  bool conflicts(const Node& node, const Node& product) const {
    const auto touches = [&](Operand operand) { return is_accumulator(operand, product); };
    return node.is(Opcode::kCall) || node.is(Opcode::kReturn) || node.is(Opcode::kExit) ||
           std::ranges::any_of(node.sources, touches) || std::ranges::any_of(node.results, touches);
  }

  // The program's own read of an accumulator is a mistake, which the sanitizer knows by the wait's origin.
  static std::uint32_t origin_of_wait(const Node& node, const Node& product) {
    const bool reads_early = !node.is_copy() && std::ranges::any_of(node.sources, [&](Operand source) {
      return std::ranges::count(product.sums, plain(source)) != 0;
    });
    return reads_early ? node.origin : product.origin;
  }

  std::vector<Node*> with_waits(const Block& block, Flights& flights) {
    std::vector<Node*> code;
    const auto wait_for_all = [&](std::uint32_t origin) {
      if (std::ranges::any_of(flights, [](const auto& entry) { return entry.second.commits == 0; }))
        code.push_back(procedure_.make(Opcode::kGmmaCommit, 0, {}, {}, origin));
      code.push_back(procedure_.make(Opcode::kGmmaWait, 0, {}, {}, origin));
      flights.clear();
    };
    const auto find_product = [&](auto wanted) -> const Node* {
      for (const auto& [first, flight] : flights) {
        if (wanted(*flight.product)) return flight.product;
      }
      return nullptr;
    };
    for (Node* node : block.code) {
      if (const Node* product = find_product([&](const Node& other) { return conflicts(*node, other); }))
        wait_for_all(origin_of_wait(*node, *product));
      advance(flights, *node);
      code.push_back(node);
    }
    if (const Node* product =
            find_product([&](const Node& other) { return is_accumulator(block.condition, other); }))
      wait_for_all(product->origin);
    return code;
  }

  Procedure& procedure_;
  const std::vector<std::uint32_t>& registers_;
};

void fold_commits(Block& block) {
  Node* open = nullptr;
  std::erase_if(block.code, [&](Node* node) {
    if (node->action != Action::kWarpgroup) return false;
    Node* product = std::exchange(open, node->is(Opcode::kGmma) ? node : nullptr);
    if (product == nullptr || !node->is(Opcode::kGmmaCommit)) return false;
    auto mode = decode<WarpgroupMode>(product->modifiers);
    mode.commits = true;
    product->modifiers = encode(mode);
    return true;
  });
}

}  // namespace

const Node* widest_product(const Procedure& procedure) {
  const Node* widest = nullptr;
  for (const Block& block : procedure.blocks) {
    for (const Node* node : block.code) {
      if (node->sums.size() > (widest == nullptr ? 0 : widest->sums.size())) widest = node;
    }
  }
  return widest;
}

void hold_accumulators(Procedure& procedure) {
  if (widest_product(procedure) == nullptr) return;
  std::vector<Flights> at_start = find_flights(procedure, [](const Block& block, Flights& flights) {
    for (const Node* node : block.code) advance(flights, *node);
  });
  for (BlockId id = 0; id < at_start.size(); ++id) {
    for (Node* node : procedure.blocks[id].code) {
      std::vector<Operand> held;
      for (const auto& [first, flight] : at_start[id]) {
        if (is_over_after(flight, *node))
          held.insert(held.end(), flight.product->sums.begin(), flight.product->sums.end());
      }
      if (!held.empty()) node->addends = procedure.store(held);
      advance(at_start[id], *node);
    }
  }
}

void wait_for_products(Procedure& procedure, const Allocation& allocation) {
  if (widest_product(procedure) == nullptr) return;
  Serializer(procedure, allocation).run();
  for (Block& block : procedure.blocks) fold_commits(block);
}

}  // namespace heddle::ir
