#pragma once

#include <exception>

#include "isa/support/error.h"

namespace heddle {

// Runs steps that must not take one another with them when they fail, such as the writing of several files.
class Attempts {
 public:
  void run(const auto& step) {
    try {
      step();
    } catch (const InputError&) {
      if (!first_failure_) first_failure_ = std::current_exception();
    }
  }

  bool failed() const { return first_failure_ != nullptr; }
  void rethrow() const {
    if (first_failure_) std::rethrow_exception(first_failure_);
  }

 private:
  std::exception_ptr first_failure_;
};

}  // namespace heddle
