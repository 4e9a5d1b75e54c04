#pragma once

#include <string>
#include <vector>

#include "testbench/tools/plot/figure.h"

namespace heddle::plot {

// Three digits and a suffix, as in "12.5k".
std::string brief(double value);

// Places an axis's values between two coordinates, and chooses ticks that span them.
class Scale {
 public:
  struct Tick {
    double value;
    std::string label;
  };

  Scale(const Axis& axis, const std::vector<double>& values, double start, double end);

  const std::vector<Tick>& ticks() const { return ticks_; }
  double operator()(double value) const;

 private:
  void span_categories(const std::vector<std::string>& categories);
  void span_powers(const std::vector<double>& values);
  void span_from_zero(const std::vector<double>& values);
  void add_tick(double value) { ticks_.push_back({value, brief(value)}); }
  double stretched(double value) const;

  double start_, end_;
  double base_ = 0, low_ = 0, high_ = 1;  // on a logarithmic scale, the ends are exponents
  std::vector<Tick> ticks_;
};

}  // namespace heddle::plot
