#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "systemc/kernel/clock.h"

namespace heddle {

// What the blocks of one island have printed. It is held back, since islands run in no fixed order.
class Transcript {
 public:
  // While this lives, the calling thread's print_in_order() goes to the transcript, with the time in `clock`.
  class Listening {
   public:
    Listening(Transcript& transcript, const Time& clock);
    ~Listening();
    Listening(const Listening&) = delete;
    Listening& operator=(const Listening&) = delete;

   private:
    Transcript* outer_;  // the hub can have others catch up in the middle of an edge
  };

  bool empty() const { return lines_.empty(); }
  // Writes them to standard error by time, and within one time in this order. They are then empty.
  static void print(const std::vector<Transcript*>& transcripts);

 private:
  friend void print_in_order(std::string_view text);
  struct Line {
    Time time;
    std::string text;
  };

  std::vector<Line> lines_;
  const Time* clock_ = nullptr;
};

// For standard error. Outside an island's edge, it prints at once.
void print_in_order(std::string_view text);

}  // namespace heddle
