#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "isa/compiler/module.h"
#include "isa/ptx/syntax.h"

namespace heddle {

// A module's syntax tree with its names resolved and its variables placed.
class LinkedModule {
 public:
  explicit LinkedModule(ptx::Module tree);
  LinkedModule(const LinkedModule&) = delete;
  LinkedModule& operator=(const LinkedModule&) = delete;

  const ptx::Module& tree() const { return tree_; }
  const std::vector<Symbol>& symbols() const { return symbols_; }
  std::uint64_t data_bytes() const { return data_bytes_; }
  std::uint64_t data_alignment() const { return data_alignment_; }
  void place_data(std::uint64_t address, std::optional<std::uint64_t> managed_address = std::nullopt);

  // These give null for an unknown name.
  const ptx::Variable* find_variable(std::string_view name) const;
  const ptx::Function* find_function(std::string_view name) const;  // of an alias, its target
  const ptx::Function* find_declaration(std::string_view name) const;

  // Of a .global or .const variable, unless it is only declared.
  std::optional<std::uint64_t> address_of(const ptx::Variable& variable) const;

  // The functions whose address the module takes. A pointer to one counts from 1 in this list.
  const std::vector<const ptx::Function*>& pointer_targets() const { return pointer_targets_; }
  std::uint32_t pointer_to(const ptx::Function& function) const {
    return pointers_.at(&function) << kPointerShift;
  }
  // Pointers are aligned like real code, since C++ marks a pointer to a virtual member with the lowest bit.
  static constexpr unsigned kPointerShift = 4;

 private:
  struct Source {
    const ptx::Variable* variable;
    const ptx::Function* owner;  // if it is declared within one
    std::uint64_t offset;
  };

  void add_alias(const ptx::Alias& alias);
  void add_symbol(const ptx::Variable& variable, const ptx::Function* owner);
  void note_pointer(std::string_view name);
  std::uint64_t resolve(const ptx::Relocation& relocation, const Source& source) const;

  ptx::Module tree_;
  std::unordered_map<std::string_view, const ptx::Variable*> variables_;
  std::unordered_map<std::string_view, const ptx::Function*> functions_;
  std::unordered_map<const ptx::Function*, const ptx::Function*> aliases_;
  std::vector<Symbol> symbols_;
  std::vector<Source> sources_;  // of each symbol
  std::unordered_map<const ptx::Variable*, std::size_t> symbol_index_;
  std::vector<const ptx::Function*> pointer_targets_;
  std::unordered_map<const ptx::Function*, std::uint32_t> pointers_;
  std::uint64_t data_bytes_ = 0, data_alignment_ = 1;
};

// The functions that every module may call: vprintf, malloc and the like.
const LinkedModule& device_library();

}  // namespace heddle
