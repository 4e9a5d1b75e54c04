// Thrust's fancy iterators and set operations, run by one thread each.
// case: grid=1 block=32 out=u32:544
#include <thrust/execution_policy.h>
#include <thrust/inner_product.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/permutation_iterator.h>
#include <thrust/iterator/reverse_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <thrust/random.h>
#include <thrust/set_operations.h>
#include "common.cuh"

struct Multiple {
  u32 step;
  __host__ __device__ u32 operator()(u32 n) const { return n * step; }
};

KERNEL run(const u32* in, u32* out) {
  thrust::minstd_rand engine(in[INDEX]);
  engine.discard(INDEX * 1000);
  thrust::uniform_int_distribution<u32> step(1, 6);
  auto left = thrust::make_transform_iterator(thrust::counting_iterator<u32>(0), Multiple{step(engine)});
  auto right = thrust::make_transform_iterator(thrust::counting_iterator<u32>(1), Multiple{step(engine)});
  u32* first = out + 17 * INDEX;
  u32* last = thrust::set_symmetric_difference(thrust::seq, left, left + 8, right, right + 8, first);
  first[16] = thrust::inner_product(thrust::seq, first, last, thrust::make_permutation_iterator(in, thrust::make_reverse_iterator(last)), 0u);
}
