#include "isa/ptx/parser.h"

#include <array>
#include <cerrno>
#include <charconv>
#include <cstdio>
#include <cstring>
#include <fmt/core.h>
#include <unordered_map>
#include <utility>

#include "isa/machine/float_environment.h"
#include "isa/ptx/constant.h"
#include "isa/ptx/lexer.h"
#include "isa/ptx/operand.h"
#include "isa/ptx/variable.h"

namespace heddle::ptx {
namespace {

using Kind = Token::Kind;
using NameIndex = std::unordered_map<std::string_view, std::size_t>;

constexpr std::uint32_t kOldestVersion = 14;

// The .loc directives of a module, each with the one that it was inlined at.
class Locations {
 public:
  using Place = std::array<std::uint32_t, 3>;  // file, line, column

  Locations() : locations_(1) {}

  void add(Place place, std::optional<Place> inlined_at) {
    Location location{.source = {place[0], place[1]}};
    if (inlined_at) {
      const auto caller = latest_.find(*inlined_at);
      location.caller = caller == latest_.end() ? locations_.size() : caller->second;
      if (caller == latest_.end()) locations_.push_back({.source = {(*inlined_at)[0], (*inlined_at)[1]}});
    }
    latest_[place] = locations_.size();
    locations_.push_back(location);
  }
  void forget() { locations_.emplace_back(); }
  void mark_instruction() { uses_.push_back(locations_.size() - 1); }

  // Code that was inlined from a toolkit's header gets the line that called it: that is the one that a user
  // can change. The files' names come last in a module, so this waits for its end.
  void resolve(const std::map<std::uint32_t, std::string>& files) {
    for (Location& location : locations_) {
      const auto file = files.find(location.source.file);
      if (location.caller != 0 && file != files.end() &&
          file->second.find("/include/") != std::string::npos) {
        location.source = locations_[location.caller].source;
      }
    }
  }
  SourceLine of_instruction(std::size_t index) const { return locations_[uses_[index]].source; }
  std::size_t instructions() const { return uses_.size(); }

 private:
  struct Location {
    SourceLine source;
    std::size_t caller = 0;
  };
  std::vector<Location> locations_;
  std::map<Place, std::size_t> latest_;
  std::vector<std::size_t> uses_;
};

class Parser {
 public:
  explicit Parser(Module& module) : module_(module), lexer_(module), variables_(lexer_, module) {}

  void parse_module() {
    parse_version();
    parse_target();
    while (!lexer_.at(Kind::kEnd)) parse_module_statement();
    locations_.resolve(module_.source_files);
    for (auto [function, instruction] : first_instructions_) {
      for (Instruction& each : module_.functions[function].body) {
        each.source = locations_.of_instruction(instruction++);
      }
    }
  }

 private:
  void parse_version() {
    if (!lexer_.accept(".version")) lexer_.fail_expecting("'.version', with which a PTX module starts");
    const std::string_view text = lexer_.peek().text;
    const char* end = text.data() + text.size();
    std::uint8_t major = 0;
    const char* dot = std::from_chars(text.data(), end, major).ptr;
    if (major == 0 || end - dot != 2 || dot[0] != '.' || dot[1] < '0' || dot[1] > '9') {
      lexer_.fail_expecting("a version such as 8.0");
    }
    module_.version = major * 10 + (dot[1] - '0');
    if (module_.version < kOldestVersion)
      lexer_.fail(lexer_.peek().position, "PTX older than version 1.4 is not supported");
    lexer_.take();
  }

  void parse_target() {
    if (!lexer_.at(".target")) lexer_.fail_expecting("'.target', which follows '.version'");
    while (lexer_.accept(".target")) {
      do {
        const std::string_view name = lexer_.expect(Kind::kName, "a target such as sm_90").text;
        module_.targets.push_back(name);
        if (!name.starts_with("sm_") && !name.starts_with("compute_")) continue;
        const char* end = name.data() + name.size();
        module_.architecture_specific =
            std::from_chars(name.data() + name.find('_') + 1, end, module_.architecture).ptr != end;
      } while (lexer_.accept(","));
    }
    if (module_.architecture == 0)
      lexer_.fail(lexer_.previous().position, "the target names no architecture, such as sm_90");
    if (!lexer_.accept(".address_size")) return;
    if (lexer_.at("32")) {
      lexer_.fail(lexer_.peek().position, "32-bit addresses are not supported; compile for a 64-bit target");
    }
    lexer_.expect("64");
  }

