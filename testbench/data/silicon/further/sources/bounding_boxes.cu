// Traversal of a tree of boxes with a short stack, where rays along an axis divide by zero.
// case: grid=1 block=64 in=f32 out=f32:128 builds=nvcc,debug,fast
#include "common.cuh"

KERNEL run(const float* in, float* out) {
  float3 direction = {in[INDEX], INDEX % 4 ? in[INDEX + 64] : 0, INDEX % 6 ? in[INDEX + 128] : -0.0f};
  float inverse[3] = {1 / direction.x, 1 / direction.y, 1 / direction.z}, nearest = INFINITY;
  u8 stack[8] = {1};
  int depth = 1, visits = 0;
  while (depth) {
    int node = stack[--depth];
    float enter = 0, leave = nearest, size = 2.0f / (32 - __clz(node));
    for (int axis = 0; axis < 3; axis++) {
      float centre = node % 5 ? in[300 + 3 * node + axis] : size;
      float a = (centre - size) * inverse[axis], b = (centre + size) * inverse[axis];
      enter = fmaxf(enter, fminf(a, b)), leave = fminf(leave, fmaxf(a, b));
    }
    visits++;
    if (!(enter <= leave)) continue;
    if (node >= 16) nearest = enter;
    else stack[depth++] = 2 * node + signbit(direction.z), stack[depth++] = 2 * node + !signbit(direction.z);
  }
  out[INDEX] = nearest, out[INDEX + 64] = visits;
}
