// A recursive-descent parser that reports errors through a struct, under a tight limit on registers.
// case: grid=1 block=64 out=u32:64 builds=nvcc,debug,clang,clang_debug
#include "common.cuh"

struct Result { s64 value; const u8* rest; bool ok; };
__device__ Result sum(const u8* text, int depth);

__device__ __noinline__ Result factor(const u8* text, int depth) {
  if (*text % 4 || depth == 2) return {(signed char)*text, text + 1, *text != 77};
  Result inner = sum(text + 1, depth + 1);
  return {*text & 4 ? -inner.value : inner.value, inner.rest, inner.ok};
}

__device__ __noinline__ Result sum(const u8* text, int depth) {
  Result left = factor(text, depth);
  for (int terms = 0; left.ok && terms < 3 && *left.rest % 5; terms++) {
    Result right = factor(left.rest + 1, depth);
    if (*left.rest % 5 == 1 && right.value == 0) return {0, right.rest, false};
    left = {*left.rest % 5 == 1 ? left.value * 1000 / right.value : left.value + right.value * 3, right.rest, right.ok};
  }
  return left;
}

KERNEL __launch_bounds__(1024, 2) run(const u32* in, u32* out) {
  Result result = sum((const u8*)in + 61 * INDEX, 0);
  out[INDEX] = mix64(result.rest - (const u8*)in, result.value) * 2 + result.ok;
}
