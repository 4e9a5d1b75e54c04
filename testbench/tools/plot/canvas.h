#pragma once

#include <fmt/core.h>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace heddle::plot {

// Collects SVG elements.
class Canvas {
 public:
  using Path = std::vector<std::pair<double, double>>;

  static constexpr const char *kInk = "#1c2430", *kFaint = "#5f6b7a";

  void raw(std::string_view markup) { svg_ += markup; }

  // `more` holds further attributes, each after a space.
  void text(double x, double y, std::string_view words, std::string_view anchor = "start",
            std::string_view colour = kFaint, std::string_view more = "") {
    svg_ += fmt::format(R"(<text x="{:.1f}" y="{:.1f}" text-anchor="{}" fill="{}"{}>)", x, y, anchor, colour,
                        more);
    for (const unsigned char letter : words) {
      if (letter == '<' || letter == '>' || letter == '&') {
        svg_ += letter == '<' ? "&lt;" : letter == '>' ? "&gt;" : "&amp;";
      } else {
        svg_ += letter < ' ' ? ' ' : static_cast<char>(letter);
      }
    }
    svg_ += "</text>\n";
  }

  void box(double x, double y, double width, double height, std::string_view colour) {
    svg_ += fmt::format("<rect x=\"{:.1f}\" y=\"{:.1f}\" width=\"{:.1f}\" height=\"{:.1f}\" fill=\"{}\"/>\n",
                        x, y, width, height, colour);
  }

  void line(const Path& path, std::string_view colour, double width = 1, std::string_view more = "") {
    std::string points;
    for (const auto& [x, y] : path) points += fmt::format("{}{:.1f},{:.1f}", points.empty() ? "" : " ", x, y);
    svg_ += fmt::format("<polyline points=\"{}\" fill=\"none\" stroke=\"{}\" stroke-width=\"{:g}\"{}/>\n",
                        points, colour, width, more);
  }

  void dot(double x, double y, double radius, std::string_view colour, std::string_view more = "") {
    svg_ += fmt::format("<circle cx=\"{:.1f}\" cy=\"{:.1f}\" r=\"{:g}\" fill=\"{}\"{}/>\n", x, y, radius,
                        colour, more);
  }

  const std::string& svg() const { return svg_; }

 private:
  std::string svg_;
};

}  // namespace heddle::plot