  void parse_module_statement() {
    if (parse_debug_directive()) return;
    if (lexer_.at(".pragma")) {
      parse_pragma(0);
    } else if (lexer_.at(".alias")) {
      parse_alias();
    } else {
      const Linkage linkage = parse_linkage();
      if (lexer_.at(".entry") || lexer_.at(".func")) return parse_function(linkage);
      if (!variables_.at_declaration())
        lexer_.fail_expecting("a kernel, a function, a variable or a directive");
      for (Variable& variable : variables_.parse_declaration(linkage)) add_variable(std::move(variable));
    }
  }

  std::vector<std::string_view> parse_target_list() {
    std::vector<std::string_view> names;
    do {
      const Token name = lexer_.expect(Kind::kName, "a target");
      if (!lexer_.accept("<")) {
        names.push_back(name.text);
        continue;
      }
      for (const std::string_view each :
           variables_.number(name.text, parse_count(lexer_, "a number of labels"), name.position))
        names.push_back(each);
      lexer_.expect(">");
    } while (lexer_.accept(","));
    return names;
  }

  Linkage parse_linkage() {
    if (lexer_.accept(".visible")) return Linkage::kVisible;
    if (lexer_.accept(".extern")) return Linkage::kExtern;
    if (lexer_.accept(".weak")) return Linkage::kWeak;
    return lexer_.accept(".common") ? Linkage::kCommon : Linkage::kInternal;
  }

  void parse_alias() {
    Alias alias{.position = lexer_.take().position};
    alias.name = lexer_.expect(Kind::kName, "a function's name").text;
    lexer_.expect(",");
    alias.target = lexer_.expect(Kind::kName, "a function's name").text;
    lexer_.expect(";");
    module_.aliases.push_back(alias);
  }

  std::vector<Pragma> parse_pragma(std::size_t next_instruction) {
    lexer_.take();
    std::vector<Pragma> pragmas;
    do {
      const std::string_view text = lexer_.expect(Kind::kString, "a string").text;
      pragmas.push_back({text.substr(1, text.size() - 2), static_cast<std::uint32_t>(next_instruction)});
    } while (lexer_.accept(","));
    lexer_.expect(";");
    return pragmas;
  }

  bool parse_debug_directive() {
    if (lexer_.accept(".loc")) {
      parse_location();
    } else if (lexer_.accept(".file")) {
      parse_source_file();
    } else if (lexer_.accept(".section")) {
      skip_section();
    } else {
      return false;
    }
    return true;
  }

  Locations::Place parse_place() {
    Locations::Place place{};
    place[0] = parse_count(lexer_, "a file's number");
    place[1] = parse_count(lexer_, "a line's number");
    place[2] = parse_count(lexer_, "a column's number");
    return place;
  }

  void parse_location() {
    const Locations::Place place = parse_place();
    std::optional<Locations::Place> inlined_at;
    while (lexer_.accept(",")) {
      if (lexer_.accept("inlined_at")) {
        inlined_at = parse_place();
        continue;
      }
      lexer_.expect("function_name");
      if (!lexer_.accept(".debug_str")) lexer_.expect(Kind::kName, "a label");
      parse_offset(lexer_);
    }
    locations_.add(place, inlined_at);
  }

  void parse_source_file() {
    const std::uint32_t number = parse_count(lexer_, "a file's number");
    std::string path = unquote(lexer_.expect(Kind::kString, "a file's name").text);
    if (lexer_.at(Kind::kString)) {  // clang gives the folder first
      const std::string name = unquote(lexer_.take().text);
      path = name.starts_with('/') ? name : path + "/" + name;
    }
    while (lexer_.accept(",")) parse_integer(lexer_);  // a time stamp and a size
    module_.source_files[number] = std::move(path);
  }

  void skip_section() {
    const Position position = lexer_.previous().position;
    lexer_.expect(Kind::kDirective, "a section's name");
    while (lexer_.at(Kind::kDirective)) lexer_.take();
    lexer_.expect("{");
    while (!lexer_.accept("}")) {
      if (lexer_.take().kind == Kind::kEnd) lexer_.fail(position, "this section has no end");
    }
  }

  [[noreturn]] void fail_twice(std::string_view name, Position position, std::size_t first_line) const {
    lexer_.fail(position, fmt::format("{} is already defined, on line {}", quoted(name), first_line));
  }

