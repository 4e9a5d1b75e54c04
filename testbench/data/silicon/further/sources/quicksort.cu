// Each thread sorts a local array with an explicit stack, then searches it.
// case: grid=1 block=40 out=u32:40 builds=nvcc,debug,clang
#include "common.cuh"

template <class T> __device__ inline void exchange(T& a, T& b) { T old = a; a = b; b = old; }

KERNEL run(const u32* in, u32* out) {
  int items[20], count = 5 + in[INDEX] % 16, depth = 0;
  struct { signed char low, high; } stack[24];
  for (int i = 0; i < count; i++) items[i] = in[100 + INDEX * 20 + i];
  stack[depth++] = {0, (signed char)(count - 1)};
  while (depth > 0) {
    auto [low, high] = stack[--depth];
    if (low >= high) continue;
    int edge = low;
    for (int i = low; i < high; i++) if (items[i] < items[high]) exchange(items[i], items[edge++]);
    exchange(items[edge], items[high]);
    stack[depth++] = {low, (signed char)(edge - 1)};
    stack[depth++] = {(signed char)(edge + 1), high};
  }
  int first = 0;
  for (int left = count; left > 0;) {
    if (items[first + left / 2] < 0) first += left / 2 + 1, left -= left / 2 + 1;
    else left /= 2;
  }
  u32 hash = first;
  for (int i = count; i-- > 0;) hash = mix(hash, items[i]);
  out[INDEX] = hash;
}
