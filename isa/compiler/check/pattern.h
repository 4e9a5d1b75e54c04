#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "isa/compiler/select/forms.h"
#include "isa/ptx/syntax.h"

// The rows of the table of forms, parsed, and the search for those that an instruction's opcode fits.
namespace heddle::check {

using Choices = std::vector<std::string_view>;

// The names of "a|b|SET".
Choices choices_of(std::string_view text);
bool has_any(const ptx::Instruction& instruction, std::span<const std::string_view> modifiers);

// What a form asks of one operand.
struct Signature {
  enum class Role : std::uint8_t { kResult, kSink, kSource, kConstant, kAddress, kTexture, kTensor };
  enum class Presence : std::uint8_t { kNever, kOptional, kNeeded };

  Role role = Role::kSource;
  std::string_view name, type = "1", count, values;
  bool wider = false;  // the register may have more bits than the type
  bool only_register = false;
  bool sinks = false, second_sinks = false;
  bool special = false, symbol = false;  // it may be a special register; the address of a variable
  bool optional = false;
  Presence minus = Presence::kNever, second = Presence::kNever, suffix = Presence::kNever;
  Choices suffixes;
  Choices condition;  // the operand is there if and only if one of these modifiers is
};

class Pattern {
 public:
  Pattern(const select::PtxForm& form, std::string_view mnemonic);

  const select::PtxForm& form() const { return *form_; }
  bool is_call() const { return is_call_; }
  bool has_one_result() const;

  // How badly the modifiers and the number of operands fit: 0 if they do. `cause` gets the first fault.
  unsigned misfit(const ptx::Instruction& instruction, std::string* cause = nullptr) const;
  // One for each operand of an instruction that fits.
  std::vector<const Signature*> signatures(const ptx::Instruction& instruction) const;

 private:
  struct Slot {
    Choices choices;
    bool in_name;
    std::uint64_t group;  // the slots that are optional together; 0 if it is needed
  };

  const select::PtxForm* form_;
  std::vector<Slot> slots_;
  std::vector<Signature> signatures_;
  bool is_call_ = false;
};

bool is_known_mnemonic(std::string_view mnemonic);
// The forms whose modifiers and number of operands an instruction has.
std::vector<const Pattern*> fitting_patterns(const ptx::Instruction& instruction);
// For an instruction that fits none.
std::string explain_misfit(const ptx::Instruction& instruction);
// For such an instruction, the feature that it belongs to, if that is one which the model lacks, or its
// oddity.
std::string missing_feature(const ptx::Instruction& instruction);

}  // namespace heddle::check
