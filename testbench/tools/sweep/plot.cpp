#include <cstdlib>
#include <optional>
#include <span>

#include "systemc/host/io/names.h"
#include "testbench/tools/plot/figure.h"
#include "testbench/tools/sweep/table.h"

namespace heddle {
namespace {

std::optional<double> value_of(const SweepRow& row, const std::string& figure) {
  const auto found = row.result.figures.find(figure);
  if (row.result.status != 0 || found == row.result.figures.end()) return std::nullopt;
  return std::strtod(found->second.c_str(), nullptr);
}

// For the rows of one case, in which the first axis changes slowest.
plot::Lines lines_of(const std::vector<Axis>& axes, std::span<const SweepRow> rows,
                     const std::string& figure) {
  plot::Lines lines{.x = {.categories = {""}}, .y = {figure}};
  if (!axes.empty()) lines.x = {.label = axes.front().key, .categories = axes.front().values};
  std::vector<std::string> other_keys;
  for (std::size_t axis = 1; axis < axes.size(); ++axis) other_keys.push_back(axes[axis].key);
  lines.side_legend = join(other_keys);

  lines.series.resize(rows.size() / lines.x.categories.size());
  for (std::size_t index = 0; index < rows.size(); ++index) {
    const std::vector<std::string>& values = rows[index].point->values;
    plot::Series& series = lines.series[index % lines.series.size()];
    if (!values.empty()) series.name = join(std::vector(values.begin() + 1, values.end()));
    series.points.emplace_back(series.points.size(), value_of(rows[index], figure));
  }
  return lines;
}

}  // namespace

std::string sweep_svg(const std::vector<Axis>& axes, const std::vector<SweepRow>& rows,
                      const std::string& figure) {
  std::size_t per_case = 1;
  for (const Axis& axis : axes) per_case *= axis.values.size();
  plot::Figure drawing{.panel_width = 900, .panel_height = 300};
  for (std::size_t first = 0; first < rows.size(); first += per_case) {
    drawing.panels.push_back({rows[first].point->case_path + ": " + figure,
                              lines_of(axes, std::span(rows).subspan(first, per_case), figure)});
  }
  return plot::to_svg(drawing);
}

}  // namespace heddle
