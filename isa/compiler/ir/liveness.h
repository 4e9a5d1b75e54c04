#pragma once

#include <cstdint>
#include <vector>

#include "isa/compiler/ir/procedure.h"

namespace heddle::ir {

using ValueList = boost::container::small_vector<Value, 8>;

// The values that are live at each block's ends, in rising order. The procedure has no phis.
struct Liveness {
  explicit Liveness(Procedure& procedure);

  bool is_live_in(BlockId block, Value value) const;

  std::vector<ValueList> live_in, live_out;
};

// A part of the laid-out code in which a value is live. A node reads at an even time and writes at the
// next.
struct Segment {
  std::uint32_t start = 0, end = 0;  // the end is not part of it
  const Node* writer = nullptr;      // null if the value comes from an earlier block
};

// A value's segments, in order. None spans two blocks.
using Lifetime = boost::container::small_vector<Segment, 1>;
using Lifetimes = std::vector<Lifetime>;  // of each value

// Each node of the layout takes two times, and so does each block's branch.
Lifetimes find_lifetimes(Procedure& procedure, const std::vector<BlockId>& layout);

}  // namespace heddle::ir
