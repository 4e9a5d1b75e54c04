#pragma once

#include <optional>
#include <string>

#include "testbench/tools/cudart/runtime.h"

// CUDA's rules for copies and fills: which are legal, and when the call returns.
namespace heddle::cuda {

// An asynchronous call's stream, or nothing for a synchronous call.
using Ordering = std::optional<Stream*>;
inline constexpr Ordering kSynchronous;

// The buffer that holds the box, or null for the host's pageable memory. The second is for one that is
// written.
const Buffer* checked_buffer(Runtime& runtime, const Strided& side, const Box& box);
const Buffer* checked_target(Runtime& runtime, const Strided& side, const Box& box);

// The corner of a box in an array. `at.x` counts bytes.
Strided corner_in(const Runtime& runtime, const Array* array, const Position& at, const Box& box);

void copy(Runtime& runtime, const Strided& to, const Strided& from, const Box& box, Direction direction,
          Ordering ordering);
// Its widths and positions count bytes, in arrays too.
void copy(Runtime& runtime, const Copy3d& request, Ordering ordering);
void fill(Runtime& runtime, const Strided& to, const std::string& pattern, const Box& box, Ordering ordering);

}  // namespace heddle::cuda
