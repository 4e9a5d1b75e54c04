#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <unordered_map>

#include "isa/compiler/linked_module.h"

namespace heddle {

// Finds what a name means within a function.
class Names {
 public:
  // Throws InputError if a scope declares a name twice.
  Names(const LinkedModule& module, const ptx::Function& function);

  // All is null for an unknown name.
  struct Meaning {
    const ptx::Variable* variable = nullptr;
    std::uint32_t index = 0;  // within a range such as %r<8>
    const ptx::Label* label = nullptr;
    const ptx::TargetList* targets = nullptr;
    const ptx::Prototype* prototype = nullptr;
    const ptx::Function* function = nullptr;
    ptx::Position declared;
  };
  // Only a label can be used before it is declared.
  Meaning find(std::uint32_t scope, ptx::Position use, std::string_view name) const;
  Meaning find(const ptx::Instruction& user, std::string_view name) const {
    return find(user.scope, user.position, name);
  }

 private:
  struct Key {
    std::uint32_t scope;
    bool is_range;
    std::string_view name;
    bool operator==(const Key&) const = default;
  };
  struct Hash {
    std::size_t operator()(const Key& key) const {
      return std::hash<std::string_view>()(key.name) + key.scope;
    }
  };

  void declare(Key key, const Meaning& meaning);
  [[noreturn]] void fail_twice(std::string_view name, ptx::Position one, ptx::Position other) const;
  std::optional<Meaning> find_in_range(std::uint32_t scope, std::string_view name) const;

  const LinkedModule& module_;
  const ptx::Function& function_;
  std::unordered_map<Key, Meaning, Hash> meanings_;
};

}  // namespace heddle
