#include "testbench/cosim/project/build_settings.h"

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <filesystem>
#include <fmt/core.h>
#include <span>
#include <string_view>

#include "isa/support/error.h"
#include "systemc/host/io/input_file.h"
#include "systemc/host/io/names.h"
#include "testbench/cosim/project/verilog_outline.h"

namespace heddle {
namespace {

using Strings = std::vector<std::string>;
using Names = std::initializer_list<std::string_view>;

constexpr std::uint64_t kMaxFilelistBytes = 16 * kMebibyte;

// A filelist written for Verilator also says what to make of the design, which here is Heddle's choice.
const Names kIgnoredFlags = {"binary", "build", "cc", "exe", "lint-only", "main", "relative-includes"};
const Names kIgnoredWithValue = {"Mdir", "o", "prefix", "top", "top-module"};
const Names kUnsupportedOptions = {"CFLAGS",      "E",           "LDFLAGS", "hierarchical", "lib-create",
                                   "protect-ids", "protect-lib", "savable", "sc",           "threads",
                                   "timing",      "trace-fst",   "vpi",     "xml-only"};
const Names kForeignExtensions = {".a", ".c", ".cc", ".cpp", ".cxx", ".o", ".so", ".vhd", ".vhdl"};

bool is_one_of(std::string_view name, Names names) { return std::ranges::count(names, name) != 0; }

struct Word {
  std::string text, place;

  [[noreturn]] void refuse(const std::string& cause) const {
    throw InputError(fmt::format("{}: error: {}", place, cause));
  }
};

bool is_blank(char letter) { return std::isspace(static_cast<unsigned char>(letter)) != 0; }

std::string unquoted(const std::string& text) {
  const bool quoted = text.size() >= 2 && text.front() == '"' && text.back() == '"';
  return quoted ? text.substr(1, text.size() - 2) : text;
}

// Takes one word off `rest`. Quotes around all of it only group; others stay, as in +define+FILE="a b".
void take_word(std::string_view& rest, Word& word) {
  const bool grouped = rest.starts_with('"');
  bool in_quotes = false;
  for (; !rest.empty() && rest[0] != '\n' && (in_quotes || !is_blank(rest[0])); rest.remove_prefix(1)) {
    if (rest[0] == '\\' && rest.size() > 1 && rest[1] != '\n' && rest[1] != '\r') {
      rest.remove_prefix(1);
    } else if (rest[0] == '"') {
      in_quotes = !in_quotes;
      if (grouped) continue;
    }
    word.text += rest[0];
  }
  if (in_quotes) word.refuse("a quotation mark is not closed");
}

std::vector<Word> words_of(std::string_view rest, const std::string& source, bool has_lines) {
  std::vector<Word> words;
  std::size_t line = 1;
  while (!rest.empty()) {
    Word word{"", has_lines ? fmt::format("{}:{}", source, line) : source};
    std::size_t skipped = 0;
    if (is_blank(rest[0]) || rest.starts_with("\\\n") || rest.starts_with("\\\r")) {
      skipped = 1;
    } else if (rest.starts_with("//") || rest.starts_with('#')) {
      skipped = std::min(rest.find('\n'), rest.size());
    } else if (rest.starts_with("/*")) {
      if (rest.find("*/", 2) == std::string_view::npos) word.refuse("a comment is not closed");
      skipped = rest.find("*/", 2) + 2;
    } else {
      take_word(rest, word);
      words.push_back(std::move(word));
    }
    line += std::ranges::count(rest.substr(0, skipped), '\n');
    rest.remove_prefix(skipped);
  }
  return words;
}

// $NAME, ${NAME} and $(NAME).
void expand_variables(Word& word) {
  std::string& text = word.text;
  for (std::size_t at = text.find('$'); at != std::string::npos; at = text.find('$', at)) {
    const bool bracketed = text[at + 1] == '{' || text[at + 1] == '(';
    const std::size_t first = at + (bracketed ? 2 : 1);
    std::size_t end = first;
    while (std::isalnum(static_cast<unsigned char>(text[end])) != 0 || text[end] == '_') ++end;
    if (bracketed && text[end] != (text[at + 1] == '{' ? '}' : ')'))
      word.refuse(fmt::format("expected ${{NAME}} in '{}'", text));
    const std::string name = text.substr(first, end - first);
    const char* value = name.empty() ? "$" : std::getenv(name.c_str());
    // A macro's value may call a system function, such as $clog2.
    if (value == nullptr && !bracketed && text[end] == '(') {
      at = end;
      continue;
    }
    if (value == nullptr) word.refuse(fmt::format("the environment variable {} is not set", name));
    text.replace(at, end + (bracketed ? 1 : 0) - at, value);
    at += std::string_view(value).size();
  }
}

class SettingsReader {
 public:
  explicit SettingsReader(const RtlProject& project) : working_folder_(project.working_folder) {
    for (const std::string& folder : project.folders) settings_.folders.push_back(given(folder, "--rtl-dir"));
    for (const std::string& folder : project.include_folders)
      settings_.include_folders.push_back(given(folder, "--rtl-include"));
    for (const std::string& list : project.filelists) read_list(working_folder_ / list, true);
    if (!project.filelists.empty()) settings_.list_folders.push_back(working_folder_);

    // What the command says comes last, and so overrides the filelists.
    std::vector<Word> words;
    for (const std::string& option : project.verilator_options) {
      for (Word& word : words_of(option, "--rtl-option " + option, false)) words.push_back(std::move(word));
    }
    read_words(words, {working_folder_});
    for (const std::string& define : project.defines) add_define({define, "--rtl-define " + define});
    for (const std::string& value : project.parameters) add_parameter({value, "--rtl-parameter " + value});
  }

