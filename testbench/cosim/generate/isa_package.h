#pragma once

#include <string>

namespace heddle {

// The text of rtl/common/heddle_isa_pkg.sv: every opcode, where its modifiers lie, and what they can hold.
std::string isa_package();

}  // namespace heddle
