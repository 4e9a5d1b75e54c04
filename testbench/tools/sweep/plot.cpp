#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <fmt/core.h>
#include <optional>
#include <span>

#include "systemc/host/io/names.h"
#include "testbench/tools/sweep/table.h"

namespace heddle {
namespace {

constexpr int kWidth = 900, kPanelHeight = 300, kLeft = 90, kRight = 600, kTop = 40, kBottom = 250;
constexpr int kLegendStep = 17;
constexpr std::size_t kMaxLabels = 12, kMaxLegendRows = 13;
// Okabe and Ito's colours, which colour-blind readers can tell apart.
constexpr const char* kColours[] = {"#0072b2", "#d55e00", "#009e73", "#cc79a7",
                                    "#e69f00", "#56b4e9", "#000000"};
constexpr const char* kDashes[] = {"none", "7 3", "2 3"};

std::string label(double x, double y, std::string_view anchor, std::string_view text,
                  std::string_view more = "") {
  std::string escaped;
  for (const unsigned char letter : text) {
    if (letter == '<' || letter == '>' || letter == '&') {
      escaped += fmt::format("&#{};", +letter);
    } else {
      escaped += letter < ' ' ? ' ' : static_cast<char>(letter);
    }
  }
  return fmt::format("<text x='{:.1f}' y='{:.1f}' text-anchor='{}'{}>{}</text>\n", x, y, anchor, more,
                     escaped);
}

std::optional<double> value_of(const SweepRow& row, const std::string& figure) {
  const auto found = row.result.figures.find(figure);
  if (row.result.status != 0 || found == row.result.figures.end()) return std::nullopt;
  return std::strtod(found->second.c_str(), nullptr);
}

// 1, 2 or 5 times a power of ten, which divides `top` into at most five steps.
double tick_step(double top) {
  const double power = std::pow(10, std::floor(std::log10(top / 5)));
  for (const double factor : {1, 2, 5}) {
    if (5 * factor * power >= top) return factor * power;
  }
  return 10 * power;
}

// The rows of one case: the first axis changes slowest.
class Panel {
 public:
  Panel(const std::vector<Axis>& axes, std::span<const SweepRow> rows, const std::string& figure)
      : axes_(axes),
        rows_(rows),
        figure_(figure),
        columns_(axes.empty() ? 1 : axes.front().values.size()),
        lines_(rows.size() / columns_) {
    double top = 0;
    for (const SweepRow& row : rows) top = std::max(top, value_of(row, figure).value_or(0));
    step_ = top > 0 ? tick_step(top) : 1;
    ticks_ = std::max(1, static_cast<int>(std::ceil(top / step_)));
  }

  std::string svg() const {
    std::string text = label(kLeft, kTop - 16, "start", rows_.front().point->case_path + ": " + figure_,
                             " font-weight='bold'");
    for (int tick = 0; tick <= ticks_; ++tick) {
      text += fmt::format("<path d='M{} {:.1f}H{}' stroke='{}'/>\n", kLeft, y_of(tick * step_), kRight,
                          tick ? "#ddd" : "#444");
      text += label(kLeft - 8, y_of(tick * step_) + 4, "end", fmt::format("{:.10g}", tick * step_));
    }
    for (std::size_t column = 0; column < columns_ && !axes_.empty();
         column += (columns_ - 1) / kMaxLabels + 1) {
      text += label(x_of(column), kBottom + 18, "middle", axes_.front().values[column]);
    }
    if (!axes_.empty()) text += label((kLeft + kRight) / 2.0, kBottom + 38, "middle", axes_.front().key);
    for (std::size_t index = 0; index < lines_; ++index) text += line(index);
    return text;
  }

 private:
  double x_of(std::size_t column) const { return kLeft + (kRight - kLeft) * (column + 0.5) / columns_; }
  double y_of(double value) const { return kBottom - (kBottom - kTop) * value / (step_ * ticks_); }

  // A failed point leaves a gap.
  std::string line(std::size_t index) const {
    const char* colour = kColours[index % std::size(kColours)];
    std::string path, text;
    bool joined = false;
    for (std::size_t column = 0; column < columns_; ++column) {
      const std::optional<double> value = value_of(rows_[column * lines_ + index], figure_);
      if (value) {
        path += fmt::format("{}{:.1f} {:.1f}", joined ? 'L' : 'M', x_of(column), y_of(*value));
        text += fmt::format("<circle cx='{:.1f}' cy='{:.1f}' r='3.5' fill='{}'/>\n", x_of(column),
                            y_of(*value), colour);
      }
      joined = value.has_value();
    }
    if (axes_.size() > 1 && index < kMaxLegendRows) {
      std::vector<std::string> settings;
      for (std::size_t axis = 1; axis < axes_.size(); ++axis)
        settings.push_back(rows_[index].point->values[axis]);
      const double y = kTop + kLegendStep * static_cast<double>(index);
      path += fmt::format("M{} {}h24", kRight + 16, y);
      text += label(kRight + 46, y + 4, "start", join(settings));
    }
    if (axes_.size() > 1 && index == 0) {
      std::vector<std::string> keys;
      for (std::size_t axis = 1; axis < axes_.size(); ++axis) keys.push_back(axes_[axis].key);
      text += label(kRight + 16, kTop - 16, "start", join(keys));
    }
    return text +
           fmt::format("<path d='{}' fill='none' stroke='{}' stroke-width='2' stroke-dasharray='{}'/>\n",
                       path, colour, kDashes[index / std::size(kColours) % std::size(kDashes)]);
  }

  const std::vector<Axis>& axes_;
  std::span<const SweepRow> rows_;
  const std::string& figure_;
  std::size_t columns_, lines_;
  double step_ = 1;
  int ticks_ = 1;
};

}  // namespace

std::string sweep_svg(const std::vector<Axis>& axes, const std::vector<SweepRow>& rows,
                      const std::string& figure) {
  std::size_t per_case = 1;
  for (const Axis& axis : axes) per_case *= axis.values.size();
  const std::size_t cases = rows.size() / per_case;
  std::string text = fmt::format(
      "<svg xmlns='http://www.w3.org/2000/svg' width='{}' height='{}' font-family='sans-serif' "
      "font-size='13'>\n"
      "<rect width='100%' height='100%' fill='white'/>\n",
      kWidth, cases * kPanelHeight);
  for (std::size_t index = 0; index < cases; ++index) {
    text += fmt::format("<g transform='translate(0 {})'>\n{}</g>\n", index * kPanelHeight,
                        Panel(axes, std::span(rows).subspan(index * per_case, per_case), figure).svg());
  }
  return text + "</svg>\n";
}

}  // namespace heddle
