// The path of a tensor copy through its box.
#pragma once

#include <string>
#include <vector>

#include "isa/machine/tensor_map.h"

namespace heddle {

// Why the hardware refuses this copy with this map, which has no flaw; or nothing.
std::string mismatch_of(const BulkCopy& copy, const TensorMap& map);

// The map has no flaw, and the copy no mismatch.
std::vector<Granule> walk_tensor(const BulkCopy& copy, const TensorMap& map);

}  // namespace heddle
