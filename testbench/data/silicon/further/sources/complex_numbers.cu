// The standard library on the device: complex numbers and arrays.
// case: grid=1 block=32 in=f32 out=f32:128 rtol=1e-4 atol=1e-5 builds=nvcc,fast
#include <cuda/std/array>
#include <cuda/std/complex>
#include "common.cuh"

KERNEL run(const float* in, float* out) {
  using Complex = cuda::std::complex<float>;
  cuda::std::array<Complex, 3> roots{Complex(1, 0), Complex(-0.5f, 0.866f), Complex(-0.5f, -0.866f)};
  Complex z = roots[INDEX % 3] + Complex(in[INDEX], in[INDEX + 32]) * 0.3f;
  for (int i = 0; i < 3; i++) z -= (z * z * z - 1.f) / (3.f * z * z);
  Complex w = exp(Complex(in[INDEX + 64], in[INDEX + 96])) + sqrt(z + 2.f);
  reinterpret_cast<float4*>(out)[INDEX] = make_float4(z.real(), z.imag(), abs(w), arg(w));
}
