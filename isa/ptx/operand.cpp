#include "isa/ptx/operand.h"

#include "isa/ptx/constant.h"

namespace heddle::ptx {
namespace {

Operand parse_operand(Lexer& lexer);

std::string_view span_of(const Token& first, const Token& last) {
  return {first.text.data(), last.text.data() + last.text.size()};
}

Operand parse_plain_name(Lexer& lexer, std::string_view what) {
  const Token name = lexer.expect(Token::Kind::kName, what);
  if (name.text == "_") return {.kind = Operand::Kind::kSink, .position = name.position};
  Operand operand{.name = name.text, .position = name.position};
  if (lexer.at(Token::Kind::kDirective)) operand.component = lexer.take().text.substr(1);
  return operand;
}

// What follows a name: nothing, an offset in bytes, or an index in brackets.
void parse_displacement(Lexer& lexer, Operand& operand) {
  operand.has_offset = lexer.at("+");
  operand.indexed = lexer.accept("[");
  const bool by_register = operand.indexed && at_symbol(lexer);
  if (by_register) operand.items.push_back(parse_plain_name(lexer, "an index"));
  operand.value = operand.indexed && !by_register ? parse_integer(lexer) : parse_offset(lexer);
  if (operand.indexed) lexer.expect("]");
}

Operand parse_name(Lexer& lexer) {
  const bool negated = lexer.accept("!"), minus = !negated && lexer.accept("-");
  Operand operand = parse_plain_name(lexer, "a name");
  operand.negated = negated;
  operand.minus = minus;
  if (!negated && !minus && operand.component.empty()) parse_displacement(lexer, operand);
  if (!lexer.accept("|")) return operand;
  return {.kind = Operand::Kind::kPair,
          .items = {operand, parse_plain_name(lexer, "a predicate")},
          .position = operand.position};
}

Operand parse_address(Lexer& lexer) {
  Operand address{.kind = Operand::Kind::kAddress, .position = lexer.take().position};
  if (at_symbol(lexer)) {
    address.name = lexer.take().text;
    address.value = parse_offset(lexer);
  } else {
    if (lexer.at("]")) lexer.fail_expecting("an address");
    address.value = parse_integer(lexer);
  }
  while (lexer.accept(",")) address.items.push_back(parse_operand(lexer));
  lexer.expect("]");
  address.unified = lexer.accept(".unified");
  return address;
}

Operand parse_group(Lexer& lexer, Operand::Kind kind, std::string_view closer) {
  Operand group{.kind = kind, .position = lexer.take().position};
  if (kind == Operand::Kind::kList && lexer.accept(closer)) return group;
  do {
    const Operand& item = group.items.emplace_back(parse_operand(lexer));
    const bool is_name = item.kind == Operand::Kind::kName && !item.negated && !item.minus &&
                         !item.has_offset && !item.indexed;
    if (!is_name && !item.is_literal() && item.kind != Operand::Kind::kSink) {
      lexer.fail(item.position, "only plain names and numbers can stand in a list");
    }
  } while (lexer.accept(","));
  lexer.expect(closer);
  return group;
}

Operand parse_immediate(Lexer& lexer) {
  const Token first = lexer.peek();
  if (first.kind != Token::Kind::kNumber && first.kind != Token::Kind::kName &&
      first.text.find_first_of("(+-!~") != 0) {
    lexer.fail_expecting("an operand");
  }
  const Constant constant = parse_constant(lexer);
  Operand operand{.kind = Operand::Kind::kInteger, .value = constant.bits, .position = first.position};
  if (constant.type == Constant::Type::kFloat32) operand.kind = Operand::Kind::kFloat32;
  if (constant.type == Constant::Type::kFloat64) operand.kind = Operand::Kind::kFloat64;
  return operand;
}

Operand parse_operand(Lexer& lexer) {
  const Lexer::Nested nested(lexer);
  if (at_symbol(lexer)) return parse_name(lexer);
  if (lexer.at("[")) return parse_address(lexer);
  if (lexer.at("{")) {
    Operand vector = parse_group(lexer, Operand::Kind::kVector, "}");
    if (!lexer.accept("|")) return vector;
    return {.kind = Operand::Kind::kPair,
            .items = {vector, parse_plain_name(lexer, "a predicate")},
            .position = vector.position};
  }
  const Token& second = lexer.peek_second();
  if ((lexer.at("!") || lexer.at("-")) && second.kind == Token::Kind::kName && second.text != "WARP_SZ") {
    return parse_name(lexer);
  }
  return parse_immediate(lexer);
}

}  // namespace

Instruction parse_instruction(Lexer& lexer) {
  Instruction instruction;
  const Token first = lexer.peek();
  if (lexer.accept("@")) {
    const bool negated = lexer.accept("!");
    instruction.guard = parse_plain_name(lexer, "a predicate");
    instruction.guard->negated = negated;
  }
  const Token mnemonic = lexer.expect(Token::Kind::kName, "an instruction");
  instruction.mnemonic = mnemonic.text;
  instruction.position = first.position;
  while (lexer.at(Token::Kind::kDirective)) instruction.modifiers.push_back(lexer.take().text.substr(1));
  instruction.opcode = span_of(mnemonic, lexer.previous());
  if (!lexer.at(";")) {
    instruction.operands.reserve(3);
    do {
      const bool is_list = instruction.mnemonic == "call" && lexer.at("(");
      instruction.operands.push_back(is_list ? parse_group(lexer, Operand::Kind::kList, ")")
                                             : parse_operand(lexer));
    } while (lexer.accept(","));
  }
  lexer.expect(";");
  instruction.text = span_of(first, lexer.previous());
  return instruction;
}

}  // namespace heddle::ptx
