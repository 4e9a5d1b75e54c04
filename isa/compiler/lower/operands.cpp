#include <algorithm>
#include <bit>

#include "isa/compiler/check/special_registers.h"
#include "isa/compiler/lower/translator.h"
#include "isa/machine/launch.h"

namespace heddle::lower {
namespace {

using Kind = ptx::Operand::Kind;

std::string quote(std::string_view name) { return "'" + std::string(name) + "'"; }

bool is_register(const ptx::Variable* variable) {
  return variable != nullptr && variable->space == ptx::StateSpace::kReg;
}

Operand after(Operand first, unsigned words) {
  first.value += ir::is_constant(first) ? 4 * words : words;
  return first;
}

// As in ptxas, only a double that stands for an .f32 is converted. Any other literal gives its bits, if it
// has room.
std::uint64_t literal_bits(const ptx::Operand& literal, ptx::Type type) {
  if (type == ptx::kPredicateType) return literal.value != 0;
  if (literal.kind != Kind::kInteger && type.bits < 32) return 0;
  if (literal.kind != Kind::kFloat64 || type != ptx::Type{ptx::Type::Kind::kFloat, 32}) return literal.value;
  return std::bit_cast<std::uint32_t>(static_cast<float>(std::bit_cast<double>(literal.value)));
}

}  // namespace

Operand Translator::ParameterWords::word(unsigned index) const { return after(first, byte / 4 + index); }

Operand Translator::first_register(const ptx::Variable& variable, std::uint32_t index) {
  const auto [entry, added] = registers_.try_emplace({&variable, index});
  if (added) {
    if (!is_kernel() && module_.find_variable(variable.name) == &variable) {
      throw module_.tree().error(variable.position, "registers that functions share are not supported");
    }
    if (words_of(variable) > ir::kMaxLocalBytes / 4) {
      throw module_.tree().error(variable.position, quote(variable.name) + " does not fit in registers");
    }
    entry->second = variable.type == "pred" ? fresh_predicate() : fresh_register();
    for (std::uint64_t word = 1; word < words_of(variable); ++word)
      cursor_.procedure.fresh_like(entry->second);
  }
  return entry->second;
}

Translator::RegisterElements Translator::find_register(const ptx::Operand& operand,
                                                       const Names::Meaning& meaning) {
  const ptx::Variable& variable = *meaning.variable;
  RegisterElements found{first_register(variable, meaning.index), variable.vector,
                         (variable.type_bytes + 3) / 4, 8 * variable.type_bytes};
  if (variable.vector > 1 && !operand.component.empty()) {
    const std::size_t element = std::string_view("xyzwrgba").find(operand.component);
    found.first = after(found.first, element % 4 * found.words);
    found.count = 1;
  }
  return found;
}

void Translator::push(Words& words, Operand word) const {
  if (words.full()) fail("a vector has too many elements");
  words.push_back(word);
}

// What a name that is no register stands for: an address, a function pointer or a special register.
WordPair Translator::named_value(const ptx::Operand& operand) {
  if (const ptx::Variable* variable = find(operand.name).variable) {
    const std::uint64_t scale = operand.indexed ? variable->type_bytes * variable->vector : 1;
    const WordPair start = add_pairs(address_of(*variable).base, immediate_pair(operand.value * scale));
    if (!operand.indexed || operand.items.empty()) return start;
    const WordPair index = read_pointer(operand.items[0]), element{fresh_register(), fresh_register()};
    append(Opcode::kImadWide, encode(IntegerMode{.is_signed = true}), {element[0], element[1]},
           {index[0], immediate(scale), start[0], start[1]});
    return element;
  }
  if (const ptx::Function* function = find(operand.name).function)
    return immediate_pair(module_.pointer_to(*function));
  const WordPair special = read_special_register(*this, operand);
  return operand.value == 0 ? special : add_pairs(special, immediate_pair(operand.value));
}

void Translator::read_into(Words& words, const ptx::Operand& operand, ptx::Type type) {
  WordPair value;
  if (operand.kind == Kind::kVector) {
    for (const ptx::Operand& item : operand.items) read_into(words, item, type);
    return;
  }
  if (operand.is_literal() || operand.kind == Kind::kSink) {
    value = immediate_pair(literal_bits(operand, type));
  } else if (const Names::Meaning meaning = find(operand.name); !is_register(meaning.variable)) {
    if (elements_of(operand) != 0) {
      for (const std::string_view axis : {"x", "y", "z", "w"})
        read_into(words, {.name = operand.name, .component = axis}, type);
      return;
    }
    value = named_value(operand);
  } else if (operand.has_offset) {
    value = add_pairs(read_pointer({.name = operand.name}), immediate_pair(operand.value));
  } else {
    const RegisterElements found = find_register(operand, meaning);
    for (unsigned index = 0; index < found.count * type.words(); ++index) {
      Operand word = after(found.first, index / type.words() * found.words + index % type.words());
      word.negate = operand.negated;
      push(words, word);
    }
    return;
  }
  for (unsigned word = 0; word < type.words(); ++word)
    push(words, word < value.size() ? value[word] : immediate(0));
}

void Translator::write_into(Words& words, const ptx::Operand& operand, ptx::Type type) {
  const auto add_fresh = [&] {
    push(words, type.kind == ptx::Type::Kind::kPredicate ? fresh_predicate() : fresh_register());
    return words.back();
  };
  if (operand.kind == Kind::kVector) {
    for (const ptx::Operand& item : operand.items) write_into(words, item, type);
  } else if (operand.kind == Kind::kPair) {
    write_into(words, operand.items.at(0), type);
    write_into(words, operand.items.at(1), ptx::kPredicateType);
  } else if (operand.kind == Kind::kSink) {
    for (unsigned word = 0; word < type.words(); ++word) add_fresh();
  } else {
    const RegisterElements found = find_register(operand, find(operand.name));
    const bool extends = found.bits > type.bits && type.kind != ptx::Type::Kind::kPredicate;
    for (unsigned index = 0; index < found.count * found.words; ++index) {
      const Operand target = after(found.first, index);
      if (index % found.words < type.words()) {
        assignments_.push_back(
            {target, add_fresh(), extends ? Assignment::Change::kExtend : Assignment::Change::kNone, type});
      } else if (type.kind == ptx::Type::Kind::kSigned) {
        assignments_.push_back({target, words.back(), Assignment::Change::kSignWord, type});
      } else {
        assign(target, immediate(0));
      }
    }
  }
}

Words Translator::read(const ptx::Operand& operand, ptx::Type type) {
  Words words;
  read_into(words, operand, type);
  return words;
}

Words Translator::write(const ptx::Operand& operand, ptx::Type type) {
  Words words;
  write_into(words, operand, type);
  return words;
}

WordPair Translator::read_pointer(const ptx::Operand& operand) {
  const ptx::Variable* variable = operand.kind == Kind::kName ? find(operand.name).variable : nullptr;
  if (is_register(variable) && variable->type_bytes < 8 && !operand.has_offset) {
    const Operand word = read_word(operand);
    return {variable->type_bytes < 4 ? extract(word, 0, variable->type_bytes, false) : word, immediate(0)};
  }
  const Words words = read(operand, ptx::kPairType);
  return {words[0], words[1]};
}

void Translator::write_pointer(const ptx::Operand& operand, ptx::Type type, WordPair pointer) {
  const Words words = write(operand, type);
  for (std::size_t word = 0; word < words.size(); ++word) copy(words[word], pointer[word]);
}

unsigned Translator::elements_of(const ptx::Operand& operand) const {
  if (operand.kind == Kind::kVector) return operand.items.size();
  if (operand.kind != Kind::kName || !operand.component.empty()) return 0;
  const Names::Meaning meaning = find(operand.name);
  const check::SpecialDeclaration* special =
      meaning.declared.line == 0 ? check::find_special_register(operand.name) : nullptr;
  const ptx::Variable* variable = special != nullptr ? &special->variable : meaning.variable;
  return is_register(variable) && variable->vector > 1 ? variable->vector : 0;
}

std::optional<std::uint32_t> Translator::kernel_parameter_offset(const ptx::Variable& variable) const {
  const ptx::Variable* first = function_.parameters.data();
  if (!is_kernel() || std::less()(&variable, first) ||
      !std::less()(&variable, first + function_.parameters.size())) {
    return std::nullopt;
  }
  return context_.program.kernel.parameters[&variable - first].offset;
}

// A kernel parameter's address is its offset in the constant bank.
Address Translator::address_of(const ptx::Variable& variable) {
  if (const auto found = frame_offsets_.find(&variable); found != frame_offsets_.end()) {
    if (cursor_.procedure.is_kernel) return {Space::kLocal, immediate_pair(found->second)};
    return {Space::kLocal, {add(cursor_.stack_pointer, immediate(found->second)), immediate(0)}};
  }
  if (variable.space == ptx::StateSpace::kLocal)
    return {Space::kLocal, immediate_pair(context_.module_locals.at(&variable))};
  if (variable.space == ptx::StateSpace::kShared) {
    if (variable.linkage != ptx::Linkage::kExtern && variable.elements != 0) {
      return {Space::kShared, in_own_block(immediate(context_.shared_address(module_, variable)))};
    }
    context_.use_dynamic_shared(variable);
    return {Space::kShared,
            in_own_block(append(ir::Pseudo::kDynamicShared, 0, {fresh_register()}, {}).results[0])};
  }
  if (const auto offset = kernel_parameter_offset(variable))
    return {Space::kConstant, immediate_pair(kParameterOffset + *offset)};
  if (variable.space == ptx::StateSpace::kTex || variable.type.ends_with("ref")) {
    fail("texture, sampler and surface references are not supported; use a texture object");
  }
  const auto address = module_.address_of(variable);
  if (!address) {
    fail(quote(variable.name) + (variable.linkage == ptx::Linkage::kExtern
                                     ? " is declared, but this module does not define it"
                                     : " has no address here"));
  }
  return {variable.space == ptx::StateSpace::kConst ? Space::kConstant : Space::kGlobal,
          immediate_pair(*address)};
}

// A shared address on Hopper holds its block's rank in the cluster. In a kernel that knows no clusters that
// is zero, but takes as long to read.
WordPair Translator::in_own_block(Operand offset) {
  if (!knows_clusters() && (!options().is_like_hopper() || context_.program.debug))
    return {offset, immediate(0)};
  const Operand rank =
      special(knows_clusters() ? SpecialRegister::kClusterRank : SpecialRegister::kAlwaysZero);
  return {add(compute(Opcode::kShl, 0, {rank, immediate(kRankShift)}), offset), immediate(0)};
}

Address Translator::read_address(const ptx::Operand& operand, Space space) {
  if (operand.name.empty()) return {space, immediate_pair(operand.value)};
  const ptx::Variable* variable = find(operand.name).variable;
  if (variable == nullptr || is_register(variable)) {
    const WordPair base = read_pointer({.name = operand.name});
    const auto offset = static_cast<std::int32_t>(operand.value);
    if (static_cast<std::uint64_t>(offset) == operand.value) return {space, base, offset};
    return {space, add_pairs(base, immediate_pair(operand.value))};
  }
  return {address_of(*variable).space, named_value(operand)};
}

Address Translator::read_access_address(const ptx::Operand& operand, Space space) {
  const Address address = read_address(operand, space);
  if (!knows_clusters() || std::ranges::count(instruction_->modifiers, "shared::cluster") == 0)
    return address;
  return {Space::kGeneric, {address.base[0], immediate(kSharedWindow)}, address.offset};
}

Operand Translator::read_shared_word(const ptx::Operand& operand) {
  const Address address = read_address(operand, Space::kShared);
  return add(address.base[0], immediate(address.offset));
}

std::optional<Translator::ParameterWords> Translator::find_parameter(const ptx::Operand& address,
                                                                     unsigned bytes) {
  const Names::Meaning meaning = find(address.name);
  const ptx::Variable* variable = meaning.variable;
  if (variable == nullptr || variable->space != ptx::StateSpace::kParam ||
      frame_offsets_.contains(variable) || !address.items.empty()) {
    return std::nullopt;
  }
  const auto offset = kernel_parameter_offset(*variable);
  const std::uint64_t byte =
      offset.value_or(0) + address.value * (address.indexed ? variable->type_bytes * variable->vector : 1);
  const std::uint64_t limit =
      offset ? round_up(context_.program.kernel.parameter_bytes, 4) : 4 * words_of(*variable);
  if (byte > limit || bytes > limit - byte)
    fail("the access lies outside the parameter " + quote(address.name));
  if (byte % std::min(bytes, 4U) != 0)
    fail("the access to the parameter " + quote(address.name) + " is misaligned");
  return ParameterWords{offset ? ir::constant(kParameterOffset) : first_register(*variable, meaning.index),
                        byte};
}

void Translator::access_memory(Access access, const ptx::Operand& address, Operand extra_bytes,
                               const Words& data) {
  Address found = read_address(address, access.space);
  if (!ir::is_none(extra_bytes)) found.base = add_pairs(found.base, {extra_bytes, immediate(0)});
  access.space = found.space;
  this->access(access, add_pairs(found.base, immediate_pair(std::int64_t{found.offset})), data);
}

}  // namespace heddle::lower
