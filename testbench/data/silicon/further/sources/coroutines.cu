// Duff's device and a resumable generator, both of which jump into the middle of a loop, before a barrier.
// case: grid=1 block=64 out=u32:64 builds=nvcc,debug,clang,clang_debug
#include "common.cuh"

struct Walk {
  int state, row, column;
  __device__ int next(int rows) {
    switch (state) {
      case 0:
        for (row = 0; row < rows; row++) {
          for (column = 0; column <= row; column++) {
            state = 1;
            return row * 8 + column;
            case 1:;
          }
          state = 2;
          return -row;
          case 2:;
        }
    }
    return state = 0;
  }
};

KERNEL run(const u32* in, u32* out) {
  __shared__ u32 box[64];
  u32 hash = in[INDEX], count = hash % 13 + 1, rounds = (count + 2) / 3;
  Walk walk = {};
  switch (count % 3) {
    case 0: do { hash = mix(hash, walk.next(3));
    case 2: hash += walk.next(INDEX % 4);
    case 1: hash ^= in[hash & 1023];
    } while (--rounds);
  }
  box[INDEX] = hash;
  __syncthreads();
  out[INDEX] = box[63 - INDEX] - hash;
}
