// Sums sines and cosines over samples in constant memory, for each voxel of a reconstruction.
__constant__ float samples[4 * 384];

extern "C" __global__ void mri_q(const float* x, const float* y, const float* z, float* power) {
  int v = blockIdx.x * blockDim.x + threadIdx.x;
  float px = x[v], py = y[v], pz = z[v], real = 0, imaginary = 0;
  for (int k = 0; k < 384; k++) {
    float angle = 6.2831853f * (samples[4 * k] * px + samples[4 * k + 1] * py + samples[4 * k + 2] * pz);
    real += samples[4 * k + 3] * __cosf(angle);
    imaginary += samples[4 * k + 3] * __sinf(angle);
  }
  float sum = real * real + imaginary * imaginary;
  for (int step = 16; step > 0; step /= 2) sum += __shfl_xor_sync(~0u, sum, step);
  if (v % 32 == 0) power[v / 32] = sum;
}
