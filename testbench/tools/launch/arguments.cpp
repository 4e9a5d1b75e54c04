#include "testbench/tools/launch/arguments.h"

#include <fmt/core.h>

#include "isa/machine/tensor_map.h"
#include "isa/support/bits.h"
#include "isa/support/error.h"
#include "systemc/host/io/names.h"
#include "testbench/tools/launch/tensor_map_argument.h"

namespace heddle {
namespace {

using Kind = TomlValue::Kind;

// A struct is padded to its alignment, which is at most this unless it holds a tensor map.
constexpr unsigned kMaxAlignment = 16;

std::string bytes_of(std::uint64_t bits, unsigned size) {
  return {reinterpret_cast<const char*>(&bits), size};
}

std::optional<ElementType> type_named(const std::string& name) {
  const std::vector<std::string>& names = element_type_names();
  for (std::size_t index = 0; index < names.size(); ++index) {
    if (same_name(names[index], name)) return static_cast<ElementType>(index);
  }
  return std::nullopt;
}

std::string number_bytes(ElementType type, const TomlValue& value) {
  return bytes_of(element_bits(type, value), size_of(type));
}

// A struct's member. Bare numbers have C's int and float; {f64 = 1.5} names another type.
std::string member_bytes(const TomlValue& value, const AddressOf& address_of) {
  if (value.is(Kind::kString)) return bytes_of(address_of(value), sizeof(Address));
  if (value.is(Kind::kBoolean)) return bytes_of(value.boolean(), 1);
  if (is_tensor_map(value)) return tensor_map_argument(value, address_of);
  if (!value.is(Kind::kTable))
    return number_bytes(value.is(Kind::kFloat) ? ElementType::kF32 : ElementType::kS32, value);
  const std::vector<TomlValue>& members = value.members();
  const std::optional<ElementType> type =
      members.size() == 1 ? type_named(members.front().key()) : std::nullopt;
  if (!type)
    value.fail(fmt::format("'{}' must be one type and its number, such as {{f64 = 1.5}}", value.name()));
  return number_bytes(*type, members.front());
}

std::string struct_bytes(const TomlValue& value, const ParameterInfo& parameter,
                         const AddressOf& address_of) {
  std::string bytes;
  std::size_t max_alignment = kMaxAlignment;
  for (const TomlValue* item : value.items()) {
    const std::string member = member_bytes(*item, address_of);
    bytes.resize(round_up(bytes.size(), std::min<std::size_t>(member.size(), kTensorMapAlignment)));
    max_alignment = std::max(max_alignment, member.size());
    bytes += member;
  }
  for (unsigned alignment = 2; alignment <= max_alignment; alignment *= 2) {
    if (round_up(bytes.size(), alignment) == parameter.bytes) bytes.resize(parameter.bytes);
  }
  return bytes;
}

bool is_untyped_float(const ParameterInfo& parameter) {
  return parameter.used_as_float && (parameter.type == "b32" || parameter.type == "b64");
}

// As a float's bits, a smaller integer would be a subnormal or a NaN, which nobody means.
bool may_be_bits(const TomlValue& value, const ParameterInfo& parameter) {
  const auto limit = static_cast<std::int64_t>(bit(parameter.bytes == 4 ? 23 : 52));
  return value.is(Kind::kInteger) && (value.integer() >= limit || value.integer() <= -limit);
}

std::string argument_bytes(const TomlValue& value, const ParameterInfo& parameter,
                           const AddressOf& address_of) {
  if (value.is(Kind::kArray)) return struct_bytes(value, parameter, address_of);
  if (value.is(Kind::kBoolean) && parameter.bytes <= 8) return bytes_of(value.boolean(), parameter.bytes);
  if (!value.is_number()) return member_bytes(value, address_of);
  const bool real = value.is(Kind::kFloat) || parameter.type.starts_with('f') ||
                    (is_untyped_float(parameter) && !may_be_bits(value, parameter));
  const std::optional<ElementType> type =
      type_named(fmt::format("{}{}", real ? 'f' : 'u', 8 * parameter.bytes));
  return type ? number_bytes(*type, value) : member_bytes(value, address_of);
}

std::string declaration(const ParameterInfo& parameter) {
  const bool array = parameter.type == "b8" && parameter.bytes > 1;
  return array ? fmt::format("a struct of {} bytes", parameter.bytes) : "." + parameter.type;
}

std::string signature_note(const FunctionInfo& kernel) {
  std::vector<std::string> types;
  for (const ParameterInfo& parameter : kernel.parameters) types.push_back(declaration(parameter));
  return fmt::format("\n  note: the kernel is {}({})", kernel.name, join(types));
}

// Without a declared type, only the way in which a number is written says what it is.
void warn_of_doubt(const TomlValue& value, const ParameterInfo& parameter, const ParameterEvidence& evidence,
                   const std::string& place, std::size_t index) {
  if (parameter.type != "b32" && parameter.type != "b64") return;
  if (value.is(Kind::kFloat) && evidence.is_integer()) {
    fmt::print(stderr, "{}: warning: argument {} is a float, and the kernel takes its bits as an integer\n",
               place, index);
  }
  if (value.is(Kind::kInteger) && value.integer() != 0 && evidence.is_unclear()) {
    fmt::print(
        stderr,
        "{0}: warning: argument {1} is passed as an integer, though the machine code does not show its type; "
        "write {2}.0 for a float, or {{s{3} = {2}}} to confirm it\n",
        place, index, value.integer(), 8 * parameter.bytes);
  }
}

}  // namespace

std::vector<Argument> encode_arguments(const LaunchSpec& launch, const FunctionInfo& kernel,
                                       const AddressOf& address_of,
                                       std::span<const ParameterEvidence> evidence) {
  const std::size_t count = kernel.parameters.size();
  if (launch.arguments.size() != count) {
    throw InputError(fmt::format("{}: error: the kernel takes {} argument{}, and the launch gives {}{}",
                                 launch.place, count, count == 1 ? "" : "s", launch.arguments.size(),
                                 signature_note(kernel)));
  }
  std::vector<Argument> arguments;
  for (std::size_t index = 0; index < count; ++index) {
    const TomlValue& value = launch.arguments[index];
    ParameterInfo parameter = kernel.parameters[index];
    if (!evidence.empty()) parameter.used_as_float = evidence[index].is_float();
    const std::string bytes = argument_bytes(value, parameter, address_of);
    const bool address = value.is(Kind::kString);
    if (bytes.size() != parameter.bytes || (address && parameter.type.starts_with('f'))) {
      const std::string given = address ? fmt::format("the address of '{}'", value.string())
                                        : fmt::format("{} bytes", bytes.size());
      value.fail(fmt::format("argument {} is {}, and its parameter is {}{}", index, given,
                             declaration(parameter), signature_note(kernel)));
    }
    if (value.is(Kind::kFloat) && (parameter.type.starts_with('u') || parameter.type.starts_with('s'))) {
      fmt::print(stderr,
                 "{}: warning: argument {} is a float and its parameter is {}, which gets the float's bits\n",
                 launch.place, index, declaration(parameter));
    }
    if (is_untyped_float(parameter) && may_be_bits(value, parameter)) {
      fmt::print(stderr,
                 "{}: warning: argument {} is taken as the bits of a float; write {}.0 for the number\n",
                 launch.place, index, value.integer());
    }
    if (!evidence.empty()) warn_of_doubt(value, parameter, evidence[index], launch.place, index);
    arguments.emplace_back(bytes.data(), bytes.size());
  }
  return arguments;
}

}  // namespace heddle
