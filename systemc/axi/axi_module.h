#pragma once

// What the sources of the bridges and the checker share.

#include <random>
#include <string_view>

#include "heddle/axi.h"

namespace heddle::axi {

// Throws InputError unless the option lies in the range.
void check_option(const AxiModule& module, std::string_view option, unsigned value, unsigned low,
                  unsigned high);

AxiViolation make_violation(const AxiModule& module, const char* channel, const char* rule,
                            std::string_view cause);
void report(const AxiViolation& violation);

class RandomStalls {
 public:
  RandomStalls(const AxiModule& module, const AxiStalls& stalls);

  // Whether a signal may rise in this cycle.
  bool go() { return percent_ == 0 || random_() % 100 >= percent_; }

 private:
  unsigned percent_;
  std::mt19937 random_;
};

inline constexpr unsigned kMaxOutstanding = 4096;

}  // namespace heddle::axi
