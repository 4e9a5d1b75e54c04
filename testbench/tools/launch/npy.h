#pragma once

#include <cstdint>
#include <string>

#include "testbench/tools/launch/element_type.h"

namespace heddle {

// An array's elements: little-endian, and flat in C order.
struct NpyArray {
  ElementType type = ElementType::kU8;
  std::string bytes;

  std::uint64_t count() const { return bytes.size() / size_of(type); }
};

// These read every version, byte order and shape of NumPy's format, and throw InputError.
NpyArray parse_npy(std::string content, const std::string& file);
NpyArray load_npy(const std::string& file);

// What comes before the elements in the file of a flat array.
std::string npy_header(ElementType type, std::uint64_t count);

}  // namespace heddle
