#pragma once

#include <cstddef>
#include <vector>

#include "isa/machine/kernel.h"

namespace heddle {

// The bytes of a kernel's code, as instruction fetches read them. Machine code has no encoding, so they are
// zeros.
inline std::vector<std::byte> code_image(const Kernel& kernel) {
  return std::vector<std::byte>(kernel.code.size() * kInstructionBytes);
}

}  // namespace heddle
