#include "testbench/tools/plot/scale.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <fmt/core.h>

#include "isa/support/error.h"

namespace heddle::plot {

std::string brief(double value) {
  struct Unit {
    double least, size;
    char suffix;
  };
  constexpr std::array<Unit, 4> kUnits{
      {{999.5e9, 1e12, 'T'}, {999.5e6, 1e9, 'G'}, {999.5e3, 1e6, 'M'}, {1e4, 1e3, 'k'}}};
  for (const auto& [least, size, suffix] : kUnits) {
    if (value >= least) return fmt::format("{:.3g}{}", value / size, suffix);
  }
  if (value < 100) return fmt::format("{:.3g}", value);
  std::string digits = fmt::format("{:.0f}", value);
  return digits.size() > 3 ? digits.insert(digits.size() - 3, ",") : digits;
}

Scale::Scale(const Axis& axis, const std::vector<double>& values, double start, double end)
    : start_(start), end_(end) {
  if (!axis.categories.empty()) {
    span_categories(axis.categories);
  } else if (axis.ticks.size() > 1) {
    for (const double tick : axis.ticks) add_tick(tick);
    low_ = axis.ticks.front();
    high_ = axis.ticks.back();
  } else if (axis.base > 1 && !values.empty()) {
    const auto is_positive = [](double value) { return value > 0; };
    if (!std::ranges::all_of(values, is_positive))
      throw InputError(fmt::format("error: the logarithmic axis '{}' needs values above 0", axis.label));
    base_ = axis.base;
    span_powers(values);
  } else {
    span_from_zero(values);
  }
}

void Scale::span_categories(const std::vector<std::string>& categories) {
  constexpr std::size_t kMostLabels = 12;
  for (std::size_t index = 0; index < categories.size(); index += (categories.size() - 1) / kMostLabels + 1)
    ticks_.push_back({static_cast<double>(index), categories[index]});
  low_ = -0.5;
  high_ = static_cast<double>(categories.size()) - 0.5;
}

void Scale::span_powers(const std::vector<double>& values) {
  constexpr double kRounding = 1e-9;
  constexpr int kMostSteps = 7;
  const auto [least, most] = std::ranges::minmax(values);
  const int low = static_cast<int>(std::floor(stretched(least) + kRounding));
  const int high = std::max(low + 1, static_cast<int>(std::ceil(stretched(most) - kRounding)));
  for (int power = low; power <= high; power += (high - low - 1) / kMostSteps + 1)
    add_tick(std::pow(base_, power));
  low_ = low;
  high_ = high;
}

void Scale::span_from_zero(const std::vector<double>& values) {
  constexpr int kMostSteps = 5;
  double most = values.empty() ? 0 : std::ranges::max(values);
  if (most <= 0) most = 1;
  const double power = std::pow(10, std::floor(std::log10(most / kMostSteps)));
  double step = 10 * power;
  for (const double factor : {5, 4, 2, 1}) {
    if (most <= kMostSteps * power * factor) step = power * factor;
  }
  for (int index = 0; index <= std::ceil(most / step); ++index) add_tick(step * index);
  high_ = ticks_.back().value;
}

double Scale::stretched(double value) const { return base_ == 0 ? value : std::log(value) / std::log(base_); }

double Scale::operator()(double value) const {
  return start_ + (end_ - start_) * (stretched(value) - low_) / (high_ - low_);
}

}  // namespace heddle::plot
