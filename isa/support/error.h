#pragma once

#include <stdexcept>

namespace heddle {

// what() of each error is the whole message for the user: place, cause and, where known, what to try.

// Bad usage or input, or a feature that is refused. Exit status 2.
class __attribute__((visibility("default"))) InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Two models disagree. Exit status 1.
class __attribute__((visibility("default"))) MismatchError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace heddle
