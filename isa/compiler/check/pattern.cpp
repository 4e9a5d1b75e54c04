#include "isa/compiler/check/pattern.h"

#include <algorithm>
#include <array>
#include <fmt/format.h>
#include <functional>
#include <map>
#include <mutex>

#include "isa/compiler/check/oddities.h"
#include "isa/compiler/check/operand_type.h"
#include "isa/support/bits.h"

namespace heddle::check {
namespace {

// ptxas lets these stand twice, and overlooks those where they mean nothing.
constexpr std::string_view kRepeatable[] = {"NaN",       "approx",   "cc",   "relu", "sat",
                                            "satfinite", "shiftamt", "sync", "uni"};
constexpr std::string_view kClasses[] = {"finite", "infinite", "normal", "subnormal", "number", "notanumber"};
constexpr std::string_view kMapFields[] = {
    "global_address", "global_stride", "global_dim",        "rank",         "box_dim",
    "element_stride", "elemtype",      "interleave_layout", "swizzle_mode", "fill_mode"};

bool is_among(std::string_view name, std::span<const std::string_view> names) {
  return std::ranges::find(names, name) != names.end();
}

bool is_overlooked(std::string_view modifier, std::string_view mnemonic) {
  return (is_among(modifier, kClasses) && mnemonic != "testp") ||
         (is_among(modifier, kMapFields) && mnemonic != "tensormap");
}

bool skip(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

std::string_view take_until(std::string_view& text, std::string_view stops) {
  const std::string_view taken = text.substr(0, text.find_first_of(stops));
  text.remove_prefix(taken.size());
  return taken;
}

Signature::Presence take_presence(std::string_view& text, std::string_view optional_start) {
  using enum Signature::Presence;
  return skip(text, optional_start) ? kOptional : skip(text, optional_start.substr(1)) ? kNeeded : kNever;
}

Signature take_signature(std::string_view& text, bool is_first) {
  using enum Signature::Role;
  constexpr std::string_view kStops = "?:+*.|={}, ";
  Signature signature{.optional = skip(text, "{, ")};
  const auto close = [&](Signature::Presence presence) {
    if (presence == Signature::Presence::kOptional) skip(text, "}");
  };
  skip(text, ", ");
  close(signature.minus = take_presence(text, "{-"));
  signature.only_register = skip(text, "%");
  signature.special = skip(text, "$");
  signature.symbol = skip(text, "&");
  if (skip(text, "[")) {
    signature.name = take_until(text, "]");
    signature.role = signature.name.starts_with("texture") ? kTexture
                     : signature.name.starts_with("map")   ? kTensor
                                                           : kAddress;
    skip(text, "]");
  } else {
    if (skip(text, "#")) signature.role = kConstant;
    signature.name = take_until(text, kStops);
    if (is_first && (signature.name == "d" || signature.name == "p")) signature.role = kResult;
    if (signature.name == "_") signature.role = kSink;
  }
  signature.sinks = skip(text, "?");
  if (skip(text, ":")) signature.type = take_until(text, kStops);
  signature.wider = skip(text, "+");
  if (skip(text, "*")) signature.count = take_until(text, kStops);
  signature.suffix = take_presence(text, "{.");
  if (signature.suffix != Signature::Presence::kNever)
    signature.suffixes = choices_of(take_until(text, "{},"));
  close(signature.suffix);
  signature.second = take_presence(text, "{|");
  if (signature.second != Signature::Presence::kNever)
    signature.second_sinks = take_until(text, "},").ends_with('?');
  close(signature.second);
  if (skip(text, "=")) signature.values = take_until(text, "{},");
  if (skip(text, " if ")) signature.condition = choices_of(take_until(text, "}"));
  if (signature.optional) skip(text, "}");
  signature.optional &= signature.condition.empty();
  return signature;
}

// Modifiers may come in any order, but those of one of these kinds keep theirs.
enum OrderedKind : std::uint8_t {
  kTypeKind,
  kSpaceKind,
  kLayoutKind,
  kPolicyKind,
  kOperationKind,
  kUnordered
};

OrderedKind ordered_kind(std::string_view modifier) {
  if (find_operand_type(modifier)) return kTypeKind;
  if (modifier == "global" || modifier.starts_with("shared")) return kSpaceKind;
  if (modifier.starts_with("L2::evict")) return kPolicyKind;
  if (modifier == "and" || modifier == "xor" || modifier == "popc") return kOperationKind;
  return modifier == "row" || modifier == "col" ? kLayoutKind : kUnordered;
}

// The shapes of a warpgroup's product that m64nNk16, m64nIk32 and their like stand for.
Choices warpgroup_shapes(std::string_view name) {
  static const auto families = [] {
    std::map<std::string, std::vector<std::string>, std::less<>> all;
    for (const unsigned depth : {8, 16, 32, 64, 256}) {
      for (unsigned columns = 8; columns <= 256; columns += 8) {
        const std::string shape = fmt::format("m64n{}k{}", columns, depth);
        all[fmt::format("m64nNk{}", depth)].push_back(shape);
        if (columns <= 32 || columns % 16 == 0) all[fmt::format("m64nIk{}", depth)].push_back(shape);
      }
    }
    return all;
  }();
  const std::vector<std::string>& shapes = families.find(name)->second;
  return {shapes.begin(), shapes.end()};
}

std::span<const Pattern> patterns_of(std::string_view mnemonic) {
  // A module uses few of the mnemonics, so each one's patterns are made when it is first met.
  struct Entry {
    std::vector<const select::PtxForm*> forms;
    std::once_flag made;
    std::vector<Pattern> patterns;
  };
  static auto entries = [] {
    std::map<std::string_view, Entry> all;
    for (const select::PtxFamily& family : select::ptx_families()) {
      for (const select::PtxForm& form : family.forms) {
        for (const std::string_view name :
             choices_of(form.syntax.substr(0, form.syntax.find_first_of(".{ "))))
          all[name].forms.push_back(&form);
      }
    }
    return all;
  }();
  const auto found = entries.find(mnemonic);
  if (found == entries.end()) return {};
  Entry& entry = found->second;
  std::call_once(entry.made, [&] {
    for (const select::PtxForm* form : entry.forms) entry.patterns.emplace_back(*form, found->first);
  });
  return entry.patterns;
}

}  // namespace

Choices choices_of(std::string_view text) {
  Choices names;
  while (!text.empty()) {
    const std::string_view name = take_until(text, "|");
    skip(text, "|");
    const auto set = std::ranges::find(select::modifier_sets(), name, &select::ModifierSet::name);
    const Choices more = set != select::modifier_sets().end() ? choices_of(set->choices)
                         : name.starts_with("m64n")           ? warpgroup_shapes(name)
                                                              : Choices{name};
    names.insert(names.end(), more.begin(), more.end());
  }
  return names;
}

bool has_any(const ptx::Instruction& instruction, std::span<const std::string_view> modifiers) {
  return std::ranges::find_first_of(instruction.modifiers, modifiers) != instruction.modifiers.end();
}

Pattern::Pattern(const select::PtxForm& form, std::string_view mnemonic) : form_(&form) {
  Choices name_parts;
  for (const select::OpcodeClass& parts : select::name_parts()) {
    if (is_among(mnemonic, choices_of(parts.mnemonics))) name_parts = choices_of(parts.modifiers);
  }
  std::string_view text = form.syntax;
  take_until(text, ".{ ");
  while (!text.empty() && !skip(text, " ")) {
    const bool optional = skip(text, "{");
    const std::size_t first = slots_.size();
    while (skip(text, ".")) {
      const Choices choices = choices_of(take_until(text, ".{} "));
      slots_.push_back(
          {choices, is_among(choices[0], name_parts) && (slots_.empty() || slots_.back().in_name), 0});
    }
    for (std::size_t slot = first; optional && slot < slots_.size(); ++slot)
      slots_[slot].group = bit(slots_.size()) - bit(first);
    skip(text, "}");
  }
  is_call_ = skip(text, "...");
  while (!text.empty()) signatures_.push_back(take_signature(text, signatures_.empty()));
}

// Each modifier takes the first free slot that allows it.
unsigned Pattern::misfit(const ptx::Instruction& instruction, std::string* cause) const {
  constexpr unsigned kStrayWeight = 3, kMissingWeight = 2, kTypeWeight = 4, kCountWeight = 1;
  unsigned faults = 0;
  const auto add = [&](unsigned weight, auto describe) {
    if (faults == 0 && cause != nullptr) *cause = describe();
    faults += weight;
  };
  std::uint64_t filled = 0;
  bool overlooked = false;
  std::array<std::size_t, kUnordered + 1> first_free{};
  for (const std::string_view& modifier : instruction.modifiers) {
    if (faults != 0 && cause == nullptr) return faults;
    const OrderedKind kind = ordered_kind(modifier);
    const auto allows = [&](std::size_t slot) { return is_among(modifier, slots_[slot].choices); };
    std::size_t slot = first_free[kind];
    while (slot < slots_.size() && ((filled & bit(slot)) != 0 || !allows(slot))) ++slot;
    if (slot < slots_.size()) {
      if (slots_[slot].in_name && (filled >> slot != 0 || overlooked)) {
        add(kCountWeight, [&] {
          return fmt::format(".{} is part of the instruction's name, and must come earlier", modifier);
        });
      }
      filled |= bit(slot);
      if (kind != kUnordered) first_free[kind] = slot + 1;
      continue;
    }
    const bool repeats = is_among(modifier, {instruction.modifiers.data(), &modifier});
    if (repeats && is_among(modifier, kRepeatable)) continue;
    if (is_overlooked(modifier, instruction.mnemonic) && !overlooked) {
      overlooked = true;
      continue;
    }
    if (kind == kLayoutKind && instruction.mnemonic.ends_with("matrix")) continue;
    add(kind == kTypeKind ? kTypeWeight : kStrayWeight, [&] {
      return fmt::format(repeats ? fmt::runtime("the modifier .{} stands too often")
                                 : fmt::runtime("the modifier .{} is not allowed here"),
                         modifier);
    });
  }
  for (std::size_t slot = 0; slot < slots_.size(); ++slot) {
    const std::uint64_t group = slots_[slot].group;
    if ((filled & bit(slot)) != 0 || (group != 0 && (filled & group) == 0)) continue;
    add(kMissingWeight,
        [&] { return fmt::format("a modifier is missing: .{}", fmt::join(slots_[slot].choices, " or .")); });
  }
  static const Choices kHints = choices_of("HINT|FETCH|EVICT"),
                       kUncached = choices_of("SHARED|local|const|PARAM");
  if (instruction.mnemonic != "cp" && has_any(instruction, kHints) && has_any(instruction, kUncached)) {
    add(kCountWeight, [] { return "cache hints are only for global memory"; });
  }
  std::size_t least = 0, most = 0;
  for (const Signature& signature : signatures_) {
    const bool possible = signature.condition.empty() || has_any(instruction, signature.condition);
    most += possible;
    least += possible && !signature.optional;
  }
  const std::size_t count = instruction.operands.size(), nearest = std::clamp(count, least, most);
  if (count != nearest && !is_call_) {
    add(kCountWeight, [&] {
      return fmt::format("expected {} operand{}, found {}", nearest, nearest == 1 ? "" : "s", count);
    });
  }
  return faults;
}

bool Pattern::has_one_result() const {
  return !signatures_.empty() && signatures_[0].role == Signature::Role::kResult &&
         signatures_[0].second == Signature::Presence::kNever;
}

std::vector<const Signature*> Pattern::signatures(const ptx::Instruction& instruction) const {
  std::vector<const Signature*> present;
  for (const Signature& signature : signatures_) {
    if (signature.condition.empty() || has_any(instruction, signature.condition))
      present.push_back(&signature);
  }
  // No form has more than one optional operand.
  if (present.size() > instruction.operands.size()) std::erase_if(present, std::mem_fn(&Signature::optional));
  return present;
}

bool is_known_mnemonic(std::string_view mnemonic) { return !patterns_of(mnemonic).empty(); }

std::vector<const Pattern*> fitting_patterns(const ptx::Instruction& instruction) {
  std::vector<const Pattern*> fitting;
  for (const Pattern& pattern : patterns_of(instruction.mnemonic)) {
    if (pattern.misfit(instruction) == 0) fitting.push_back(&pattern);
  }
  return fitting;
}

std::string explain_misfit(const ptx::Instruction& instruction) {
  std::string best = "unknown instruction";
  unsigned fewest = ~0U;
  for (const Pattern& pattern : patterns_of(instruction.mnemonic)) {
    std::string cause;
    if (const unsigned faults = pattern.misfit(instruction, &cause); faults < fewest) {
      fewest = faults;
      best = std::move(cause);
    }
  }
  return best;
}

std::string missing_feature(const ptx::Instruction& instruction) {
  for (const auto& [opcodes, name] : select::missing_features()) {
    if (is_among(instruction.mnemonic, choices_of(opcodes.mnemonics)) &&
        (opcodes.modifiers.empty() || has_any(instruction, choices_of(opcodes.modifiers)))) {
      return std::string(name);
    }
  }
  return odd_opcode(instruction);
}

}  // namespace heddle::check
