#include <set>

#include "systemc/host/io/names.h"
#include "testbench/tools/sweep/table.h"

namespace heddle {
namespace {

// A spreadsheet runs a cell that starts like a formula, even in quotes. An apostrophe keeps it text.
std::string cell(std::string text) {
  const bool number =
      text.size() > 1 && text.find_first_not_of("0123456789.", 1) == std::string::npos && text.front() == '-';
  if (!number && trimmed(text).find_first_of("=+-@") == 0) text.insert(0, "'");
  if (text.find_first_of(",;\"\t\r\n") == std::string::npos) return text;
  return '"' + join(split(text, '"'), "\"\"") + '"';
}

std::string line(std::vector<std::string> cells) {
  for (std::string& text : cells) text = cell(text);
  return join(cells, ",") + "\n";
}

}  // namespace

std::vector<std::string> figure_names(const std::vector<SweepRow>& rows) {
  std::vector<std::string> names = {"cycles", "microseconds", "ipc"};
  std::set<std::string> others;
  for (const SweepRow& row : rows) {
    for (const auto& [name, value] : row.result.figures) others.insert(name);
  }
  for (const std::string& name : names) others.erase(name);
  names.insert(names.end(), others.begin(), others.end());
  return names;
}

std::string sweep_csv(const std::vector<Axis>& axes, const std::vector<SweepRow>& rows) {
  const std::vector<std::string> figures = figure_names(rows);
  std::vector<std::string> cells = {"case"};
  for (const Axis& axis : axes) cells.push_back(axis.key);
  cells.emplace_back("status");
  cells.insert(cells.end(), figures.begin(), figures.end());
  cells.insert(cells.end(), {"point", "error"});
  std::string text = line(cells);

  for (const auto& [point, result] : rows) {
    cells = {point->case_path};
    cells.insert(cells.end(), point->values.begin(), point->values.end());
    cells.emplace_back(result.status == 0 ? "ok" : "failed");
    for (const std::string& name : figures)
      cells.push_back(result.figures.contains(name) ? result.figures.at(name) : "");
    cells.insert(cells.end(), {point->id, result.error});
    text += line(cells);
  }
  return text;
}

}  // namespace heddle
