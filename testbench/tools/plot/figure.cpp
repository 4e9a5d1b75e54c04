#include "testbench/tools/plot/figure.h"

#include <algorithm>
#include <array>

#include "testbench/tools/plot/canvas.h"
#include "testbench/tools/plot/scale.h"

namespace heddle::plot {
namespace {

// Okabe and Ito's colours, which colour-blind readers can tell apart. Further lines repeat them with dashes.
constexpr std::array kColours{"#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"};
constexpr std::array kDashes{"", R"( stroke-dasharray="7 3")", R"( stroke-dasharray="2 3")"};
constexpr const char *kRule = "#e3e7ec", *kGuide = "#98a2b0";
constexpr double kMargin = 12, kLeft = 52, kTop = 54, kLegendLine = 40.5, kSideLegendWidth = 280,
                 kLineWidth = 1.8;

const char* colour_of(std::size_t index) { return kColours[index % kColours.size()]; }
const char* dashes_of(std::size_t index) { return kDashes[index / kColours.size() % kDashes.size()]; }

// Draws one panel, in the panel's own coordinates.
class Painter {
 public:
  Painter(Canvas& canvas, double width, double height)
      : canvas_(canvas), width_(width), height_(height), right_(width - 18), bottom_(height - 40) {}

  void operator()(const Lines& lines) const {
    const double right = right_ - (lines.side_legend.empty() ? 0 : kSideLegendWidth);
    std::vector<double> xs, ys;
    for (const std::vector<Series>* list : {&lines.series, &lines.guides}) {
      for (const Series& series : *list) {
        for (const auto& [x, y] : series.points) {
          xs.push_back(x);
          if (y) ys.push_back(*y);
        }
      }
    }
    const Scale x_of(lines.x, xs, kLeft, right), y_of(lines.y, ys, bottom_, kTop);
    std::vector<std::string> names;
    for (const Series& series : lines.series) names.push_back(series.name);
    if (!lines.side_legend.empty()) {
      side_legend(lines.side_legend, names, right + 16);
    } else if (names.size() > 1) {
      legend(names);
    }
    for (const auto& [value, label] : y_of.ticks()) {
      canvas_.line({{kLeft, y_of(value)}, {right, y_of(value)}}, kRule);
      canvas_.text(kLeft - 5, y_of(value) + 4, label, "end");
    }
    for (const auto& [value, label] : x_of.ticks()) canvas_.text(x_of(value), bottom_ + 15, label, "middle");
    canvas_.text((kLeft + right) / 2, height_ - 9, lines.x.label, "middle");
    canvas_.text(-(kTop + bottom_) / 2, 15, lines.y.label, "middle", Canvas::kFaint,
                 " transform=\"rotate(-90)\"");

    for (const Series& guide : lines.guides) {
      for (const Canvas::Path& path : paths_of(guide, x_of, y_of)) {
        canvas_.line(path, kGuide);
        if (!guide.name.empty()) canvas_.text(path.back().first, path.back().second - 3, guide.name, "end");
      }
    }
    for (std::size_t index = 0; index < lines.series.size(); ++index) {
      const double radius = lines.joined && lines.series[index].points.size() == 1 ? 4.5 : 2.5;
      for (const Canvas::Path& path : paths_of(lines.series[index], x_of, y_of)) {
        if (lines.joined) canvas_.line(path, colour_of(index), kLineWidth, dashes_of(index));
        for (const auto& [x, y] : path)
          canvas_.dot(x, y, radius, colour_of(index), lines.joined ? "" : R"( fill-opacity="0.8")");
      }
    }
  }

  void operator()(const Bars& bars) const {
    canvas_.text(kMargin, kLegendLine, bars.unit);
    double most = 0;
    for (const auto& [name, value] : bars.values) most = std::max(most, value);
    const double step = std::min(50.0, (height_ - kTop - 6) / std::max<std::size_t>(bars.values.size(), 1));
    double y = kTop;
    for (const auto& [name, value] : bars.values) {
      const double length = value > 0 ? (width_ - 72) * value / most : 0;
      canvas_.text(kMargin, y + 10, name, "start", Canvas::kInk);
      canvas_.box(kMargin, y + 15, std::max(1.0, length), 15, colour_of(0));
      canvas_.text(kMargin + 5 + length, y + 26.5, brief(value));
      y += step;
    }
  }

