// A queue lock in which each waiter spins on its own flag, contended within and between warps.
// case: grid=2 block=40 out=u32:200 builds=nvcc,debug,turing
#include "common.cuh"

__device__ u32 tail;
__device__ volatile u32 successor[81], waiting[81];

KERNEL run(const u32* in, u32* out) {
  if (in[INDEX] % 3 == 0) return;
  u32 me = INDEX + 1;
  waiting[me] = 1;
  __threadfence();
  if (u32 before = atomicExch(&tail, me)) {
    successor[before] = me;
    for (u32 pause = 8; waiting[me]; pause = min(pause * 2, 64u))
      if (me % 2) __nanosleep(pause);
  }
  __threadfence();
  volatile u32* totals = out;
  totals[0] = totals[0] + in[INDEX];
  totals[1 + me % 7] = totals[1 + me % 7] + 1;
  __threadfence();
  if (atomicCAS(&tail, me, 0) == me) return;
  while (!successor[me]) {}
  waiting[successor[me]] = 0;
}
