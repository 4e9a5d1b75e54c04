#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "isa/compiler/ir/procedure.h"

namespace heddle::ir {

// Which nodes of a scheduling region must stay before which, and by how many cycles. Nodes go by their index.
struct Dependences {
  struct Edge {
    std::uint32_t to, latency;
  };
  // One value of a register, from its writer to its last reader.
  struct Version {
    Value value;
    std::uint32_t writer = kAbsent;  // if it is written before the region
    boost::container::small_vector<std::uint32_t, 4> readers;
    bool last = true;  // nothing in the region overwrites it
  };
  struct Vertex {
    boost::container::small_vector<Edge, 4> successors;
    std::uint32_t predecessors = 0;
    boost::container::small_vector<std::uint32_t, 4> reads, writes;  // versions
  };

  Dependences(std::span<Node* const> code, const CompileOptions& options);

  std::vector<Vertex> vertices;
  std::vector<Version> versions;
};

// A predicate takes longer to reach the issue stage than the lanes.
inline constexpr std::uint32_t kGuardDelay = 9;

std::uint32_t latency_of(const Node& node, const CompileOptions& options);

// Nothing moves across such a node.
bool is_fixed(const Node& node);

}  // namespace heddle::ir
