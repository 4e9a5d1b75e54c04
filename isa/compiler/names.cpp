#include "isa/compiler/names.h"

#include <algorithm>
#include <charconv>
#include <fmt/core.h>

#include "isa/ptx/lexer.h"

namespace heddle {

// The parameters and results belong to the body's own scope.
Names::Names(const LinkedModule& module, const ptx::Function& function)
    : module_(module), function_(function) {
  const auto for_each_variable = [&](auto visit) {
    for (const ptx::Variable& variable : function.results) visit(0, variable);
    for (const ptx::Variable& variable : function.parameters) visit(0, variable);
    for (std::uint32_t index = 0; index < function.scopes.size(); ++index) {
      for (const ptx::Variable& variable : function.scopes[index].variables) visit(index, variable);
    }
  };
  for_each_variable([&](std::uint32_t scope, const ptx::Variable& variable) {
    declare({scope, variable.range.has_value(), variable.name},
            {.variable = &variable, .declared = variable.position});
  });
  for_each_variable([&](std::uint32_t scope, const ptx::Variable& variable) {
    const auto range = variable.range ? std::nullopt : find_in_range(scope, variable.name);
    if (range) fail_twice(variable.name, range->declared, variable.position);
  });
  for (std::uint32_t index = 0; index < function.scopes.size(); ++index) {
    const ptx::Scope& scope = function.scopes[index];
    for (const ptx::Label& label : scope.labels)
      declare({index, false, label.name}, {.label = &label, .declared = label.position});
    for (const ptx::TargetList& list : scope.target_lists) {
      declare({index, false, list.name}, {.targets = &list, .declared = list.position});
    }
    for (const ptx::Prototype& prototype : scope.prototypes) {
      declare({index, false, prototype.name}, {.prototype = &prototype, .declared = prototype.position});
    }
  }
}

void Names::declare(Key key, const Meaning& meaning) {
  const auto [entry, added] = meanings_.emplace(key, meaning);
  if (!added) fail_twice(key.name, entry->second.declared, meaning.declared);
}

void Names::fail_twice(std::string_view name, ptx::Position one, ptx::Position other) const {
  throw module_.tree().error(std::max(one, other), fmt::format("{} is already defined, on line {}",
                                                               ptx::quoted(name), std::min(one, other).line));
}

std::optional<Names::Meaning> Names::find_in_range(std::uint32_t scope, std::string_view name) const {
  std::size_t stem = name.size();
  while (stem > 0 && name[stem - 1] >= '0' && name[stem - 1] <= '9') --stem;
  const auto range =
      stem == name.size() ? meanings_.end() : meanings_.find({scope, true, name.substr(0, stem)});
  if (range == meanings_.end()) return std::nullopt;
  Meaning meaning = range->second;
  const std::errc error = std::from_chars(name.data() + stem, name.data() + name.size(), meaning.index).ec;
  if (error != std::errc{} || meaning.index >= *meaning.variable->range) return std::nullopt;
  return meaning;
}

Names::Meaning Names::find(std::uint32_t scope, ptx::Position use, std::string_view name) const {
  for (std::optional<std::uint32_t> at = scope; at; at = function_.scopes[*at].parent) {
    if (const auto meaning = find_in_range(*at, name); meaning && meaning->declared < use) return *meaning;
    const auto found = meanings_.find({*at, false, name});
    if (found != meanings_.end() && (found->second.label != nullptr || found->second.declared < use))
      return found->second;
  }
  if (const ptx::Variable* variable = module_.find_variable(name);
      variable != nullptr && variable->declared < use) {
    return {.variable = variable, .declared = variable->declared};
  }
  if (const ptx::Function* function = module_.find_declaration(name);
      function != nullptr && function->declared < use) {
    return {.function = module_.find_function(name), .declared = function->declared};
  }
  return {};
}

}  // namespace heddle
