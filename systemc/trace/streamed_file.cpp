#include "systemc/trace/streamed_file.h"

#include <algorithm>
#include <cstdio>
#include <fmt/core.h>
#include <utility>

namespace heddle {

void warn_about(const std::string& path, std::string_view text) {
  std::fputs(fmt::format("{}: warning: {}\n", path, text).c_str(), stderr);
}

void GrowthWarning::reached(std::uint64_t bytes) {
  if (bytes < limit_) return;
  warn_about(path_, fmt::format("this file has reached {} MB and is still growing\n"
                                "  note: Ctrl-C stops the run and leaves a valid file; {}",
                                bytes >> 20, advice_));
  limit_ = 4 * bytes;
}

void StreamedFile::flush() {
  const std::size_t bytes = std::exchange(used_, 0);
  file_.write({buffer_.data(), bytes});
  written_ += bytes;
}

void StreamedFile::make_room(std::size_t bytes) {
  constexpr std::size_t kBufferBytes = 256 << 10;
  flush();
  growth_.reached(written_);
  buffer_.resize(std::max(kBufferBytes, bytes));
}

void StreamedFile::publish(std::string_view start, std::string_view ending) {
  flush();
  growth_.reached(written_);
  file_.rewrite_start(start);
  file_.publish(ending);
}

void StreamedFile::commit(std::string_view start, std::string_view ending) {
  flush();
  file_.rewrite_start(start);
  file_.commit(ending);
}

}  // namespace heddle
