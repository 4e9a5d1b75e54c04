#pragma once

#include <string>
#include <vector>

#include "heddle/pipeline_messages.h"
#include "isa/machine/instruction_table.h"
#include "testbench/tests/rtl/support/design_under_test.h"

namespace heddle::test {

bool is_conversion(Opcode opcode);

// Every opcode that some legal word sends to the lanes.
std::vector<Opcode> opcodes_of_the_lanes();

// A legal word with random modifiers, and sources that favour the values at which arithmetic goes wrong.
// It is no I2F, F2I, F2F or FRND with a 64-bit side, which the compiler never sends to the lanes.
Operation random_operation(Random& random, Opcode opcode);

// With no lanes, and all its operands in the first register or predicate.
Operation plain_operation(const Instruction& instruction);

// From the lane functions of isa/machine.
Result expected_result(const Operation& operation);

std::string describe(const Operation& operation);

}  // namespace heddle::test
