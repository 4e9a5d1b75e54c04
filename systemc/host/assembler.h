#pragma once

#include <vector>

#include "heddle/pipeline_messages.h"
#include "isa/machine/kernel.h"
#include "systemc/config/sm_config.h"

namespace heddle {

// A kernel's code as it lies in memory, with the scheduling hints that this SM needs in its control bits.
std::vector<MachineWord> machine_words(const Kernel& kernel, const SmConfig& config);

}  // namespace heddle