  void operator()(const Spans& spans) const {
    constexpr double kHeading = 20;
    std::vector<std::string> kinds;
    std::vector<double> ends;
    std::size_t row_count = 0;
    for (const auto& [name, rows] : spans.groups) {
      row_count += rows.size();
      for (const Spans::Row& row : rows) {
        for (const Spans::Span& span : row) {
          ends.push_back(span.end);
          if (std::ranges::count(kinds, span.kind) == 0) kinds.push_back(span.kind);
        }
      }
    }
    const Scale x_of({}, ends, kMargin, right_);
    legend(kinds);
    canvas_.text((kMargin + right_) / 2, height_ - 9, spans.x_label, "middle");
    for (const auto& [value, label] : x_of.ticks()) {
      if (!spans.ticks) break;
      canvas_.line({{x_of(value), kTop}, {x_of(value), bottom_}}, kRule);
      canvas_.text(x_of(value), bottom_ + 15, label, "middle");
    }
    const double height = std::min(
        22.0, (bottom_ - kTop - kHeading * spans.groups.size()) / std::max<std::size_t>(row_count, 1));
    double y = kTop;
    for (const auto& [name, rows] : spans.groups) {
      canvas_.text(kMargin, y + 13, name, "start", Canvas::kInk);
      y += kHeading;
      for (const Spans::Row& row : rows) {
        for (const auto& [start, end, kind] : row) {
          canvas_.box(x_of(start), y, std::max(1.0, x_of(end) - x_of(start) - 0.5), height - 2,
                      colour_of(std::ranges::find(kinds, kind) - kinds.begin()));
        }
        y += height;
      }
    }
  }

 private:
  // The stretches between the gaps.
  static std::vector<Canvas::Path> paths_of(const Series& series, const Scale& x_of, const Scale& y_of) {
    std::vector<Canvas::Path> paths;
    bool continues = false;
    for (const auto& [x, y] : series.points) {
      if (y) (continues ? paths.back() : paths.emplace_back()).emplace_back(x_of(x), y_of(*y));
      continues = y.has_value();
    }
    return paths;
  }

  void legend(const std::vector<std::string>& names) const {
    double x = kMargin;
    for (std::size_t index = 0; index < names.size(); ++index) {
      canvas_.box(x, 32, 9, 9, colour_of(index));
      canvas_.text(x + 12, kLegendLine, names[index]);
      x += 21 + 5.6 * names[index].size();
    }
  }

  // It names as many lines as the panel has room for.
  void side_legend(const std::string& heading, const std::vector<std::string>& names, double x) const {
    constexpr double kStep = 17;
    canvas_.text(x, kLegendLine, heading, "start", Canvas::kInk);
    for (std::size_t index = 0; index < names.size(); ++index) {
      const double y = kTop + kStep * index;
      if (y > height_ - kMargin) break;
      canvas_.line({{x, y}, {x + 24, y}}, colour_of(index), kLineWidth, dashes_of(index));
      canvas_.text(x + 30, y + 4, names[index]);
    }
  }

  Canvas& canvas_;
  double width_, height_, right_, bottom_;
};

}  // namespace

std::string to_svg(const Figure& figure) {
  const std::size_t rows = (figure.panels.size() + figure.columns - 1) / figure.columns;
  const std::size_t width = std::size_t{figure.panel_width} * figure.columns,
                    height = figure.panel_height * rows;
  Canvas canvas;
  canvas.raw(
      fmt::format(R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1}" viewBox="0 0 {0} {1}" )"
                  "font-family=\"Lato, Helvetica, Arial, sans-serif\" font-size=\"11\">\n",
                  width, height));
  canvas.box(0, 0, width, height, "#fff");
  for (std::size_t index = 0; index < figure.panels.size(); ++index) {
    canvas.raw(fmt::format("<g transform=\"translate({} {})\">\n",
                           index % figure.columns * figure.panel_width,
                           index / figure.columns * figure.panel_height));
    canvas.text(kMargin, 21, figure.panels[index].title, "start", Canvas::kInk,
                R"( font-size="13" font-weight="bold")");
    std::visit(Painter(canvas, figure.panel_width, figure.panel_height), figure.panels[index].content);
    canvas.raw("</g>\n");
  }
  return canvas.svg() + "</svg>\n";
}

}  // namespace heddle::plot
