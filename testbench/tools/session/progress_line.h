#pragma once

#include <chrono>
#include <string>

namespace heddle {

// One line at the foot of a terminal. It appears only in a run that is long enough to need it.
class ProgressLine {
 public:
  explicit ProgressLine(bool wanted);
  ~ProgressLine() { clear(); }

  bool due() const { return enabled_ && Clock::now() >= next_; }
  void show(const std::string& text);
  void clear();

 private:
  using Clock = std::chrono::steady_clock;

  bool enabled_, shown_ = false;
  Clock::time_point next_;
};

}  // namespace heddle
