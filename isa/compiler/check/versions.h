#pragma once

#include <cstdint>

#include "isa/ptx/syntax.h"

namespace heddle::check {

// The PTX version that first had the instruction's opcode, such as 78 for 7.8; or `version`, if that is
// later.
std::uint32_t needed_version(const ptx::Instruction& instruction, std::uint32_t version);

}  // namespace heddle::check
