#pragma once

#include <cstdint>

#include "isa/compiler/check/operands.h"

namespace heddle::check {

// The PTX version that first had the instruction's opcode, such as 78 for 7.8; or `version`, if that is
// later.
std::uint32_t needed_version(const ptx::Instruction& instruction, std::uint32_t version);

// The same for what its operands are. They fit one of its forms.
std::uint32_t version_for_operands(const Site& site);

}  // namespace heddle::check
