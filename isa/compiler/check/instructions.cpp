#include <fmt/core.h>
#include <unordered_map>

#include "isa/compiler/check/check.h"
#include "isa/compiler/check/operands.h"
#include "isa/compiler/check/versions.h"

namespace heddle::check {
namespace {

// The table has every form up to these. What fits none in a newer module may well be valid.
constexpr std::uint32_t kNewestVersion = 90, kNewestArchitecture = 90;

class InstructionChecker {
 public:
  explicit InstructionChecker(const ptx::Module& tree) : tree_(tree) {}

  Verdict check(const Site& site) {
    const ptx::Instruction& instruction = site.instruction;
    if (Verdict verdict = check_guard(site)) return verdict;
    const auto [entry, is_new] = opcodes_[instruction.operands.size()].try_emplace(instruction.opcode);
    if (is_new) {
      entry->second = fitting_patterns(instruction);
      if (Verdict verdict = check_opcode(instruction, entry->second)) return verdict;
    }
    Verdict verdict = check_operands(site, entry->second);
    if (verdict) return verdict->is_oddity ? Verdict{} : verdict;
    if (entry->second.empty()) return {};
    if (tree_.architecture >= 90 && cuts_a_global_address(site))
      return Objection{instruction.operands[1].position, "from sm_90 on, a global address needs 64 bits"};
    if (exceeds_its_range(instruction))
      return Objection{instruction.operands[2].position, "the primary size cannot exceed the total"};
    return check_version(instruction, version_for_operands(site));
  }

 private:
  static bool cuts_a_global_address(const Site& site) {
    const ptx::Instruction& instruction = site.instruction;
    if (instruction.mnemonic != "mov" || !instruction.opcode.ends_with("32")) return false;
    const ptx::Operand& source = instruction.operands[1];
    const ptx::Variable* variable = site.find(source.name).variable;
    return variable != nullptr && variable->space == ptx::StateSpace::kGlobal && !source.has_offset &&
           !source.indexed;
  }

  static bool exceeds_its_range(const ptx::Instruction& instruction) {
    const std::vector<ptx::Operand>& operands = instruction.operands;
    return instruction.mnemonic == "createpolicy" && operands.size() == 4 && operands[2].is_literal() &&
           operands[3].is_literal() && operands[2].value > operands[3].value;
  }

  Verdict check_version(const ptx::Instruction& instruction, std::uint32_t needed) const {
    if (needed <= tree_.version) return {};
    return Objection{instruction.position,
                     fmt::format("it needs .version {}.{} or later", needed / 10, needed % 10)};
  }

  Verdict check_opcode(const ptx::Instruction& instruction,
                       const std::vector<const Pattern*>& patterns) const {
    if (patterns.empty()) {
      const bool may_be_for_newer_chips =
          tree_.architecture > kNewestArchitecture && is_known_mnemonic(instruction.mnemonic);
      if (tree_.version > kNewestVersion || may_be_for_newer_chips || !missing_feature(instruction).empty())
        return {};
      return Objection{instruction.position, explain_misfit(instruction)};
    }
    if (Verdict verdict = check_version(instruction, needed_version(instruction, tree_.version)))
      return verdict;
    if (patterns[0]->form().before_volta && tree_.version >= 64 && tree_.architecture >= 70) {
      return Objection{instruction.position,
                       "from PTX 6.4 on, sm_70 and later targets need .sync and a mask of lanes"};
    }
    return {};
  }

  const ptx::Module& tree_;
  // The forms that each opcode fits, by the number of operands.
  std::unordered_map<std::size_t, std::unordered_map<std::string_view, std::vector<const Pattern*>>> opcodes_;
};

}  // namespace

void check_instructions(const LinkedModule& module) {
  const ptx::Module& tree = module.tree();
  InstructionChecker checker(tree);
  for (const ptx::Function& function : tree.functions) {
    const Names names(module, function);
    for (std::uint32_t scope = 0; scope < function.scopes.size(); ++scope) {
      for (const ptx::TargetList& list : function.scopes[scope].target_lists) {
        for (const std::string_view name : list.targets) {
          const Names::Meaning meaning = names.find(scope, list.position, name);
          if (meaning.label != nullptr || (meaning.function != nullptr && !meaning.function->is_kernel))
            continue;
          throw tree.error(list.position, fmt::format("'{}' is not a label or a function", name));
        }
      }
    }
    for (const ptx::Instruction& instruction : function.body) {
      if (const Verdict verdict = checker.check({function, names, instruction})) {
        throw tree.error(verdict->position, fmt::format("{}: {}", instruction.opcode, verdict->cause));
      }
    }
  }
}

}  // namespace heddle::check
