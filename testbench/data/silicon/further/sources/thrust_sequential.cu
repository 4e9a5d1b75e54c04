// Thrust's algorithms, run by one thread each on its own stretch of memory.
// case: grid=1 block=32 out=u32:544
#include <thrust/binary_search.h>
#include <thrust/execution_policy.h>
#include <thrust/scan.h>
#include <thrust/sort.h>
#include <thrust/unique.h>
#include "common.cuh"

struct ByRemainder { __device__ bool operator()(u32 a, u32 b) const { return a % 23 < b % 23; } };

KERNEL run(const u32* in, u32* out) {
  u32* mine = out + INDEX * 17;
  for (int i = 0; i < 16; i++) mine[i] = in[INDEX * 16 + i] % 40;
  thrust::stable_sort(thrust::seq, mine, mine + 16, ByRemainder());
  u32* end = thrust::unique(thrust::seq, mine, mine + 16);
  thrust::inclusive_scan(thrust::seq, mine, end, mine);
  mine[16] = thrust::lower_bound(thrust::seq, mine, end, 100u) - mine;
}
