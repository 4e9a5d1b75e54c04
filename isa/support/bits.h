#pragma once

#include <bit>
#include <concepts>
#include <cstdint>

// Compiles a function three times and picks the copy at load time, so one binary runs on any x86-64.
// The choice is made before a sanitizer has started, which it does not survive.
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_ADDRESS__) && \
    !defined(__SANITIZE_THREAD__) && !defined(HEDDLE_PORTABLE)
#define HEDDLE_VECTORIZED __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#else
#define HEDDLE_VECTORIZED
#endif

namespace heddle {

// `for (unsigned lane : SetBits(mask))` visits the positions of the ones, lowest first.
template <std::unsigned_integral Word>
class SetBits {
 public:
  explicit constexpr SetBits(Word word) : word_(word) {}
  constexpr SetBits begin() const { return *this; }
  constexpr SetBits end() const { return SetBits(0); }
  constexpr unsigned operator*() const { return std::countr_zero(word_); }
  constexpr void operator++() { word_ &= word_ - 1; }
  constexpr bool operator==(const SetBits&) const = default;

 private:
  Word word_;
};

// Baseline x86-64 has no population count, and std::popcount then calls into libgcc.
constexpr unsigned count_ones(std::uint64_t word) {
  word -= (word >> 1) & 0x5555555555555555;
  word = (word & 0x3333333333333333) + ((word >> 2) & 0x3333333333333333);
  return (((word + (word >> 4)) & 0x0f0f0f0f0f0f0f0f) * 0x0101010101010101) >> 56;
}

constexpr std::uint64_t bit(unsigned position) { return std::uint64_t{1} << position; }
constexpr std::uint64_t low_bits(unsigned count) { return count >= 64 ? ~std::uint64_t{0} : bit(count) - 1; }
constexpr std::uint64_t divide_up(std::uint64_t value, std::uint64_t unit) {
  return (value + unit - 1) / unit;
}
constexpr std::uint64_t round_up(std::uint64_t value, std::uint64_t unit) {
  return divide_up(value, unit) * unit;
}

}  // namespace heddle
