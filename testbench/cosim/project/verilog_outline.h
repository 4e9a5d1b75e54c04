#pragma once

// Just enough of Verilog's syntax to tell which file declares a name, and which names a module uses. Nothing
// here fails: broken text gives fewer names, and Verilator reports it if the design needs it.

#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace heddle {

enum class NameKind {
  kModule,
  kPackage,
  kInterface,  // or a primitive or a program
  kMacro,
};

struct VerilogName {
  NameKind kind;
  std::string text;
  auto operator<=>(const VerilogName&) const = default;
};

// What a source file declares, in any branch of its `ifdefs. A file that may be prose needs `at_line_start`.
std::set<VerilogName> declared_names(std::string_view source, bool at_line_start);

struct Declaration {
  VerilogName name;
  std::size_t begin = 0, end = 0;  // in the text
  std::set<VerilogName> uses;      // and other identifiers that stand where such a name could
};

struct Outline {
  std::vector<Declaration> declarations;
  std::set<VerilogName> uses;  // outside them
  bool has_other_text = false;
};

// Of preprocessed text, in which any macro is one that has no definition.
Outline outline_of(std::string_view text);

bool is_identifier(std::string_view text);
bool has_verilog_extension(const std::string& path);
std::string_view without_byte_order_mark(std::string_view text);

}  // namespace heddle
