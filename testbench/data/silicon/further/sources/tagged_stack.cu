// A lock-free stack whose head is a 128-bit pointer and tag.
// case: grid=2 block=40 out=u32:2
#include "common.cuh"

struct Cell { Cell* volatile next; u32 value; };
struct alignas(16) Head { Cell* top; u64 tag; };
__device__ Cell cells[80];
__device__ Head head;

__device__ bool replace(Head& seen, Cell* top) {
  u64 tag = seen.tag;
  seen = atomicCAS(&head, seen, Head{top, tag + 1});
  __threadfence();
  return seen.tag == tag;
}

KERNEL run(const u32* in, u32* out) {
  Cell* own = cells + INDEX;
  own->value = in[INDEX];
  Head seen = {};
  do own->next = seen.top, __threadfence(); while (!replace(seen, own));
  asm volatile("{ .reg .b128 both; ld.acquire.gpu.b128 both, [%2]; mov.b128 {%0, %1}, both; }"
               : "=l"(seen.top), "=l"(seen.tag) : "l"(&head) : "memory");
  while (!replace(seen, seen.top->next)) {}
  atomicAdd(out, seen.top->value), atomicMax(out + 1, seen.tag);
}