  [[noreturn]] void fail_unlike(std::string_view name, Position position, std::size_t first_line) const {
    lexer_.fail(position,
                fmt::format("{} differs from its declaration on line {}", quoted(name), first_line));
  }

  void add_variable(Variable variable) {
    if (const auto function = function_index_.find(variable.name); function != function_index_.end()) {
      fail_twice(variable.name, variable.position, module_.functions[function->second].position.line);
    }
    const auto [entry, is_new] = variable_index_.try_emplace(variable.name, module_.variables.size());
    if (is_new) return module_.variables.push_back(std::move(variable));
    Variable& earlier = module_.variables[entry->second];
    if (earlier.linkage != Linkage::kExtern && variable.linkage != Linkage::kExtern) {
      fail_twice(variable.name, variable.position, earlier.position.line);
    }
    if (earlier.type != variable.type || variable.linkage == Linkage::kInternal ||
        earlier.is_array != variable.is_array ||
        (earlier.bytes() != variable.bytes() && earlier.elements != 0 && variable.elements != 0)) {
      fail_unlike(variable.name, variable.position, earlier.position.line);
    }
    if (earlier.space != variable.space) {
      lexer_.fail(
          variable.position,
          fmt::format("{} is in another state space on line {}; variables of two spaces are not supported",
                      quoted(variable.name), earlier.position.line));
    }
    variable.declared = earlier.declared;
    if (variable.linkage != Linkage::kExtern) earlier = std::move(variable);
  }

  // Returns its index in the module.
  std::size_t add_function(Function function) {
    if (const auto variable = variable_index_.find(function.name); variable != variable_index_.end()) {
      fail_twice(function.name, function.position, module_.variables[variable->second].position.line);
    }
    const auto [entry, is_new] = function_index_.try_emplace(function.name, module_.functions.size());
    if (is_new) {
      module_.functions.push_back(std::move(function));
      return entry->second;
    }
    Function& earlier = module_.functions[entry->second];
    if (earlier.defined) fail_twice(function.name, function.position, earlier.position.line);
    const bool inherits_linkage =
        function.linkage == Linkage::kInternal && earlier.linkage != Linkage::kExtern;
    if (earlier.is_kernel != function.is_kernel ||
        (earlier.linkage != function.linkage && !inherits_linkage) ||
        !same_signature(earlier.parameters, function.parameters) ||
        !same_signature(earlier.results, function.results)) {
      fail_unlike(function.name, function.position, earlier.position.line);
    }
    function.declared = earlier.declared;
    earlier = std::move(function);
    return entry->second;
  }

  void parse_function(Linkage linkage) {
    Function function{.is_kernel = lexer_.take().text == ".entry", .linkage = linkage};
    variables_.parse_attributes();
    if (!function.is_kernel && lexer_.at("(")) function.results = variables_.parse_parameters();
    const Token name = lexer_.expect(Kind::kName, "a name");
    function.name = name.text;
    function.position = function.declared = name.position;
    if (lexer_.at("(")) function.parameters = variables_.parse_parameters();
    parse_function_directives(function);
    if (!lexer_.at("{")) {
      // nvcc writes some declarations with no semicolon.
      if (!lexer_.accept(";") && !lexer_.at(Kind::kDirective)) lexer_.fail_expecting("'{' or ';'");
      add_function(std::move(function));
      return;
    }
    function.defined = true;
    const std::size_t first_instruction = locations_.instructions();
    locations_.forget();
    parse_scope(function, std::nullopt);
    first_instructions_.emplace_back(add_function(std::move(function)), first_instruction);
  }

  bool at_function_directive() const {
    for (const std::string_view name :
         {".maxnreg", ".maxntid", ".reqntid", ".minnctapersm", ".maxnctapersm", ".noreturn",
          ".explicitcluster", ".reqnctapercluster", ".maxclusterrank", ".blocksareclusters", ".abi_preserve",
          ".abi_preserve_control"}) {
      if (lexer_.at(name)) return true;
    }
    return false;
  }

  Directive parse_function_directive() {
    const Token name = lexer_.take();
    Directive directive{.name = name.text.substr(1), .position = name.position};
    if (name.text == ".noreturn" || name.text == ".explicitcluster" || name.text == ".blocksareclusters") {
      return directive;
    }
    do {
      directive.values.push_back(parse_count(lexer_, "a number"));
    } while (lexer_.accept(","));
    return directive;
  }

