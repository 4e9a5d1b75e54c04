#pragma once

#include <cstdint>
#include <optional>

#include "isa/compiler/ir/program.h"
#include "isa/ptx/syntax.h"

namespace heddle::ir {

inline constexpr std::uint32_t kMaxRegisters = 255, kRegisterGranule = 8;

// How many general registers a thread has.
struct RegisterBudget {
  std::uint32_t least = 0;  // that ptxas's code would take, whatever ours needs
  std::uint32_t limit = kMaxRegisters;
  std::optional<std::uint32_t> at_launch;  // if setmaxnreg changes the number later
};

// Drops each setmaxnreg that ptxas would ignore. Throws an InputError if a product cannot fit.
RegisterBudget plan_registers(const ptx::Module& module, const ptx::Function& source, Program& program,
                              const CompileOptions& options);

}  // namespace heddle::ir
