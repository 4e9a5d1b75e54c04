#pragma once

#include <string>
#include <string_view>

#include "isa/compiler/check/operands.h"

// What the manual forbids and gives no meaning, but ptxas lets pass. A module that has it loads, and a kernel
// that uses it is refused. Each of these names the oddity, as a plural, or gives nothing.
namespace heddle::check {

// For an instruction that fits no form.
std::string odd_opcode(const ptx::Instruction& instruction);
// For an operand that does not fit its signature.
std::string_view odd_operand(const Site& site, const ptx::Operand& operand, const Signature& signature,
                             std::string_view type);

}  // namespace heddle::check
