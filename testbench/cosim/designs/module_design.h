#pragma once

#include "heddle/cosim.h"
#include "systemc/config/gpu_config.h"
#include "testbench/cosim/design.h"

namespace heddle {

// A SystemC module of a user's as a design. Making one throws InputError if its ports are not the block's.
DesignSource module_source(const BlockKind& kind, ModuleMaker make, const GpuConfig& config);

}  // namespace heddle