  void parse_function_directives(Function& function) {
    while (true) {
      if (at_function_directive()) {
        function.directives.push_back(parse_function_directive());
      } else if (lexer_.at(".pragma")) {
        for (const Pragma& pragma : parse_pragma(0)) function.pragmas.push_back(pragma);
      } else {
        return;
      }
    }
  }

  void parse_scope(Function& function, std::optional<std::uint32_t> parent) {
    const Lexer::Nested nested(lexer_);
    const Position opening = lexer_.take().position;
    const auto scope = static_cast<std::uint32_t>(function.scopes.size());
    function.scopes.push_back({.parent = parent});
    while (!lexer_.accept("}")) {
      if (lexer_.at(Kind::kEnd)) lexer_.fail(opening, "this '{' has no '}'");
      parse_statement(function, scope);
    }
  }

  void parse_statement(Function& function, std::uint32_t scope) {
    if (lexer_.at(Kind::kName) && lexer_.peek_second().text == ":") {
      const Token name = lexer_.take();
      lexer_.take();
      parse_labelled(name, function.scopes[scope], function.body.size());
    } else if (lexer_.at(Kind::kName) || lexer_.at("@")) {
      function.body.push_back(parse_instruction(lexer_));
      function.body.back().scope = scope;
      locations_.mark_instruction();
    } else if (lexer_.at("{")) {
      parse_scope(function, scope);
    } else if (lexer_.at(".pragma")) {
      for (const Pragma& pragma : parse_pragma(function.body.size())) function.pragmas.push_back(pragma);
    } else if (!parse_debug_directive()) {
      if (!variables_.at_declaration()) lexer_.fail_expecting("an instruction, a label or a declaration");
      for (Variable& variable : variables_.parse_declaration(Linkage::kInternal)) {
        function.scopes[scope].variables.push_back(std::move(variable));
      }
    }
  }

  void parse_labelled(const Token& name, Scope& scope, std::size_t next_instruction) {
    if (lexer_.accept(".branchtargets") || lexer_.accept(".calltargets")) {
      scope.target_lists.push_back({name.text, parse_target_list(), name.position});
      return lexer_.expect(";");
    }
    if (!lexer_.accept(".callprototype")) {
      return scope.labels.push_back({name.text, static_cast<std::uint32_t>(next_instruction), name.position});
    }
    Prototype& prototype =
        scope.prototypes.emplace_back(Prototype{.name = name.text, .position = name.position});
    if (lexer_.at("(")) prototype.results = variables_.parse_parameters();
    lexer_.expect("_");
    if (lexer_.at("(")) prototype.parameters = variables_.parse_parameters();
    while (at_function_directive()) parse_function_directive();
    lexer_.expect(";");
  }

  Module& module_;
  Lexer lexer_;
  VariableParser variables_;
  Locations locations_;
  NameIndex variable_index_, function_index_;
  std::vector<std::pair<std::size_t, std::size_t>> first_instructions_;  // of each function, in the module
};

InputError too_large(const std::string& file) {
  return InputError(fmt::format("{}: error: a module may have at most {} bytes", file, kMaxModuleBytes));
}

}  // namespace

InputError Module::error(Position position, std::string_view message) const {
  return InputError(fmt::format("{}:{}:{}: error: {}", file, position.line, position.column, message));
}

Module parse(std::string text, std::string file) {
  if (text.size() > kMaxModuleBytes) throw too_large(file);
  const FloatEnvironment environment;  // for constant expressions
  Module module{.file = std::move(file), .text = std::make_shared<const std::string>(std::move(text))};
  Parser(module).parse_module();
  return module;
}

Module parse_file(const std::string& path) {
  const auto unreadable = [&] {
    return InputError(fmt::format("{}: error: cannot read this file: {}", path, std::strerror(errno)));
  };
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "rb"), &std::fclose);
  if (!file) throw unreadable();
  std::string text;
  std::array<char, 1 << 16> chunk{};
  while (const std::size_t count = std::fread(chunk.data(), 1, chunk.size(), file.get())) {
    text.append(chunk.data(), count);
    if (text.size() > kMaxModuleBytes) throw too_large(path);
  }
  if (std::ferror(file.get()) != 0) throw unreadable();
  return parse(std::move(text), path);
}

}  // namespace heddle::ptx
