#pragma once

#include <string>
#include <vector>

#include "testbench/tools/sweep/result_store.h"

namespace heddle {

struct SweepRow {
  const Point* point = nullptr;
  PointResult result;
};

// The names of the figures that any row has, cycles first.
std::vector<std::string> figure_names(const std::vector<SweepRow>& rows);

std::string sweep_csv(const std::vector<Axis>& axes, const std::vector<SweepRow>& rows);

// A panel for each case, with `figure` against the first axis and a line for each combination of the others.
std::string sweep_svg(const std::vector<Axis>& axes, const std::vector<SweepRow>& rows,
                      const std::string& figure);

}  // namespace heddle
