// The standard library's optional, variant, tuple, span and bit functions.
// case: grid=1 block=64 out=u32:64
#include <cuda/std/bit>
#include <cuda/std/numeric>
#include <cuda/std/optional>
#include <cuda/std/span>
#include <cuda/std/tuple>
#include <cuda/std/variant>
#include "common.cuh"
namespace lib = cuda::std;

using Value = lib::variant<short, double, u64>;
struct ToWord { template <class T> __device__ u32 operator()(T value) const { return (s64)value * sizeof(T); } };

__device__ __noinline__ lib::tuple<lib::optional<Value>, char> classify(lib::span<const u32> words) {
  if (words[0] % 4 == 0) return {lib::nullopt, 'n'};
  if (words[0] % 4 == 1) return {Value((short)words[1]), 's'};
  if (words[0] % 4 == 2) return {Value(words[1] / -8.0), 'd'};
  return {Value((u64)lib::gcd(words[1] >> 12, words.back() >> 12) << 20), 'u'};
}

KERNEL run(const u32* in, u32* out) {
  auto [value, tag] = classify({in + INDEX * 3, 3});
  u32 word = value ? lib::visit(ToWord(), *value) : lib::bit_ceil(in[INDEX] >> 9);
  out[INDEX] = lib::rotl(word, tag) + lib::countr_zero(word);
}
