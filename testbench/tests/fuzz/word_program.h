#pragma once

#include <span>

#include "isa/machine/encoding.h"

namespace heddle::test {

inline constexpr RegisterCounts kWordProgramCounts{.registers = 48, .predicates = 8, .uniform_registers = 16};

// Decodes and disassembles the words, and runs the legal ones as a kernel on the reference: in both ways of
// diverging, and with addresses of each kind in the registers. The kernel may fault. Throws std::logic_error
// if a word's instruction does not survive being encoded again. Returns how many runs ended without a fault.
unsigned run_word_program(std::span<const InstructionWord> words);

}  // namespace heddle::test
