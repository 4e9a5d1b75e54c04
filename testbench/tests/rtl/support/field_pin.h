#pragma once

#include <cstdint>

#include "testbench/cosim/rtl_instance.h"

namespace heddle::test {

// A port that is a flat vector of fields, and whose width may depend on the design's parameters.
class FieldPin {
 public:
  FieldPin(RtlInstance& rtl, const char* name, unsigned width, bool is_output = false)
      : bytes_(static_cast<std::uint8_t*>(rtl.connect(name, width, is_output, nullptr))) {}

  // The `index`th field of `bits` bits.
  std::uint64_t get(unsigned index, unsigned bits) const {
    std::uint64_t value = 0;
    for (unsigned offset = 0, at = index * bits; offset < bits; ++offset, ++at)
      value |= (bytes_[at / 8] >> at % 8 & 1ULL) << offset;
    return value;
  }
  void set(unsigned index, unsigned bits, std::uint64_t value) { set_at(index * bits, bits, value); }
  void set_at(unsigned first_bit, unsigned bits, std::uint64_t value) {
    for (unsigned at = first_bit; at < first_bit + bits; ++at, value >>= 1) {
      bytes_[at / 8] = (bytes_[at / 8] & ~(1U << at % 8)) | (value & 1) << at % 8;
    }
  }

 private:
  std::uint8_t* bytes_;
};

}  // namespace heddle::test
