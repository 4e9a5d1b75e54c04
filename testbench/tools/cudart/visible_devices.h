#pragma once

#include <vector>

namespace heddle::cuda {

// The GPUs, of `count`, that CUDA_VISIBLE_DEVICES leaves, in its order. Throws the Refusal with which every
// call is to fail if there are none, or if one is named twice.
std::vector<unsigned> visible_devices(unsigned count);

}  // namespace heddle::cuda
