#include "testbench/tools/launch/quick_start.h"

#include <algorithm>
#include <charconv>
#include <fmt/core.h>

#include "isa/support/error.h"
#include "systemc/host/io/input_file.h"
#include "systemc/host/io/names.h"

namespace heddle {
namespace {

// The launch file's table for FILE.npy or TYPE:COUNT[:FILL], or nothing if `text` is neither.
std::optional<std::string> buffer_table(const std::string& text, std::size_t position) {
  if (file_extension(text) == ".npy") return "{file = " + toml_string(text) + "}";
  const std::vector<std::string> parts = split(text, ':');
  if (parts.size() < 2 || parts.size() > 3) return std::nullopt;
  const auto value = [](const std::string& word) {
    return TomlValue::from_option(word, "", "").is_number() ? word : toml_string(word);
  };
  std::string table = fmt::format("{{type = {}, count = {}", toml_string(parts[0]), value(parts[1]));
  if (parts.size() == 3) table += ", fill = " + value(parts[2]);
  // Two random buffers should differ.
  if (parts.size() == 3 && same_name(parts[2], "random")) table += fmt::format(", seed = {}", position);
  return table + "}";
}

// C writes floats that TOML cannot read, such as .5, 1. and 2.0f.
std::string as_toml(const std::string& text) {
  if (text.find('.') == std::string::npos) return text;
  const char* const end = text.data() + text.size() - (text.ends_with('f') || text.ends_with('F'));
  double number = 0;
  const auto [stop, error] = std::from_chars(text.data(), end, number);
  return error == std::errc{} && stop == end ? fmt::format("{:.17e}", number) : text;
}

void add_argument(const std::string& text, Case& result) {
  std::vector<TomlValue>& arguments = result.launches.front().arguments;
  const std::string origin = "--arg " + text;
  std::string name = fmt::format("arg{}", arguments.size());
  const std::size_t equals = text.find_first_of("=[{/");
  const bool named = equals != std::string::npos && text[equals] == '=';
  const std::string value = named ? trimmed(text.substr(equals + 1)) : text;
  if (named) name = trimmed(text.substr(0, equals));

  const std::optional<std::string> table =
      named && value.starts_with('{') ? value : buffer_table(value, arguments.size());
  if (!table) {
    arguments.push_back(TomlValue::from_option(as_toml(value), origin, name));
    return;
  }
  if (std::ranges::count(result.buffers, name, &BufferSpec::name)) {
    throw InputError(fmt::format("{}: error: there is already a buffer '{}'; '--arg {}' passes it again",
                                 origin, name, name));
  }
  result.buffers.push_back(read_buffer(name, TomlValue::from_option(*table, origin, name), ""));
  arguments.push_back(TomlValue::from_option(toml_string(name), origin, name));
}

}  // namespace

Extent parse_extent(std::string text, const std::string& option) {
  const std::string origin = option + " " + text;
  if (!text.starts_with("0x")) std::ranges::replace(text, 'x', ',');
  if (text.find(',') != std::string::npos && !text.starts_with('[')) text = "[" + text + "]";
  return read_extent(TomlValue::from_option(text, origin, option));
}

Case quick_case(const std::string& module, const QuickStart& launch) {
  if (launch.block.empty()) {
    throw InputError(module +
                     ": error: a kernel needs a launch\n"
                     "  note: for example, --grid 4 --block 128 --arg 512 --arg x=f32:512:iota");
  }
  Case result{.module = module};
  result.launches.push_back({.kernel = launch.kernel,
                             .place = module,
                             .grid = launch.grid.empty() ? Extent{} : parse_extent(launch.grid, "--grid"),
                             .block = parse_extent(launch.block, "--block"),
                             .shared_bytes = launch.shared_bytes.value_or(0)});
  for (const std::string& argument : launch.arguments) add_argument(argument, result);
  return result;
}

}  // namespace heddle
