#include "isa/sass/rows.h"

#include <algorithm>

#include "isa/machine/encoding.h"
#include "isa/machine/warpgroup.h"
#include "isa/sass/flow.h"
#include "isa/sass/translate/translator.h"

namespace heddle::sass {
namespace {

void for_each_operand(Kernel& kernel, auto visit) {
  for (Instruction& instruction : kernel.code) {
    visit(instruction.guard);
    for (Operand& result : instruction.results) visit(result);
    for (Operand& source : instruction.sources) visit(source);
  }
}

// An index into kFirstRows.
unsigned class_of(const Operand& operand) {
  return static_cast<unsigned>(std::ranges::upper_bound(kFirstRows, operand.value) - kFirstRows.begin() - 1);
}

}  // namespace

void assign_rows(Kernel& kernel) {
  std::array<std::uint32_t, kFirstRows.size()> counts{std::max(kernel.registers, kLeastRegisters)};
  auto& [general, uniform, predicates, uniform_predicates] = counts;
  for_each_operand(kernel, [&counts](const Operand& operand) {
    const bool is_set = operand.kind == Operand::Kind::kPredicateSet;
    if (!is_set && !operand.is_row()) return;
    const unsigned of = is_set ? static_cast<unsigned>(RegisterName::Class::kPredicate) : class_of(operand);
    counts[of] = std::max<std::uint32_t>(
        counts[of], is_set ? std::bit_width(operand.value) : operand.value - kFirstRows[of] + 1);
  });
  for (const Instruction& instruction : kernel.code) {
    if (opcode_of(instruction) == Opcode::kGmma)
      general =
          std::max(general, instruction.target + decode<WarpgroupMode>(instruction.modifiers).accumulators());
  }
  kernel.registers = general;
  kernel.predicates = predicates;
  kernel.uniform_registers = uniform + uniform_predicates;

  const std::array<std::uint32_t, kFirstRows.size()> firsts{0, general + predicates, general,
                                                            kernel.rows() - 1};
  for_each_operand(kernel, [&](Operand& operand) {
    if (!operand.is_row()) return;
    const unsigned of = class_of(operand);
    const std::uint32_t number = operand.value - kFirstRows[of];
    operand.value = of == static_cast<unsigned>(RegisterName::Class::kUniformPredicate) ? firsts[of] - number
                                                                                        : firsts[of] + number;
  });

  const RegisterCounts window = register_counts(kernel);
  for (std::uint32_t pc = 0; pc < kernel.code.size(); ++pc) {
    Instruction& instruction = kernel.code[pc];
    const std::optional<Instruction> held = through_word(instruction, window);
    if (!held) throw RefusalAt(pc, "this combination of modifiers and operands is not supported");
    const std::uint32_t origin = instruction.origin;
    instruction = *held;
    instruction.origin = origin;
  }
}

}  // namespace heddle::sass