  BuildSettings take() { return std::move(settings_); }

 private:
  using Path = std::filesystem::path;
  using Bases = std::vector<Path>;

  std::string given(const std::string& folder, const char* option) const {
    std::string path = working_folder_ / folder;
    if (!is_folder(path)) throw InputError(fmt::format("{}: error: {} is not a folder", path, option));
    return path;
  }

  // From the first base that has it.
  static std::string locate(const std::string& name, const Bases& bases) {
    for (const Path& base : bases) {
      if (path_exists(base / unquoted(name))) return base / unquoted(name);
    }
    return bases.front() / unquoted(name);
  }

  static std::string existing_file(const Word& word, const Bases& bases) {
    if (is_one_of(file_extension(word.text), kForeignExtensions))
      word.refuse(fmt::format("'{}' is not Verilog; DPI code and VHDL are not supported", word.text));
    std::string path = locate(word.text, bases);
    if (!is_file(path)) word.refuse(fmt::format("there is no file '{}'", path));
    return path;
  }

  void read_list(const std::string& path, bool own_folder_first) {
    // It is read again for each block, which a pipe would not survive.
    if (path_exists(path) && !is_file(path))
      throw InputError(path + ": error: a filelist must be a plain file");
    const std::string text = read_input(path, kMaxFilelistBytes);
    if (text.find('\0') != std::string::npos) throw InputError(path + ": error: a filelist must be text");
    std::vector<Word> words = words_of(without_byte_order_mark(text), path, true);
    for (Word& word : words) expand_variables(word);
    Bases bases = {working_folder_, Path(path).parent_path()};
    settings_.list_folders.push_back(bases.back());
    if (own_folder_first) std::ranges::reverse(bases);
    open_lists_.push_back(path);
    read_words(words, bases);
    open_lists_.pop_back();
  }

  void read_words(std::span<const Word> words, const Bases& bases) {
    while (!words.empty()) {
      const Word& word = words.front();
      words = words.subspan(1);
      if (word.text.starts_with('+')) {
        read_plus_option(word, bases);
      } else if (word.text.starts_with('-')) {
        words = words.subspan(read_option(word, words.empty() ? nullptr : &words.front(), bases) ? 1 : 0);
      } else {
        settings_.listed_files.push_back(existing_file(word, bases));
      }
    }
  }

