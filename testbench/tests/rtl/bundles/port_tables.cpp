#include "testbench/tests/rtl/bundles/port_tables.h"

#include <algorithm>
#include <cctype>
#include <fmt/format.h>
#include <optional>
#include <regex>
#include <sstream>
#include <stdexcept>
#include <vector>

#include "testbench/cosim/generate/port_catalog.h"
#include "testbench/tests/unit/support/files.h"

namespace heddle::test {
namespace {

using Lines = std::vector<std::string>;

Lines header_lines() {
  Lines lines;
  for (const char* name : {"ports.h", "block_messages.h", "pipeline_messages.h", "memory_messages.h",
                           "async_messages.h", "memory_ports.h"}) {
    std::istringstream text(read_file(source_path("systemc/include/heddle") / name));
    for (std::string line; std::getline(text, line);) lines.push_back(line);
  }
  return lines;
}

std::string comment_in(const std::string& line) {
  const std::size_t start = line.find("// ");
  return start != std::string::npos ? line.substr(start + 3) : "";
}

bool is_comment(const std::string& line) {
  return line.find_first_not_of(' ') == line.find("// ") && !line.empty();
}

// The comments of one struct in the headers.
class Declaration {
 public:
  Declaration(const Lines& lines, std::string_view name)
      : first_(std::ranges::find_if(
            lines,
            [&](const std::string& line) { return line.starts_with(fmt::format("struct {} ", name)); })),
        end_(std::find(first_, lines.end(), "};")) {
    if (first_ == lines.end()) throw std::runtime_error(fmt::format("no header declares {}", name));
  }

  // As a paragraph.
  std::string summary() const {
    const std::string text = comment_above(first_[-1].starts_with("template") ? first_ - 1 : first_);
    return text.empty() ? "" : text + "\n\n";
  }

  // The comment beside a member, or else above it.
  std::string meaning(std::string_view member) const {
    const std::regex declares(fmt::format(R"(^[^/(]*[ "]{}("|\{{| =|;|,))", member));
    for (auto line = first_ + 1; line != end_; ++line) {
      if (!std::regex_search(*line, declares)) continue;
      std::string text = comment_in(*line);
      // A list of ports may go on to a second line.
      if (text.empty()) text = comment_above(line->starts_with("   ") ? line - 1 : line);
      if (!text.empty() && !text.starts_with("k")) text[0] = static_cast<char>(std::toupper(text[0]));
      return text;
    }
    return "";
  }

  // How C++ names a port that is an item of an array, such as "late_i[2]".
  std::optional<std::string> array_item(std::string_view port) const {
    const std::string body = fmt::format("{}", fmt::join(first_, end_, " "));
    const std::regex list(fmt::format(R"(> (\w+)\{{ *\{{((\{{"\w+"\}}, )*)\{{"{}"\}})", port));
    std::smatch found;
    if (!std::regex_search(body, found, list)) return std::nullopt;
    return fmt::format("{}[{}]", found.str(1), std::ranges::count(found.str(2), ','));
  }

 private:
  static std::string comment_above(Lines::const_iterator line) {
    std::string text;
    while (is_comment(*--line)) text.insert(0, comment_in(*line) + (text.empty() ? "" : " "));
    return text;
  }

  Lines::const_iterator first_, end_;
};

std::string link_to(const std::string& heading) {
  std::string anchor = heading;
  for (char& letter : anchor) letter = static_cast<char>(std::tolower(letter));
  return fmt::format("[{}](#{})", heading, anchor);
}

std::string block_table(const CatalogBlock& block, const Declaration& declaration) {
  std::string text = fmt::format("\n### Block `{}`\n\n{}", block.name, declaration.summary());
  text += "| Port | Direction | Kind | Slots | Bundle | Note |\n|---|---|---|---:|---|---|\n";
  for (const CatalogPort& port : block.ports) {
    const std::optional<std::string> item = declaration.array_item(port.name);
    text += fmt::format("| `{}`{} | {} | {} | {} | {} | {} |\n", port.name,
                        item ? fmt::format(", in C++ `{}`", *item) : "", port.is_output ? "out" : "in",
                        port.is_stream ? "stream" : "bus", port.slots, link_to(port.bundle->name),
                        declaration.meaning(port.name));
  }
  return text;
}

std::string type_of(const Field& field) {
  if (field.bundle != nullptr) return link_to(field.bundle->name);
  if (const CatalogEnum* type = port_catalog().enum_of(field)) return fmt::format("[{}](#enums)", type->name);
  if (!field.is_wide()) return "";
  return fmt::format("{} words of {} bits", field.item_bytes / field.word_bytes, 8 * field.word_bytes);
}

std::string bundle_table(const Layout& bundle, const Declaration& declaration) {
  std::string text = fmt::format("\n### {}\n\n{}", bundle.name, declaration.summary());
  text += "| Field | Lowest bit | Width | Type | Note |\n|---|---:|---:|---|---|\n";
  unsigned position = 0;
  for (const Field& field : bundle.fields) {
    text += fmt::format("| `{}` | {} | {}{} | {} | {} |\n", field.name, position,
                        field.is_list ? fmt::format("{} × ", field.count) : "", field.width, type_of(field),
                        declaration.meaning(field.name));
    position += field.count * field.width;
  }
  return text + fmt::format("| All | | {} | | |\n", bundle.width);
}

std::string enum_row(const CatalogEnum& type) {
  Lines values;
  for (const std::string_view name : type.value_names)
    values.push_back(fmt::format("{} `{}`", values.size(), name));
  return fmt::format("| {} | {} |\n", type.name, fmt::join(values, ", "));
}

}  // namespace

std::string port_tables() {
  const PortCatalog& catalog = port_catalog();
  const Lines lines = header_lines();
  std::string text = "## Blocks\n";
  for (const CatalogBlock& block : catalog.blocks) text += block_table(block, {lines, block.declaration});

  text += "\n## Bundles\n";
  std::vector<const Layout*> bundles = catalog.bundles;
  std::ranges::sort(bundles, {}, &Layout::name);
  for (const Layout* bundle : bundles) text += bundle_table(*bundle, {lines, bundle->name});

  text += "\n## Enums\n\n| Enum | Values |\n|---|---|\n";
  std::vector<CatalogEnum> enums = catalog.enums;
  std::ranges::sort(enums, {}, &CatalogEnum::name);
  for (const CatalogEnum& type : enums) text += enum_row(type);
  return text;
}

}  // namespace heddle::test
