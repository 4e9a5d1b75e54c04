// Checks the operands of a call against the callee's declaration.

#include <algorithm>
#include <fmt/core.h>

#include "isa/compiler/check/operand_type.h"
#include "isa/compiler/check/operands.h"
#include "isa/ptx/lexer.h"

namespace heddle::check {
namespace {

bool is_plain_name(const ptx::Operand& operand) {
  return operand.kind == ptx::Operand::Kind::kName && !operand.negated && !operand.minus &&
         !operand.has_offset && !operand.indexed && operand.component.empty();
}

bool can_pass(const ptx::Variable& actual, const ptx::Variable& formal) {
  if (actual.is_array || formal.is_array) {
    return actual.is_array && formal.is_array && actual.alignment == formal.alignment &&
           (formal.elements == 0 || actual.bytes() == formal.bytes());
  }
  if (actual.vector != formal.vector)
    return formal.vector == 1 && formal.type[0] == 'b' && actual.bytes() == formal.bytes();
  return register_fits(type_of(formal), type_of(actual));
}

Verdict check_argument(const Site& site, const ptx::Operand& operand, const ptx::Variable& formal,
                       bool is_result) {
  const auto object = [&](const std::string& cause) { return Objection{operand.position, cause}; };
  const auto object_to_type = [&] {
    return object("this differs in type, size or alignment from the parameter " + ptx::quoted(formal.name));
  };
  if (!can_be_passed(formal)) {
    return object(fmt::format("a call cannot pass a .{}; declare the parameter with 32 bits", formal.type));
  }
  if (operand.kind == ptx::Operand::Kind::kSink && is_result) return {};
  if (operand.is_literal()) {
    const OperandType type = type_of(formal);
    const bool fits = type.kind == OperandType::Kind::kBits || literal_fits(type, operand.kind);
    if (!fits || formal.is_array || formal.vector != 1) return object_to_type();
    if (!is_result) return {};
    return Objection{.position = operand.position,
                     .cause = "numbers in place of a result are not supported",
                     .is_oddity = true};
  }
  const ptx::Variable* actual = is_plain_name(operand) ? site.find(operand.name).variable : nullptr;
  if (actual == nullptr ||
      (actual->space != ptx::StateSpace::kReg && actual->space != ptx::StateSpace::kParam)) {
    return object("a declared register or .param variable is needed");
  }
  if (actual->space == ptx::StateSpace::kParam &&
      (is_one_of(*actual, site.function.parameters) || is_one_of(*actual, site.function.results))) {
    return object("a function cannot pass on its own .param variable; copy it first");
  }
  return can_pass(*actual, formal) ? Verdict{} : object_to_type();
}

Verdict check_list(const Site& site, const ptx::Operand* list, const std::vector<ptx::Variable>& formals,
                   bool are_results) {
  const std::size_t count = list == nullptr ? 0 : list->items.size();
  const bool omits_open_array = !are_results && count + 1 == formals.size() && formals.back().elements == 0;
  if (count != formals.size() && !omits_open_array) {
    return Objection{
        list == nullptr ? site.instruction.position : list->position,
        fmt::format("the function has {} {}{}, not {}", formals.size(), are_results ? "result" : "parameter",
                    formals.size() == 1 ? "" : "s", count)};
  }
  for (std::size_t index = 0; index < count; ++index) {
    if (Verdict verdict = check_argument(site, list->items[index], formals[index], are_results))
      return verdict;
  }
  return {};
}

}  // namespace

bool can_be_passed(const ptx::Variable& formal) {
  return formal.is_array || (formal.type != "pred" &&
                             (type_of(formal).kind != OperandType::Kind::kInteger || formal.bytes() >= 4));
}

std::vector<Formals> formals_of(const Site& site, const ptx::Operand& name) {
  const Names::Meaning meaning = site.find(name.name);
  if (meaning.prototype != nullptr) return {{&meaning.prototype->results, &meaning.prototype->parameters}};
  std::vector<Formals> formals;
  const auto add = [&](std::string_view candidate) {
    if (const ptx::Function* function = site.find(candidate).function)
      formals.push_back({&function->results, &function->parameters});
  };
  add(name.name);
  if (meaning.targets != nullptr) std::ranges::for_each(meaning.targets->targets, add);
  if (meaning.variable != nullptr)
    std::ranges::for_each(meaning.variable->relocations, add, &ptx::Relocation::symbol);
  return formals;
}

Verdict check_call(const Site& site) {
  const std::vector<ptx::Operand>& operands = site.instruction.operands;
  auto next = operands.begin();
  const auto take = [&](ptx::Operand::Kind kind) {
    const bool fits = next != operands.end() && next->kind == kind &&
                      (kind == ptx::Operand::Kind::kList || is_plain_name(*next));
    return fits ? &*next++ : nullptr;
  };
  const ptx::Operand *results = take(ptx::Operand::Kind::kList), *target = take(ptx::Operand::Kind::kName),
                     *arguments = take(ptx::Operand::Kind::kList),
                     *candidates = take(ptx::Operand::Kind::kName);
  if (target == nullptr || next != operands.end()) {
    return Objection{site.instruction.position, "expected call (results), function, (arguments)"};
  }
  const auto check_against = [&](const std::vector<Formals>& callees) -> Verdict {
    for (const Formals& formals : callees) {
      if (Verdict verdict = check_list(site, results, *formals.results, true)) return verdict;
      if (Verdict verdict = check_list(site, arguments, *formals.parameters, false)) return verdict;
    }
    return {};
  };
  const auto object = [](const ptx::Operand& name, std::string_view cause) {
    return Objection{name.position, fmt::format("{} {}", ptx::quoted(name.name), cause)};
  };

  const Names::Meaning callee = site.find(target->name);
  if (callee.function != nullptr && candidates == nullptr) {
    return callee.function->is_kernel ? object(*target, "is a kernel, which cannot be called")
                                      : check_against(formals_of(site, *target));
  }
  if (callee.declared.line == 0) return object(*target, "is not declared");
  if (candidates == nullptr)
    return object(*target, "is not a function; a call through a pointer needs a prototype");
  const ptx::Variable* pointer = callee.variable;
  if (pointer == nullptr || pointer->space != ptx::StateSpace::kReg || !type_of(*pointer).is_whole() ||
      pointer->vector != 1 || (pointer->type_bytes != 4 && pointer->type_bytes != 8)) {
    return object(*target, "is not a register that can hold a function's address");
  }
  const std::vector<Formals> callees = formals_of(site, *candidates);
  if (callees.empty() || site.find(candidates->name).function != nullptr)
    return object(*candidates, "is not a prototype, a .calltargets list or a table of functions");
  return check_against(callees);
}

}  // namespace heddle::check
