#pragma once

#include <initializer_list>
#include <optional>
#include <string_view>
#include <vector>

#include "isa/compiler/builder.h"

namespace heddle::lower {

// The dotted parts of a PTX opcode. The translation takes those that it knows, and the rest are refused.
class Qualifiers {
 public:
  Qualifiers(const ptx::Instruction& instruction, const Builder& builder);

  bool take(std::string_view name);
  // Which of the names it has, if any.
  std::optional<unsigned> take_one_of(std::initializer_list<std::string_view> names);
  void ignore(std::initializer_list<std::string_view> names);

  ptx::Type take_type();
  std::string_view type_name() const { return type_name_; }
  unsigned take_vector();  // 1 for a scalar
  Space take_space();      // kGeneric if it names none
  FenceScope take_scope(FenceScope otherwise);

  void finish() const;

 private:
  std::vector<std::string_view> untaken_;
  const Builder& builder_;
  std::string_view type_name_;
};

}  // namespace heddle::lower
