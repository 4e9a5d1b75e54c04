// Motion search: sums of absolute differences between 8x8 blocks of two frames, over 16x8 offsets.
extern "C" __global__ void block_match(int width, const unsigned char* now, const unsigned char* before, unsigned short* sums) {
  __shared__ unsigned char patch[64];
  int t = threadIdx.y * 16 + threadIdx.x, x = blockIdx.x * 8, y = blockIdx.y * 8;
  if (t < 64) patch[t] = now[(y + t / 8) * width + x + t % 8];
  __syncthreads();
  int sum = 0;
  for (int r = 0; r < 8; r++)
    for (int c = 0; c < 8; c++) sum += abs(patch[r * 8 + c] - before[(y + r + threadIdx.y) * width + x + c + threadIdx.x]);
  sums[(blockIdx.y * gridDim.x + blockIdx.x) * 128 + t] = sum;
}
