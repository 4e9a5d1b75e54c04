#pragma once

#include <string>

#include "testbench/cosim/blocks.h"

namespace heddle {

// A Verilog module with a block's standard pins, which does nothing and says what it owes.
std::string shell_module(const BlockKind& kind);
// The module that it instantiates to assert the rules of those pins.
std::string protocol_module(const BlockKind& kind);

}  // namespace heddle
