#include "testbench/tools/launch/fill.h"

#include <cstddef>
#include <cstring>

#include "isa/support/bits.h"

namespace heddle {
namespace {

constexpr std::uint64_t splitmix64(std::uint64_t seed, std::uint64_t index) {
  std::uint64_t z = seed + (index + 1) * 0x9E3779B97F4A7C15;
  z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9;
  z = (z ^ (z >> 27)) * 0x94D049BB133111EB;
  return z ^ (z >> 31);
}

// A module's array of bytes may lie at any address, whatever type a launch file gives it.
template <class T>
[[gnu::always_inline]] inline void put(std::byte* out, std::uint64_t index, T value) {
  std::memcpy(out + index * sizeof value, &value, sizeof value);
}

template <class T>
[[gnu::always_inline]] inline void random_floats(const Fill fill, std::uint64_t first, std::uint64_t count,
                                                 std::byte* out) {
  for (std::uint64_t i = 0; i < count; ++i) {
    const auto top = static_cast<std::int32_t>(splitmix64(fill.seed, first + i) >> 40);
    put(out, i, static_cast<T>(fill.low + (fill.high - fill.low) * (top * 0x1p-24)));
  }
}

// Most large buffers are of this kind.
HEDDLE_VECTORIZED void random_singles(const Fill& fill, std::uint64_t first, std::uint64_t count,
                                      std::byte* out) {
  random_floats<float>(fill, first, count, out);
}

template <class T>
void random_elements(const Fill fill, std::uint64_t first, std::uint64_t count, std::byte* out) {
  if constexpr (std::is_same_v<T, float>) {
    random_singles(fill, first, count, out);
  } else if constexpr (std::is_integral_v<T>) {
    for (std::uint64_t i = 0; i < count; ++i) {
      const std::uint64_t z = splitmix64(fill.seed, first + i);
      put(out, i, static_cast<T>(fill.span ? fill.bits + z % fill.span : z));
    }
  } else {
    random_floats<T>(fill, first, count, out);
  }
}

}  // namespace

void generate(const Fill& fill, ElementType type, std::uint64_t first, std::uint64_t count, void* out) {
  with_type(type, [&]<class T>(T constant) {
    auto* const elements = static_cast<std::byte*>(out);
    if (fill.kind == Fill::Kind::kRandom) {
      random_elements<T>(fill, first, count, elements);
    } else if (fill.kind == Fill::Kind::kIota) {
      for (std::uint64_t i = 0, end = count, start = first; i < end; ++i)
        put(elements, i, static_cast<T>(static_cast<std::int64_t>(start + i)));
    } else {
      std::memcpy(static_cast<void*>(&constant), &fill.bits, sizeof constant);
      for (std::uint64_t i = 0, end = count; i < end; ++i) put(elements, i, constant);
    }
  });
}

}  // namespace heddle
