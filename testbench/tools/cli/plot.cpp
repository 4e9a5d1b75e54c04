#include <fmt/core.h>
#include <iostream>
#include <iterator>

#include "testbench/tools/cli/command.h"
#include "testbench/tools/plot/figure.h"

namespace heddle {

Command plot_command() {
  return {
      .name = "plot",
      .help = "Draw panels, given as JSON on standard input, as SVG; for the scripts that draw the manual",
      .run =
          [] {
            const std::string json(std::istreambuf_iterator<char>(std::cin), {});
            fmt::print("{}", plot::to_svg(plot::figure_from_json(json)));
            return kSuccess;
          },
      .listed = false};
}

}  // namespace heddle
