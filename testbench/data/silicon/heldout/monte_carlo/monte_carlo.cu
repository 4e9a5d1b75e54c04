// Random walks of a price, with normal steps from a xorshift generator; sums an Asian option's payoffs.
extern "C" __global__ void monte_carlo(int steps, const unsigned* seeds, float* payoff) {
  __shared__ float sums[128];
  unsigned state = seeds[blockIdx.x * blockDim.x + threadIdx.x] | 1;
  float price = 100, mean = 0;
  for (int s = 0; s < steps; s++) {
    state ^= state << 13, state ^= state >> 17, state ^= state << 5;
    float u = ((state >> 16) + 1) / 65537.f, v = (state & 0xffff) / 32768.f;
    price *= expf(0.0002f + 0.02f * sqrtf(-2 * logf(u)) * cospif(v));
    mean += price;
  }
  sums[threadIdx.x] = fmaxf(mean / steps - 100, 0);
  for (int width = 64; width > 0; width /= 2) {
    __syncthreads();
    if (threadIdx.x < width) sums[threadIdx.x] += sums[threadIdx.x + width];
  }
  if (threadIdx.x == 0) payoff[blockIdx.x] = sums[0];
}
