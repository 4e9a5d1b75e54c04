#pragma once

#include <cstdint>
#include <deque>
#include <vector>

#include "isa/compiler/ir/procedure.h"
#include "isa/compiler/options.h"
#include "isa/machine/kernel.h"

namespace heddle::ir {

// The calling convention. A kCall node's sources are its target and the argument words, and its `modifiers`
// name the procedure, or are kAbsent for a call through a pointer. A kReturn node's sources are the
// return address and the result words. Words beyond these counts travel through local memory.
inline constexpr unsigned kArgumentRegisters = 8;
inline constexpr unsigned kResultRegisters = kMaxResults;
// What else a kArgument can read. The stack grows upwards, and the pointer stands at the end of the frame.
inline constexpr std::uint32_t kReturnAddressArgument = kArgumentRegisters;
inline constexpr std::uint32_t kStackPointerArgument = kArgumentRegisters + 1;

// Where callers cannot know which registers a function uses, it saves and restores those from this one on.
inline constexpr std::uint32_t kFirstPreservedRegister = 16;

inline constexpr std::uint32_t kMaxLocalBytes = 512 * 1024;

// A kernel on its way through the compiler.
struct Program {
  Kernel kernel;                          // the code comes last
  std::deque<Procedure> procedures;       // the kernel's own is the first
  std::vector<std::uint32_t> call_table;  // the procedure for each function pointer, or kAbsent
  bool recursive = false;                 // or may be, through pointers
  bool uses_dynamic_shared = false;
  bool debug = false;  // built with -G
  std::uint32_t frame_alignment = 8;
  std::deque<std::vector<Operand>> accumulators;  // the addends and sums of the nodes that lowering makes

  bool preserves_registers() const { return recursive || debug; }
  bool has_stack() const { return procedures.size() > 1 || !call_table.empty(); }
};

}  // namespace heddle::ir
