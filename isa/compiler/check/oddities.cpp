#include "isa/compiler/check/oddities.h"

#include <algorithm>
#include <fmt/core.h>

namespace heddle::check {
namespace {

// Modifiers that ptxas overlooks in an instruction that is complete without them.
constexpr select::OpcodeClass kStrays[] = {
    {"add|sub|mul|fma|abs|neg|min|max|set|setp|cvt|rcp|sqrt|rsqrt|sin|cos|lg2|ex2|tanh|atom|red|wmma",
     "texref|samplerref|surfref|pred"},
    {"mma|wmma|movmatrix|ldmatrix|stmatrix", "s4|u4|s2|u2|b1"},
    {"mma", "BFLOAT|tf32|FP8"},
    {"wmma", "VEC|BFLOAT"},
    {"fence|membar", "sync_restrict::shared::cta|sync_restrict::shared::cluster"},
};

struct OddForm {
  select::PtxForm form;
  std::string_view name;
};

constexpr OddForm kOddForms[] = {
    {{"testp.f32|f64 p, a"}, "tests that name no class"},
    {{"madc.hi.s16|u16 d, a, b, c"}, "high halves of 16-bit products with a carry"},
    {{"atom{.SEM}{.SCOPE}{.global|SHARED}.BOOL|exch.b32|b128 d, [a], b, c"}, "atomics with a stray operand"},
    {{"wmma.mma.sync.aligned.LAYOUT.LAYOUT.TILE.s32.I8.I8.u32{.satfinite} d, a, b, c"}, "unsigned addends"},
    {{"wmma.load|store.c|d.sync.aligned.LAYOUT.m8n8k32{.SPACE}.f32 d, a{, stride}"},
     "FP32 sums of 4-bit matrices"},
    {{"st.async{.weak|cluster}{.SHARED}.TX{.v2|v4}.b32|b64|LONG|f32|f64 [a], b"},
     "asynchronous stores without an mbarrier"},
    {{"st.async{.weak}.CTA{.v2|v4}.b32|b64|LONG|f32|f64 [a], b, [mbarrier]"},
     "asynchronous stores that count no bytes"},
    {{"red.async.relaxed.cluster{.shared::cluster}.TX.BOOL|add|min|max|inc|dec.b32|LONG [a], b"},
     "asynchronous reductions without an mbarrier"},
};

bool is_any_of(const ptx::Instruction& instruction, std::string_view mnemonics) {
  return std::ranges::count(choices_of(mnemonics), instruction.mnemonic) != 0;
}

bool is_register_of(const Site& site, const ptx::Operand& operand, std::string_view type) {
  const ptx::Variable* variable = site.find(operand.name).variable;
  return variable != nullptr && variable->space == ptx::StateSpace::kReg && variable->type == type;
}

std::string_view odd_address(const Site& site, const ptx::Operand& operand) {
  if (has_any(site.instruction, {{"bulk"}}) && (operand.is_literal() || !operand.component.empty()))
    return "values in place of an address";
  if (operand.kind != ptx::Operand::Kind::kAddress) return {};
  if (site.instruction.mnemonic == "fence") return "tensor maps at such an address";
  return operand.unified && site.instruction.mnemonic != "st" ? ".unified addresses outside a plain load"
                                                              : "";
}

std::string_view odd_vector(const Site& site, const ptx::Operand& operand, const Signature& signature,
                            std::string_view type) {
  const ptx::Instruction& instruction = site.instruction;
  if (signature.count.empty()) {
    const bool lax = type.starts_with("bf16") || type == "tf32" || type.starts_with('e') ||
                     (instruction.mnemonic == "set" && (type == "u16" || type == "b32") &&
                      has_any(instruction, choices_of("BFLOAT"))) ||
                     (instruction.mnemonic == "mbarrier" && signature.name == "count") ||
                     signature.name == "level" || signature.name == "e";
    return lax ? "vectors in place of one value" : "";
  }
  const auto is_predicate = [&](const ptx::Operand& item) { return is_register_of(site, item, "pred"); };
  if (type != "pred" && std::ranges::any_of(operand.items, is_predicate)) return "predicates within a vector";
  if (!is_any_of(instruction, "mma|wmma|wgmma|atom|red") || signature.role == Signature::Role::kResult)
    return {};
  if (type.starts_with('e') &&
      (has_any(instruction, {{"m16n8k16"}}) || std::ranges::any_of(operand.items, &ptx::Operand::is_literal)))
    return "FP8 fragments of this kind";
  return (type == "bf16" || type == "tf32") && std::ranges::any_of(operand.items, &ptx::Operand::is_literal)
             ? "numbers within a vector of BF16 or TF32"
             : "";
}

}  // namespace

std::string odd_opcode(const ptx::Instruction& instruction) {
  for (const auto& [mnemonics, modifiers] : kStrays) {
    if (!is_any_of(instruction, mnemonics)) continue;
    const Choices strays = choices_of(modifiers);
    for (std::size_t index = 0; index < instruction.modifiers.size(); ++index) {
      if (std::ranges::count(strays, instruction.modifiers[index]) == 0) continue;
      ptx::Instruction without = instruction;
      without.modifiers.erase(without.modifiers.begin() + static_cast<std::ptrdiff_t>(index));
      if (!fitting_patterns(without).empty())
        return fmt::format("stray modifiers such as this .{}", instruction.modifiers[index]);
    }
  }
  for (const auto& [form, name] : kOddForms) {
    if (form.syntax.substr(0, form.syntax.find_first_of(".{")) == instruction.mnemonic &&
        Pattern(form, instruction.mnemonic).misfit(instruction) == 0) {
      return std::string(name);
    }
  }
  return {};
}

std::string_view odd_operand(const Site& site, const ptx::Operand& operand, const Signature& signature,
                             std::string_view type) {
  using Kind = ptx::Operand::Kind;
  const ptx::Instruction& instruction = site.instruction;
  if (signature.role == Signature::Role::kAddress) return odd_address(site, operand);
  if (operand.kind == Kind::kPair && operand.items[1].kind == Kind::kSink &&
      is_any_of(instruction, "tex|tld4"))
    return "sparse textures";
  const ptx::Variable* variable = operand.kind == Kind::kName ? site.find(operand.name).variable : nullptr;
  if (operand.kind == Kind::kVector ||
      (variable != nullptr && variable->vector > 1 && operand.component.empty()))
    return odd_vector(site, operand, signature, type);
  if (instruction.mnemonic == "mov" && signature.count == "V" && signature.role == Signature::Role::kSource &&
      (operand.is_literal() || variable != nullptr)) {
    return "single values in place of a vector";
  }
  if (instruction.mnemonic == "vmad" && operand.minus && has_any(instruction, {{"po"}}))
    return "negated operands with .po";
  if (is_any_of(instruction, "cp|bar|barrier") && operand.kind == Kind::kInteger && operand.value >> 32 == 1)
    return "numbers of more than 32 bits";
  if (instruction.mnemonic == "movmatrix" &&
      (operand.kind == Kind::kFloat32 || operand.has_offset || is_register_of(site, operand, "pred"))) {
    return "matrices outside a 32-bit register";
  }
  if (signature.name == "e" && operand.kind == Kind::kFloat32) return "floating-point numbers as metadata";
  if (instruction.mnemonic == "fns" &&
      (operand.kind == Kind::kFloat32 || is_register_of(site, operand, "f32")))
    return "floating-point offsets";
  if (signature.role == Signature::Role::kSource && operand.kind == Kind::kName &&
      site.find(operand.name).function != nullptr) {
    return "addresses of functions as such operands";
  }
  if (type == "pred" && is_register_of(site, operand, "f16x2"))
    return ".f16x2 registers in place of a predicate";
  return {};
}

}  // namespace heddle::check
