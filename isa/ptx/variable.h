#pragma once

#include <cstdint>
#include <vector>

#include "isa/ptx/lexer.h"

namespace heddle::ptx {

// Reads declarations of variables and parameters, with their initialisers.
class VariableParser {
 public:
  VariableParser(Lexer& lexer, Module& module) : lexer_(lexer), numbered_names_(*module.numbered_names) {}

  // Whether the next token starts a declaration.
  bool at_declaration() const;
  // From the state space to the semicolon.
  std::vector<Variable> parse_declaration(Linkage linkage);
  // From one parenthesis to the other.
  std::vector<Variable> parse_parameters();
  // `.attribute(...)`, if it is next. Returns true if it holds `.managed`.
  bool parse_attributes();
  // The names that stem<count> stands for.
  std::vector<std::string_view> number(std::string_view stem, std::uint32_t count, Position position);

 private:
  void parse_placement(Variable& variable);
  Variable parse_qualifiers(bool is_parameter);
  std::size_t parse_declarator(Variable& variable);
  std::vector<std::uint64_t> parse_dimensions(Variable& variable);
  void parse_initializer(Variable& variable, std::vector<std::uint64_t> dimensions);
  std::uint64_t parse_aggregate(Variable& variable, const std::vector<std::uint64_t>& dimensions,
                                std::size_t level);
  void parse_element(Variable& variable);
  void parse_relocation(Variable& variable, Relocation relocation);
  void store(Variable& variable, std::uint64_t bits);

  Lexer& lexer_;
  std::deque<std::string>& numbered_names_;
  std::uint64_t initial_bytes_ = 0;  // of the whole module
};

}  // namespace heddle::ptx
