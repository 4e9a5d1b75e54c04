#pragma once

#include <functional>
#include <string>

#include "isa/machine/kernel.h"

namespace heddle::test {

// Compiles every kernel under testbench/data that the preset can run.
void for_each_recorded_kernel(const std::string& preset, const std::function<void(const Kernel&)>& visit);

}  // namespace heddle::test
