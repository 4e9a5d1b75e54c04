#include "isa/ptx/variable.h"

#include <algorithm>
#include <bit>
#include <fmt/core.h>
#include <optional>
#include <utility>

#include "isa/ptx/constant.h"
#include "isa/ptx/parser.h"
#include "isa/support/bits.h"

namespace heddle::ptx {
namespace {

constexpr std::uint64_t kMaxVariableBytes = bit(40);
constexpr std::size_t kMaxNumberedNames = bit(18), kMaxStemLength = 1024;

constexpr std::pair<std::string_view, StateSpace> kSpaces[] = {
    {".reg", StateSpace::kReg},     {".param", StateSpace::kParam},   {".global", StateSpace::kGlobal},
    {".const", StateSpace::kConst}, {".shared", StateSpace::kShared}, {".local", StateSpace::kLocal},
    {".tex", StateSpace::kTex}};

constexpr std::pair<std::string_view, std::uint32_t> kTypes[] = {
    {".b32", 4},    {".b64", 8},        {".f32", 4},    {".pred", 1}, {".b8", 1},    {".b16", 2},
    {".b128", 16},  {".u8", 1},         {".u16", 2},    {".u32", 4},  {".u64", 8},   {".s8", 1},
    {".s16", 2},    {".s32", 4},        {".s64", 8},    {".f16", 2},  {".f16x2", 4}, {".f64", 8},
    {".texref", 8}, {".samplerref", 8}, {".surfref", 8}};

template <class Value, std::size_t Size>
std::optional<Value> look_up(const std::pair<std::string_view, Value> (&table)[Size], std::string_view key) {
  for (const auto& [name, value] : table) {
    if (name == key) return value;
  }
  return std::nullopt;
}

std::uint32_t parse_alignment(Lexer& lexer) {
  const Position position = lexer.peek().position;
  const std::uint64_t alignment = parse_count(lexer, "an alignment", bit(30));
  if (!std::has_single_bit(alignment)) lexer.fail(position, "an alignment must be a power of two");
  return alignment;
}

// A constant's bits in a variable's type. As in ptxas, only a double that goes into 32 bits is converted.
std::uint64_t convert(const Lexer& lexer, Position position, Constant value, const Variable& variable) {
  if (variable.type[0] != 'b' && value.is_integer() == (variable.type[0] == 'f')) {
    lexer.fail(position,
               fmt::format("{} cannot initialise a .{}",
                           value.is_integer() ? "an integer" : "a floating-point number", variable.type));
  }
  if (variable.type_bytes != 4 || value.type != Constant::Type::kFloat64) return value.bits;
  return std::bit_cast<std::uint32_t>(static_cast<float>(value.real()));
}

}  // namespace

bool VariableParser::at_declaration() const {
  return look_up(kSpaces, lexer_.peek().text) || lexer_.at(".align");
}

bool VariableParser::parse_attributes() {
  if (!lexer_.accept(".attribute")) return false;
  bool managed = false;
  lexer_.expect("(");
  do {
    if (lexer_.accept(".managed")) {
      managed = true;
      continue;
    }
    if (!lexer_.accept(".unified")) lexer_.fail_expecting(".managed or .unified");
    lexer_.expect("(");
    parse_integer(lexer_);
    lexer_.expect(",");
    parse_integer(lexer_);
    lexer_.expect(")");
  } while (lexer_.accept(","));
  lexer_.expect(")");
  return managed;
}

void VariableParser::parse_placement(Variable& variable) {
  while (lexer_.at(".align") || lexer_.at(".attribute")) {
    if (lexer_.accept(".align")) variable.alignment = std::max(variable.alignment, parse_alignment(lexer_));
    variable.managed |= parse_attributes();
  }
}

Variable VariableParser::parse_qualifiers(bool is_parameter) {
  Variable variable{.alignment = 0};
  parse_placement(variable);
  const auto space = look_up(kSpaces, lexer_.peek().text);
  if (!space) lexer_.fail_expecting("a state space, such as .param or .reg");
  lexer_.take();
  variable.space = *space;
  parse_placement(variable);
  if (lexer_.at(".v2") || lexer_.at(".v4")) variable.vector = lexer_.take().text[2] - '0';
  const auto bytes = look_up(kTypes, lexer_.peek().text);
  if (!bytes) lexer_.fail_expecting("a type");
  variable.type = lexer_.take().text.substr(1);
  variable.type_bytes = *bytes;
  if (variable.alignment == 0) variable.alignment = variable.type_bytes * variable.vector;
  if (!is_parameter) return variable;
  // What follows describes the memory that the parameter points to.
  variable.is_pointer = lexer_.accept(".ptr");
  if (variable.is_pointer && look_up(kSpaces, lexer_.peek().text)) lexer_.take();
  if (lexer_.accept(".align")) parse_alignment(lexer_);
  return variable;
}

// Only the first dimension may be left open, and is then 0.
std::vector<std::uint64_t> VariableParser::parse_dimensions(Variable& variable) {
  std::vector<std::uint64_t> dimensions;
  std::uint64_t bytes = variable.bytes();
  while (lexer_.accept("[")) {
    const std::uint64_t size = lexer_.at("]") ? 0 : parse_count(lexer_, "a size", ~std::uint64_t{0});
    if (size == 0 && !dimensions.empty()) lexer_.fail(lexer_.peek().position, "this dimension needs a size");
    if (size > kMaxVariableBytes / bytes || dimensions.size() == kMaxNesting) {
      lexer_.fail(variable.position, quoted(variable.name) + " is too large");
    }
    lexer_.expect("]");
    bytes *= std::max<std::uint64_t>(size, 1);
    variable.elements *= size;
    variable.is_array = true;
    dimensions.push_back(size);
  }
  return dimensions;
}

// Returns how many dimensions it has.
std::size_t VariableParser::parse_declarator(Variable& variable) {
  const Token name = lexer_.expect(Token::Kind::kName, "a name");
  variable.name = name.text;
  variable.position = variable.declared = name.position;
  if (name.text == "WARP_SZ") lexer_.fail(name.position, "WARP_SZ is a constant, and cannot be declared");
  if (lexer_.accept("<")) {
    variable.range = parse_count(lexer_, "a number of registers");
    lexer_.expect(">");
    return 0;
  }
  const std::vector<std::uint64_t> dimensions = parse_dimensions(variable);
  if (lexer_.accept("=")) parse_initializer(variable, dimensions);
  return dimensions.size();
}

void VariableParser::parse_initializer(Variable& variable, std::vector<std::uint64_t> dimensions) {
  if ((variable.space != StateSpace::kGlobal && variable.space != StateSpace::kConst) ||
      variable.linkage == Linkage::kExtern) {
    lexer_.fail(variable.position,
                "only the definition of a .global or .const variable can have an initialiser");
  }
  // The manual forbids both, but ptxas takes an .f16x2 for a vector of integers.
  if (variable.type == "f16x2" && lexer_.at("{"))
    lexer_.fail(variable.position, "initialisers of .f16x2 variables are not supported");
  if (variable.type.starts_with("f16")) {
    lexer_.fail(variable.position, fmt::format("a .{} variable cannot have an initialiser", variable.type));
  }
  if (variable.type.ends_with("ref")) {  // a sampler's settings: a kernel that uses one is refused
    while (!lexer_.at("}") && !lexer_.at(Token::Kind::kEnd)) lexer_.take();
    return lexer_.expect("}");
  }
  if (variable.vector > 1) dimensions.push_back(variable.vector);
  if (dimensions.empty()) return parse_element(variable);
  const std::uint64_t count = parse_aggregate(variable, dimensions, 0);
  if (dimensions[0] != 0) return;
  std::uint64_t stride = variable.type_bytes;
  for (std::size_t level = 1; level < dimensions.size(); ++level) stride *= dimensions[level];
  if (count > kMaxVariableBytes / stride)
    lexer_.fail(variable.position, quoted(variable.name) + " is too large");
  variable.elements = count * (stride / variable.type_bytes / variable.vector);
}

// One pair of braces. Returns how many items it holds. Unlike C, ptxas does not pad a short row: the next
// row's values follow at once.
std::uint64_t VariableParser::parse_aggregate(Variable& variable,
                                              const std::vector<std::uint64_t>& dimensions,
                                              std::size_t level) {
  const Lexer::Nested nested(lexer_);
  const bool innermost = level + 1 == dimensions.size();
  lexer_.expect("{");
  std::uint64_t count = 0;
  for (; !lexer_.accept("}"); ++count) {
    if (count > 0 && !lexer_.accept(",")) lexer_.fail_expecting("',' or '}'");
    if (dimensions[level] != 0 && count == dimensions[level]) {
      lexer_.fail(lexer_.peek().position, "too many values for " + quoted(variable.name));
    }
    if (innermost) {
      parse_element(variable);
    } else {
      parse_aggregate(variable, dimensions, level + 1);
    }
  }
  if (innermost && variable.vector > 1 && count != variable.vector) {
    lexer_.fail(lexer_.previous().position, fmt::format("this vector needs {} values", variable.vector));
  }
  return count;
}

void VariableParser::parse_element(Variable& variable) {
  const Position position = lexer_.peek().position;
  if (at_symbol(lexer_)) return parse_relocation(variable, {.bytes = variable.type_bytes});
  if (!lexer_.at(Token::Kind::kNumber) || lexer_.peek_second().text != "(") {
    return store(variable, convert(lexer_, position, parse_constant(lexer_), variable));
  }
  const std::uint64_t mask = parse_count(lexer_, "a mask", ~std::uint64_t{0});
  const auto shift = static_cast<std::uint32_t>(std::countr_zero(mask | bit(56)) & ~7);
  if (mask != std::uint64_t{0xff} << shift)
    lexer_.fail(position, "a mask must select one byte, as 0xFF00 does");
  lexer_.expect("(");
  if (at_symbol(lexer_)) {
    parse_relocation(variable, {.bytes = 1, .shift = shift, .masked = true});
  } else {
    store(variable, convert(lexer_, position, {.bits = (parse_integer(lexer_) & mask) >> shift}, variable));
  }
  lexer_.expect(")");
}

void VariableParser::parse_relocation(Variable& variable, Relocation relocation) {
  relocation.generic = lexer_.at("generic") && lexer_.peek_second().text == "(";
  if (relocation.generic) {
    lexer_.take();
    lexer_.take();
  }
  const Token symbol = lexer_.expect(Token::Kind::kName, "a variable's name");
  if (relocation.generic) lexer_.expect(")");
  relocation.symbol = symbol.text;
  relocation.position = symbol.position;
  relocation.addend = parse_offset(lexer_);
  if (variable.type != "u32" && variable.type != "u64" && !(variable.type == "u8" && relocation.masked)) {
    lexer_.fail(symbol.position,
                fmt::format("an address cannot initialise a .{}: it needs a .u32 or a .u64", variable.type));
  }
  relocation.offset = variable.initial.size();
  store(variable, 0);
  variable.relocations.push_back(relocation);
}

void VariableParser::store(Variable& variable, std::uint64_t bits) {
  initial_bytes_ += variable.type_bytes;
  if (initial_bytes_ > kMaxModuleBytes) {
    lexer_.fail(variable.position,
                fmt::format("the module's initialisers cover more than {} bytes", kMaxModuleBytes));
  }
  for (unsigned byte = 0; byte < variable.type_bytes; ++byte, bits >>= 8)
    variable.initial.push_back(static_cast<std::byte>(bits));
}

std::vector<std::string_view> VariableParser::number(std::string_view stem, std::uint32_t count,
                                                     Position position) {
  if (numbered_names_.size() + count > kMaxNumberedNames || stem.size() > kMaxStemLength) {
    lexer_.fail(position, quoted(stem) + " stands for too many names, or too long ones");
  }
  std::vector<std::string_view> names;
  while (names.size() < count)
    names.emplace_back(numbered_names_.emplace_back(fmt::format("{}{}", stem, names.size())));
  return names;
}

std::vector<Variable> VariableParser::parse_declaration(Linkage linkage) {
  Variable common = parse_qualifiers(false);
  common.linkage = linkage;
  std::vector<Variable> variables;
  do {
    if (lexer_.at("_")) lexer_.fail_expecting("a name");
    Variable variable = common;
    parse_declarator(variable);
    if (!variable.range || variable.space == StateSpace::kReg) {
      variables.push_back(std::move(variable));
      continue;
    }
    const std::uint32_t count = *std::exchange(variable.range, std::nullopt);
    for (const std::string_view name : number(variable.name, count, variable.position))
      variables.emplace_back(variable).name = name;
  } while (lexer_.accept(","));
  lexer_.expect(";");
  return variables;
}

std::vector<Variable> VariableParser::parse_parameters() {
  std::vector<Variable> parameters;
  lexer_.expect("(");
  while (!lexer_.accept(")")) {
    if (!parameters.empty() && !lexer_.accept(",")) lexer_.fail_expecting("',' or ')'");
    if (!lexer_.at(".param") && !lexer_.at(".reg")) lexer_.fail_expecting(".param or .reg");
    Variable& parameter = parameters.emplace_back(parse_qualifiers(true));
    if (lexer_.peek_second().text == "<")
      lexer_.fail(lexer_.peek().position, "a parameter cannot be a range");
    if (parse_declarator(parameter) > 1)
      lexer_.fail(parameter.position, "a parameter has at most one dimension");
  }
  return parameters;
}

bool same_signature(const std::vector<Variable>& left, const std::vector<Variable>& right) {
  return std::ranges::equal(left, right, [](const Variable& one, const Variable& other) {
    return one.space == other.space && one.type == other.type && one.bytes() == other.bytes();
  });
}

}  // namespace heddle::ptx
