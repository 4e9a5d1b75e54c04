#include "testbench/tools/sweep/result_store.h"

#include <cstdio>
#include <fmt/core.h>

#include "isa/support/error.h"
#include "systemc/host/io/input_file.h"
#include "systemc/host/io/names.h"
#include "systemc/host/io/output_file.h"
#include "systemc/host/io/toml_value.h"

namespace heddle {

ResultStore::ResultStore(std::string folder)
    : folder_(std::move(folder)), build_(digest(read_input("/proc/self/exe", UINT64_MAX))) {}

std::optional<PointResult> ResultStore::read(const Point& point) const {
  try {
    const TomlValue document = TomlValue::load(path(point, ".toml"));
    if (const TomlValue* build = document.find("build"); build && build->string() != build_)
      return std::nullopt;
    PointResult result{static_cast<int>(document.at("status").integer(0, 255)),
                       document.at("error").string()};
    for (const TomlValue& figure : document.at("figures").members())
      result.figures[figure.key()] = figure.string();
    return result;
  } catch (const InputError&) {
    return std::nullopt;  // missing, or cut short by a power failure
  }
}

void ResultStore::write(const Point& point, const PointResult& result) const {
  std::vector<std::string> figures;
  for (const auto& [name, value] : result.figures)
    figures.push_back(toml_string(name) + " = " + toml_string(value));
  write_output(path(point, ".toml"),
               fmt::format("status = {}\nerror = {}\nbuild = \"{}\"\nfigures = {{{}}}\n", result.status,
                           toml_string(result.error), build_, join(figures)));
}

void ResultStore::forget(const Point& point) const { std::remove(path(point, ".toml").c_str()); }

}  // namespace heddle
