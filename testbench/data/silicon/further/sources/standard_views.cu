// The standard library's bit sets, number theory, multidimensional views and calendar.
// case: grid=1 block=48 out=u32:48
#include <cuda/std/bitset>
#include <cuda/std/chrono>
#include <cuda/std/mdspan>
#include <cuda/std/numeric>
#include "common.cuh"
namespace lib = cuda::std;

KERNEL run(const u32* in, u32* out) {
  lib::mdspan<const u32, lib::extents<int, 4, lib::dynamic_extent, 3>, lib::layout_left> view(in, blockDim.x);
  u32 a = view(1, threadIdx.x, 2), b = view(3, threadIdx.x, 0);
  lib::bitset<100> bits(a);
  bits = (bits << b % 70) ^ (~bits >> a % 45);
  lib::chrono::year_month_day date(lib::chrono::sys_days(lib::chrono::days((int)a % 100000)));
  u32 hash = mix(bits.count(), bits[b % 100]);
  hash = mix64(hash, lib::lcm((u64)(a >> 8), (u64)(b >> 12)));
  out[INDEX] = mix(hash, (int)date.year() * 372 + (u32)date.month() * 31 + (u32)date.day());
}
