// Operands that name a place: addresses, textures and labels.

#include <bit>
#include <fmt/core.h>

#include "isa/compiler/check/operand_checker.h"

namespace heddle::check {
namespace {

std::optional<ptx::StateSpace> space_named(std::string_view modifier) {
  static constexpr std::pair<std::string_view, ptx::StateSpace> kSpaces[] = {
      {"global", ptx::StateSpace::kGlobal},
      {"shared", ptx::StateSpace::kShared},
      {"local", ptx::StateSpace::kLocal},
      {"const", ptx::StateSpace::kConst},
      {"param", ptx::StateSpace::kParam}};
  for (const auto& [name, space] : kSpaces) {
    if (modifier.substr(0, modifier.find(':')) == name) return space;
  }
  return std::nullopt;
}

// Whether ptxas widens a global or generic address of 32 bits.
bool may_be_short(const ptx::Instruction& instruction) {
  static const Choices kMnemonics = choices_of("cp|wmma|ldmatrix|stmatrix|createpolicy|fence|tensormap");
  return std::ranges::count(kMnemonics, instruction.mnemonic) != 0 ||
         has_any(instruction, {{"tensormap", "async"}});
}

}  // namespace

// The state space of the n-th address, of which a bulk copy has three, and st.async two in one space. Empty
// for a generic one.
std::optional<ptx::StateSpace> OperandChecker::space_of(unsigned address) const {
  if (address == 2) return StateSpace::kShared;
  if (instruction_.mnemonic == "st" || instruction_.mnemonic == "red") address = 0;
  return space_named(
      modifier_like([&](std::string_view modifier) { return space_named(modifier) && address-- == 0; }));
}

Verdict OperandChecker::check_index(const ptx::Operand& operand, const ptx::Variable& variable) const {
  if (!operand.indexed) return {};
  if (!variable.is_array) return object(operand, ptx::quoted(operand.name) + " is not an array");
  return operand.items.empty() ? Verdict{}
                               : check_pointer(operand.items[0], site_.find(operand.items[0].name));
}

// The address of a variable or function, as a value.
Verdict OperandChecker::check_symbol(const ptx::Operand& operand, const Signature& signature,
                                     OperandType type, const Names::Meaning& meaning) const {
  if (!type.is_whole() || (meaning.function != nullptr && !has_own_type(signature)))
    return object(operand, fmt::format("an address cannot stand for a .{}", type.name));
  if (!operand.component.empty() || signature.only_register)
    return object(operand, ptx::quoted(operand.name) + " is not a register");
  if (const ptx::Function* function = meaning.function) {
    if (!function->is_kernel && !(std::ranges::all_of(function->parameters, can_be_passed) &&
                                  std::ranges::all_of(function->results, can_be_passed))) {
      return object(operand, ptx::quoted(operand.name) +
                                 " cannot be called: a parameter or result has less than 32 bits");
    }
    return operand.has_offset || operand.indexed
               ? object(operand, "a function's address cannot take an offset")
               : Verdict{};
  }
  const ptx::Variable& variable = *meaning.variable;
  const bool is_opaque = !has_own_type(signature) && type.bits == 64;  // a policy, a state or a handle
  if (!signature.symbol && (!operand.has_offset || is_opaque))
    return object(operand, ptx::quoted(operand.name) + " is not a register; mov can take its address");
  if (signature.symbol && space_of(0).value_or(variable.space) != variable.space)
    return object(operand, ptx::quoted(operand.name) + " lies in another state space");
  if (is_argument(variable))
    return object(operand, ptx::quoted(operand.name) + " is an argument of a call, and has no address");
  return check_index(operand, variable);
}

bool OperandChecker::is_argument(const ptx::Variable& variable) const {
  return variable.space == StateSpace::kParam && !is_one_of(variable, site_.function.parameters) &&
         !is_one_of(variable, site_.function.results);
}

Verdict OperandChecker::check_pointer(const ptx::Operand& operand, const Names::Meaning& meaning) {
  Register found;
  if (Verdict verdict = find_register(operand, meaning, {}, found)) return verdict;
  if (found.type.is_whole() && found.type.bits <= 64 && found.count == 1) return {};
  return object(
      operand, ptx::quoted(operand.name) + " cannot hold an address: it is not one integer of up to 64 bits");
}

Verdict OperandChecker::check_address(const ptx::Operand& operand, const Signature& signature) {
  const std::optional<StateSpace> space = space_of(addresses_++);
  const bool stores = instruction_.mnemonic == "st",
             can_index = stores || instruction_.mnemonic == "ld" || instruction_.mnemonic == "ldu";
  if (operand.kind == Kind::kAddress ? !operand.items.empty() : !operand.indexed || !can_index)
    return object(operand, "an address in brackets is needed");
  if (operand.unified == signature.suffixes.empty())
    return object_to_shape(operand, operand.unified ? "this address cannot be .unified"
                                                    : "an address that is .unified is needed");
  if (operand.name.empty()) {
    return space == StateSpace::kLocal
               ? Verdict{}
               : object(operand, "only .local memory has addresses that are plain numbers");
  }
  const Names::Meaning meaning = site_.find(operand.name);
  const ptx::Variable* variable = meaning.variable;
  if (variable == nullptr || variable->space == StateSpace::kReg) {
    if (variable != nullptr && variable->type_bytes == 4 &&
        space.value_or(StateSpace::kGlobal) == StateSpace::kGlobal && !may_be_short(instruction_)) {
      return object(operand, ptx::quoted(operand.name) + " has 32 bits, but this address needs 64");
    }
    return check_pointer(operand, meaning);
  }
  if (space ? space != variable->space
            : variable->space == StateSpace::kConst || variable->space == StateSpace::kParam) {
    return object(operand, ptx::quoted(operand.name) + " lies in another state space");
  }
  if (instruction_.mnemonic == "mbarrier" && variable->space != StateSpace::kShared)
    return object(operand, "an mbarrier must lie in shared memory");
  if (instruction_.mnemonic == "prefetchu" && variable->space != StateSpace::kGlobal)
    return object(operand, "a generic address is needed; cvta can make one");
  if (operand.unified) return object(operand, "an address that is .unified must be in a register");
  if (stores && is_one_of(*variable, site_.function.parameters))
    return object(operand, "a function cannot write its own parameters");
  if (!stores && is_one_of(*variable, site_.function.results))
    return object(operand, "a function cannot read its own result");
  if (instruction_.guard && is_argument(*variable))
    return object(operand, "an access to an argument of a call cannot have a guard");
  return check_index(operand, *variable);
}

Verdict OperandChecker::check_tensor(const ptx::Operand& operand) {
  if (operand.kind != Kind::kAddress || operand.items.size() != 1 || operand.value != 0)
    return object(operand, "expected [tensor map, {coordinates}]");
  ptx::Operand map = operand;
  map.items.clear();
  if (Verdict verdict = check_address(map, {})) return verdict;
  return check_vector(operand.items[0], {}, type_for("s32"), dimensions());
}

Verdict OperandChecker::check_texture(const ptx::Operand& operand, const Signature& signature) const {
  const bool samples = signature.name != "texture";
  if (operand.kind != Kind::kAddress || operand.name.empty() || operand.value != 0 || operand.unified ||
      operand.items.empty() == samples || operand.items.size() > 2) {
    return object(operand, samples ? "expected [texture, {coordinates}]" : "expected [texture]");
  }
  const ptx::Variable* variable = site_.find(operand.name).variable;
  if (variable == nullptr || variable->space == StateSpace::kReg) {
    if (Verdict verdict =
            check_scalar({.name = operand.name, .position = operand.position}, {}, type_for("u64")))
      return verdict;
  } else if (variable->space != StateSpace::kTex && !variable->type.ends_with("ref")) {
    return object(operand, ptx::quoted(operand.name) + " is not a texture");
  }
  if (!samples) return {};
  const ptx::Operand& coordinates = operand.items.back();
  const bool layered = !modifier_like([](std::string_view modifier) {
                          return modifier[0] == 'a' && modifier.size() > 1;
                        }).empty();
  const unsigned count = std::bit_ceil(dimensions() + layered);
  if (coordinates.kind != Kind::kVector) {
    return count == 1 ? check_scalar(coordinates, {}, type_for("2"))
                      : check_vector(coordinates, {}, type_for("2"), count);
  }
  const std::size_t given = coordinates.items.size();
  if (given < count || given == 3 || given > 4)
    return object(coordinates, fmt::format("expected {} coordinates", count));
  if (!layered) return check_elements(coordinates, {}, type_for("2"));
  ptx::Operand rest = coordinates;
  rest.items.erase(rest.items.begin());
  const Verdict verdict = check_scalar(coordinates.items[0], {}, type_for("u32"));
  return verdict ? verdict : check_elements(rest, {}, type_for("2"));
}

Verdict OperandChecker::check_target(const ptx::Operand& operand, const Signature& signature) const {
  const bool is_plain = operand.kind == Kind::kName && !operand.negated && !operand.has_offset &&
                        !operand.indexed && operand.component.empty();
  if (!is_plain) return object(operand, "a label is needed");
  const Names::Meaning meaning = site_.find(operand.name);
  if (signature.type == "label")
    return meaning.label != nullptr
               ? Verdict{}
               : object(operand, ptx::quoted(operand.name) + " is not a label of this function");
  const auto is_label = [&](std::string_view name) { return site_.find(name).label != nullptr; };
  if (meaning.targets != nullptr && std::ranges::all_of(meaning.targets->targets, is_label)) return {};
  return object(operand, ptx::quoted(operand.name) +
                             " is not a .branchtargets list that stands before this instruction");
}

}  // namespace heddle::check
