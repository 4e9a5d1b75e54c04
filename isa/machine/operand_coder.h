#pragma once

#include "isa/machine/word_coder.h"

namespace heddle {

// An operand field of 9 bits holds any of these codes. One of 8 bits reaches only the first two kinds.
namespace operand_code {
inline constexpr std::uint32_t kZero = 255;  // below it, the general registers. As a result, it is dropped.
inline constexpr std::uint32_t kFirstUniform = 256, kUniformRegisters = 63;
inline constexpr std::uint32_t kLiteral = 320;        // the wide field
inline constexpr std::uint32_t kFirstConstant = 322;  // the word at the offset in a half of the wide field
inline constexpr std::uint32_t kFarConstant = 324;    // the word at the offset in all of it, or the next word
inline constexpr std::uint32_t kMinus64 = 384;        // and so on, up to the integer 63
}  // namespace operand_code

// A predicate takes 6 bits: one of these, and above it a bit that inverts.
namespace predicate_code {
inline constexpr unsigned kBits = 6;
inline constexpr std::uint32_t kPredicates = 16, kUniformPredicates = 7;  // in this order
inline constexpr std::uint32_t kTrue = 31;                                // as a result, it is dropped
inline constexpr std::uint32_t kInverted = 32;
}  // namespace predicate_code

// Moves operands into a word or out of it. As in WordCoder, one that does not fit comes back changed.
class OperandCoder {
 public:
  OperandCoder(WordCoder& word, const RegisterCounts& counts) : word_(word), counts_(counts) {}

  // Lets sources use the wide field: for one literal, or for up to two constants.
  void offer_wide_field() { wide_ = Wide::kFree; }
  bool has_filled_wide_field() const { return wide_ > Wide::kFree; }

  Operand source(BitField field, Operand given);
  Operand result(BitField field, Operand given);
  Operand predicate_source(BitField field, Operand given);
  Operand predicate_result(BitField field, Operand given);
  Operand guard(BitField field, Operand given);
  Operand special(BitField field, Operand given);
  Operand predicate_set(BitField field, Operand given);
  // A field of 8 bits that names a uniform register.
  Operand uniform(BitField field, Operand given);
  Operand uniform_or_zero(BitField field, Operand given);
  // The register that follows `low`. After zero comes zero, and after a dropped result another.
  Operand upper_word(Operand low);
  // The operand that a `half` of the wide field names.
  Operand constant(unsigned half, Operand given);

  // Whether a field of 8 bits can name this source.
  bool is_narrow(Operand source) const;

 private:
  enum class Wide : std::uint8_t { kAbsent, kFree, kLiteral, kConstants, kFar };

  std::uint32_t register_code(Operand operand, BitField field) const;
  std::uint32_t source_code(Operand operand, BitField field) const;
  Operand register_named(std::uint32_t code);
  std::uint32_t last_row() const {
    return counts_.registers + counts_.predicates + counts_.uniform_registers - 1;
  }
  void use_wide_field(Wide use);

  WordCoder& word_;
  RegisterCounts counts_;
  Wide wide_ = Wide::kAbsent;
  std::uint32_t first_constant_ = 0;  // what the low half of the wide field names, once it is taken
};

}  // namespace heddle
