#pragma once

#include <vector>

#include "isa/ptx/syntax.h"

namespace heddle::lower {

// For each parameter, whether the kernel computes with it as a float and never as an integer. Newer compilers
// declare both kinds as .b32 or .b64.
std::vector<bool> used_as_floats(const ptx::Function& kernel);

}  // namespace heddle::lower
