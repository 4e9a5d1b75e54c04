#pragma once

#include "isa/sass/translate/translator.h"

// The operands in brackets.
namespace heddle::sass {

inline const Argument& address_argument(Translator& t) {
  const Argument& address = t.next();
  if (address.kind != Argument::Kind::kAddress) t.refuse_operands();
  return address;
}

inline Operand index_of(const Argument& address, unsigned place = 0) {
  return Translator::row({RegisterName::Class::kUniform, address.index}, place);
}

// The two words of a global or generic address, without its offset.
inline WordPair pointer_of(Translator& t, const Argument& address) {
  if (address.index && !address.base.number) return {index_of(address), index_of(address, 1)};
  if (!address.index && !address.base.number) return {kZero, kZero};
  if (address.index || (!address.part.empty() && address.part != "64")) t.refuse_operands();
  return {Translator::row(address.base), Translator::row(address.base, 1)};
}

}  // namespace heddle::sass
