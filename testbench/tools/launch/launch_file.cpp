#include "testbench/tools/launch/launch_file.h"

#include <algorithm>
#include <cfloat>
#include <charconv>
#include <cmath>
#include <fmt/core.h>
#include <map>

#include "isa/support/bits.h"
#include "systemc/host/io/input_file.h"
#include "systemc/host/io/names.h"

namespace heddle {
namespace {

using Kind = TomlValue::Kind;

constexpr std::int64_t kFormat = 1;
constexpr std::int64_t kMaxCount = std::int64_t{1} << 40;
constexpr std::size_t kMaxNameBytes = 240;

void refuse(const TomlValue& table, const std::vector<std::string>& keys, std::string_view reason) {
  for (const std::string& key : keys) {
    if (const TomlValue* value = table.find(key)) value->fail(fmt::format("'{}' {}", value->name(), reason));
  }
}

std::string read_path(const TomlValue& value, const std::string& file) {
  std::string written = value.string();
  if (!path_exists(path_beside(file, written)))
    std::ranges::replace(written, '\\', '/');  // as Windows writes it
  const std::string path = path_beside(file, written);
  if (!path_exists(path)) value.fail(fmt::format("the file '{}' does not exist", path));
  if (!is_file(path)) value.fail(fmt::format("'{}' is not a regular file", path));
  return path;
}

// --save makes a file of this name.
void check_name(const std::string& name, const TomlValue& table) {
  const auto unsafe = [](unsigned char letter) { return letter < ' ' || letter == '/' || letter == '\\'; };
  if (!name.empty() && name.size() <= kMaxNameBytes && std::ranges::none_of(name, unsafe)) return;
  table.fail(fmt::format("{} cannot name a buffer: use 1 to {} bytes, without slashes or control characters",
                         toml_string(name), kMaxNameBytes));
}

void read_range(const TomlValue& range, ElementType type, Fill& fill) {
  const std::vector<const TomlValue*> ends = range.items();
  if (ends.size() != 2) range.fail(fmt::format("'{}' must be [low, high]", range.name()));
  if (is_float(type)) {
    for (const TomlValue* end : ends) element_bits(type, *end);
    fill.low = ends[0]->number(-DBL_MAX / 2, DBL_MAX / 2);
    fill.high = ends[1]->number(fill.low, DBL_MAX / 2);
    return;
  }
  const bool is_signed = name_of(type).front() == 's';
  const unsigned width = 8 * size_of(type) - is_signed;
  const std::int64_t least = is_signed ? static_cast<std::int64_t>(~low_bits(width)) : 0;
  const std::int64_t beyond = width >= 63 ? INT64_MAX : static_cast<std::int64_t>(bit(width));
  const std::int64_t low = ends[0]->integer(least, beyond - 1);
  fill.bits = low;
  fill.span = static_cast<std::uint64_t>(ends[1]->integer(low + 1, beyond)) - fill.bits;
}

Fill read_fill(const TomlValue& table, ElementType type) {
  Fill fill;
  if (const TomlValue* value = table.find("fill"); value && value->is(Kind::kString)) {
    fill.kind = static_cast<Fill::Kind>(value->choice({"iota", "random", "none"}));
  } else if (value) {
    fill.bits = element_bits(type, *value);
  }
  if (fill.kind != Fill::Kind::kRandom) refuse(table, {"seed", "range"}, "needs fill = \"random\"");
  if (const TomlValue* seed = table.find("seed")) fill.seed = seed->integer();
  if (const TomlValue* range = table.find("range")) read_range(*range, type, fill);
  return fill;
}

ElementType read_type(const TomlValue& value) {
  // C's, NumPy's and Rust's names look nothing like PTX's, or like the wrong one.
  static const TomlValue::Hints kHints = {
      {"char", "s8"},     {"byte", "u8"},     {"uchar", "u8"},    {"bool", "u8"},      {"short", "s16"},
      {"ushort", "u16"},  {"int", "s32"},     {"uint", "u32"},    {"unsigned", "u32"}, {"long", "s64"},
      {"ulong", "u64"},   {"size_t", "u64"},  {"half", "f16"},    {"float", "f32"},    {"double", "f64"},
      {"int8", "s8"},     {"int16", "s16"},   {"int32", "s32"},   {"int64", "s64"},    {"int8_t", "s8"},
      {"int16_t", "s16"}, {"int32_t", "s32"}, {"int64_t", "s64"}, {"i8", "s8"},        {"i16", "s16"},
      {"i32", "s32"},     {"i64", "s64"}};
  return static_cast<ElementType>(value.choice(element_type_names(), kHints));
}

void read_data(const TomlValue& table, const std::string& path, BufferSpec& buffer) {
  refuse(table, {"fill", "seed", "range"}, "cannot go with 'file'");
  buffer.data = load_npy(path);
  buffer.file = path;
  buffer.type = buffer.data->type;
  buffer.count = buffer.data->count();
  if (const TomlValue* type = table.find("type"); type && read_type(*type) != buffer.type) {
    type->fail(
        fmt::format("'{}' is {}, but {} holds {}", type->name(), type->string(), path, name_of(buffer.type)));
  }
  if (const TomlValue* count = table.find("count");
      count && std::uint64_t(count->integer(0)) != buffer.count) {
    count->fail(fmt::format("'{}' is {}, but {} holds {} elements", count->name(), count->integer(), path,
                            *buffer.count));
  }
}

LaunchSpec read_launch(const TomlValue& table) {
  table.allow_only(
      {"kernel", "grid", "block", "cluster", "shared_bytes", "cooperative", "dependent", "args"});
  LaunchSpec launch{
      .place = table.place(), .grid = read_extent(table.at("grid")), .block = read_extent(table.at("block"))};
  if (const TomlValue* kernel = table.find("kernel")) launch.kernel = kernel->string();
  if (const TomlValue* bytes = table.find("shared_bytes")) launch.shared_bytes = bytes->integer(0, INT32_MAX);
  if (const TomlValue* cooperative = table.find("cooperative")) launch.cooperative = cooperative->boolean();
  if (const TomlValue* cluster = table.find("cluster")) launch.cluster = read_extent(*cluster);
  if (const TomlValue* dependent = table.find("dependent")) launch.dependent = dependent->boolean();
  if (const TomlValue* arguments = table.find("args")) {
    for (const TomlValue* argument : arguments->items()) launch.arguments.push_back(*argument);
  }
  return launch;
}

std::uint32_t read_crc32(const TomlValue& value) {
  std::string digits = lower_case(value.string());
  if (digits.starts_with("0x")) digits.erase(0, 2);
  std::uint32_t crc = 0;
  const char* end = digits.data() + digits.size();
  if (digits.size() != 8 || std::from_chars(digits.data(), end, crc, 16).ptr != end) {
    value.fail(fmt::format("'{}' must be eight hex digits, such as \"71c8a487\"", value.name()));
  }
  return crc;
}

Expectation read_expectation(const TomlValue& table, const std::string& file) {
  table.allow_only({"file", "crc32", "rtol", "atol"});
  Expectation expectation{.name = table.key(), .place = table.place()};
  if (const TomlValue* crc = table.find("crc32")) {
    refuse(table, {"file", "rtol", "atol"}, "cannot go with 'crc32'");
    expectation.crc32 = read_crc32(*crc);
    return expectation;
  }
  if (!table.find("file")) table.fail(fmt::format("'{}' needs the key 'file' or 'crc32'", table.name()));
  expectation.file = read_path(table.at("file"), file);
  expectation.data = load_npy(expectation.file);
  const TomlValue *relative = table.find("rtol"), *absolute = table.find("atol");
  if (relative || absolute) {
    expectation.tolerance = {relative ? relative->number(0, DBL_MAX) : 0,
                             absolute ? absolute->number(0, DBL_MAX) : 0};
  }
  return expectation;
}

const std::vector<TomlValue>& members_of(const TomlValue& document, std::string_view key) {
  static const std::vector<TomlValue> none;
  const TomlValue* table = document.find(key);
  return table ? table->members() : none;
}

}  // namespace

BufferSpec read_buffer(const std::string& name, const TomlValue& table, const std::string& file,
                       bool symbol) {
  table.allow_only({"type", "count", "file", "fill", "seed", "range"});
  check_name(name, table);
  BufferSpec buffer{.name = name, .place = table.place(), .symbol = symbol};
  if (const TomlValue* path = table.find("file")) {
    read_data(table, read_path(*path, file), buffer);
    return buffer;
  }
  buffer.type = read_type(table.at("type"));
  if (!symbol || table.find("count")) buffer.count = table.at("count").integer(0, kMaxCount);
  buffer.fill = read_fill(table, buffer.type);
  return buffer;
}

Extent read_extent(const TomlValue& value) {
  const std::vector<const TomlValue*> items = value.items();
  if (items.empty() || items.size() > 3)
    value.fail(fmt::format("'{}' must have one to three dimensions", value.name()));
  const auto dimension = [&](std::size_t axis) {
    return static_cast<std::uint32_t>(axis < items.size() ? items[axis]->integer(1, INT32_MAX) : 1);
  };
  return {dimension(0), dimension(1), dimension(2)};
}

Case read_case(const TomlValue& document, const std::string& file) {
  document.check_format(kFormat);
  document.allow_only({"format", "module", "buffers", "symbols", "launch", "expect"});
  Case result{.module = read_path(document.at("module"), file)};

  std::map<std::string, std::string> places;
  for (const bool symbol : {false, true}) {
    for (const TomlValue& table : members_of(document, symbol ? "symbols" : "buffers")) {
      if (const auto [first, fresh] = places.emplace(table.key(), table.place()); !fresh) {
        table.fail(fmt::format("'{}' is also the name of the buffer at {}", table.key(), first->second));
      }
      result.buffers.push_back(read_buffer(table.key(), table, file, symbol));
    }
  }
  for (const TomlValue* table : document.at("launch").items()) result.launches.push_back(read_launch(*table));
  if (result.launches.empty()) document.at("launch").fail("there is no launch");
  for (const TomlValue& table : members_of(document, "expect")) {
    result.expectations.push_back(read_expectation(table, file));
  }
  return result;
}

std::string launch_file_at(const std::string& path) {
  return is_folder(path) ? path + (path.ends_with('/') ? "" : "/") + "case.toml" : path;
}

Case load_case(const std::string& path) {
  const std::string file = launch_file_at(path);
  return read_case(TomlValue::load(file), file);
}

}  // namespace heddle
