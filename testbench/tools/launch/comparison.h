#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "testbench/tools/launch/launch_file.h"

namespace heddle {

// Judges a buffer, which it is shown piece by piece, against what is expected of it.
class Comparison {
 public:
  // Throws InputError if the expected array cannot describe a buffer of this type and count.
  Comparison(const Expectation& expectation, ElementType type, std::uint64_t count);

  // Whole elements, in order.
  void add(std::string_view bytes);
  // The message for the user, if the buffer is wrong.
  std::optional<std::string> failure() const;

 private:
  bool within_tolerance(const char* got, const char* want) const;

  const Expectation& expectation_;
  ElementType type_;
  std::uint64_t bytes_seen_ = 0, wrong_ = 0;
  std::uint32_t crc32_ = 0;
  std::string examples_;
};

}  // namespace heddle
