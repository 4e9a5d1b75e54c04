#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>

#include "testbench/cosim/rtl_design.h"

namespace heddle::test {

// The built-in design, unless the sign-off scripts have put another in the folder $HEDDLE_RTL_BUILDS: a
// library TOP/design.so with a fault or with coverage counters, or a netlist TOP.blif.
RtlDesign design_under_test(const std::string& top, const HeddleRtlApi& builtin);
// The same for a design that Heddle builds at its first use.
RtlDesign design_under_test(const std::string& top);
bool is_netlist(const std::string& top);

// An environment variable's value, such as HEDDLE_SEED's.
std::uint64_t setting(const char* name, std::uint64_t otherwise);

// SplitMix64: the same sequence on every host.
class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(seed) {}
  std::uint64_t next() {
    std::uint64_t value = state_ += 0x9e3779b97f4a7c15;
    value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9;
    value = (value ^ value >> 27) * 0x94d049bb133111eb;
    return value ^ value >> 31;
  }
  std::uint32_t word() { return static_cast<std::uint32_t>(next()); }
  unsigned below(unsigned limit) { return static_cast<unsigned>((next() >> 32) * limit >> 32); }
  bool percent(unsigned chance) { return below(100) < chance; }
  template <class T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[below(choices.size())];
  }
  template <class Array>
  void fill(Array& values) {
    for (auto& value : values) value = static_cast<typename Array::value_type>(next());
  }

 private:
  std::uint64_t state_;
};

}  // namespace heddle::test
