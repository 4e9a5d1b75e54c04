#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "isa/support/error.h"
#include "testbench/tools/plot/figure.h"

namespace heddle::plot {
namespace {

// The order of an object's keys is that of the legend.
using Json = nlohmann::ordered_json;

std::vector<Series> series_of(const Json& json) {
  std::vector<Series> all;
  for (const auto& [name, points] : json.items()) {
    Series& series = all.emplace_back(Series{name});
    for (const Json& point : points)
      series.points.emplace_back(point.at(0).get<double>(), point.at(1).get<double>());
  }
  return all;
}

Axis axis_of(const Json& json, const std::string& name) {
  return {json.at(name + "_label"), json.at(name + "_base"),
          json.value(name + "_ticks", std::vector<double>{})};
}

Bars bars_of(const Json& json) {
  Bars bars{json.at("unit")};
  for (const auto& [name, value] : json.at("values").items())
    bars.values.emplace_back(name, value.get<double>());
  return bars;
}

Spans spans_of(const Json& json) {
  Spans spans{.x_label = json.at("x_label"), .ticks = json.at("ticks")};
  for (const auto& [name, rows] : json.at("groups").items()) {
    std::vector<Spans::Row>& group = spans.groups.emplace_back(name, std::vector<Spans::Row>{}).second;
    for (const Json& row : rows) {
      group.emplace_back();
      for (const Json& span : row) group.back().push_back({span.at(0), span.at(1), span.at(2)});
    }
  }
  return spans;
}

Panel panel_of(const Json& json) {
  const std::string kind = json.at("kind"), title = json.at("title");
  if (kind == "Bars") return {title, bars_of(json)};
  if (kind == "Spans") return {title, spans_of(json)};
  if (kind != "Lines")
    throw InputError(fmt::format("error: a panel is Lines, Bars or Spans, not '{}'", kind));
  return {title, Lines{axis_of(json, "x"), axis_of(json, "y"), series_of(json.at("series")),
                       series_of(json.at("guides")), json.at("joined")}};
}

}  // namespace

Figure figure_from_json(std::string_view json) {
  Figure figure;
  try {
    for (const Json& panel : Json::parse(json)) figure.panels.push_back(panel_of(panel));
  } catch (const Json::exception& error) {
    throw InputError(fmt::format("error: this is not a list of panels: {}", error.what()));
  }
  figure.columns = figure.panels.size() == 2 || figure.panels.size() == 4 ? 2 : 3;
  return figure;
}

}  // namespace heddle::plot
