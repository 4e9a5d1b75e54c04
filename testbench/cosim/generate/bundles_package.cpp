#include "testbench/cosim/generate/bundles_package.h"

#include <algorithm>
#include <cctype>
#include <fmt/core.h>

#include "heddle/ports.h"
#include "testbench/cosim/generate/port_catalog.h"

namespace heddle {
namespace {

constexpr std::string_view kPackageHead =
    R"(// The bundles on Heddle's ports, and the values of their enums. docs/ports.md says what each field means.
// Generated from the field lists in systemc/include/heddle. Do not edit it: see docs/ports.md to renew it.
//
// A bundle's first field is lowest, and so is a list's first item. A list of bundles is a list of plain vectors,
// since Yosys 0.23 misreads arrays of structs. It cannot read a struct inside a function either, so each field
// also has its lowest bit (Lsb) and its whole width (Bits) as parameters.
package heddle_bundles_pkg;
  /* verilator lint_off UNUSEDPARAM */  // no design uses every name
)";

constexpr auto kLimits = std::to_array<std::pair<std::string_view, unsigned>>({{"MaxWarps", kMaxWarps},
                                                                               {"WarpBits", kWarpBits},
                                                                               {"RowBits", kRowBits},
                                                                               {"NoRow", kNoRow},
                                                                               {"SourceRows", kSourceRows},
                                                                               {"ResultRows", kResultRows},
                                                                               {"FetchWidth", kFetchWidth},
                                                                               {"BufferDepth", kBufferDepth},
                                                                               {"StackBanks", kStackBanks}});

// "copy_async" becomes "CopyAsync".
std::string camel_case(std::string_view name) {
  std::string text;
  bool starts_word = true;
  for (const char letter : name) {
    if (letter != '_') text += starts_word ? static_cast<char>(std::toupper(letter)) : letter;
    starts_word = letter == '_';
  }
  return text;
}

std::string integer_parameter(std::string_view name, unsigned value) {
  return fmt::format("  localparam int unsigned {} = {};\n", name, value);
}

std::string enum_values(const CatalogEnum& type) {
  const unsigned width = std::bit_width(type.value_names.size() - 1);
  std::string text = "\n";
  for (unsigned value = 0; value < type.value_names.size(); ++value) {
    text += fmt::format("  localparam logic [{}:0] {}{} = {}'d{};\n", width - 1, type.name,
                        camel_case(type.value_names[value]), width, value);
  }
  return text;
}

std::string member_type(const Field& field) {
  if (field.is_list) return fmt::format("logic [{}:0][{}:0]", field.count - 1, field.width - 1);
  if (field.bundle != nullptr) return struct_name(*field.bundle);
  return field.width == 1 ? "logic" : fmt::format("logic [{}:0]", field.width - 1);
}

std::string member_comment(const Field& field) {
  if (const CatalogEnum* type = port_catalog().enum_of(field)) return "  // " + type->name;
  return field.is_list && field.bundle != nullptr ? "  // each a " + struct_name(*field.bundle) : "";
}

std::string packed_struct(const Layout& bundle) {
  std::size_t column = 0;
  for (const Field& field : bundle.fields) column = std::max(column, member_type(field).size());
  std::string members, places;
  unsigned position = 0;
  for (const Field& field : bundle.fields) {
    // SystemVerilog has the first member highest.
    members.insert(0, fmt::format("    {:{}} {};{}\n", member_type(field), column, member_name(field),
                                  member_comment(field)));
    places += fmt::format("  localparam int unsigned {0}{1}Lsb = {2}, {0}{1}Bits = {3};\n", bundle.name,
                          camel_case(field.name), position, field.count * field.width);
    position += field.count * field.width;
  }
  return fmt::format("\n  typedef struct packed {{\n{}  }} {};\n{}{}", members, struct_name(bundle),
                     integer_parameter(bundle.name + "Bits", bundle.width), places);
}

}  // namespace

std::string struct_name(const Layout& bundle) {
  std::string text;
  for (const char letter : bundle.name) {
    if (std::isupper(letter) != 0 && !text.empty()) text += '_';
    text += static_cast<char>(std::tolower(letter));
  }
  return text + "_t";
}

std::string member_name(const Field& field) {
  return field.name == "local" ? "is_local" : std::string(field.name);
}

std::string bundles_package() {
  std::string text(kPackageHead);
  for (const auto& [name, value] : kLimits) text += integer_parameter(name, value);
  for (const CatalogEnum& type : port_catalog().enums) text += enum_values(type);
  for (const Layout* bundle : port_catalog().bundles) text += packed_struct(*bundle);
  return text + "  /* verilator lint_on UNUSEDPARAM */\nendpackage\n";
}

}  // namespace heddle
