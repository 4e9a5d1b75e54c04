// A stack machine that runs each thread's own random program, with members reached through pointers.
// case: grid=1 block=64 out=u32:64 builds=nvcc,debug,clang
#include "common.cuh"

struct Machine {
  int stack[8], depth, total;
  __device__ int pop() { return stack[--depth & 7]; }
  __device__ void push(int value) { stack[depth++ & 7] = value; }
  __device__ __noinline__ void square() { u32 top = pop(); push(top * top); }
  __device__ __noinline__ void negate() { push(0u - pop()); }
};

KERNEL run(const u32* in, u32* out) {
  Machine m = {{3, 1, 4, 1, 5, 9, 2, 6}, 0, 0};
  const u8* code = (const u8*)in + INDEX * 40;
  for (int pc = 0; pc < 30; pc++) {
    int top = m.pop();
    switch (code[pc] % 12) {
      case 0: m.push(top), m.push((signed char)code[++pc]); break;
      case 1: m.push((u32)top + m.pop()); break;
      case 2: m.push(m.pop() / (top & 255 | 2)); break;
      case 3: m.push(top), m.push(top); break;
      case 4: pc += top > 0 ? 2 : 0; break;
      case 5: m.total ^= top; continue;
      case 6: case 7: m.push(top), (m.*(top & 1 ? &Machine::square : &Machine::negate))(); break;
      case 8: m.push(top >> (m.pop() & 31)); break;
      case 9: m.push((short)top % 77); break;
      case 10: m.*(top & 2 ? &Machine::depth : &Machine::total) += 3; break;
      default: m.push(__builtin_popcount(top));
    }
  }
  out[INDEX] = mix(m.total, m.pop());
}
