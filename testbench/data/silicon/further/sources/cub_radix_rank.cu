// CUB's radix sort of signed doubles into a striped arrangement, and its run-length decoder.
// case: grid=1 block=64 in=f64 out=u32:256
#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_run_length_decode.cuh>
#include "common.cuh"

KERNEL run(const double* in, u32* out) {
  using Sort = cub::BlockRadixSort<double, 64, 2, cub::NullType, 5>;
  using Decode = cub::BlockRunLengthDecode<u32, 64, 2, 2>;
  __shared__ Sort::TempStorage a;
  __shared__ Decode::TempStorage b;
  double keys[2] = {in[INDEX], in[INDEX + 64] * 1e-200};
  Sort(a).SortBlockedToStriped(keys);
  u32 values[2] = {mix64(0, __double_as_longlong(keys[0])), mix64(0, __double_as_longlong(keys[1]))};
  u32 lengths[2] = {1 + values[0] % 3, 1 + values[1] % 4}, total = 0, decoded[2];
  Decode(b, values, lengths, total).RunLengthDecode(decoded);
  reinterpret_cast<uint4*>(out)[INDEX] = make_uint4(values[0] + total, values[1], decoded[0], decoded[1]);
}
