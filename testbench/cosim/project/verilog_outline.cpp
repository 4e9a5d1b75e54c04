#include "testbench/cosim/project/verilog_outline.h"

#include <algorithm>
#include <cctype>
#include <optional>

#include "systemc/host/io/input_file.h"

namespace heddle {
namespace {

bool is_word_letter(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_' || letter == '$';
}

// The length of the token, comment, string or space with which `rest` starts.
std::size_t lexeme_length(std::string_view rest) {
  const auto up_to = [&](std::size_t end) { return std::min(end, rest.size()); };
  if (rest.starts_with("//") || rest.starts_with("`line ")) return up_to(rest.find('\n'));
  if (rest.starts_with("/*")) return up_to(up_to(rest.find("*/", 2)) + 2);
  if (rest.starts_with("::") || rest.starts_with("`\"")) return 2;
  if (rest[0] == '\\') return up_to(rest.find_first_of(" \t\r\n"));
  std::size_t end = 1;
  if (rest[0] == '"') {
    while (end < rest.size() && rest[end] != '"' && rest[end] != '\n') end += rest[end] == '\\' ? 2 : 1;
    return up_to(end + 1);
  }
  if (is_word_letter(rest[0]) || rest[0] == '`') {
    while (end < rest.size() && is_word_letter(rest[end])) ++end;
  }
  return end;
}

class Tokens {
 public:
  explicit Tokens(std::string_view text) : text_(text) {
    for (std::string_view rest = text; !rest.empty();) {
      const std::string_view lexeme = rest.substr(0, lexeme_length(rest));
      rest.remove_prefix(lexeme.size());
      if (std::isspace(static_cast<unsigned char>(lexeme[0])) == 0 && !lexeme.starts_with("//") &&
          !lexeme.starts_with("/*") && !lexeme.starts_with("`line ")) {
        tokens_.push_back(lexeme);
      }
    }
  }

  std::size_t size() const { return tokens_.size(); }
  // Empty beyond either end.
  std::string_view operator[](std::size_t index) const { return index < size() ? tokens_[index] : ""; }
  std::size_t offset(std::size_t index) const { return tokens_[index].data() - text_.data(); }

  bool is_name(std::size_t index) const {
    return is_identifier((*this)[index]) || (*this)[index].starts_with('\\');
  }
  std::string name(std::size_t index) const {
    return std::string(tokens_[index].substr(tokens_[index][0] == '\\' ? 1 : 0));
  }
  bool starts_line(std::size_t index) const {
    const std::size_t before = text_.substr(0, offset(index)).find_last_not_of(" \t");
    return before == std::string_view::npos || text_[before] == '\n';
  }

  // What the keyword at `index` declares, if it is one.
  std::optional<VerilogName> declared(std::size_t index) const {
    const Tokens& at = *this;
    const std::string_view keyword = at[index];
    const bool is_module = keyword == "module" || keyword == "macromodule", is_package = keyword == "package";
    if (!is_module && !is_package && keyword != "interface" && keyword != "primitive" && keyword != "program")
      return std::nullopt;
    if (at[index - 1] == "virtual" || at[index - 1] == "extern") return std::nullopt;
    const std::size_t named = index + (at[index + 1] == "automatic" || at[index + 1] == "static" ? 2 : 1);
    const std::string_view after = at[named + 1];
    const bool has_header =
        after == ";" || after == "(" || after == "#" || after == "import" || after.starts_with('`');
    if (!is_name(named) || !has_header) return std::nullopt;
    return VerilogName{is_module    ? NameKind::kModule
                       : is_package ? NameKind::kPackage
                                    : NameKind::kInterface,
                       name(named)};
  }

  void add_use(std::size_t index, std::set<VerilogName>& uses) const {
    const Tokens& at = *this;
    if (at[index].starts_with('`')) uses.insert({NameKind::kMacro, std::string(at[index].substr(1))});
    const bool is_label = at[index - 1] == ":" && (at[index - 2] == "begin" || at[index - 2] == "end");
    if (!is_name(index) || at[index - 1] == "." || is_label) return;
    const bool has_modport = at[index + 1] == "." && is_name(index + 2) && is_name(index + 3);
    if (at[index + 1] == "#" || at[index + 1] == "(" || is_name(index + 1) || has_modport)
      uses.insert({NameKind::kInterface, name(index)});
    if (at[index + 1] == "::") uses.insert({NameKind::kPackage, name(index)});
    if (at[index + 1] == "#" || (is_name(index + 1) && (at[index + 2] == "(" || at[index + 2] == "[")))
      uses.insert({NameKind::kModule, name(index)});
  }

  // The last token of the declaration that starts at `first`.
  std::size_t declaration_end(std::size_t first) const {
    const Tokens& at = *this;
    const std::string closer = "end" + std::string(at[first] == "macromodule" ? "module" : at[first]);
    unsigned depth = 1;
    for (std::size_t index = first + 1; index < size(); ++index) {
      if (at[index] == at[first] && declared(index)) ++depth;
      if (at[index] == closer && --depth == 0)
        return at[index + 1] == ":" && is_name(index + 2) ? index + 2 : index;
    }
    return size() - 1;
  }

 private:
  std::string_view text_;
  std::vector<std::string_view> tokens_;
};

}  // namespace

std::set<VerilogName> declared_names(std::string_view source, bool at_line_start) {
  const Tokens tokens(source);
  std::set<VerilogName> names;
  for (std::size_t index = 0; index < tokens.size(); ++index) {
    std::optional<VerilogName> name = tokens.declared(index);
    if (tokens[index] == "`define" && tokens.is_name(index + 1))
      name = VerilogName{NameKind::kMacro, tokens.name(index + 1)};
    if (name && (!at_line_start || tokens.starts_line(index))) names.insert(*name);
  }
  return names;
}

Outline outline_of(std::string_view text) {
  const Tokens tokens(text);
  Outline outline;
  for (std::size_t index = 0; index < tokens.size(); ++index) {
    const std::optional<VerilogName> name = tokens.declared(index);
    if (!name) {
      tokens.add_use(index, outline.uses);
      outline.has_other_text = true;
      continue;
    }
    const std::size_t first = index, last = tokens.declaration_end(first);
    Declaration declaration{*name, tokens.offset(first), tokens.offset(last) + tokens[last].size()};
    for (std::size_t inner = first; inner <= last; ++inner) tokens.add_use(inner, declaration.uses);
    outline.declarations.push_back(std::move(declaration));
    index = last;
  }
  return outline;
}

bool is_identifier(std::string_view text) {
  return !text.empty() && (std::isalpha(static_cast<unsigned char>(text[0])) != 0 || text[0] == '_') &&
         std::ranges::all_of(text, is_word_letter);
}

bool has_verilog_extension(const std::string& path) {
  const auto extensions = {".sv", ".svh", ".v", ".vh", ".vlt"};
  return std::ranges::count(extensions, file_extension(path)) != 0;
}

std::string_view without_byte_order_mark(std::string_view text) {
  constexpr std::string_view kMark = "\xef\xbb\xbf";
  return text.substr(text.starts_with(kMark) ? kMark.size() : 0);
}

}  // namespace heddle
