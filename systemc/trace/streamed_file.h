#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "systemc/host/io/output_file.h"

namespace heddle {

// Prints "PATH: warning: TEXT" on standard error.
void warn_about(const std::string& path, std::string_view text);

// Warns while a file that grows with the run can still be stopped, and again each time it has quadrupled.
class GrowthWarning {
 public:
  static constexpr std::uint64_t kFirstLimit = std::uint64_t{256} << 20;

  GrowthWarning(std::string path, std::string_view advice) : path_(std::move(path)), advice_(advice) {}
  void reached(std::uint64_t bytes);

 private:
  std::string path_;
  std::string_view advice_;
  std::uint64_t limit_ = kFirstLimit;
};

inline constexpr std::string_view kSelectLess =
    "choose a part of the run with --trace-cycles, --trace-launch, --trace-block or --trace-sm";

// An output file that is written in many small pieces, through a buffer of a fixed size. No piece is split
// between two writes to the disk.
class StreamedFile {
 public:
  explicit StreamedFile(const std::string& path, std::string_view advice = kSelectLess)
      : file_(path), growth_(path, advice) {}

  // Room for `bytes` more. Whoever fills it passes the end of what they wrote to filled().
  char* room(std::size_t bytes) {
    if (used_ + bytes > buffer_.size()) make_room(bytes);
    return buffer_.data() + used_;
  }
  void filled(const char* end) { used_ = end - buffer_.data(); }
  void write(std::string_view text) {
    char* out = room(text.size());
    filled(out + text.copy(out, text.size()));
  }
  // As in OutputFile. `start` replaces the first bytes, unless they have gone down a pipe.
  void publish(std::string_view start, std::string_view ending);
  void commit(std::string_view start, std::string_view ending);
  void refuse(int error) { file_.refuse(error); }
  const OutputFile& file() const { return file_; }

 private:
  void make_room(std::size_t bytes);
  void flush();

  OutputFile file_;
  GrowthWarning growth_;
  std::string buffer_;
  std::size_t used_ = 0;
  std::uint64_t written_ = 0;
};

}  // namespace heddle
