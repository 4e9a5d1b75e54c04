#pragma once

#include <string>

#include "isa/machine/places.h"

namespace heddle {

// "saxpy" for a C++ kernel's mangled name, with any template arguments; other names as they are.
inline std::string plain_kernel_name(const std::string& name) { return plain_name(Kernel{.name = name}); }

}  // namespace heddle
