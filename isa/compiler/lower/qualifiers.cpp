#include "isa/compiler/lower/qualifiers.h"

#include <algorithm>

namespace heddle::lower {

Qualifiers::Qualifiers(const ptx::Instruction& instruction, const Builder& builder)
    : untaken_(instruction.modifiers), builder_(builder) {}

bool Qualifiers::take(std::string_view name) { return std::erase(untaken_, name) != 0; }

std::optional<unsigned> Qualifiers::take_one_of(std::initializer_list<std::string_view> names) {
  for (unsigned index = 0; index < names.size(); ++index) {
    if (take(names.begin()[index])) return index;
  }
  return std::nullopt;
}

void Qualifiers::ignore(std::initializer_list<std::string_view> names) {
  for (const std::string_view name : names) take(name);
}

ptx::Type Qualifiers::take_type() {
  take(type_name_ = *std::ranges::find_if(
           untaken_, [](std::string_view name) { return ptx::parse_type(name).has_value(); }));
  return *ptx::parse_type(type_name_);
}

unsigned Qualifiers::take_vector() {
  const auto width = take_one_of({"v2", "v4", "v8"});
  return width ? 2U << *width : 1;
}

Space Qualifiers::take_space() {
  if (take("global")) return Space::kGlobal;
  if (take_one_of({"shared", "shared::cta", "shared::cluster"})) return Space::kShared;
  if (take("local")) return Space::kLocal;
  return take("const") ? Space::kConstant : Space::kGeneric;
}

FenceScope Qualifiers::take_scope(FenceScope otherwise) {
  if (take("cta")) return FenceScope::kBlock;
  // A cluster's blocks meet in the L2, like any others.
  if (take_one_of({"cluster", "gpu"})) return FenceScope::kDevice;
  return take("sys") ? FenceScope::kSystem : otherwise;
}

void Qualifiers::finish() const {
  if (!untaken_.empty())
    builder_.fail("the modifier ." + std::string(untaken_[0]) + " is not supported here");
}

}  // namespace heddle::lower
