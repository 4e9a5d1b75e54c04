// Cooperative groups split by a predicate, with scans, reductions of a struct and votes within the parts.
// case: grid=2 block=8,3,2 out=u32:96 builds=nvcc,turing
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
#include "common.cuh"
namespace cg = cooperative_groups;

struct Span { double low; int high; };

KERNEL run(const u32* in, u32* out) {
  u32 rank = cg::this_grid().thread_rank(), value = in[rank];
  auto tile = cg::tiled_partition<16>(cg::this_thread_block());
  auto part = cg::binary_partition(tile, value & 1);
  Span span = cg::reduce(part, Span{value * 0.5, (int)value}, [](Span a, Span b) { return Span{fmin(a.low, b.low), max(a.high, b.high)}; });
  u32 hash = mix(cg::exclusive_scan(part, value >> 8), part.ballot(value & 2));
  hash = mix(hash, part.shfl_down(value, 1) * (part.thread_rank() + 1 < part.size()));
  cg::thread_group quad = cg::tiled_partition(cg::this_thread_block(), 4);
  quad.sync();
  out[rank] = mix64(mix(hash, tile.match_any(value % 3) + quad.thread_rank()), (u64)span.low + span.high);
}
