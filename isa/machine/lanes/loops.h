#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "isa/machine/lanes/lanes.h"
#include "isa/support/bits.h"

// Turns arithmetic on one lane into a lane function.
namespace heddle::lanes {

using Word = std::uint32_t;
using Pair = std::uint64_t;
using In = const Row* __restrict;
using Out = Row* __restrict;

struct TwoResults {
  Word first, second;
};

template <class T>
T load(In rows, unsigned lane) {
  if constexpr (sizeof(T) == 8) {
    return std::bit_cast<T>(Pair{rows[1][lane]} << 32 | rows[0][lane]);
  } else {
    return std::bit_cast<T>(rows[0][lane]);
  }
}

template <class T>
void store(Out rows, unsigned lane, T value) {
  if constexpr (std::is_same_v<T, TwoResults>) {
    rows[0][lane] = value.first;
    rows[1][lane] = value.second;
  } else if constexpr (sizeof(T) == 8) {
    rows[0][lane] = static_cast<Word>(std::bit_cast<Pair>(value));
    rows[1][lane] = static_cast<Word>(std::bit_cast<Pair>(value) >> 32);
  } else {
    rows[0][lane] = std::bit_cast<Word>(value);
  }
}

template <std::size_t Index, class... Sources>
constexpr unsigned first_row() {
  const unsigned words[] = {sizeof(Sources) / 4 ...};
  unsigned row = 0;
  for (std::size_t earlier = 0; earlier != Index; ++earlier) row += words[earlier];
  return row;
}

template <class Operation, class Result, class... Sources, std::size_t... Index>
void apply_to_lanes(In in, Out out, const Operation& operation, std::index_sequence<Index...>,
                    Result (Operation::*)(Sources...) const) {
#pragma GCC unroll 4
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    store(out, lane, operation(load<Sources>(in + first_row<Index, Sources...>(), lane)...));
  }
}

template <class Operation, class Result, class... Sources>
std::index_sequence_for<Sources...> indices_of(Result (Operation::*)(Sources...) const);

// Applies a lambda to every lane. Each parameter takes the next source row, or two if it has 64 bits.
template <class Operation>
void each_lane(In in, Out out, Operation operation) {
  constexpr auto call = &Operation::operator();
  apply_to_lanes(in, out, operation, decltype(indices_of(call)){}, call);
}

// All ones or all zeros. Masks stand in for branches, which would keep a loop from vectorizing.
constexpr Word mask_if(bool condition) { return condition ? ~Word{0} : 0; }
constexpr Word blend(Word mask, Word ones, Word zeros) { return zeros ^ (mask & (ones ^ zeros)); }

// Evaluates a CompareMode without branches.
class Comparison {
 public:
  explicit Comparison(CompareMode mode)
      : relations_(static_cast<Word>(mode.compare)),
        sum_(mode.combine != Combine::kAnd),
        product_(mode.combine != Combine::kXor) {}

  template <class T>
  Word holds(T a, T b) const {
    return (relations_ >> (a < b ? 0 : a == b ? 1 : a > b ? 2 : 3)) & 1;
  }
  Word combine(Word p, Word q) const { return ((p ^ q) & sum_) ^ (p & q & product_); }

 private:
  Word relations_, sum_, product_;
};

#if defined(__x86_64__) && !defined(HEDDLE_PORTABLE)
template <LaneFunction Function>
[[gnu::target("avx2,fma,bmi2,popcnt"), gnu::flatten]] void with_avx2(In in, Out out, Word modifiers,
                                                                     LaneMask active) {
  Function(in, out, modifiers, active);
}

template <LaneFunction Function>
[[gnu::target("avx512f,avx512vl,avx512bw,avx512dq,avx512cd,fma,bmi2,popcnt"), gnu::flatten]] void with_avx512(
    In in, Out out, Word modifiers, LaneMask active) {
  Function(in, out, modifiers, active);
}

// The function as it is, and compiled again for AVX2 and AVX-512 with all that it calls.
template <LaneFunction Function>
constexpr LaneCode kVectorized = {Function, with_avx2<Function>, with_avx512<Function>};
#else
template <LaneFunction Function>
constexpr LaneCode kVectorized = {Function};
#endif

}  // namespace heddle::lanes
