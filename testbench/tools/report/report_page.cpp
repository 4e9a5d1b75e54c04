#include "testbench/tools/report/report_page.h"

#include <algorithm>
#include <fmt/core.h>
#include <span>
#include <stdexcept>
#include <string_view>
#include <utility>

#include "systemc/config/embedded_file.h"
#include "systemc/trace/json_text.h"
#include "testbench/tools/report/report_data.h"

namespace heddle {

std::span<const EmbeddedFile> report_files();

namespace {

constexpr std::size_t kBudget = 9'000'000;
constexpr std::size_t kRepeatBudget = 6'500'000;  // beyond this, only kernels that are new
constexpr std::size_t kMaxRepeats = 200;
constexpr std::size_t kBytesPerEvent = 32;  // an issue takes 24 to 50, a wait about 13

std::string_view file_named(std::string_view name) {
  for (const EmbeddedFile& file : report_files()) {
    if (file.name == name) return file.text;
  }
  throw std::logic_error("the report has no file " + std::string(name));
}

// What stands between `before` and the next quote in `line`, if it has that.
std::optional<std::string_view> attribute(std::string_view line, std::string_view before) {
  const std::size_t start = line.find(before);
  if (start == std::string_view::npos) return std::nullopt;
  line.remove_prefix(start + before.size());
  return line.substr(0, line.find('"'));
}

}  // namespace

ReportPage::ReportPage(const std::string& path, const TraceGate& gate, const GpuConfig& config)
    : file_(path),
      profiler_(
          gate, config, [this](const Launch& launch) { return allowance(launch); },
          [this](const LaunchProfile& launch) { add(launch); }) {
  std::string* part = &unwritten_;
  for (std::string_view rest = file_named("report.html"); !rest.empty();) {
    const std::string_view line = rest.substr(0, std::min(rest.find('\n'), rest.size() - 1) + 1);
    rest.remove_prefix(line.size());
    if (const auto style = attribute(line, R"(<link rel="stylesheet" href=")")) {
      *part += fmt::format("<style>\n{}</style>\n", file_named(*style));
    } else if (const auto script = attribute(line, R"(<script src=")")) {
      *part += fmt::format("<script>\n{}</script>\n", file_named(*script));
    } else {
      *part += line;
      if (attribute(line, R"(<script type="application/json")")) part = &after_data_;
    }
  }
  unwritten_ += fmt::format("{{\"gpu\":{},\n\"launches\":[", gpu_json(config));
}

std::optional<std::size_t> ReportPage::allowance(const Launch& launch) {
  std::size_t taken = bytes();
  for (const auto& [id, share] : promised_) taken += share;
  const bool repeat = kernel_indices_.contains(launch.kernel);
  if (taken >= (repeat ? kRepeatBudget : kBudget) || (repeat && kept_ >= kMaxRepeats)) {
    ++left_out_;
    return std::nullopt;
  }
  if (!repeat) {
    const std::string kernel = kernel_json(*launch.kernel);
    kernels_.append(kernels_.empty() ? "" : ",\n").append(kernel);
    kernel_indices_.emplace(launch.kernel, kernel_indices_.size());
    taken += kernel.size();
  }
  ++kept_;
  promised_[launch.id] = (kBudget - std::min(kBudget, taken)) / (repeat ? 8 : 2);
  return promised_[launch.id] / kBytesPerEvent;
}

void ReportPage::add(const LaunchProfile& launch) {
  promised_.erase(launch.stats.launch);
  const std::string json = launch_json(launch, kernel_indices_.at(launch.kernel));
  unwritten_.append(launch_bytes_ == 0 ? "" : ",\n").append(json);
  launch_bytes_ += json.size();
}

std::string ReportPage::ending(const std::string& stopped_by) const {
  return fmt::format("],\n\"kernels\":[{}],\n\"stoppedBy\":{},\"leftOut\":{}}}\n{}", kernels_,
                     json_text(stopped_by), left_out_, after_data_);
}

void ReportPage::checkpoint(const std::string& stopped_by) {
  if (file_.is_stream()) return;
  // The kernels are in the ending, and must be there before a launch that refers to one.
  const std::string text = ending(stopped_by);
  if (published_) file_.publish(text);
  file_.write(std::exchange(unwritten_, ""));
  file_.publish(text);
  published_ = true;
}

void ReportPage::finish(Cycle now, const std::string& stopped_by) {
  profiler_.stop(now);
  file_.write(std::exchange(unwritten_, ""));
  file_.commit(ending(stopped_by));
}

}  // namespace heddle
