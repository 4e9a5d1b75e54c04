#include "isa/compiler/backend/dependences.h"

#include <algorithm>
#include <memory_resource>
#include <unordered_map>
#include <utility>

#include "isa/compiler/ir/aliasing.h"
#include "isa/machine/warpgroup.h"

namespace heddle::ir {
namespace {

constexpr std::uint32_t kCyclesPerGmmaStep = 4;

// An access, with the versions of its address registers.
struct Touch {
  std::uint32_t index;
  const Node* node;
  WordPair base;
};

}  // namespace

std::uint32_t latency_of(const Node& node, const CompileOptions& options) {
  if (node.is(Opcode::kGmma)) return kCyclesPerGmmaStep * decode<WarpgroupMode>(node.modifiers).steps;
  if (node.unit == Unit::kMemory && node.access.space == Space::kShared) return options.shared_latency;
  return options.units[static_cast<unsigned>(node.unit)].latency;
}

bool is_fixed(const Node& node) {
  return node.pseudo != Pseudo::kNone || node.reads_clock() || node.is(Opcode::kCall) ||
         node.is(Opcode::kReturn) || node.is(Opcode::kExit) || node.is(Opcode::kTrap) ||
         node.is(Opcode::kGmmaWait) || node.is(Opcode::kAwaitGrids);
}

Dependences::Dependences(std::span<Node* const> code, const CompileOptions& options) : vertices(code.size()) {
  const auto order = [&](std::uint32_t from, std::uint32_t to, std::uint32_t latency = 0) {
    if (from == kAbsent || from == to) return;
    vertices[from].successors.push_back({to, latency});
    ++vertices[to].predecessors;
  };
  std::pmr::monotonic_buffer_resource arena;
  std::pmr::unordered_map<Value, std::uint32_t> current(&arena);
  std::vector<Touch> loads, stores;
  std::vector<std::uint32_t> since_fence;
  std::uint32_t fence = kAbsent;

  for (std::uint32_t index = 0; index < code.size(); ++index) {
    Node& node = *code[index];
    node.for_each_use([&](const Operand& use) {
      const auto [entry, added] = current.try_emplace(use.value, versions.size());
      if (added) versions.push_back({use.value});
      Version& version = versions[entry->second];
      if (version.writer != kAbsent) {
        const bool merely_kept = &use >= node.kept.data() && &use < node.kept.data() + node.kept.size();
        const std::uint32_t latency = latency_of(*code[version.writer], options);
        order(
            version.writer, index,
            merely_kept ? std::min(latency, kGuardDelay) : latency + (&use == &node.guard ? kGuardDelay : 0));
      }
      if (!version.readers.empty() && version.readers.back() == index) return;
      version.readers.push_back(index);
      vertices[index].reads.push_back(entry->second);
    });

    if (!node.pure() && !is_read_only(node)) order(fence, index);
    if (is_fence(node)) {
      for (const std::uint32_t earlier : since_fence) order(earlier, index);
      since_fence.clear();
      loads.clear();
      stores.clear();
      fence = index;
    } else if (!node.pure()) {
      since_fence.push_back(index);
      if (node.action == Action::kMemory && !is_read_only(node)) {
        Touch touch{index, &node, {}};
        for (unsigned word = 0; word < node.access.address_words(); ++word) {
          touch.base[word] = node.sources[word];
          if (node.sources[word].is_row()) touch.base[word].value = current[node.sources[word].value];
        }
        for (const std::vector<Touch>* others : {&stores, &loads}) {
          for (std::size_t at = 0; at < others->size() && (others == &stores || writes_memory(node)); ++at) {
            if (const Touch& other = (*others)[at]; may_overlap(*other.node, node, other.base == touch.base))
              order(other.index, index);
          }
        }
        (writes_memory(node) ? stores : loads).push_back(touch);
      }
    }

    node.for_each_result([&](const Operand& result) {
      const auto [entry, added] = current.try_emplace(result.value, versions.size());
      if (!added) {
        Version& old = versions[std::exchange(entry->second, versions.size())];
        old.last = false;
        order(old.writer, index);
        for (const std::uint32_t reader : old.readers) order(reader, index);
      }
      vertices[index].writes.push_back(entry->second);
      versions.push_back({result.value, index});
    });
  }
}

}  // namespace heddle::ir
