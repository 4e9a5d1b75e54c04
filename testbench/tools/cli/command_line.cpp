#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <fmt/core.h>

#include "isa/support/error.h"
#include "systemc/host/io/names.h"
#include "testbench/tools/cli/command.h"

namespace heddle {
namespace {

using Words = std::vector<std::string>;

constexpr std::size_t kHelpColumn = 28;

void declare(CLI::App& app, const std::string& group, const Option& option) {
  const auto set = [&option](const Words& values) {
    for (const std::string& value : values) option.set(value);
    return true;
  };
  const bool positional = !option.name.starts_with('-');
  CLI::Option* declared = app.add_option(option.name, CLI::callback_t(set), option.help);
  if (option.value_name.empty() && !positional) declared->expected(0)->disable_flag_override();
  if (!positional) declared->type_name(option.value_name)->group(group);
  if (positional && option.repeats) declared->expected(1, -1)->allow_extra_args();
  declared->multi_option_policy(option.repeats ? CLI::MultiOptionPolicy::TakeAll
                                               : CLI::MultiOptionPolicy::TakeLast);
}

[[noreturn]] void refuse(const std::string& cause, const std::string& command) {
  throw InputError(fmt::format("error: {}\n  note: 'heddle {}--help' shows the usage", cause,
                               command.empty() ? "" : command + " "));
}

void take_leftovers(const Command& command, Words leftovers) {
  if (!leftovers.empty() && leftovers.front() == "--") {
    leftovers.erase(leftovers.begin());
  } else if (!leftovers.empty() && leftovers.front().starts_with('-')) {
    Words names;
    for (const OptionGroup& group : command.groups) {
      for (const Option& option : group.options) {
        if (option.name.starts_with('-')) names.push_back(option.name);
      }
    }
    const std::string name = split(leftovers.front(), '=').front();
    refuse(fmt::format("unknown option '{}'{}", name, did_you_mean(name, names)), command.name);
  }
  if (command.rest) {
    command.rest->insert(command.rest->begin(), leftovers.begin(), leftovers.end());
  } else if (!leftovers.empty()) {
    refuse(fmt::format("unexpected argument '{}'", leftovers.front()), command.name);
  }
}

const Option* find_option(const Command& command, const std::string& name) {
  for (const OptionGroup& group : command.groups) {
    const auto found = std::ranges::find(group.options, name, &Option::name);
    if (found != group.options.end() && name.starts_with('-')) return &*found;
  }
  return nullptr;
}

// CLI11 takes the word after an option for its value, whatever it is.
void refuse_missing_values(const Command& command, const Words& words) {
  for (std::size_t index = 0; index + 1 < words.size(); ++index) {
    std::string name = words[index];
    if (name == "--" || (command.rest && !name.starts_with('-'))) return;
    const bool empty_value = name.find('=') + 1 == name.size() && !name.empty();
    if (empty_value) name.pop_back();
    const Option* option = find_option(command, name);
    if (option == nullptr || option->value_name.empty()) continue;
    if (empty_value) refuse(name + " is empty", command.name);
    const std::string& value = words[++index];
    if (option->value_name == "OPTION") continue;
    const bool path = option->value_name.ends_with("FILE") || option->value_name == "DIR";
    if (!value.starts_with(path ? "-" : "--") || value == "-") continue;
    refuse(fmt::format("{} needs {}, but the option '{}' follows it{}", name, option->value_name, value,
                       path ? fmt::format("; for a path of that name write ./{}", value) : ""),
           command.name);
  }
}

int parse_and_run(const Command& command, Words words) {
  CLI::App app(command.help, "heddle " + command.name);
  app.allow_extras()->prefix_command(command.rest != nullptr)->footer(command.examples);
  app.get_formatter()->column_width(kHelpColumn);
  for (const OptionGroup& group : command.groups) {
    for (const Option& option : group.options) declare(app, group.title, option);
  }
  if (const auto mark = std::ranges::find(words, "--"); command.rest && mark != words.end()) {
    command.rest->assign(mark + 1, words.end());
    words.erase(mark, words.end());
  }
  refuse_missing_values(command, words);
  std::ranges::reverse(words);
  try {
    app.parse(words);
  } catch (const CLI::Success&) {
  } catch (const CLI::ParseError& error) {
    refuse(error.what(), command.name);
  }
  if (app.get_help_ptr()->count()) {
    fmt::print("{}", app.help());
    return kSuccess;
  }
  take_leftovers(command, app.remaining());
  return command.run();
}

std::string overview(const std::vector<Command>& commands) {
  std::string text = "Heddle: " HEDDLE_DESCRIPTION "\n\nUsage: heddle COMMAND [OPTIONS]\n\nCommands:\n";
  for (const Command& command : commands) {
    if (command.listed) text += fmt::format("  {:<12}{}\n", command.name, command.help);
  }
  return text +
         "\n'heddle COMMAND --help' lists a command's options, and 'heddle --version' prints the version.\n"
         "Exit status: 0 success; 1 a failed expectation or a mismatch between two models; 2 bad usage or "
         "input;\n"
         "3 a kernel fault, a deadlock or the cycle limit.\n";
}

}  // namespace

int dispatch(const std::vector<Command>& commands, const Words& words) {
  if (words.empty()) {
    fmt::print(stderr, "{}", overview(commands));
    return kBadInput;
  }
  const std::string& first = words.front();
  if (first == "help" && words.size() > 1) {
    Words about(words.begin() + 1, words.end());
    about.emplace_back("--help");
    return dispatch(commands, about);
  }
  if (first == "--help" || first == "-h" || first == "help" || first == "--version") {
    fmt::print("{}", first == "--version" ? "heddle " HEDDLE_VERSION "\n" : overview(commands));
    return kSuccess;
  }
  Words names;
  std::vector<Command> family;  // those whose first word it is
  const std::string pair = words.size() > 1 ? first + " " + words[1] : first;
  for (const Command& command : commands) {
    if (command.name == first) return parse_and_run(command, Words(words.begin() + 1, words.end()));
    if (command.name == pair) return parse_and_run(command, Words(words.begin() + 2, words.end()));
    if (command.name.starts_with(first + " ")) family.push_back(command);
    if (command.listed) names.push_back(command.name);
  }
  if (!family.empty() && (words.size() == 1 || words[1] == "--help" || words[1] == "-h"))
    return dispatch(family, Words(words.begin() + 1, words.end()));
  const std::string& unknown = family.empty() ? first : pair;
  refuse(fmt::format("unknown command '{}'{}", unknown, did_you_mean(unknown, names)), "");
}

}  // namespace heddle
