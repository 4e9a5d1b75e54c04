#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

// Heddle's one plotter: for `heddle sweep`, and through `heddle plot` for the scripts that draw the manual.
namespace heddle::plot {

struct Series {
  std::string name;
  std::vector<std::pair<double, std::optional<double>>> points;  // one without a y leaves a gap in the line
};

struct Axis {
  std::string label;
  unsigned base = 0;                    // of a logarithmic scale; 0 for a linear one from zero
  std::vector<double> ticks;            // if given, the scale is linear between the first and the last
  std::vector<std::string> categories;  // if given, the values are indices into these
};

struct Lines {
  Axis x, y;
  std::vector<Series> series;
  std::vector<Series> guides;  // grey lines, named at their ends
  bool joined = true;          // or else only the points are drawn
  std::string side_legend;     // if given, the heading of a legend that stands to the right, for long names
};

struct Bars {
  std::string unit;
  std::vector<std::pair<std::string, double>> values;
};

// Rows of intervals, coloured by their kind, in groups that have a heading.
struct Spans {
  struct Span {
    double start = 0, end = 0;
    std::string kind;
  };
  using Row = std::vector<Span>;

  std::string x_label;
  std::vector<std::pair<std::string, std::vector<Row>>> groups;
  bool ticks = true;
};

struct Panel {
  std::string title;
  std::variant<Lines, Bars, Spans> content;
};

struct Figure {
  std::vector<Panel> panels;
  unsigned columns = 1;
  unsigned panel_width = 330, panel_height = 250;
};

// Throws InputError for a value that a logarithmic axis cannot show.
std::string to_svg(const Figure& figure);

// The form that scripts/lessons/plot.py writes. Throws InputError.
Figure figure_from_json(std::string_view json);

}  // namespace heddle::plot
