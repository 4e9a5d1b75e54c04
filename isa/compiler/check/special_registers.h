#pragma once

#include <string_view>

#include "isa/ptx/syntax.h"

namespace heddle::check {

// A special register, as if it were declared.
struct SpecialDeclaration {
  ptx::Variable variable;
  bool narrows = false;  // old code reads it in fewer bits
};

// Null if PTX has none of this name.
const SpecialDeclaration* find_special_register(std::string_view name);

}  // namespace heddle::check
