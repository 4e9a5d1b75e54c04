#include <algorithm>

#include "isa/compiler/check/check.h"
#include "isa/compiler/check/pattern.h"

namespace heddle::check {
namespace {

bool has_one_of(const ptx::Instruction& instruction, std::string_view choices) {
  return has_any(instruction, choices_of(choices));
}

// The first chips flush FP32 subnormals wherever today's have the choice.
void flush_subnormals(ptx::Instruction& instruction, std::uint32_t version) {
  if (!has_one_of(instruction, "f32") || has_one_of(instruction, "ftz")) return;
  if (version <= 14 && instruction.mnemonic == "cvt" && has_one_of(instruction, "f64|s64|u64")) return;
  instruction.modifiers.emplace_back("ftz");
  if (fitting_patterns(instruction).empty()) instruction.modifiers.pop_back();
}

}  // namespace

ptx::Module modernize(ptx::Module tree) {
  const bool is_tesla = tree.architecture < 20;
  if (!is_tesla && tree.version >= 63) return tree;
  for (ptx::Function& function : tree.functions) {
    for (ptx::Instruction& instruction : function.body) {
      if (instruction.mnemonic == "mad" && (is_tesla || tree.version < 32) &&
          has_one_of(instruction, "f32") && !has_one_of(instruction, "ROUND")) {
        instruction.modifiers.emplace_back("rn");
      }
      if (instruction.mnemonic == "wmma" && tree.version < 63 && !has_one_of(instruction, "aligned"))
        instruction.modifiers.emplace_back("aligned");
      if (is_tesla) flush_subnormals(instruction, tree.version);
    }
  }
  return tree;
}

}  // namespace heddle::check
