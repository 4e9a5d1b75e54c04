#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <initializer_list>
#include <vector>

#include "isa/machine/encoding.h"
#include "isa/support/bits.h"

namespace heddle {

struct BitField {
  unsigned first = 0, bits = 0;
};

// It holds opcode_number, so that a word of zeros is illegal.
inline constexpr BitField kOpcodeField{0, 8};
constexpr unsigned opcode_number(Opcode opcode) { return static_cast<unsigned>(opcode) + 1; }

// Every format has this field. It holds a literal, two constants, a target, an offset or more registers.
inline constexpr BitField kWideField{75, 32};

// Moves fields into a word or out of it, so that one description of an instruction serves both to encode
// and to decode. Each call takes the value to write, which a reader ignores, and returns what the word holds.
// A value that does not fit therefore comes back changed.
class WordCoder {
 public:
  // Writes a new word. `log` receives the modifier fields.
  explicit WordCoder(std::vector<NamedField>* log = nullptr) : log_(log) {}
  explicit WordCoder(InstructionWord word) : bits_(Bits{word.high} << 64 | word.low), writes_(false) {}

  std::uint32_t field(BitField field, std::uint32_t value) {
    if (writes_) {
      require(!is_taken(field));
      bits_ |= Bits{value} << field.first & mask_of(field);
    }
    return read(field);
  }
  // Several operands may share one field: the first to ask writes it.
  std::uint32_t shared_field(BitField place, std::uint32_t value) {
    return is_taken(place) ? read(place) : field(place, value);
  }
  std::int32_t signed_field(BitField place, std::int32_t value) {
    const unsigned spare = 32 - place.bits;
    return place.bits == 0 ? 0 : static_cast<std::int32_t>(field(place, value) << spare) >> spare;
  }
  bool is_taken(BitField field) const { return (taken_ & mask_of(field)) != 0; }

  // Modifier fields follow each other downwards from the wide field.
  std::uint32_t number(const char* name, std::uint32_t value, unsigned bits) {
    next_modifier_ -= bits;
    if (log_ != nullptr) log_->push_back({name, next_modifier_, bits});
    return field({next_modifier_, bits}, value);
  }
  bool flag(const char* name, bool value) { return number(name, value, 1) != 0; }
  // The field holds a position in the list.
  template <class T>
  T one_of(const char* name, T value, std::initializer_list<T> choices) {
    const auto position = static_cast<std::uint32_t>(std::ranges::find(choices, value) - choices.begin());
    return choices.begin()[up_to<std::uint32_t>(name, position % choices.size(), choices.size() - 1)];
  }
  template <class T>
  T up_to(const char* name, T value, T last) {
    const auto limit = static_cast<std::uint32_t>(last);
    const std::uint32_t held = number(name, static_cast<std::uint32_t>(value), std::bit_width(limit));
    require(held <= limit);
    return static_cast<T>(std::min(held, limit));
  }

  void require(bool condition) { legal_ &= condition; }
  bool requirements_hold() const { return legal_; }
  // Every requirement held, and the bits outside the fields are zero.
  bool is_legal() const { return legal_ && (bits_ & ~taken_) == 0; }
  InstructionWord word() const {
    return {static_cast<std::uint64_t>(bits_), static_cast<std::uint64_t>(bits_ >> 64)};
  }

 private:
  __extension__ using Bits = unsigned __int128;

  static Bits mask_of(BitField field) { return Bits{low_bits(field.bits)} << field.first; }
  std::uint32_t read(BitField field) {
    taken_ |= mask_of(field);
    return static_cast<std::uint32_t>((bits_ & mask_of(field)) >> field.first);
  }

  Bits bits_ = 0, taken_ = 0;
  std::vector<NamedField>* log_ = nullptr;
  unsigned next_modifier_ = kWideField.first;
  bool writes_ = true, legal_ = true;
};

}  // namespace heddle
