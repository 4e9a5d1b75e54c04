// A state machine of gotos that jump into each other's loops, and a dense switch.
// case: grid=2 block=64 out=u32:128 builds=nvcc,debug,clang
#include "common.cuh"

KERNEL run(const u32* in, u32* out) {
  u32 x = in[INDEX], fuel = 10 + x % 13;
  if (x & 1) goto second;
  if (x & 2) goto third;
first:
  x = x * 5 + 1;
  if (--fuel == 0) goto done;
second:
  switch (x >> 4 & 7) {
    case 0: x += in[x & 1023];
    case 1: x ^= x >> 7; break;
    case 2: x = ~x; goto first;
    case 3: x /= fuel; break;
    case 4: if (x % 11 == 0) return; x += 1234567; break;
    case 5: x = x << 9 | x >> 23; break;
    case 6: x -= fuel * 999; break;
    default: x *= x | 3;
  }
  if (--fuel == 0) goto done;
third:
  x += 0x9e3779b9;
  if (x & 0x100) goto first;
  goto second;
done:
  out[INDEX] = x;
}
