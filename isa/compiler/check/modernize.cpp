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

// ptxas reads "d|_" as "d" where there is no second result.
void drop_absent_result(ptx::Instruction& instruction) {
  if (instruction.operands.empty()) return;
  ptx::Operand& result = instruction.operands[0];
  if (result.kind != ptx::Operand::Kind::kPair || result.items[1].kind != ptx::Operand::Kind::kSink) return;
  if (std::ranges::any_of(fitting_patterns(instruction), &Pattern::has_one_result))
    result = ptx::Operand(result.items[0]);
}

}  // namespace

ptx::Module modernize(ptx::Module tree) {
  const bool is_tesla = tree.architecture < 20;
  for (ptx::Function& function : tree.functions) {
    for (ptx::Instruction& instruction : function.body) {
      drop_absent_result(instruction);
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
