#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "isa/sass/statement.h"

// A few of NVIDIA's instructions have no unit in Heddle. Each jumps to a routine of ordinary instructions.
namespace heddle::sass {

inline constexpr std::uint32_t kScratchRegisters = 8;

struct RoutineOptions {
  std::uint32_t first_scratch = 0;  // the first register that the kernel leaves free
  bool has_wide_atomics = false;    // then every strong store of 128 bits takes their lock too
  bool has_arrival_masks = false;   // after which ptxas keeps two words in the register Rpc
};

bool is_wide_atomic(const Statement& statement);

// A statement or a label on each line, or nothing if the instruction needs no routine. It ends with a jump to
// `.L_back`. Throws Refusal.
std::optional<std::string> routine_for(const Statement& statement, const RoutineOptions& options);

}  // namespace heddle::sass
