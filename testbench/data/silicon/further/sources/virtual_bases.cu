// Multiple and virtual inheritance on the stack, with pointers to virtual members.
// case: grid=1 block=40 out=u32:40 builds=nvcc,debug,clang,clang_debug
#include "common.cuh"

struct Root {
  u32 seed = 5;
  __device__ virtual u32 step(u32 x) { return x + seed; }
};
struct Left : virtual Root {
  __device__ u32 step(u32 x) override { return x * 3 + seed; }
};
struct Right : virtual Root {
  u16 shift = 3;
  __device__ virtual u32 turn(u32 x) { return x >> shift ^ seed++; }
  __device__ u32 flip(u32 x) { return ~x + shift; }
};
struct Both : Left, Right {
  __device__ u32 turn(u32 x) override { return step(x) ^ Right::turn(x); }
};

KERNEL run(const u32* in, u32* out) {
  Right right;
  Both both;
  u32 x = in[INDEX];
  for (int i = 0; i < 4; i++) {
    Right* object = x & 4 ? &both : &right;
    u32 (Right::*member)(u32) = x & 8 ? &Right::turn : &Right::flip;
    x = mix((object->*member)(x), static_cast<Root*>(object)->step(i));
  }
  out[INDEX] = x;
}
