// The maths library's slow paths: huge arguments to sine, tangent and fmod, in both precisions.
// case: grid=1 block=64 in=f32 out=f32:512 rtol=1e-5 atol=1e-6 builds=nvcc,debug
#include "common.cuh"

KERNEL run(const float* in, float* out) {
  float x = ldexpf(in[INDEX], threadIdx.x * 3 / 2);
  float* mine = out + INDEX * 8;
  mine[0] = sinf(x);
  mine[1] = cosf(x);
  mine[2] = atanf(tanf(x));
  mine[3] = fmodf(x, 0.37f);
  mine[4] = sin(ldexp((double)x, 200));
  mine[5] = remainder((double)x, 1e-3);
  mine[6] = atan2f(in[INDEX + 64], in[INDEX + 128]);
  mine[7] = sinpif(x / 4096);
}