  void read_plus_option(const Word& word, const Bases& bases) {
    const Strings parts = split(word.text, '+');
    const std::string& name = parts[1];
    if (name == "libext") return;  // a library's files are found whatever their extension
    if (name != "incdir" && name != "define") return settings_.options.push_back(word.text);
    // A folder may have a plus in its name.
    if (const std::string whole =
            locate(word.text.substr(std::min(word.text.size(), name.size() + 2)), bases);
        name == "incdir" && is_folder(whole)) {
      return settings_.include_folders.push_back(whole);
    }
    for (const std::string& part : std::span(parts).subspan(2)) {
      if (part.empty()) continue;
      if (name == "incdir") settings_.include_folders.push_back(locate(part, bases));
      if (name == "define") add_define({part, word.place});
    }
  }

  // Returns whether `next` was the option's value.
  bool read_option(const Word& word, const Word* next, const Bases& bases) {
    const std::string& text = word.text;
    const std::string name = text.substr(text.starts_with("--") ? 2 : 1);
    if (is_one_of(name, kUnsupportedOptions))
      word.refuse(fmt::format("Verilator's option {} is not supported", text));
    if (is_one_of(name, {"f", "F", "v", "y"}) || is_one_of(name, kIgnoredWithValue)) {
      if (next == nullptr) word.refuse(text + " needs a value");
      read_option_with_value(name, *next, bases);
      return true;
    }
    if (text.starts_with("-I")) {
      settings_.include_folders.push_back(locate(text.substr(2), bases));
    } else if (text.starts_with("-D")) {
      add_define({text.substr(2), word.place});
    } else if (text.starts_with("-U")) {
      settings_.macros.push_back(text);
    } else if (text.starts_with("-G") || text.starts_with("-pvalue+")) {
      add_parameter({text.substr(text[1] == 'G' ? 2 : text.find('+') + 1), word.place});
    } else if (!is_one_of(name, kIgnoredFlags)) {
      settings_.options.push_back(text);
      // Only Verilator knows which of its options take a value, so any word but an option or a file is one.
      if (next == nullptr || next->text.starts_with('-') || next->text.starts_with('+') ||
          has_verilog_extension(next->text) || is_file(locate(next->text, bases))) {
        return false;
      }
      settings_.options.push_back(next->text);
      return true;
    }
    return false;
  }

  void read_option_with_value(const std::string& name, const Word& value, const Bases& bases) {
    if (name == "v") settings_.libraries.push_back(existing_file(value, bases));
    if (name == "y") {
      settings_.libraries.push_back(locate(value.text, bases));
      settings_.include_folders.push_back(settings_.libraries.back());
    }
    if (name != "f" && name != "F") return;
    const std::string list = existing_file(value, bases);
    if (std::ranges::any_of(open_lists_, [&](const std::string& open) { return same_file(open, list); }))
      value.refuse(fmt::format("the filelist '{}' includes itself", list));
    read_list(list, name == "F");
  }

  void add_define(const Word& word) {
    if (!is_identifier(split(word.text, '=').front())) word.refuse("a define is NAME or NAME=VALUE");
    settings_.macros.push_back("-D" + word.text);
  }

  void add_parameter(const Word& word) {
    const std::string name = split(word.text, '=').front();
    if (!is_identifier(name) || word.text.size() <= name.size() + 1) word.refuse("a parameter is NAME=VALUE");
    std::erase_if(settings_.parameters, [&](const std::string& old) { return old.starts_with(name + "="); });
    settings_.parameters.push_back(word.text);
  }

  Path working_folder_;
  Strings open_lists_;
  BuildSettings settings_;
};

}  // namespace

BuildSettings read_settings(const RtlProject& project) { return SettingsReader(project).take(); }

}  // namespace heddle
