#include "isa/compiler/lower/parameter_uses.h"

#include <unordered_map>

namespace heddle::lower {
namespace {

enum Use : unsigned { kAsBits = 0, kAsFloat = 1, kAsInteger = 2 };

// The last type that an instruction names is that of its sources.
Use use_of_sources(const ptx::Instruction& instruction) {
  Use use = kAsBits;
  for (const std::string_view modifier : instruction.modifiers) {
    if (modifier == "f32" || modifier == "f64") use = kAsFloat;
    if (modifier == "s32" || modifier == "u32" || modifier == "s64" || modifier == "u64") use = kAsInteger;
  }
  return use;
}

}  // namespace

std::vector<bool> used_as_floats(const ptx::Function& kernel) {
  using Kind = ptx::Operand::Kind;
  // The parameters, and the registers that hold a copy of one.
  std::unordered_map<std::string_view, std::size_t> holders;
  for (std::size_t index = 0; index < kernel.parameters.size(); ++index)
    holders[kernel.parameters[index].name] = index;

  std::vector<unsigned> uses(kernel.parameters.size(), kAsBits);
  for (const ptx::Instruction& instruction : kernel.body) {
    const std::vector<ptx::Operand>& operands = instruction.operands;
    for (std::size_t position = 0; position < operands.size(); ++position) {
      const ptx::Operand& operand = operands[position];
      const auto holder = holders.find(operand.name);
      if (holder == holders.end()) continue;
      const std::size_t index = holder->second;
      const bool is_parameter = operand.name == kernel.parameters[index].name;
      if (operand.kind == Kind::kAddress && !is_parameter) {
        uses[index] |= kAsInteger;
      } else if (position != 0) {
        uses[index] |= use_of_sources(instruction);
        const bool copies = instruction.mnemonic == (is_parameter ? "ld" : "mov");
        if (copies && operands[0].kind == Kind::kName) holders[operands[0].name] = index;
      }
    }
  }
  std::vector<bool> floats;
  floats.reserve(uses.size());
  for (const unsigned use : uses) floats.push_back(use == kAsFloat);
  return floats;
}

}  // namespace heddle::lower
